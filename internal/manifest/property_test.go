package manifest

import (
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

var awkward = []string{
	"", " ", "a", "80", "1e3", "0755", "0x1f", "1_000", "1:30", "true", "no", "~", "null", "2026-01-02", "---", "...", "\n", "\n---\n", "\r\n", "\t",
	"# c", ": ", "- ", "&a", "*a", "<<: ", "{", "\"", "'", "\\", "é", "😀", "\u2028", "\u0085", "\x7f", "\x01", byteOrderMark, strings.Repeat("long ", 30),
}

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range 1 + r.IntN(3) {
		text.WriteString(awkward[r.IntN(len(awkward))])
	}
	return text.String()
}

func randomValue(r *rand.Rand, depth int) any {
	switch choice := r.IntN(8); {
	case choice < 2 && depth > 0:
		object := map[string]any{}
		for range r.IntN(4) {
			object[randomText(r)] = randomValue(r, depth-1)
		}
		return object
	case choice < 4 && depth > 0:
		items := []any{}
		for range r.IntN(4) {
			items = append(items, randomValue(r, depth-1))
		}
		return items
	case choice == 4:
		return []any{nil, true, r.Int64(), -r.Int64(), r.Float64()}[r.IntN(5)]
	default:
		return randomText(r)
	}
}

func TestObjectsSurviveEveryWayOfSaving(t *testing.T) {
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 0))
		var want []jsondoc.Raw
		var text string
		for range 1 + r.IntN(3) {
			object := jsondoc.Encode(map[string]any{"apiVersion": "v1", "kind": "A", "value": randomValue(r, 3)})
			want = append(want, object)
			saved, err := YAML(object)
			if r.IntN(3) == 0 {
				saved, err = json.MarshalIndent(object, "", "\t")
				saved = append(saved, '\n')
			}
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			text += []string{"---\n", "---\n# note\n\n", "---\n---\n"}[r.IntN(3)] + string(saved)
		}
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		file := []string{text, crlf, byteOrderMark + crlf, inUTF16(crlf, binary.LittleEndian)}[r.IntN(4)]
		got, err := Parse("f", []byte(file))
		if err != nil || len(got) != len(want) {
			t.Fatalf("seed %d: got %d objects and %v from\n%q", seed, len(got), err, text)
		}
		for i := range want {
			if !jsondoc.Equal(got[i].JSON.Value(), want[i].Value()) {
				t.Fatalf("seed %d:\n got %s\nwant %s\nfrom %q", seed, got[i].JSON, want[i], text)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{clean, firstJSON + secondJSON, laughs(3), inUTF16(clean, binary.BigEndian), head + "a: &a {x: 1}\nb: {<<: *a, x: 2}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		objects, err := Parse("f", data)
		if err != nil && !strings.HasPrefix(err.Error(), "f: ") {
			t.Fatalf("the error names no file: %v", err)
		}
		for _, o := range objects {
			again, err := Parse("f", o.JSON)
			if err != nil || len(again) != 1 || string(again[0].JSON) != string(o.JSON) {
				t.Fatalf("%s reads back as %v, %v", o.JSON, again, err)
			}
		}
	})
}
