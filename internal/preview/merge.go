package preview

import (
	"fmt"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/strategic"
)

var annotationsPath = jsondoc.Path{"metadata", "annotations"}

// merge does what kubectl apply does. It merges next into the stored object, and
// removes only the fields that the last applied version had and next lacks.
func merge(k *kind, stored *Result, next jsondoc.Raw) (jsondoc.Raw, error) {
	last := stored.applied
	if last == nil {
		last = jsondoc.Raw("{}")
	}
	last, next = asApplied(last, stored), asApplied(next, stored)
	merged, err := strategic.Apply(stored.Object.Value(), last.Value(), next.Value(), k.merging)
	if err != nil {
		return nil, fmt.Errorf("cannot be merged with the existing object: %w", err)
	}
	doc := jsondoc.Edit(merged.Value())
	if k.definition == nil {
		keepDefaults(doc, nil, stored.Object.Value(), last.Value())
	}
	dropEmptyAnnotations(doc)
	return doc.Raw(), doc.Err()
}

// asApplied drops what an update cannot change.
func asApplied(object jsondoc.Raw, stored *Result) jsondoc.Raw {
	doc := jsondoc.Edit(object.Value())
	for _, field := range []string{"namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		doc.Remove(jsondoc.Path{"metadata", field})
	}
	if stored.Live != nil {
		doc.Remove(jsondoc.Path{"status"})
	}
	// kubectl adds an annotation to whatever it applies, so that map is never dropped whole.
	doc.Set(lastAppliedPath, jsondoc.String(""))
	doc.Remove(lastAppliedPath)
	return doc.Raw()
}

func dropEmptyAnnotations(doc *jsondoc.Doc) {
	if len(doc.Get(annotationsPath...).Fields()) == 0 {
		doc.Remove(annotationsPath)
	}
}

// keepDefaults puts the API server's defaults back into lists that the merge
// replaced. For example, an unchanged volumeClaimTemplates list would lose its
// volumeMode, and look changed, although the server would add that field again.
func keepDefaults(doc *jsondoc.Doc, path jsondoc.Path, stored, last *jsondoc.Value) {
	merged := doc.Get(path...)
	if merged.Kind() == jsondoc.KindArray && jsondoc.Equal(merged, last) && extends(stored, merged) {
		doc.Set(path, stored.Raw())
		return
	}
	for key, member := range last.Members() {
		keepDefaults(doc, path.Key(key), stored.Get(key), member)
	}
	for _, item := range last.Items() {
		name := item.Get("name").Str()
		if i, j := merged.IndexOf("name", name), stored.IndexOf("name", name); i >= 0 && j >= 0 {
			keepDefaults(doc, path.Index(i), stored.Items()[j], item)
		}
	}
}

// extends reports whether whole equals part, apart from extra fields in its objects.
func extends(whole, part *jsondoc.Value) bool {
	if part.Kind() != jsondoc.KindObject && part.Kind() != jsondoc.KindArray {
		return !part.Present() || jsondoc.Equal(whole, part)
	}
	for key, member := range part.Members() {
		if !extends(whole.Get(key), member) {
			return false
		}
	}
	return slices.EqualFunc(whole.Items(), part.Items(), extends)
}
