package jsondoc

import (
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"reflect"
	"strings"
	"sync"
)

// A Shape says which JSON type each place in a document must have. Null is
// allowed everywhere, and so is any field that the shape does not know. A nil
// *Shape allows anything. Shapes are safe for concurrent use.
type Shape struct {
	kinds   Kind
	intBits int     // if set, numbers must be integers of this size
	each    *Shape  // of a list's items or a map's values
	fields  []field // of a struct; see tableOf
}

type field struct {
	name  fieldName
	shape *Shape
	long  string
}

// ShapeOf returns the shape of the documents that decode into T.
func ShapeOf[T any]() *Shape {
	allShapes.Lock()
	defer allShapes.Unlock()
	return allShapes.made.of(reflect.TypeFor[T]())
}

// allShapes lets every kind that holds a pod's spec share one shape of it.
var allShapes = struct {
	sync.Mutex
	made shapes
}{made: shapes{reflect.TypeFor[Unread](): unreadShape}}

func (s *Shape) item() *Shape {
	if s == nil {
		return nil
	}
	return s.each
}

// member returns the shape of the value under a key, given without escapes.
func (s *Shape) member(key []byte) *Shape {
	if s.fields == nil || len(key) == 0 {
		return s.each
	}
	name := nameOf(key)
	for i := name.hash(); ; i++ {
		f := &s.fields[i&uint(len(s.fields)-1)]
		if f.shape == nil || f.name == name && (len(key) <= 16 || f.long == string(key)) {
			return f.shape
		}
	}
}

// A fieldName is a key's length and both its ends, which overlap in a short one.
// Comparing it takes no call and no further memory, and up to 16 bytes it is the whole key.
type fieldName struct {
	head, tail uint64
	length     int
}

func nameOf(key []byte) fieldName {
	switch n := len(key); {
	case n >= 8:
		return fieldName{binary.LittleEndian.Uint64(key), binary.LittleEndian.Uint64(key[n-8:]), n}
	case n >= 4:
		return fieldName{uint64(binary.LittleEndian.Uint32(key)), uint64(binary.LittleEndian.Uint32(key[n-4:])), n}
	default:
		return fieldName{uint64(key[0])<<8 | uint64(key[n/2]), uint64(key[n-1]), n}
	}
}

func (n fieldName) hash() uint { return uint((n.head + n.tail*31) * 0x9e3779b97f4a7c15 >> 40) }

// tableOf lays fields out by their hash, in a table that is at most half full. Of two
// with one name, the first is found.
func tableOf(fields []field) []field {
	table := make([]field, 2<<bits.Len(uint(len(fields))))
	for _, f := range fields {
		i := f.name.hash()
		for table[i%uint(len(table))].shape != nil {
			i++
		}
		table[i%uint(len(table))] = f
	}
	return table
}

// shapes holds those made so far, which also ends the recursion of recursive types.
type shapes map[reflect.Type]*Shape

func (made shapes) of(t reflect.Type) *Shape {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if shape, ok := made[t]; ok {
		return shape
	}
	shape := new(Shape)
	made[t] = shape
	if custom, ok := reflect.New(t).Interface().(json.Unmarshaler); ok {
		shape.kinds = kindsAcceptedBy(custom)
		return shape
	}
	switch t.Kind() {
	case reflect.Bool:
		shape.kinds = KindBool
	case reflect.String:
		shape.kinds = KindString
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		shape.kinds, shape.intBits = KindNumber, t.Bits()
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Float32, reflect.Float64:
		shape.kinds = KindNumber
	case reflect.Slice, reflect.Array:
		shape.kinds, shape.each = KindArray, made.of(t.Elem())
		if t.Elem().Kind() == reflect.Uint8 {
			shape.kinds |= KindString // base64
		}
	case reflect.Map:
		shape.kinds, shape.each = KindObject, made.of(t.Elem())
	case reflect.Struct:
		shape.kinds, shape.fields = KindObject, tableOf(made.fieldsOf(t))
	default:
		shape.kinds = ^KindAbsent
	}
	return shape
}

func (made shapes) fieldsOf(t reflect.Type) (fields []field) {
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			fields = append(fields, made.fieldsOf(f.Type)...)
			continue
		case name == "-" || !f.IsExported():
			continue
		case name == "":
			name = f.Name
		}
		fields = append(fields, field{nameOf([]byte(name)), made.of(f.Type), name})
	}
	return fields
}

// kindsAcceptedBy asks a type that decodes itself (a quantity, a time, raw
// JSON) which kinds it takes. Every such type in the Kubernetes API reads strings.
func kindsAcceptedBy(custom json.Unmarshaler) Kind {
	kinds := KindString
	for _, sample := range []string{"true", "1", "[]", "{}"} {
		if custom.UnmarshalJSON([]byte(sample)) == nil {
			kinds |= kindByFirstByte[sample[0]]
		}
	}
	return kinds
}
