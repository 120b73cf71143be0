package jsondoc

import (
	"bytes"
	"encoding/json"
)

// Everything in this file works on bytes that are known to be valid JSON.

// open finds the direct members of an array or object.
func (v *Value) open() {
	if v.opened {
		return
	}
	v.opened = true
	if v.source == nil {
		v.source = new(source)
	}
	if len(v.index) > 0 {
		v.members = v.source.keep(v.openIndexed(v.source.spareValues()))
		return
	}
	raw, found := v.raw, v.source.spareValues()
	for i := skipSpace(raw, 1); i < len(raw)-1; i = skipSeparator(raw, i) {
		var key []byte
		if v.kind == KindObject {
			end := skipPlain(raw, i+1) + 1
			if key = raw[i+1 : end-1 : end-1]; raw[end-1] != '"' {
				end = skipString(raw, i)
				key = unquote(raw[i:end])
			}
			i = skipSeparator(raw, end)
		}
		end := skipValue(raw, i)
		found = withOneMore(found)
		found[len(found)-1] = Value{raw: raw[i:end], key: key, kind: kindByFirstByte[raw[i]], source: v.source}
		i = end
	}
	v.members = v.source.keep(found)
}

// withOneMore lengthens found by a Value, which may hold anything.
func withOneMore(found []Value) []Value {
	if len(found) == cap(found) {
		found = append(make([]Value, 0, 2*len(found)), found...) // append alone would copy a long list many times
	}
	return found[:len(found)+1]
}

// leadingText reads the string that an object starts with, if it is under key
// and needs no unescaping. Kubernetes writes an item's name first, so looking
// for one in a list need not open every item.
func (v *Value) leadingText(key string) (text []byte, ok bool) {
	if v == nil {
		return nil, false
	}
	raw, start := v.raw, len(`{"`)+len(key)+len(`":"`)
	if len(raw) <= start || string(raw[:2]) != `{"` || string(raw[2:start-3]) != key || string(raw[start-3:start]) != `":"` {
		return nil, false
	}
	end := skipPlain(raw, start)
	return raw[start:end], raw[end] == '"'
}

// skipValue returns the end of the member that starts at raw[i].
func skipValue(raw []byte, i int) int {
	switch raw[i] {
	case '"':
		return skipString(raw, i)
	case '{', '[':
		return skipNested(raw, i)
	}
	for i++; raw[i] > ' ' && raw[i] != ',' && raw[i] != '}' && raw[i] != ']'; {
		i++
	}
	return i
}

func skipNested(raw []byte, i int) int {
	for depth := 0; ; {
		switch raw[i] {
		case '"':
			i = skipString(raw, i)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		i++
	}
}

func skipString(raw []byte, i int) int {
	for i = skipPlain(raw, i+1); raw[i] != '"'; i = skipPlain(raw, i+1) {
		if raw[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// skipSeparator steps over a comma or colon, if there is one, and the space around it.
func skipSeparator(raw []byte, i int) int {
	if i = skipSpace(raw, i); raw[i] == ',' || raw[i] == ':' {
		return skipSpace(raw, i+1)
	}
	return i
}

// unquote returns a string literal's content, copying only if it has escapes.
func unquote(literal []byte) []byte {
	content := literal[1 : len(literal)-1 : len(literal)-1]
	if bytes.IndexByte(content, '\\') < 0 {
		return content
	}
	var text string
	_ = json.Unmarshal(literal, &text) // the literal is valid
	return []byte(text)
}
