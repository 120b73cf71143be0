package manifest

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

const (
	firstYAML     = "apiVersion: v1\nkind: A\ndata:\n  text: |\n    é 😀\n    ---\n"
	secondYAML    = "kind: B\napiVersion: v1\nbig: 9007199254740993\nport: '80'\nsize: 2.0\n"
	firstJSON     = `{"apiVersion":"v1","data":{"text":"é 😀\n---\n"},"kind":"A"}`
	secondJSON    = `{"apiVersion":"v1","big":9007199254740993,"kind":"B","port":"80","size":2}`
	clean         = firstYAML + "---\n" + secondYAML
	byteOrderMark = "\ufeff"
	head          = "apiVersion: v1\nkind: A\n"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(byteOrderMark + text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func mustParse(t *testing.T, text string) []string {
	t.Helper()
	objects, err := Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var out []string
	for _, o := range objects {
		out = append(out, string(o.JSON))
	}
	return out
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean":                clean,
		"Helm":                 "---\n# Source: a\n" + firstYAML + "---\n# Source: empty\n\n---\n--- # note\n" + secondYAML + "---\nnull\n---",
		"end markers":          firstYAML + "...\n" + head + "---\n" + secondYAML + "...\n",
		"CR CR LF":             strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"Windows-1252 comment": "# M\xfcller\n" + clean,
		"repeated key":         clean + "port: '80'\n",
		"repeated key in JSON": firstJSON + `{"port":"81",` + secondJSON[1:],
		"no final newline":     strings.TrimSuffix(clean, "\n"),
		"CRLF":                 crlf,
		"UTF-16LE":             inUTF16(crlf, binary.LittleEndian),
		"UTF-16BE":             inUTF16(clean, binary.BigEndian),
		"JSON stream":          firstJSON + secondJSON,
		"JSON respelt":         "{\n\t\"kind\": \"A\", \"apiVersion\": \"v1\", \"data\": {\"text\": \"\\u00e9 \\ud83d\\ude00\\n---\\n\"}}\n" + strings.Replace(secondJSON, ":2}", ":2.0}", 1),
		"JSON among YAML":      "---\n" + firstJSON + " # note\n---\n" + secondYAML,
		"List":                 "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n- " + firstJSON + "\n- " + secondJSON,
		"List in a List":       `{"apiVersion":"v1","kind":"List","items":[` + firstJSON + `,{"kind":"List","items":[` + secondJSON + `]}]}`,
		"empty List":           clean + "---\n{apiVersion: v1, kind: List, items: []}",
		"typed list":           firstJSON + `{"apiVersion":"v1","kind":"BList","items":[{"big":9007199254740993,"port":"80","size":2}]}`,
		"anchors": "kind: List\nbase: &base {apiVersion: &v v1, kind: C, port: '80'}\nitems:\n- " + strings.Replace(firstJSON, `"v1"`, " *v ", 1) +
			"\n- <<: *base\n  kind: B\n  big: 9007199254740993\n  size: 2\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff([]string{firstJSON, secondJSON}, mustParse(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// Graft hashes a sidecar's text, so one newline less would look like another revision.
func TestBlockTextAtTheEndOfAFileEndsInANewline(t *testing.T) {
	want := []string{`{"apiVersion":"v1","kind":"A","text":"hi\n"}`}
	if diff := cmp.Diff(want, mustParse(t, head+"text: |\n  hi")); diff != "" {
		t.Error(diff)
	}
}

func laughs(levels int) string {
	text := head + "l0: &l0 [x]\n"
	for i := 1; i <= levels; i++ {
		text += fmt.Sprintf("l%d: &l%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*l%d,", i-1), 9))
	}
	return text
}

func TestErrorsNameFileDocumentAndCause(t *testing.T) {
	const second = "f.yaml: document 2 (from line 5)"
	before := head + "---\n# note\n"
	long := strings.Repeat("x", 1<<20)
	for name, tc := range map[string]struct{ text, want string }{
		"tab":                    {before + head + "data:\n\ta: b\n", second + ": line 8: invalid YAML: found character that cannot start any token"},
		"comment in JSON":        {"{\n// note\n\"kind\": \"A\"}", "line 2: invalid JSON: invalid character '/'"},
		"full-width kind":        {"apiVersion: v1\nkind: Ａ\n", `kind "\uff21" holds`},
		"broken JSON":            {before + firstJSON + "\n{\n\"a\" 1}", "document 3 (from line 5): line 7: invalid JSON"},
		"cut JSON":               {firstJSON + "\n" + secondJSON[:20], "document 2 (from line 1): "},
		"text after flow style":  {before + "{apiVersion: v1, kind: A}\n{apiVersion: v1, kind: B}\n", "line 6: a second object starts here"},
		"CR":                     {strings.ReplaceAll(clean, "\n", "\r"), "the lines end in a lone CR"},
		"no separator":           {before + head + "a: b\n" + head, "line 8: a second object starts here"},
		"text after a separator": {head + "--- " + head, "f.yaml: invalid Yaml document separator"},
		"List without items":     {before + "apiVersion: v1\nkind: List\nitem: [" + firstJSON + "]", second + ": a List needs items"},
		"unknown anchor":         {before + head + "a: *b\n", second + ": invalid YAML: unknown anchor 'b'"},
		"no kind":                {before + "apiVersion: v1\n", second + ": kind is not set"},
		"plain text":             {before + "NOTES\n", second + ": this is a string"},
		"bad item":               {before + "kind: List\nitems: [" + firstJSON + ", {kind: B}]", second + ", item 2: apiVersion is not set"},
		"items not a list":       {"{apiVersion: v1, kind: List, items: 3}", "a List needs items"},
		"UTF-16 with no mark":    {inUTF16(head, binary.LittleEndian)[2:], "control characters are not allowed"},
		"two errors":             {"a: b\n---\nc: d\n", "needs apiVersion and kind\nf.yaml: document 2"},
		"large object":           {head + "a: " + strings.Repeat(long, 3), "limit of 3 MiB"},
		"nested aliases":         {laughs(12), "aliases expand past the limit"},
		"many small values":      {laughs(5), "aliases expand past the limit"},
		"long aliased string":    {head + "a: &a " + long + "\nb: [" + strings.Repeat("*a,", 50_000) + "]", "aliases expand past the limit"},
		"aliases add up":         {strings.Repeat(head+"a: &a "+long[:4096]+"\nb: ["+strings.Repeat("*a,", 500)+"]\n---\n", 50), "document 4 (from line 16): aliases expand"},
		"deep nesting":           {head + "a: " + strings.Repeat("[", 100_000), "max depth"},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := Parse("f.yaml", []byte(tc.text))
			if err == nil || !strings.Contains(err.Error(), tc.want) || objects != nil {
				t.Errorf("got %d objects and %.300v\nwant %s", len(objects), err, tc.want)
			}
		})
	}
}

