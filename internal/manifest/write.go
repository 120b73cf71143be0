package manifest

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/graft/graft/internal/jsondoc"
)

var yamlEncoder = json.NewSerializerWithOptions(json.DefaultMetaFactory, nil, nil, json.SerializerOptions{Yaml: true})

// YAML formats an object as kubectl does.
func YAML(object jsondoc.Raw) ([]byte, error) {
	// Encoding it again removes the escapes that YAML lacks, such as \/ and surrogate pairs.
	var decoded any
	if err := utiljson.Unmarshal(object, &decoded); err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	escaped := escapeUnprintable(jsondoc.Encode(decoded))
	var out bytes.Buffer
	if err := yamlEncoder.Encode(&runtime.Unknown{Raw: escaped}, &out); err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	if !bytes.HasSuffix(out.Bytes(), []byte("\n")) {
		// The text ends in a Unicode line break, so a reader would miss the next separator.
		// JSON has no such problem, and is valid YAML.
		return append(escaped, '\n'), nil
	}
	return out.Bytes(), nil
}

// escapeUnprintable is needed because the encoder reads its JSON as YAML, which takes these characters only as escapes.
func escapeUnprintable(text []byte) []byte {
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r >= 0x7f && r <= 0x9f || r == 0xfeff || r == 0xfffe || r == 0xffff {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
