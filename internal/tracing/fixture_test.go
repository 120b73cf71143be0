package tracing

import (
	"encoding/json"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/jsondoc"
)

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// An object is a workload as JSON.
type object []byte

func fromYAML(t tester, text string) object {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("bad fixture %s: %v", text, err)
	}
	return encoded
}

// web returns an annotated Deployment shop/web with the given pod spec.
func web(t tester, inject, podSpec string) object {
	t.Helper()
	return fromYAML(t, `{apiVersion: apps/v1, kind: Deployment,
		metadata: {name: web, namespace: shop, annotations: {`+injectKey+`: "`+inject+`"}},
		spec: {template: {metadata: {labels: {app: web}}, spec: `+podSpec+`}}}`)
}

const oneApp = `{containers: [{name: app, image: "app:1"}]}`

func jaeger(t tester, key, spec string) *instance {
	t.Helper()
	in := &instance{}
	in.Namespace, in.Name, _ = strings.Cut(key, "/")
	in.readSpec(fromYAML(t, spec).value())
	return in
}

// clusterOf returns a cluster in which every other instance is known to be deleted.
func clusterOf(instances ...*instance) cluster {
	var all instanceIndex
	for _, in := range instances {
		all = all.with(in)
	}
	return cluster{
		instances:     all,
		wasDeleted:    func(key string) bool { return all.get(key) == nil },
		agentOf:       func(in *instance) (*agentSpec, error) { return decodeAgent(in.spec) },
		configMapKeys: func(string) ([]string, bool) { return nil, false },
	}
}

func (o object) value(path ...string) *jsondoc.Value { return jsondoc.Raw(o).Value().Get(path...) }

func (o object) pod(path ...string) *jsondoc.Value { return o.value(podPath(path...)...) }

func (o object) workload(t tester) *workload {
	t.Helper()
	if o == nil {
		return nil
	}
	w, err := decodeWorkload(o.value("kind").Str(), o.value("metadata", "namespace").Str(), o)
	if err != nil {
		t.Fatalf("decode %s: %v", o, err)
	}
	return w
}

// patched applies a JSON Patch that is written in YAML.
func (o object) patched(t tester, patch string) object {
	t.Helper()
	return o.patchedJSON(t, fromYAML(t, patch))
}

func (o object) patchedJSON(t tester, encoded []byte) object {
	t.Helper()
	patch, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		t.Fatalf("decode %s: %v", encoded, err)
	}
	result, err := patch.Apply(o)
	if err != nil {
		t.Fatalf("apply %s to %s: %v", encoded, o, err)
	}
	return result
}

func (o object) annotated(t tester, inject string) object {
	t.Helper()
	return o.patched(t, `[{op: add, path: /metadata/annotations/sidecar.jaegertracing.io~1inject, value: "`+inject+`"}]`)
}

// admit decides, and returns what an independent library makes of the patch.
// It also checks that a second pass, like the loop's, has nothing to do.
func (c cluster) admit(t tester, o, old object) (object, decision) {
	t.Helper()
	return c.admitAs(t, o.workload(t), old)
}

// restore is a create in which the workload may have a record already.
func (c cluster) restore(t tester, o object) (object, decision) {
	t.Helper()
	w := o.workload(t)
	w.creating = true
	return c.admitAs(t, w, nil)
}

func (c cluster) admitAs(t tester, w *workload, old object) (object, decision) {
	t.Helper()
	o := object(w.raw)
	v := decide(w, old.workload(t), c)
	doc := jsondoc.Edit(o.value())
	apply(v.edits, doc)
	if doc.Err() != nil {
		t.Fatalf("edit %s: %v", o, doc.Err())
	}
	if doc.Changed() != (v.action != actNone) {
		t.Fatalf("the action is %q, but the patch is %s", v.action, doc.Patch())
	}
	if doc.Changed() {
		o = o.patchedJSON(t, doc.Patch())
	}
	for _, previous := range []object{old, nil} {
		if again := decide(o.workload(t), previous.workload(t), c); len(again.edits) > 0 {
			t.Fatalf("a second pass over %s still wants: %v", o, describeEdits(again.edits))
		}
	}
	return o, v
}

func (c cluster) create(t tester, o object) object {
	t.Helper()
	o, _ = c.admit(t, o, nil)
	return o
}

func wantSame(t tester, got, want []byte) {
	t.Helper()
	var g, w any
	if len(got) > 0 && json.Unmarshal(got, &g) != nil || len(want) > 0 && json.Unmarshal(want, &w) != nil {
		t.Fatalf("not JSON: %s or %s", got, want)
	}
	if diff := cmp.Diff(w, g); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantYAML(t tester, got *jsondoc.Value, want string) {
	t.Helper()
	wantSame(t, got.Raw(), fromYAML(t, want))
}

// wantWarning checks for one warning that holds text, or for none if text is empty.
func wantWarning(t tester, v decision, text string) {
	t.Helper()
	if text == "" && len(v.warnings) == 0 || text != "" && len(v.warnings) == 1 && strings.Contains(v.warnings[0].text, text) {
		return
	}
	t.Errorf("warnings = %q, want one with %q", v.warnings, text)
}

// agentFor returns the agent that a Jaeger with this spec gives a plain workload.
func agentFor(t tester, spec string) *corev1.Container {
	t.Helper()
	return clusterOf(jaeger(t, "shop/main", spec)).create(t, web(t, "true", oneApp)).workload(t).agent()
}

func (o object) annotation(key string) string { return o.value("metadata", "annotations", key).Str() }

// lost returns a workload as it is left when Graft removes a sidecar that it still asks for.
func (o object) lost(t tester, text string) object {
	t.Helper()
	return o.with(t, "/metadata/annotations/graft.dev~1tracing-lost", strconv.Quote(text))
}
