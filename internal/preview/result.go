package preview

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// A Result is the outcome of applying or reading one object.
type Result struct {
	// Origin is the object's place among the inputs, or what made it; empty for a live one.
	Origin string
	Kind   schema.GroupVersionKind
	Key    kube.Key

	// Live is what the live cluster holds, if anything.
	Live jsondoc.Raw
	// Submitted is what the mutators got, after server defaults.
	Submitted jsondoc.Raw
	// Object is what the cluster would hold.
	Object jsondoc.Raw
	// Generated is set on what a controller would make, which nobody submits.
	Generated bool
	// Removed is set on a live object that a controller would delete.
	Removed bool

	// Updates is the Origin of an earlier version of the object among the inputs.
	Updates string

	Warnings []string
	// Err is why the object would be refused, or why its controller would fail.
	Err error
	// Made are the objects that the controllers would make or change for this one.
	Made []*Result

	kind           *kind
	applied        jsondoc.Raw // as written, for merging the next version
	patch          []byte      // from Submitted to Object
	version        int
	asked          bool   // the user named it
	latestRevision string // of a SidecarSet, once its controller has run
}

func (r *Result) id() id { return id{r.Kind.GroupKind(), r.Key} }

// Name names the object as kubectl does: pod/web-0.
func (r *Result) Name() string {
	name := cmp.Or(r.Key.Name, r.Object.Value().Get("metadata", "generateName").Str()+"*")
	return strings.ToLower(r.Kind.Kind) + "/" + name
}

// String is Name with the namespace.
func (r *Result) String() string {
	if r.Key.Namespace == "" {
		return r.Name()
	}
	return fmt.Sprintf("%s in %s", r.Name(), r.Key.Namespace)
}

// Changed reports whether the live cluster would have to change.
func (r *Result) Changed() bool {
	return r.Removed || !jsondoc.Equal(WithoutBookkeeping(r.Live).Value(), WithoutBookkeeping(r.Object).Value())
}

// WithoutBookkeeping removes managedFields and kubectl's last-applied annotation, which a preview does not update.
func WithoutBookkeeping(object jsondoc.Raw) jsondoc.Raw {
	if object == nil {
		return nil
	}
	doc := jsondoc.Edit(object.Value())
	doc.Remove(jsondoc.Path{"metadata", "managedFields"})
	doc.Remove(lastAppliedPath)
	dropEmptyAnnotations(doc)
	return doc.Raw()
}

// Patch returns the JSON Patch from Submitted to Object, or nil if they are the
// same. For a generated object it adds the whole.
func (r *Result) Patch() jsondoc.Raw {
	if r.Generated {
		return fmt.Appendf(nil, `[{"op":"add","path":"","value":%s}]`, r.Object)
	}
	return r.patch
}

// Flatten lists results, each followed by what it made.
func Flatten(results []*Result) []*Result {
	var all []*Result
	for _, r := range results {
		all = append(append(all, r), Flatten(r.Made)...)
	}
	return all
}
