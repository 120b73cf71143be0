package jsondoc_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

func list(item string, count int) string {
	return "[" + strings.Repeat(item+",", count-1) + item + "]"
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for input, want := range map[string]string{
		``:                    "at byte 0: the document ends where a value should follow",
		`{"a":`:               "at byte 5: the document ends where a value should follow",
		`{"a":tr`:             "at byte 7: the document ends where the rest of true should follow",
		`{"a":"b`:             "at byte 7: the document ends where a closing quote should follow",
		`{} {}`:               "at byte 3: more follows the end of the document",
		`{"a":1,}`:            "at byte 7: expected a key",
		`{"a" 1}`:             "at byte 5: expected a colon",
		`[1 2]`:               "at byte 3: expected a comma or a closing bracket",
		`[01]`:                "at byte 2: expected a comma or a closing bracket",
		`[1.]`:                "at byte 3: expected a digit",
		`"\x"`:                "at byte 2: expected an escape character",
		`"\u12g4"`:            "at byte 5: expected a hexadecimal digit",
		"\"a\tb\"":            "at byte 2: a string holds an unescaped control character",
		"\"long text \xff.\"": "at byte 11: a string is not valid UTF-8",
		"\ufeff{}":            "at byte 0: expected a value",
	} {
		if _, err := jsondoc.Parse([]byte(input)); err == nil || err.Error() != want {
			t.Errorf("Parse(%q) = %v, want %q", input, err, want)
		}
	}
}

func TestParseLimits(t *testing.T) {
	for name, limit := range map[string]struct {
		most     int
		document func(n int) string
	}{
		"deep":  {jsondoc.MaxDepth, func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }},
		"items": {jsondoc.MaxMembers, func(n int) string { return list("0", n) }},
		"keys":  {jsondoc.MaxMembers, func(n int) string { return "{" + strings.Repeat(`"k":0,`, n-1) + `"k":0}` }},
		"values": {jsondoc.MaxValues, func(n int) string {
			return "[" + strings.Repeat(list("0", 999)+",", n/1000-1) + list("0", 998+n%1000) + "]"
		}},
	} {
		if _, err := jsondoc.Parse([]byte(limit.document(limit.most))); err != nil {
			t.Errorf("%s, at the limit: %v", name, err)
		}
		want := fmt.Sprintf("more than %d %s", limit.most, name)
		if _, err := jsondoc.Parse([]byte(limit.document(limit.most + 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s, past the limit: got %v, want %q", name, err, want)
		}
	}
}

func TestParseAsNamesTheMistypedField(t *testing.T) {
	pod := jsondoc.ShapeOf[corev1.Pod]()
	for input, want := range map[string]string{
		`{"spec":{"newField":[1,{}],"containers":null},"metadata":{"managedFields":[{"fieldsV1":{"f:a":{}}}]}}`: "",
		`{"spec":{"containers":[{"resources":{"limits":{"cpu":1.5,"memory":"1Gi"}}}]}}`:                         "",

		`{"spec":{"terminatXXXXXXXXXXXXXdSeconds":[],"terminationGracePXriodSeconds":[],"oS":1}}`: "",
		`[]`:                                  "the document: must be an object, not a list",
		`{"kind":1}`:                          "kind: must be a string, not a number",
		`{"sp\u0065c":"x"}`:                   "spec: must be an object, not a string",
		`{"metadata":{"labels":{"a.b/c":1}}}`: "metadata.labels[a.b/c]: must be a string, not a number",
		`{"spec":{"containers":[{},{"env":{}}]}}`:              "spec.containers[1].env: must be a list, not an object",
		`{"spec":{"volumes":[{"emptyDir":true}]}}`:             "spec.volumes[0].emptyDir: must be an object, not a boolean",
		`{"spec":{"priority":1.5}}`:                            "spec.priority: must be a whole number of 32 bits",
		`{"spec":{"priority":4294967296}}`:                     "spec.priority: must be a whole number of 32 bits",
		`{"spec":{"overhead":{"cpu":[]}}}`:                     "spec.overhead.cpu: must be a number or a string, not a list",
		`{"metadata":{"creationTimestamp":{"seconds":12345}}}`: "metadata.creationTimestamp: must be a string, not an object",
	} {
		got := ""
		if _, err := jsondoc.ParseAs([]byte(input), pod); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("ParseAs(%s) = %q, want %q", input, got, want)
		}
	}
}

// Wherever a real pod's value is given another type, the shape and the typed
// decoder must agree on whether that is still a pod.
func TestShapeAgreesWithTheDecoder(t *testing.T) {
	shape, original := jsondoc.ShapeOf[corev1.Pod](), realPod(t, "typical")
	refused := 0
	forSeeds(t, 3000, func(t *testing.T, g generator) {
		doc := jsondoc.Edit(original.Value())
		// No string is tried, since a shape does not judge the content of times and quantities.
		doc.Set(g.path(doc.Root()), jsondoc.Raw([]string{`1`, `true`, `[]`, `{}`, `null`, `[[]]`}[g.IntN(6)]))
		_, shapeErr := jsondoc.ParseAs(doc.Raw(), shape)
		if decodeErr := doc.Root().Decode(new(corev1.Pod)); (shapeErr == nil) != (decodeErr == nil) {
			t.Errorf("after %s the shape says %v and the decoder %v", doc.Patch(), shapeErr, decodeErr)
		}
		if shapeErr != nil {
			refused++
		}
	})
	if refused < 300 {
		t.Errorf("only %d edits were refused, too few to show anything", refused)
	}
}

