package render

import (
	"errors"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/strategic"
)

const (
	opAdd     = "add"
	opRemove  = "remove"
	opReplace = "replace"
)

// ParsePatch checks all of a patch that does not depend on the workload, and returns its path.
func ParsePatch(source *field.Path, patch api.Patch) (jsondoc.Path, *field.Error) {
	if patch.Operation != opAdd && patch.Operation != opRemove && patch.Operation != opReplace {
		return nil, field.NotSupported(source.Child("operation"), patch.Operation, []string{opAdd, opRemove, opReplace})
	}
	path, err := jsondoc.ParsePointer(patch.Path)
	switch {
	case err != nil:
		return nil, field.Invalid(source.Child("path"), patch.Path, err.Error())
	case len(path) == 0:
		return nil, field.Required(source.Child("path"), "start at the workload's root, as in /spec/replicas")
	case len(path) > maxPathDepth:
		return nil, api.Invalid(source.Child("path"), fmt.Sprintf("must have at most %d steps", maxPathDepth))
	}
	return path, nil
}

func (r *renderer) patchAll(source *field.Path, patches []api.Patch) {
	for i := 0; i < len(patches) && r.failure == nil; i++ {
		r.patch(source.Index(i), patches[i])
	}
}

func (r *renderer) patch(source *field.Path, patch api.Patch) {
	path, invalid := ParsePatch(source, patch)
	if invalid != nil {
		r.failure = &Failure{invalid, r.overrider}
		return
	}
	value := jsondoc.Raw("null")
	if len(patch.Value) > 0 {
		value = jsondoc.Raw(r.fillIn(string(patch.Value)))
	}
	// The edit resolves "-" and -1 in path, so the step then names the real index.
	if !r.step(source, path, len(patch.Path)+len(value), patch.Operation+"s "+patch.Path) {
		return
	}
	if err := edit(r.doc, patch.Operation, path, value); err != nil {
		r.fail(source, "cannot %s %s: %v", patch.Operation, patch.Path, err)
	}
}

// edit applies one operation. Beyond RFC 6902, add creates missing parents,
// replace sets a missing key, and index -1 is a list's last item.
func edit(doc *jsondoc.Doc, operation string, path jsondoc.Path, value jsondoc.Raw) error {
	last := len(path) - 1
	for depth := range path {
		at := path[:depth:depth]
		if !doc.Get(at...).Present() {
			if operation != opAdd {
				return fmt.Errorf("%s does not exist", at.Pointer())
			}
			doc.Set(at, emptyParent(at, path[depth]))
		}
		switch parent := doc.Get(at...); parent.Kind() {
		case jsondoc.KindObject:
		case jsondoc.KindArray:
			index, err := resolveIndex(path[depth], len(parent.Items()), operation == opAdd && depth == last)
			if err != nil {
				return fmt.Errorf("%s %w", at.Pointer(), err)
			}
			path[depth] = strconv.Itoa(index)
			if operation == opAdd && depth == last {
				doc.Insert(at, index, value)
				return doc.Err()
			}
		default:
			return fmt.Errorf("%s is %s", at.Pointer(), parent.Kind())
		}
	}
	switch {
	case operation != opRemove:
		doc.Set(path, value)
	case doc.Get(path...) == nil:
		return errors.New("it does not exist")
	default:
		doc.Remove(path)
	}
	return doc.Err()
}

// emptyParent returns the list or map that add creates for a missing parent, depending on the next step of the path.
func emptyParent(at jsondoc.Path, step string) jsondoc.Raw {
	_, isIndex := jsondoc.ParseIndex(step)
	if (isIndex || step == "-" || step == "-1") && !api.HasFreeKeys(at[len(at)-1]) {
		return jsondoc.Raw("[]")
	}
	return jsondoc.Raw("{}")
}

func resolveIndex(step string, length int, inserting bool) (int, error) {
	places := length
	if inserting {
		places++
	}
	index, ok := jsondoc.ParseIndex(step)
	if step == "-1" || step == "-" && inserting {
		index, ok = places-1, true
	}
	if !ok || index < 0 || index >= places {
		return 0, fmt.Errorf("is a list of %d, with no item %s", length, step)
	}
	return index, nil
}

func (r *renderer) mergeStrategically(source *field.Path, patch jsondoc.Raw) {
	if !patch.Value().Present() {
		return
	}
	if len(patch) > maxStrategicBytes {
		r.fail(source, "must be at most %d bytes", maxStrategicBytes)
	}
	if !r.step(source, nil, len(patch), "is merged into the workload") {
		return
	}
	r.steps[len(r.steps)-1].wholeWorkload = true
	merged, err := strategicMerge(r.app.WorkloadKind, r.doc.Root(), []byte(r.fillIn(string(patch))))
	if err != nil {
		r.fail(source, "cannot be merged: %v", err)
		return
	}
	r.doc.Reset(merged)
}

func strategicMerge(kind string, workload *jsondoc.Value, patch []byte) (*jsondoc.Value, error) {
	changes, err := jsondoc.Parse(patch)
	if err != nil {
		return nil, err
	}
	schema := strategic.SchemaOf[appsv1.Deployment]()
	if kind == api.KindStatefulSet {
		schema = strategic.SchemaOf[appsv1.StatefulSet]()
	}
	data, err := strategic.Patch(workload, changes, schema)
	if err != nil {
		return nil, err
	}
	return jsondoc.Parse(data)
}
