package sidecar

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func toJSON(t testing.TB, text string) jsondoc.Raw {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return data
}

func decodeAs[T any](t testing.TB, data []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

// A world is a Feature whose stores the test fills, as the API server and the controller would.
type world struct {
	*Feature
	t       testing.TB
	scope   *kube.StoreGroup
	sets    map[string]jsondoc.Raw
	version int
}

func newWorld(t testing.TB) *world {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	w := &world{t: t, scope: kube.NewCache(nil, log).NewStoreGroup(), sets: map[string]jsondoc.Raw{}}
	w.Feature = New(feature.Env{Namespace: "graft-system", Stores: w.scope, Log: log})
	if err := w.scope.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	return w
}

// put stores an object without admitting it.
func (w *world) put(obj jsondoc.Raw) {
	w.version++
	doc := jsondoc.Edit(obj.Value())
	doc.Set(jsondoc.Path{"metadata", "resourceVersion"}, jsondoc.String(fmt.Sprint(w.version)))
	if Resource.Holds(doc.Root()) {
		w.sets[doc.Get("metadata", "name").Str()] = doc.Raw()
	}
	w.scope.Put(doc.Raw().Value())
}

func (w *world) putNamespace(name, labels string) {
	w.put(toJSON(w.t, fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}`, name, labels)))
}

func (w *world) putAllowList(text string) {
	w.put(toJSON(w.t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: graft-system}, data: {%s: %q}}`,
		allowListName, allowListKey, text)))
}

const allowAll = `{"rules":[{"allowedAnnotationKeyExprs":[".*"]}]}`

// manifest returns a set that selects app=web and injects shipper:1, with a YAML merge patch applied.
func (w *world) manifest(name, patch string) jsondoc.Raw {
	base := toJSON(w.t, `{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: "`+name+`"},
		spec: {selector: {matchLabels: {app: web}}, containers: [{name: shipper, image: "shipper:1"}]}}`)
	return merged(w.t, base, patch)
}

func merged(t testing.TB, obj jsondoc.Raw, patch string) jsondoc.Raw {
	return jsondoc.MergePatch(obj.Value(), toJSON(t, "{"+patch+"}").Value())
}

// An answer is how a review ended.
type answer struct {
	object   *jsondoc.Value
	patch    []byte
	refusal  string
	warnings []string
}

// review runs steps, and holds their patch against an independent implementation.
func (w *world) review(obj jsondoc.Raw, steps func(*jsondoc.Doc) (warnings, errs []string)) answer {
	w.t.Helper()
	doc := jsondoc.Edit(obj.Value())
	warnings, errs := steps(doc)
	if doc.Err() != nil {
		w.t.Fatal(doc.Err())
	}
	a := answer{object: doc.Raw().Value(), patch: doc.Patch(), warnings: warnings, refusal: strings.Join(errs, "; ")}
	if a.patch != nil {
		patch, err := jsonpatch.DecodePatch(a.patch)
		if err != nil {
			w.t.Fatal(err)
		}
		if got, err := patch.Apply(obj); err != nil || !jsondoc.Equal(jsondoc.Raw(got).Value(), a.object) {
			w.t.Fatalf("the patch %s gives %s (%v), want %s", a.patch, got, err, a.object.Raw())
		}
	}
	return a
}

// admitSet defaults and validates a set, as a create or as an update of the stored one.
func (w *world) admitSet(set jsondoc.Raw) answer {
	w.t.Helper()
	return w.review(set, func(doc *jsondoc.Doc) (warnings, messages []string) {
		errs := Default(doc)
		if len(errs) == 0 {
			warnings, errs = w.Validate(w.t.Context(), doc.Root(), w.sets[kube.KeyOf(doc.Root()).Name].Value())
		}
		for _, err := range errs {
			messages = append(messages, err.Error())
		}
		return warnings, messages
	})
}

// write admits and stores a set, and then its revision and status. It returns the revision's name.
func (w *world) write(set jsondoc.Raw) string {
	w.t.Helper()
	a := w.admitSet(set)
	if a.refusal != "" {
		w.t.Fatalf("refused: %s", a.refusal)
	}
	generation := w.sets[kube.KeyOf(a.object).Name].Value().Get("metadata", "generation").Int() + 1
	derived, err := w.Derive(w.t.Context(), a.object)
	if err != nil {
		w.t.Fatal(err)
	}
	w.put(derived[0])
	name := kube.KeyOf(derived[0].Value()).Name
	w.put(merged(w.t, a.object.Raw(), fmt.Sprintf(`metadata: {generation: %d}, status: {observedGeneration: %[1]d, latestRevision: %s}`, generation, name)))
	return name
}

// apply writes a manifest with the given fields of spec.
func (w *world) apply(name, spec string) string {
	w.t.Helper()
	return w.write(w.manifest(name, "spec: {"+spec+"}"))
}

// pod returns a pod labelled app=web with the container app, with a YAML merge patch applied.
func (w *world) pod(patch string) jsondoc.Raw {
	return merged(w.t, toJSON(w.t, `{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop, labels: {app: web}},
		spec: {containers: [{name: app, image: "app:1"}]}}`), patch)
}

func (w *world) inject(pod jsondoc.Raw) answer {
	w.t.Helper()
	return w.review(pod, func(doc *jsondoc.Doc) ([]string, []string) {
		revisions, err := w.ChooseRevisions(w.t.Context(), kube.KeyOf(doc.Root()).Namespace, doc.Root())
		if err != nil {
			w.t.Fatal(err)
		}
		warnings, errs := Inject(doc, revisions)
		return messagesOf(warnings), messagesOf(errs)
	})
}

func messagesOf(problems []Problem) (messages []string) {
	for _, p := range problems {
		messages = append(messages, p.Message)
	}
	return messages
}

// get follows a path with steps separated by spaces; * takes every item of a list.
func get(v *jsondoc.Value, path string) *jsondoc.Value {
	before, after, each := strings.Cut(path, "*")
	if v = v.Get(strings.Fields(before)...); !each {
		return v
	}
	items := []jsondoc.Raw{}
	for _, item := range v.Items() {
		items = append(items, get(item, after).Raw())
	}
	return jsondoc.Encode(items).Value()
}

// want holds YAML values by path; null stands for absent.
type want map[string]string

func (a answer) expect(t testing.TB, values want) {
	t.Helper()
	for path, text := range values {
		got, wanted := get(a.object, path), toJSON(t, text).Value()
		if (got.Present() || wanted.Present()) && !jsondoc.Equal(got, wanted) {
			t.Errorf("%s:\n got %s\nwant %s", path, got.Raw(), wanted.Raw())
		}
	}
}

// expectWords checks the refusal and the warnings for a phrase each; "" means that there is none.
func (a answer) expectWords(t testing.TB, refusal, warning string) {
	t.Helper()
	for _, c := range [][3]string{{"refusal", a.refusal, refusal}, {"warnings", strings.Join(a.warnings, "\n"), warning}} {
		if got, phrase := c[1], c[2]; (got == "") != (phrase == "") || !strings.Contains(got, phrase) {
			t.Errorf("%s: got %q, want %q", c[0], got, phrase)
		}
	}
}

func (a answer) entry(t testing.TB, annotation, set string) HashEntry {
	t.Helper()
	return decodeAs[Hashes](t, a.object.Get("metadata", "annotations", annotation).Text())[set]
}