func agreesWithEncodingJSON(t *testing.T, data []byte) {
	t.Helper()
	v, err := jsondoc.Parse(data)
	if err != nil && strings.Contains(err.Error(), "more than") {
		return // past a limit that encoding/json does not have
	}
	if valid := json.Valid(data) && utf8.Valid(data); valid != (err == nil) {
		t.Fatalf("Parse(%q) = %v, but valid is %t", data, err, valid)
	}
	if err != nil {
		return
	}
	// A clone has no record of extents, and so is opened by the other method.
	for _, view := range []*jsondoc.Value{v, v.Clone()} {
		if diff := cmp.Diff(decoded(t, data), walked(view)); diff != "" {
			t.Fatalf("reading %q:\n%s", data, diff)
		}
	}
}

func TestParseAgreesWithEncodingJSON(t *testing.T) {
	const damage = "{}[]\",:\\ 0-.eu\x00\x7f\x80\xff"
	forSeeds(t, 3000, func(t *testing.T, g generator) {
		data := g.document()
		agreesWithEncodingJSON(t, data)
		at, c := g.IntN(len(data)), damage[g.IntN(len(damage))]
		agreesWithEncodingJSON(t, data[:at])
		agreesWithEncodingJSON(t, slices.Concat(data[:at], data[at+1:]))
		agreesWithEncodingJSON(t, slices.Concat(data[:at], []byte{c}, data[at:]))
	})
}

func TestEveryByteAtEveryPlaceInAString(t *testing.T) {
	for c := range 256 {
		for place := range 18 {
			text := []byte(strings.Repeat("!# ]", 5))
			text[place] = byte(c)
			agreesWithEncodingJSON(t, fmt.Appendf(nil, `{"%s":"%s"}`, text, text))
		}
	}
}

func TestParserGivesTheSameWithoutAllocating(t *testing.T) {
	parser := new(jsondoc.Parser)
	forSeeds(t, 500, func(t *testing.T, g generator) {
		data := g.document()
		v, err := parser.Parse(data, nil)
		if diff := cmp.Diff(decoded(t, data), walked(v)); err != nil || diff != "" {
			t.Errorf("reading %q: %v\n%s", data, err, diff)
		}
	})
	pod := realPod(t, "typical")
	allocations := testing.AllocsPerRun(10, func() {
		if v, _ := parser.Parse(pod, nil); !v.Get("spec", "containers", "0", "name").Is("checkout") {
			t.Error("the container is not found")
		}
	})
	if allocations > 0 {
		t.Errorf("reading a pod took %v allocations", allocations)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-0.5e+3,true,null],"a":"\u00e9\ud83d"}`, ` [ {} , "\\" ] `, `"日本"`, `{"":{"":[]}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(agreesWithEncodingJSON)
}

func realPod(t testing.TB, name string) jsondoc.Raw {
	t.Helper()
	review, err := os.ReadFile("../../e2e/testdata/reviews/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, string(review)).Get("request", "object").Raw()
}

func BenchmarkParse(b *testing.B) {
	shape := jsondoc.ShapeOf[corev1.Pod]()
	for _, name := range []string{"typical", "large"} {
		pod := realPod(b, name)
		for _, way := range []struct {
			name  string
			parse func() error
		}{
			{"Parse", func() error { _, err := jsondoc.Parse(pod); return err }},
			{"ParseAs", func() error { _, err := jsondoc.ParseAs(pod, shape); return err }},
			{"Unmarshal", func() error { return json.Unmarshal(pod, new(corev1.Pod)) }},
		} {
			b.Run(name+"/"+way.name, func(b *testing.B) {
				b.SetBytes(int64(len(pod)))
				b.ReportAllocs()
				for b.Loop() {
					if err := way.parse(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestAnUnreadListIsKeptButReadsAsNull(t *testing.T) {
	shape := jsondoc.ShapeOf[struct {
		Meta struct {
			List jsondoc.Unread `json:"list"`
		} `json:"meta"`
	}]()
	for _, list := range []string{
		`[]`, `[{"a":{}},{"b":"\""}]`, `[[1]]`, `[{"a":[{}]},"b"]`, `["]"]`, `["]},"]`, `["]},","x"]`, `["]},\"x"]`, `["["]`, `7`, `{"a":[]}`,
	} {
		for _, format := range []string{`{"meta":{"list":%s},"spec":1}`, `{"meta":{"list":%s,"z":[]},"spec":1}`, `{"spec":1,"meta":{"list":%s}}`} {
			text := fmt.Sprintf(format, list)
			root, err := jsondoc.ParseAs([]byte(text), shape)
			if got := root.Get("meta", "list"); err != nil || got.Present() || string(got.Raw()) != list || root.Get("spec").Int() != 1 {
				t.Errorf("%s: got the list %s and the spec %s (%v)", text, got.Raw(), root.Get("spec").Raw(), err)
			}
			for cut := range len(text) {
				if _, err := jsondoc.ParseAs([]byte(text[:cut]), shape); err == nil {
					t.Errorf("%s was accepted", text[:cut])
				}
			}
		}
	}
}
