package jsondoc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Path leads from a document's root to a value: object keys as they are, with
// no escaping, and array indexes in decimal.
type Path []string

// Key returns a new path that goes on through keys.
func (p Path) Key(keys ...string) Path { return slices.Concat(p, keys) }

// Index returns a new path that goes on to an array's item.
func (p Path) Index(i int) Path { return p.Key(strconv.Itoa(i)) }

// String spells the path as Kubernetes' messages do: spec.containers[0].name.
func (p Path) String() string {
	if len(p) == 0 {
		return "the document"
	}
	var text strings.Builder
	for i, step := range p {
		_, isIndex := ParseIndex(step)
		switch {
		case isIndex || step == "" || strings.ContainsAny(step, "./[] "):
			text.WriteString("[" + step + "]")
		case i > 0:
			text.WriteString("." + step)
		default:
			text.WriteString(step)
		}
	}
	return text.String()
}

var (
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescaper = strings.NewReplacer("~0", "~", "~1", "/")
)

// Pointer spells the path as an RFC 6901 pointer.
func (p Path) Pointer() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString("/" + pointerEscaper.Replace(step))
	}
	return text.String()
}

// appendPointer appends the pointer as the content of a JSON string.
func (p Path) appendPointer(out []byte) []byte {
	for _, step := range p {
		step = strings.ReplaceAll(step, "~", "~0")
		out = append(out, '/')
		for slash := strings.IndexByte(step, '/'); slash >= 0; slash = strings.IndexByte(step, '/') {
			out, step = append(appendEscaped(out, step[:slash]), "~1"...), step[slash+1:]
		}
		out = appendEscaped(out, step)
	}
	return out
}

// ParsePointer reads an RFC 6901 pointer.
func ParsePointer(pointer string) (Path, error) {
	if pointer == "" {
		return nil, nil
	}
	if pointer[0] != '/' {
		return nil, fmt.Errorf("the path %q must start with /", pointer)
	}
	if strings.Count(pointer, "~") != strings.Count(pointer, "~0")+strings.Count(pointer, "~1") {
		return nil, fmt.Errorf("the path %q has a bare ~: write ~0 for ~ and ~1 for /", pointer)
	}
	path := strings.Split(pointer[1:], "/")
	for i, step := range path {
		path[i] = pointerUnescaper.Replace(step)
	}
	return path, nil
}

// ParseIndex reads an array index as RFC 6901 spells it: no sign, no leading zero.
func ParseIndex(step string) (int, bool) {
	if step == "" || !isDigit(step[0]) || (step[0] == '0' && len(step) > 1) {
		return 0, false
	}
	i, err := strconv.Atoi(step)
	return i, err == nil
}
