package podspec

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/graft/graft/internal/jsondoc"
)

var errQuantity = errors.New("must be a quantity such as 500m, 2 or 64Mi")

// ParseQuantity is resource.ParseQuantity for text that a user wrote. It
// refuses long numbers and exponents, because the library expands them:
// 1e-999999999 would keep a core busy for minutes.
func ParseQuantity(text string) (resource.Quantity, error) {
	text = strings.TrimSpace(text)
	if isTooLong(text) {
		return resource.Quantity{}, errQuantity
	}
	quantity, err := resource.ParseQuantity(text)
	// Graft writes a quantity back in its canonical form, and must be able to read that too: 1000e999 becomes 1e1002.
	if canonical := quantity; err != nil || isTooLong(canonical.String()) {
		return resource.Quantity{}, errQuantity
	}
	return quantity, nil
}

func isTooLong(quantity string) bool {
	exponent := strings.IndexAny(quantity, "eE")
	return len(quantity) > 64 || exponent >= 0 && len(quantity)-exponent > len("e+99")
}

// QuantityOf is ParseQuantity for a JSON string or number.
func QuantityOf(value *jsondoc.Value) (resource.Quantity, error) {
	if value.Kind() == jsondoc.KindString {
		return ParseQuantity(value.Str())
	}
	return ParseQuantity(string(value.Raw()))
}

// Decode is value.Decode(target) for any type that can hold a quantity, such as
// a container, a volume or a pod template. It calls CheckQuantities first.
func Decode(value *jsondoc.Value, target any) error {
	if err := CheckQuantities(value, reflect.TypeOf(target)); err != nil {
		return err
	}
	return value.Decode(target)
}

// CheckQuantities runs ParseQuantity on every part of value that would be
// decoded as a quantity in the type t. Its error is a *jsondoc.TypeError with
// the path of the first bad one.
func CheckQuantities(value *jsondoc.Value, t reflect.Type) error {
	path, found := findBadQuantity(value, t)
	if !found {
		return nil
	}
	slices.Reverse(path)
	return &jsondoc.TypeError{Path: path, Problem: errQuantity.Error()}
}

// findBadQuantity returns the path backwards, so that a good document builds none.
func findBadQuantity(value *jsondoc.Value, t reflect.Type) (jsondoc.Path, bool) {
	switch {
	case !value.Present():
	case t.Kind() == reflect.Pointer:
		return findBadQuantity(value, t.Elem())
	case t == reflect.TypeFor[resource.Quantity]():
		_, err := QuantityOf(value)
		return nil, err != nil
	case t.Kind() == reflect.Slice:
		for i, item := range value.Items() {
			if path, found := findBadQuantity(item, t.Elem()); found {
				return append(path, strconv.Itoa(i)), true
			}
		}
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct:
		for _, member := range value.Fields() {
			if memberType := typeOfMember(t, member.Key()); memberType != nil {
				if path, found := findBadQuantity(member, memberType); found {
					return append(path, string(member.Key())), true
				}
			}
		}
	}
	return nil, false
}

// structFields caches the result of fieldsOf for each struct type.
var structFields sync.Map

// typeOfMember returns the type that a map or struct decodes the key into, or nil.
func typeOfMember(t reflect.Type, key []byte) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	fields, cached := structFields.Load(t)
	if !cached {
		fields = fieldsOf(t)
		structFields.Store(t, fields)
	}
	return fields.(map[string]reflect.Type)[string(key)]
}

// fieldsOf returns a struct's fields by their JSON names. A struct that decodes itself has none.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return fields
	}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name != "" || !f.Anonymous || f.Type.Kind() != reflect.Struct {
			fields[cmp.Or(name, f.Name)] = f.Type
			continue
		}
		for name, embedded := range fieldsOf(f.Type) {
			if fields[name] == nil { // the outer struct's own field hides an embedded one
				fields[name] = embedded
			}
		}
	}
	return fields
}
