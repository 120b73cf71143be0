package render

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
)

var wildValues = []string{
	`null`, `{}`, `[]`, `[{}]`, `"south"`, `"{{nodepool}}"`, `3`, `{"app":"till"}`, `{"apps.openyurt.io/nodepool":"south"}`,
	`{"labels":{"app":"till"}}`, `{"containers":[{"name":"x","image":"x"}]}`, `{"matchExpressions":[{"key":"any","operator":"Exists"}]}`,
	`[{"apiVersion":"v1","kind":"Pod","name":"x","uid":"x"}]`,
}

// places lists every path in v, and the end of each list.
func places(v *jsondoc.Value, path jsondoc.Path) (all []jsondoc.Path) {
	for key, member := range v.Members() {
		all = append(append(all, path.Key(key)), places(member, path.Key(key))...)
	}
	for i, item := range v.Items() {
		all = append(append(all, path.Index(i)), places(item, path.Index(i))...)
	}
	if v.Kind() == jsondoc.KindArray {
		all = append(all, path.Key("-"))
	}
	return all
}

func wildPatches(random *rand.Rand, targets []jsondoc.Path) []api.Patch {
	patches := make([]api.Patch, 1+random.IntN(2))
	for i := range patches {
		patches[i] = api.Patch{
			Operation: []string{opAdd, opRemove, opReplace}[random.IntN(3)],
			Path:      targets[random.IntN(len(targets))].Pointer(),
			Value:     jsondoc.Raw(wildValues[random.IntN(len(wildValues))]),
		}
	}
	return patches
}

func everyForm() []*api.App {
	const pool = `{name: north, replicas: 1, nodeSelectorTerm: {matchExpressions: [{key: zone, operator: In, values: [north]}]}}`
	return []*api.App{daemon(), appSet(`[{pools: [north], tweaks: {}}]`), topology("deploymentTemplate", pool), topology("statefulSetTemplate", pool)}
}

func northOf(s *api.App) Pool {
	return Pools(s, []*api.NodePool{{Meta: named("north")}})[0]
}

// misplaced says how a render has left its pool, namespace, owner or selector.
func misplaced(s *api.App, w *Workload) error {
	got := w.Object.Value()
	fixed := map[string]string{
		"/kind":                     strconv.Quote(s.WorkloadKind),
		"/metadata/name":            strconv.Quote(Name(s, "north")),
		"/metadata/namespace":       `"shop"`,
		"/metadata/ownerReferences": string(jsondoc.Encode([]any{Owner(s)})),
		"/spec/selector":            `{"matchLabels":{"app":"till","apps.openyurt.io/pool-name":"north"}}`,
		"/metadata/labels/apps.openyurt.io~1pool-name":               `"north"`,
		"/spec/template/metadata/labels/apps.openyurt.io~1pool-name": `"north"`,
	}
	if s.Form != api.FormTopology {
		fixed["/spec/template/spec/nodeSelector/apps.openyurt.io~1nodepool"] = `"north"`
	}
	for pointer, want := range fixed {
		if path, _ := jsondoc.ParsePointer(pointer); !jsondoc.Equal(got.Get(path...), jsondoc.Raw(want).Value()) {
			return fmt.Errorf("%s is %s", pointer, got.Get(path...).Raw())
		}
	}
	zone := jsondoc.Raw(`{"key":"zone","operator":"In","values":["north"]}`).Value()
	leaks := func(term *jsondoc.Value) bool {
		return !slices.ContainsFunc(term.Get("matchExpressions").Items(), func(e *jsondoc.Value) bool { return jsondoc.Equal(e, zone) })
	}
	if terms := got.Get(requiredTerms...); s.Form == api.FormTopology && (len(terms.Items()) == 0 || slices.ContainsFunc(terms.Items(), leaks)) {
		return fmt.Errorf("the affinity terms are %s", terms.Raw())
	}
	return nil
}

