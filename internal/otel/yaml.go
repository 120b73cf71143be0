package otel

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"

	yamlv3 "sigs.k8s.io/yaml/goyaml.v3"

	"github.com/graft/graft/internal/jsondoc"
)

const stringTag = "!!str"

var errTooManyAliases = errors.New("its aliases expand past the limit of 120 KiB")

// yamlToJSON reads YAML 1.2, as the Collector does. Kubernetes' own reader follows
// YAML 1.1, and would turn the words no, on and y into booleans.
func yamlToJSON(text []byte) (jsondoc.Raw, error) {
	var document yamlv3.Node
	if err := yamlv3.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	if prepare(&document, 2*maxConfigBytes) < 0 {
		return nil, errTooManyAliases
	}
	var decoded any
	if err := document.Decode(&decoded); err != nil {
		return nil, err
	}
	return encodePlainly(decoded)
}

// prepare marks keys and dates as strings, so that they keep their spelling in JSON.
// It returns how much of room is left once the node's aliases are expanded, and
// stops when that is negative: a few lines of aliases can stand for gigabytes.
func prepare(node *yamlv3.Node, room int) int {
	room -= 1 + len(node.Value)
	if node.Alias != nil && room >= 0 {
		return prepare(node.Alias, room)
	}
	for i := 0; i < len(node.Content) && room >= 0; i++ {
		child, isKey := node.Content[i], node.Kind == yamlv3.MappingNode && i%2 == 0
		if child.Kind == yamlv3.ScalarNode && (child.Tag == "!!timestamp" || isKey && child.Tag != "!!merge") {
			child.Tag = stringTag
		}
		room = prepare(child, room)
	}
	return room
}

// jsonToYAML writes YAML that reads back as the same value, with numbers as they are written.
func jsonToYAML(value jsondoc.Raw) ([]byte, error) {
	var out bytes.Buffer
	encoder := yamlv3.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(nodeOf(value.Value())), encoder.Close())
	return out.Bytes(), err
}

func nodeOf(value *jsondoc.Value) *yamlv3.Node {
	switch value.Kind() {
	case jsondoc.KindObject:
		node := &yamlv3.Node{Kind: yamlv3.MappingNode}
		for key, member := range value.Members() {
			node.Content = append(node.Content, stringNode(key), nodeOf(member))
		}
		return node
	case jsondoc.KindArray:
		node := &yamlv3.Node{Kind: yamlv3.SequenceNode}
		for _, item := range value.Items() {
			node.Content = append(node.Content, nodeOf(item))
		}
		return node
	case jsondoc.KindString:
		return stringNode(value.Str())
	default:
		return &yamlv3.Node{Kind: yamlv3.ScalarNode, Value: string(value.Raw())}
	}
}

// needsQuotes matches the strings that the library would write in a form that some reader
// takes for another value. It cannot even read its own block that starts with a tab.
var needsQuotes = regexp.MustCompile(`[^ -~]|^(?i:y|n|yes|no|on|off|<<|=|[-+]?[\d_:]+(\.[\d_]*)?)$`)

func stringNode(text string) *yamlv3.Node {
	node := &yamlv3.Node{Kind: yamlv3.ScalarNode, Tag: stringTag, Value: text}
	if needsQuotes.MatchString(text) {
		node.Style = yamlv3.DoubleQuotedStyle
	}
	return node
}

// canonical gives equal values one encoding, with sorted keys and with numbers as they are written.
func canonical(value jsondoc.Raw) jsondoc.Raw {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	var decoded any
	_ = decoder.Decode(&decoded) // a Raw is valid JSON, and so is what it decodes to
	encoded, _ := encodePlainly(decoded)
	return encoded
}

// encodePlainly is json.Marshal without the escapes for HTML, which would count against the limits.
func encodePlainly(value any) (jsondoc.Raw, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