func TestManyOrdinaryAnchorsAreWithinTheLimit(t *testing.T) {
	var anchors, aliases strings.Builder
	for i := range 200 {
		fmt.Fprintf(&anchors, "a%d: &a%d\n- name: x\n  run: a && b *\n", i, i)
		fmt.Fprintf(&aliases, "b%d: [*a%d, *a%d]\n", i, i, i)
	}
	if got := mustParse(t, head+anchors.String()+aliases.String()); strings.Count(got[0], " b *") != 600 {
		t.Errorf("got %s", got)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInput(t *testing.T) {
	dir := t.TempDir()
	for name, kind := range map[string]string{"b.yml": "B", "a.yaml": "A", "e.YAML": "E", "c.json": "C", "notes.txt": "X", "sub/d.yaml": "D", "none/x.txt": "X"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("{apiVersion: v1, kind: "+kind+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct {
		paths     []string
		recursive bool
		stdin     io.Reader
		want      string
	}{
		{paths: []string{dir}, want: "[ABC]"},
		{paths: []string{filepath.Join(dir, "*.y*ml")}, want: "[AB]"},
		{paths: []string{dir}, recursive: true, want: "[ABCD]"},
		{paths: []string{filepath.Join(dir, "notes.txt"), "-"}, stdin: strings.NewReader(clean), want: "[XAB]"},
		{paths: []string{filepath.Join(dir, "none")}, want: "holds no .yaml"},
		{paths: []string{filepath.Join(dir, "gone.yaml")}, want: "gone.yaml: no such file"},
		{paths: []string{"-"}, stdin: strings.NewReader("# nothing\n"), want: "no objects in -"},
		{paths: []string{"-"}, stdin: endless{}, want: "standard input: the input is over the limit of 64 MiB"},
	} {
		objects, err := Input{Paths: tc.paths, Recursive: tc.recursive, Stdin: tc.stdin}.Read()
		kinds := ""
		for _, o := range objects {
			kinds += o.JSON.Value().Get("kind").Str()
		}
		if got := fmt.Sprintf("[%s] %v", kinds, err); !strings.Contains(got, tc.want) {
			t.Errorf("%v: got %s, want %s", tc.paths, got, tc.want)
		}
	}
}
