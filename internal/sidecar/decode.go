package sidecar

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

var specPath = field.NewPath("spec")

// An unknownField is a misspelling, or a field of a newer Kubernetes than our
// types. One in a container or volume is passed on to revisions and pods, but is in no hash.
type unknownField struct {
	path  jsondoc.Path // from spec
	value jsondoc.Raw
	// known holds the fields that may stand in its place.
	known map[string]reflect.Type
}

var specShape = sync.OnceValue(jsondoc.ShapeOf[Spec])

// decodeSpec fills spec and returns the fields that it does not know.
func decodeSpec(value *jsondoc.Value, spec *Spec) ([]unknownField, field.ErrorList) {
	if !value.Present() {
		return nil, nil
	}
	var found unknownFieldFinder
	if found.walk(value, reflect.TypeFor[Spec](), make(jsondoc.Path, 0, 16)); len(found.errs) > 0 {
		return nil, found.errs
	}
	if err := value.Decode(spec); err != nil {
		// The decoder's errors lack list indexes, so ask the shape where it went wrong.
		_, shapeErr := jsondoc.ParseAs(value.Raw(), specShape())
		if mistyped, ok := errors.AsType[*jsondoc.TypeError](shapeErr); ok {
			return nil, field.ErrorList{field.TypeInvalid(inSpec(mistyped.Path), field.OmitValueType{}, mistyped.Problem)}
		}
		return nil, field.ErrorList{field.Invalid(specPath, field.OmitValueType{}, err.Error())}
	}
	for _, f := range found.unknown {
		if slices.Contains([]string{"containers", "initContainers", "volumes"}, f.path[0]) {
			spec.unknown = append(spec.unknown, f)
		}
	}
	return found.unknown, nil
}

func inSpec(path jsondoc.Path) *field.Path {
	if len(path) == 0 {
		return specPath
	}
	return specPath.Child(path.String())
}

// encoded returns the template as JSON, with its unknown fields.
func (t *Template) encoded() *jsondoc.Value {
	doc := jsondoc.Edit(jsondoc.Encode(t).Value())
	for _, f := range t.unknown {
		doc.Set(f.path, f.value)
	}
	return doc.Root()
}

// hasUnknownSource reports whether a volume may be of a kind newer than our types.
func (t *Template) hasUnknownSource(volume int) bool {
	return t.Volumes[volume].VolumeSource == corev1.VolumeSource{} && slices.ContainsFunc(t.unknown, func(f unknownField) bool {
		return f.path[0] == "volumes" && f.path[1] == strconv.Itoa(volume)
	})
}

// An unknownFieldFinder compares JSON with the Go type that it is for. It finds the fields
// that decoding would drop, and invalid quantities, for which the decoder gives no path.
type unknownFieldFinder struct {
	unknown []unknownField
	errs    field.ErrorList
}

func (s *unknownFieldFinder) walk(value *jsondoc.Value, t reflect.Type, path jsondoc.Path) {
	switch {
	case !value.Present():
	case t.Kind() == reflect.Pointer:
		s.walk(value, t.Elem(), path)
	case t == reflect.TypeFor[resource.Quantity]():
		if _, err := podspec.QuantityOf(value); err != nil {
			s.errs = append(s.errs, field.Invalid(inSpec(path), quantityText(value), err.Error()))
		}
	case t.Kind() == reflect.Slice:
		for i, item := range value.Items() {
			s.walk(item, t.Elem(), append(path, strconv.Itoa(i)))
		}
	case t.Kind() == reflect.Map:
		for key, member := range value.Members() {
			s.walk(member, t.Elem(), append(path, key))
		}
	case t.Kind() == reflect.Struct && specFields()[t] != nil:
		for key, member := range value.Members() {
			if memberType, known := specFields()[t][key]; known {
				s.walk(member, memberType, append(path, key))
			} else if member.Present() {
				s.unknown = append(s.unknown, unknownField{path.Key(key), bytes.Clone(member.Raw()), specFields()[t]})
			}
		}
	}
}

// fieldTypes holds, for each struct that does not decode itself, its fields by JSON name.
type fieldTypes map[reflect.Type]map[string]reflect.Type

var specFields = sync.OnceValue(func() fieldTypes {
	all := fieldTypes{}
	all.add(reflect.TypeFor[Spec]())
	return all
})

func (all fieldTypes) add(t reflect.Type) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || all[t] != nil || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return
	}
	all[t] = map[string]reflect.Type{}
	all.addFields(all[t], t)
}

func (all fieldTypes) addFields(fields map[string]reflect.Type, t reflect.Type) {
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields[name] = f.Type
			all.add(f.Type)
		} else if f.Anonymous {
			all.addFields(fields, f.Type)
		}
	}
}

func quantityText(value *jsondoc.Value) string {
	if value.Kind() == jsondoc.KindString {
		return value.Str()
	}
	return string(value.Raw())
}
