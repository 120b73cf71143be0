package jsondoc_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/internal/jsondoc"
)

type (
	doc  = jsondoc.Doc
	path = jsondoc.Path
	raw  = jsondoc.Raw
)

func TestEdits(t *testing.T) {
	const original = `{"new": 1.0, "null":null,"list":["a","b"],"map":{"k":"v"}}`
	for name, c := range map[string]struct {
		edit       func(*doc)
		patch, err string
	}{
		"add a key that needs escaping": {
			edit:  func(d *doc) { d.Set(path{"map", `a/~"`}, raw(`1`)) },
			patch: `[{"op":"add","path":"/map/a~1~0\"","value":1}]`,
		},
		"make missing parents": {
			edit:  func(d *doc) { d.Set(path{"x", "y", "z"}, raw(`1`)); d.Set(path{"x", "y", "w"}, raw(`2`)) },
			patch: `[{"op":"add","path":"/x","value":{"y":{"z":1}}},{"op":"add","path":"/x/y/w","value":2}]`,
		},
		"a null parent is a missing one": {
			edit:  func(d *doc) { d.Append(path{"null", "items"}, raw(`1`)) },
			patch: `[{"op":"replace","path":"/null","value":{"items":[1]}}]`,
		},
		"one operation for each item": {
			edit: func(d *doc) {
				d.Insert(path{"list"}, 0, raw(`0`))
				d.Append(path{"list"}, raw(`3`))
				d.Remove(path{"list", "1"})
			},
			patch: `[{"op":"add","path":"/list/0","value":0},{"op":"add","path":"/list/-","value":3},` +
				`{"op":"remove","path":"/list/1"}]`,
		},
		"what changes nothing logs nothing": {
			edit: func(d *doc) { d.Set(path{"map"}, raw(`{ "k": "\u0076" }`)); d.Remove(path{"map", "absent", "deeper"}) },
		},
		"a key in a string": {
			edit: func(d *doc) { d.Set(path{"map", "k", "x"}, raw(`1`)); d.Set(path{"later"}, raw(`1`)) },
			err:  "map.k: must be an object, not a string",
		},
		"an item in an object": {
			edit: func(d *doc) { d.Append(path{"map"}, raw(`1`)) },
			err:  "map: must be a list, not an object",
		},
		"past the end": {
			edit: func(d *doc) { d.Insert(path{"list"}, 3, raw(`1`)) },
			err:  "list: is a list of 2, with no place 3",
		},
	} {
		d := jsondoc.Edit(parse(t, original))
		c.edit(d)
		gotErr := ""
		if d.Err() != nil {
			gotErr = d.Err().Error()
		}
		if string(d.Patch()) != c.patch || gotErr != c.err {
			t.Errorf("%s: got patch %s and error %q", name, d.Patch(), gotErr)
		}
		if !bytes.Contains(d.Raw(), []byte("1.0")) {
			t.Errorf("%s: a value that was not edited is spelt anew in %s", name, d.Raw())
		}
	}
}

func TestRemoveTakesEveryDuplicateKey(t *testing.T) {
	d := jsondoc.Edit(parse(t, `{"a":1,"b":2,"a":3}`))
	if d.Remove(path{"a"}); string(d.Raw()) != `{"b":2}` {
		t.Errorf("got %s", d.Raw())
	}
}

// patchGivesDocument edits at random, and has another library apply the log.
func patchGivesDocument(t *testing.T, g generator) {
	t.Helper()
	original := g.document()
	untouched := bytes.Clone(original)
	root, err := jsondoc.Parse(original)
	if err != nil {
		t.Fatal(err)
	}
	d := jsondoc.Edit(root)
	for range 1 + g.IntN(8) {
		at, value := g.path(d.Root()), jsondoc.Encode(g.value(2))
		switch g.IntN(4) {
		case 0:
			d.Remove(at)
		case 1:
			d.Insert(at, g.IntN(len(d.Get(at...).Items())+1), value)
		default:
			d.Set(at, value)
			logged := len(d.Patch())
			if d.Set(at, value); d.Err() == nil && (len(d.Patch()) != logged || !jsondoc.Equal(d.Get(at...), value.Value())) {
				t.Fatalf("setting %s to %s twice gave %s", at, value, d.Patch())
			}
		}
	}

	want := original
	if d.Changed() {
		patch, err := jsonpatch.DecodePatch(d.Patch())
		if err == nil {
			want, err = patch.Apply(bytes.TrimSpace(original))
		}
		if err != nil {
			t.Fatalf("%s does not apply to %s: %v", d.Patch(), original, err)
		}
	}
	if diff := cmp.Diff(decoded(t, want), decoded(t, d.Raw())) + cmp.Diff(decoded(t, want), walked(d.Root())); diff != "" {
		t.Fatalf("%s applied to %s:\n%s", d.Patch(), original, diff)
	}
	if !bytes.Equal(original, untouched) {
		t.Fatal("editing wrote to the parsed bytes")
	}
}

func TestPatchGivesDocument(t *testing.T) { forSeeds(t, 5000, patchGivesDocument) }

func FuzzEdits(f *testing.F) {
	f.Add(uint64(1), uint64(2))
	f.Fuzz(func(t *testing.T, a, b uint64) { patchGivesDocument(t, generator{rand.New(rand.NewPCG(a, b))}) })
}

// mergePatch is the algorithm of RFC 7386, on decoded values.
func mergePatch(target, patch any) any {
	changes, ok := patch.(map[string]any)
	if !ok {
		return patch
	}
	result, ok := target.(map[string]any)
	if !ok {
		result = map[string]any{}
	}
	for key, change := range changes {
		if result[key] = mergePatch(result[key], change); change == nil {
			delete(result, key)
		}
	}
	return result
}

func TestMergePatchFollowsTheRFC(t *testing.T) {
	forSeeds(t, 3000, func(t *testing.T, g generator) {
		target, patch := jsondoc.Encode(g.value(3)), jsondoc.Encode(g.value(3))
		want := mergePatch(decoded(t, target), decoded(t, patch))
		if diff := cmp.Diff(want, decoded(t, jsondoc.MergePatch(target.Value(), patch.Value()))); diff != "" {
			t.Errorf("%s merged into %s:\n%s", patch, target, diff)
		}
	})
}

func TestEditsLeaveAnIndexedItemAsItWas(t *testing.T) {
	const text = `{"name":"a","e\u006ev":[{"x":1}]}`
	item := jsondoc.Index(jsondoc.Raw(" " + text))
	for _, start := range []string{`{"list":[]}`, `{}`} {
		doc := jsondoc.Edit(jsondoc.Raw(start).Value())
		doc.InsertIndexed(jsondoc.Path{"list"}, 0, item)
		if got := doc.Get("list", "0", "env", "0", "x").Int(); got != 1 {
			t.Errorf("in %s, x is %d", start, got)
		}
		doc.Set(jsondoc.Path{"list", "0", "env", "0", "x"}, jsondoc.Raw("2"))
		if got, want := string(doc.Raw()), `{"list":[{"name":"a","env":[{"x":2}]}]}`; got != want || string(item.Raw) != text {
			t.Errorf("got %s from the item %s, want %s", got, item.Raw, want)
		}
	}
}
