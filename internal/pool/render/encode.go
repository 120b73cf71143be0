package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/graft/graft/internal/jsondoc"
)

// appendEncoded encodes v without the nulls and empty structs that Go's types add.
// If it is given the value as the user wrote it, it also adds the nulls of
// Workload.Claims and notes the fields that the types dropped.
func (w *Workload) appendEncoded(out []byte, v, written *jsondoc.Value, path jsondoc.Path) []byte {
	switch v.Kind() {
	case jsondoc.KindArray:
		out = append(out, '[')
		for i, item := range v.Items() {
			index := strconv.Itoa(i)
			out = w.appendEncoded(separate(out), item, written.Get(index), append(path, index))
		}
		return append(out, ']')
	case jsondoc.KindObject:
		out = append(out, '{')
		rest := maps.Collect(written.Members())
		for key, member := range v.Members() {
			if !isFiller(key, member) {
				out = w.appendEncoded(appendKey(out, key), member, rest[key], append(path, key))
			}
			delete(rest, key)
		}
		for _, key := range slices.Sorted(maps.Keys(rest)) {
			value := string(rest[key].Raw())
			zero, empty := value == "false" || value == "0" || value == `""`, value == "{}" || value == "[]"
			inSpec := len(path) > 0 && path[0] == "spec"
			switch {
			case value == "null", (zero || empty) && !inSpec:
			case !zero && !empty, !w.hasField(path.Key(key)):
				w.Dropped = append(w.Dropped, path.Key(key))
			case zero:
				out = append(appendKey(out, key), "null"...)
			}
		}
		return append(out, '}')
	default:
		return append(out, v.Raw()...)
	}
}

// hasField reports whether the workload's type has a field at path. A known field
// refuses either a list or a number, and an unknown field accepts both.
func (w *Workload) hasField(path jsondoc.Path) bool {
	return slices.ContainsFunc([]string{"[]", "0"}, func(probe string) bool {
		for _, step := range slices.Backward(path) {
			if _, isIndex := jsondoc.ParseIndex(step); isIndex {
				probe = "[" + probe + "]"
			} else {
				probe = fmt.Sprintf("{%s:%s}", jsondoc.String(step), probe)
			}
		}
		_, err := jsondoc.ParseAs([]byte(probe), w.shape())
		return err != nil
	})
}

func isFiller(key string, v *jsondoc.Value) bool {
	switch key {
	case "resources", "strategy", "updateStrategy", "status", "metadata":
		return !v.Present() || v.Kind() == jsondoc.KindObject && len(v.Fields()) == 0
	}
	return !v.Present()
}

func appendKey(out []byte, key string) []byte {
	return append(jsondoc.AppendString(separate(out), key), ':')
}

func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '{' || last == '[' {
		return out
	}
	return append(out, ',')
}
