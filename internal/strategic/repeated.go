package strategic

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/graft/graft/internal/jsondoc"
)

// The library takes two items with one merge key for the same item, so a patch
// that lists the ports 53/TCP and 53/UDP would lose one of them. Patch therefore
// makes each repeated key unique for the time of the merge. The second 53 in the
// patch then merges with the second 53 in the original.
const repeatMarker = "\x00"

// A listEditor changes the list at path, whose items merge on the field key.
type listEditor func(doc *jsondoc.Doc, path jsondoc.Path, key string)

// editLists returns object after calling edit for each of its lists that has a merge key.
func editLists(object jsondoc.Raw, schema Schema, edit listEditor) jsondoc.Raw {
	doc := jsondoc.Edit(object.Value())
	var visit func(*jsondoc.Value, jsondoc.Path, Schema)
	visit = func(v *jsondoc.Value, path jsondoc.Path, schema Schema) {
		for name, member := range v.Members() {
			if member.Kind() == jsondoc.KindObject {
				field, _ := schema.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct, name)
				visit(member, path.Key(name), field)
			} else if member.Kind() == jsondoc.KindArray {
				item, meta := schema.lookUp(strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice, strings.TrimPrefix(name, "$setElementOrder/"))
				if key := meta.GetPatchMergeKey(); key != "" {
					for i, value := range member.Items() {
						visit(value, path.Key(name).Index(i), item)
					}
					edit(doc, path.Key(name), key)
				}
			}
		}
	}
	visit(doc.Root(), nil, schema)
	return doc.Raw()
}

func markRepeatedKeys(doc *jsondoc.Doc, path jsondoc.Path, key string) {
	seen := map[string]int{}
	for i, item := range doc.Get(path...).Items() {
		value := string(item.Get(key).Raw())
		if value == "" || item.Get("$patch").Is("delete") {
			continue
		}
		if seen[value] > 0 {
			doc.Set(path.Index(i).Key(key), jsondoc.String(fmt.Sprint(value, repeatMarker, seen[value])))
		}
		seen[value]++
	}
}

// unmarkRepeatedKeys also removes the repeats of a key that the patch deleted.
func unmarkRepeatedKeys(doc *jsondoc.Doc, path jsondoc.Path, key string) {
	items, present := slices.Clone(doc.Get(path...).Items()), map[string]bool{}
	for _, item := range items {
		present[string(item.Get(key).Raw())] = true
	}
	for i, item := range slices.Backward(items) {
		value, _, marked := strings.Cut(item.Get(key).Str(), repeatMarker)
		if marked && value != "" && present[value] {
			doc.Set(path.Index(i).Key(key), jsondoc.Raw(value))
		} else if marked {
			doc.Remove(path.Index(i))
		}
	}
}
