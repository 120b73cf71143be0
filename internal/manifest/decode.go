package manifest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

var (
	// preamble matches the separators, comments and blank lines before a document's content.
	preamble     = regexp.MustCompile(`\A((---)?[ \t\r]*(#.*)?\n)*`)
	endMarker    = regexp.MustCompile(`(?m)^\.\.\.\s`)
	yamlLine     = regexp.MustCompile(`(?s)^.*?yaml: (?:line (\d+): )?`)
	repeatedKey  = regexp.MustCompile(`line (\d+): key "(apiVersion|kind)" already set`)
	joinedBraces = regexp.MustCompile(`\}[ \t]*\n\{`)
)

// decode adds the objects in one file's text. It splits the text at the
// separators first, so that each message can name a line of the file.
func (r *reader) decode(name string, text io.Reader) {
	parts := yaml.NewYAMLReader(bufio.NewReader(text))
	source := Source{File: name}
	for line := 1; !r.stopped; {
		part, err := parts.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			r.errs = append(r.errs, fmt.Errorf("%s: %w", name, err))
			return
		}
		skipped := string(preamble.Find(part))
		content := string(part[len(skipped):])
		source.Line = line + strings.Count(skipped, "\n")
		line = source.Line + strings.Count(content, "\n") + 1 // the reader drops the separator

		documents, err := r.documentsIn(content, source.Line)
		for _, document := range documents {
			source.Document++
			r.add(source, document)
		}
		if err != nil {
			source.Document++
			r.fail(source, err)
		}
	}
}

// documentsIn decodes the text between two separators, which starts at the given
// line of its file. It is one YAML document, or any number of JSON documents.
func (r *reader) documentsIn(text string, line int) ([]json.RawMessage, error) {
	room := aliasAllowance + aliasFactor*r.inputBytes - r.expandedBytes
	if expandsPast(text, room) {
		return nil, r.stopAtAliases()
	}
	var documents []json.RawMessage
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096); ; {
		var document json.RawMessage
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return documents, checkSeparated(text, line, len(documents))
		case len(document) > room, err != nil && strings.Contains(err.Error(), "excessive aliasing"):
			return nil, r.stopAtAliases()
		case err != nil:
			return documents, atLineOfFile(err, text, line)
		case len(document) > 0 && string(document) != "null":
			r.expandedBytes += len(document)
			documents = append(documents, document)
		}
	}
}

func (r *reader) stopAtAliases() error {
	r.stopped = true
	return fmt.Errorf("aliases expand past the limit (%d times the input plus %d MiB, and about 400,000 values a document); write the values out",
		aliasFactor, aliasAllowance>>20)
}

// checkSeparated refuses two YAML objects with no separator between them.
// kubectl merges them or drops the second, and says nothing.
func checkSeparated(text string, line, decoded int) error {
	if strings.Contains(text, "\r---\r") {
		return errors.New("the lines end in a lone CR, which hides the separators; save the file with LF or CRLF")
	}
	if decoded != 1 || strings.Count(text, "apiVersion") < 2 {
		return nil
	}
	const advice = "line %d: a second object starts here; put --- between two objects"
	text = endMarker.Split(text, 2)[0]
	if at := joinedBraces.FindStringIndex(text); at != nil {
		return fmt.Errorf(advice, line+strings.Count(text[:at[1]], "\n"))
	}
	// A strict decoder takes a key that overrides a merged one for a repeated key.
	text = strings.ReplaceAll(text, "<<:", "merged:")
	if err := yaml.UnmarshalStrict([]byte(text), new(json.RawMessage)); err != nil {
		repeated := repeatedKey.FindAllStringSubmatch(err.Error(), 2)
		if len(repeated) == 2 && repeated[0][2] != repeated[1][2] {
			at, _ := strconv.Atoi(repeated[0][1])
			return fmt.Errorf(advice, line+at-1)
		}
	}
	return nil
}

// atLineOfFile restates a decoder's error, which counts from the start of text.
func atLineOfFile(err error, text string, line int) error {
	if syntax, ok := errors.AsType[yaml.JSONSyntaxError](err); ok {
		before := text[:min(max(int(syntax.Offset)-1, 0), len(text))]
		return fmt.Errorf("line %d: invalid JSON: %w", line+strings.Count(before, "\n"), syntax.Err)
	}
	match := yamlLine.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	cause := "invalid YAML: " + strings.TrimPrefix(err.Error(), match[0])
	if at, _ := strconv.Atoi(match[1]); at > 0 {
		return fmt.Errorf("line %d: %s", line+at-1, cause)
	}
	return errors.New(cause)
}
