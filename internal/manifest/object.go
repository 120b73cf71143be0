package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/graft/graft/internal/jsondoc"
)

// add takes a document, which is one object or a list of them.
func (r *reader) add(source Source, document json.RawMessage) {
	// As in kubectl, the last of two equal keys wins, and 2.0 becomes 2.
	var value any
	if err := utiljson.Unmarshal(document, &value); err != nil {
		r.fail(source, err)
		return
	}
	r.addValue(source, value)
}

func (r *reader) addValue(source Source, value any) {
	fields, _ := value.(map[string]any)
	kind, _ := fields["kind"].(string)
	itemKind, isList := strings.CutSuffix(kind, "List")
	listed, hasItems := fields["items"]
	items, isArray := listed.([]any)
	if !isList || !hasItems || listed != nil && !isArray {
		object, err := encodeObject(value)
		if err != nil {
			r.fail(source, err)
			return
		}
		r.objects = append(r.objects, Object{Source: source, JSON: object})
		return
	}
	for i, item := range items {
		// The items of a typed list, such as a PodList, may leave out their type.
		if untyped, ok := item.(map[string]any); ok && untyped["kind"] == nil && itemKind != "" {
			untyped["apiVersion"], untyped["kind"] = fields["apiVersion"], itemKind
		}
		source.Item = i + 1
		r.addValue(source, item)
	}
}

func encodeObject(value any) (jsondoc.Raw, error) {
	encoded := jsondoc.Encode(value)
	if len(encoded) > maxObjectBytes {
		return nil, fmt.Errorf("the object is over the API server's limit of %d MiB", maxObjectBytes>>20)
	}
	object, err := jsondoc.Parse(encoded)
	if err != nil {
		return nil, err
	}
	if object.Kind() != jsondoc.KindObject {
		return nil, fmt.Errorf("this is %s, not a Kubernetes object; put --- between objects, or list them in the items of a List", object.Kind())
	}
	if object.Get("kind").Is("List") {
		return nil, errors.New("a List needs items, with a list of objects")
	}
	for _, key := range []string{"apiVersion", "kind"} {
		switch text := object.Get(key).Str(); {
		case text == "":
			return nil, fmt.Errorf("%s is not set; every Kubernetes object needs apiVersion and kind", key)
		case strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' }):
			return nil, fmt.Errorf("%s %+.100q holds a space or a character that is not ASCII", key, text)
		}
	}
	return encoded, nil
}
