// Package jsondoc reads and edits JSON without decoding it.
//
// Parse validates a document in one pass and returns a Value whose members are
// opened only when asked for. A Doc edits a Value in place and logs each edit
// as an RFC 6902 operation, so the patch is never computed by diffing and
// fields that we do not know survive byte for byte.
//
// Even a read may open a Value, so none is safe for concurrent use, and each
// refers to the bytes that it was parsed from. To keep or share part of a
// document, take a copy: Str, StringMap, Decode and Clone all make one.
package jsondoc

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// A Value is one JSON value. A nil *Value is an absent one: every method
// accepts it, so reads can be chained without checks. A read of the wrong type
// gives the zero value; use ParseAs or Decode where that must be an error.
type Value struct {
	raw     []byte   // nil once something inside has been edited
	key     []byte   // the unescaped name under which an object holds it
	members []*Value // set by open
	index   []entry  // of all that lies inside; may be missing
	source  *source  // shared by the values of one document; made on demand
	offset  int32    // where raw starts, as its entries count
	kind    Kind
	opened  bool
}

// Kind returns the value's JSON type.
func (v *Value) Kind() Kind {
	if v == nil {
		return KindAbsent
	}
	return v.kind
}

// Present reports whether the value is there and not null, which is the
// distinction that Kubernetes makes.
func (v *Value) Present() bool { return v != nil && v.kind != KindNull }

// Get follows object keys, and decimal indexes in arrays. As in encoding/json,
// the last of several equal keys wins.
func (v *Value) Get(path ...string) *Value {
	for _, step := range path {
		at := v.find(step)
		if at < 0 {
			return nil
		}
		v = v.members[at]
	}
	return v
}

// find returns the position among v's members that step names, or -1.
func (v *Value) find(step string) int {
	switch v.Kind() {
	case KindObject:
		v.open()
		for i := len(v.members) - 1; i >= 0; i-- {
			if string(v.members[i].key) == step {
				return i
			}
		}
	case KindArray:
		v.open()
		if i, ok := ParseIndex(step); ok && i < len(v.members) {
			return i
		}
	}
	return -1
}

// Items returns an array's items. The slice must not be changed, and later
// insertions and removals do not show in it.
func (v *Value) Items() []*Value { return v.membersOf(KindArray) }

// Fields returns an object's values in order; Key gives the name of each.
// Unlike Members it copies nothing.
func (v *Value) Fields() []*Value { return v.membersOf(KindObject) }

func (v *Value) membersOf(kind Kind) []*Value {
	if v.Kind() != kind {
		return nil
	}
	v.open()
	return v.members
}

// Members iterates over an object's keys and values, in order.
func (v *Value) Members() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		for _, member := range v.Fields() {
			if !yield(string(member.key), member) {
				return
			}
		}
	}
}

// Has reports whether an object's field key is the string want.
func (v *Value) Has(key, want string) bool {
	if text, ok := v.leadingText(key); ok {
		return string(text) == want
	}
	return v.Get(key).Is(want)
}

// IndexOf returns the position of the first item that has this field, or -1: containers.IndexOf("name", "proxy").
func (v *Value) IndexOf(key, want string) int {
	for i, item := range v.Items() {
		if item.Has(key, want) {
			return i
		}
	}
	return -1
}

// Key returns the name under which an object holds v, without copying it.
func (v *Value) Key() []byte {
	if v == nil {
		return nil
	}
	return v.key
}

// Text returns a string's content without copying it, for comparisons and map
// lookups on hot paths.
func (v *Value) Text() []byte {
	if v.Kind() != KindString {
		return nil
	}
	return unquote(v.raw)
}

// Str returns a string's content.
func (v *Value) Str() string { return string(v.Text()) }

// Is reports whether the value is the string s.
func (v *Value) Is(s string) bool { return v.Kind() == KindString && string(v.Text()) == s }

// Bool reports whether the value is true.
func (v *Value) Bool() bool { return v.Kind() == KindBool && v.raw[0] == 't' }

// Int returns a whole number's value, and 0 for anything else.
func (v *Value) Int() int64 {
	if v.Kind() != KindNumber {
		return 0
	}
	n, err := strconv.ParseInt(string(v.raw), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// StringMap returns an object of strings, such as labels; nil if it is empty.
func (v *Value) StringMap() map[string]string {
	fields := v.Fields()
	if len(fields) == 0 {
		return nil
	}
	// All the strings share one allocation.
	var text strings.Builder
	size := 0
	for _, member := range fields {
		size += len(member.key) + len(member.raw)
	}
	text.Grow(size)
	keep := func(part []byte) string {
		text.Write(part)
		return text.String()[text.Len()-len(part):]
	}
	result := make(map[string]string, len(fields))
	for _, member := range fields {
		result[keep(member.key)] = keep(member.Text())
	}
	return result
}

// Strings returns an array of strings; nil if it is empty.
func (v *Value) Strings() []string {
	var result []string
	for _, item := range v.Items() {
		result = append(result, item.Str())
	}
	return result
}

// Decode unmarshals the value as the API server would: keys are case-sensitive
// and unknown ones are skipped. An absent value leaves target as it is.
func (v *Value) Decode(target any) error {
	if v == nil {
		return nil
	}
	return utiljson.Unmarshal(v.Raw(), target)
}

// Raw returns the value's encoding, edits included; nil if it is absent. The
// result may share memory with the parsed bytes.
func (v *Value) Raw() Raw {
	switch {
	case v == nil:
		return nil
	case v.raw != nil:
		return v.raw[:len(v.raw):len(v.raw)]
	}
	return v.appendTo(nil)
}

// Clone returns a copy that shares nothing with v or its document.
func (v *Value) Clone() *Value { return Raw(bytes.Clone(v.Raw())).Value() }

func (v *Value) appendTo(out []byte) []byte {
	if v.raw != nil {
		return append(out, v.raw...)
	}
	opening, closing := byte('['), byte(']')
	if v.kind == KindObject {
		opening, closing = '{', '}'
	}
	out = append(out, opening)
	for i, member := range v.members {
		if i > 0 {
			out = append(out, ',')
		}
		if v.kind == KindObject {
			out = append(AppendString(out, member.key), ':')
		}
		out = member.appendTo(out)
	}
	return append(out, closing)
}
