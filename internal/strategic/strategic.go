// Package strategic adapts apimachinery's strategic merge, in which lists such
// as containers and env merge item by item, to the input that Graft gets: fields
// newer than its types, and patches that nobody has validated.
package strategic

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/graft/graft/internal/jsondoc"
)

// Patch returns original with a strategic merge patch applied.
func Patch(original, patch *jsondoc.Value, schema Schema) (merged jsondoc.Raw, err error) {
	if patch.Kind() != jsondoc.KindObject {
		return nil, fmt.Errorf("a patch must be an object, not %s", patch.Kind())
	}
	defer recoverAsError(&err)
	merged, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(
		editLists(original.Raw(), schema, markRepeatedKeys), editLists(patch.Raw(), schema, markRepeatedKeys), schema)
	if err != nil {
		return nil, err
	}
	return editLists(merged, schema, unmarkRepeatedKeys), nil
}

// Apply merges as kubectl apply does. It lays next over stored, and removes
// only what next lacks and last, the version applied before, had.
func Apply(stored, last, next *jsondoc.Value, schema Schema) (merged jsondoc.Raw, err error) {
	defer recoverAsError(&err)
	patch, err := strategicpatch.CreateThreeWayMergePatch(last.Raw(), next.Raw(), stored.Raw(), schema, true)
	if err != nil {
		return nil, err
	}
	return strategicpatch.StrategicMergePatchUsingLookupPatchMeta(stored.Raw(), patch, schema)
}

// recoverAsError is needed because the library panics on a merge key that is
// not a scalar, as in containers: [{name: {}}].
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a list holds an item of the wrong type: %v", cause)
	}
}

// A Schema says how one place in an object merges. The zero Schema merges as
// plain JSON. So does a field that the Go type lacks, on which the library would fail.
type Schema struct {
	typed strategicpatch.LookupPatchMeta
}

// SchemaOf returns the schema of a Kubernetes API type.
func SchemaOf[T any]() Schema {
	return Schema{strategicpatch.PatchMetaFromStruct{T: reflect.TypeFor[T]()}}
}

// LookupPatchMetadataForStruct implements strategicpatch.LookupPatchMeta.
func (s Schema) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	field, meta := s.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct, key)
	return field, meta, nil
}

// LookupPatchMetadataForSlice implements strategicpatch.LookupPatchMeta.
func (s Schema) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	item, meta := s.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice, key)
	return item, meta, nil
}

// Name implements strategicpatch.LookupPatchMeta.
func (Schema) Name() string { return "object" }

type lookupMethod func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

func (s Schema) lookUp(method lookupMethod, key string) (Schema, strategicpatch.PatchMeta) {
	if s.typed != nil {
		if field, meta, err := method(s.typed, key); err == nil {
			return Schema{field}, meta
		}
	}
	return Schema{}, strategicpatch.PatchMeta{}
}