func TestNoPatchMovesAWorkload(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 41))
	for _, s := range everyForm() {
		pool := northOf(s)
		plain := mustRender(t, s, pool, nil)
		targets, rendered := places(plain.Object.Value(), nil), 0
		for range 1000 {
			changed := *s
			if changed.Tweaks = slices.Clone(s.Tweaks); len(changed.Tweaks) > 0 && random.IntN(2) == 0 {
				changed.Tweaks[0].Changes.Patches = wildPatches(random, targets)
			}
			o := &api.Overrider{Meta: named("o"), Entries: []api.Entry{{Pools: []string{"*"}, Patches: wildPatches(random, targets)}}}
			w, failure := Render(&changed, pool, o)
			if failure != nil {
				continue
			}
			rendered++
			if err := misplaced(s, w); err != nil {
				t.Fatalf("%v after %s and %s", err, jsondoc.Encode(changed.Tweaks), jsondoc.Encode(o.Entries))
			}
			if again := mustRender(t, &changed, pool, o); !bytes.Equal(again.Object, w.Object) {
				t.Fatalf("two renders differ:\n%s\n%s", w.Object, again.Object)
			}
		}
		if rendered < 150 {
			t.Errorf("only %d renders succeeded, which shows little", rendered)
		}
		if !bytes.Equal(mustRender(t, s, pool, nil).Object, plain.Object) {
			t.Error("a render changed its subject")
		}
	}
}

func TestEditAgreesWithAnotherLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 902))
	base := mustRender(t, daemon(), north, nil).Object
	targets := places(base.Value(), nil)
	for range 1000 {
		patch := wildPatches(random, targets)[0]
		oracle, _ := jsonpatch.DecodePatch(fmt.Appendf(nil, `[{"op":%q,"path":%q,"value":%s}]`, patch.Operation, patch.Path, patch.Value))
		want, wantErr := oracle.Apply(base)
		doc := jsondoc.Edit(base.Value())
		path, _ := jsondoc.ParsePointer(patch.Path)
		if err := edit(doc, patch.Operation, path, patch.Value); (err == nil) != (wantErr == nil) || err == nil && !jsondoc.Equal(doc.Root(), jsondoc.Raw(want).Value()) {
			t.Fatalf("%s: got %s (%v), want %s (%v)", jsondoc.Encode(patch), doc.Raw(), err, want, wantErr)
		}
	}
}

func FuzzPatch(f *testing.F) {
	for i, value := range wildValues {
		f.Add(uint8(i), "/spec/template/spec/nodeSelector", value)
	}
	f.Add(uint8(0), "/spec/template/spec/containers/-1/resources/limits/cpu", `"1e9"`)
	f.Add(uint8(2), "/metadata", `{"spec":{"template":{"spec":{"$patch":"replace","containers":[{"name":"a","image":"b"}]}}}}`)
	apps := everyForm()
	f.Fuzz(func(t *testing.T, operation uint8, path, value string) {
		parsed, err := jsondoc.Parse([]byte(value))
		if err != nil {
			return
		}
		patch := api.Patch{Operation: []string{opAdd, opRemove, opReplace}[operation%3], Path: path, Value: parsed.Raw()}
		for i, s := range apps {
			pool, o := northOf(s), &api.Overrider{Meta: named("o"), Entries: []api.Entry{{Pools: []string{"*"}, Patches: []api.Patch{patch}}}}
			if i == len(apps)-1 {
				pool.Topology.Patch, o = patch.Value, nil
			}
			if w, failure := Render(s, pool, o); failure == nil {
				if err := misplaced(s, w); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func BenchmarkRender(b *testing.B) {
	s := appSet(`[{pools: [north], tweaks: {replicas: 2, patches: [{operation: add, path: /metadata/labels/a, value: b}]}}]`)
	for b.Loop() {
		if _, failure := Render(s, north, nil); failure != nil {
			b.Fatal(failure)
		}
	}
}
