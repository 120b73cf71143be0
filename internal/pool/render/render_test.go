package render

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
)

const template = `{metadata: {labels: {app: till}}, spec: {selector: {matchLabels: {app: till}}, template: {
  metadata: {labels: {app: till}},
  spec: {initContainers: [{name: setup, image: "setup:1"}],
    containers: [{name: app, image: "till:1", env: [{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}}}}`

var north = Pool{Name: "north", Labels: map[string]string{"size": "large"}}

func parse(text string) *jsondoc.Value {
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return jsondoc.Raw(data).Value()
}

func named(name string) api.Meta { return api.Meta{Identity: kube.Identity{Name: name}} }

func decodeApp(kind, spec string) *api.App {
	return api.DecodeApp(kind, parse(`{metadata: {name: till, namespace: shop, uid: u1}, spec: `+spec+`}`))
}

func appSet(tweaks string) *api.App {
	return decodeApp(api.KindAppSet, `{nodepoolSelector: {}, workload: {workloadTemplate: {deploymentTemplate: `+template+`}, workloadTweaks: `+tweaks+`}}`)
}

func topology(field, pool string) *api.App {
	return decodeApp(api.KindAppSet, `{selector: {matchLabels: {app: till}}, workloadTemplate: {`+field+`: `+template+`}, topology: {pools: [`+pool+`]}}`)
}

func daemon() *api.App {
	return decodeApp(api.KindAppDaemon, `{selector: {matchLabels: {app: till}}, nodepoolSelector: {}, workloadTemplate: {deploymentTemplate: `+template+`}}`)
}

func overrider(entries string) *api.Overrider {
	return api.DecodeOverrider(parse(`{metadata: {name: local}, entries: ` + entries + `}`))
}

// expect compares the value at a pointer with YAML; "" means absent.
func expect(t *testing.T, w *Workload, pointer, want string) {
	t.Helper()
	path, _ := jsondoc.ParsePointer(pointer)
	got := w.Object.Value().Get(path...)
	if want == "" && got != nil || want != "" && !jsondoc.Equal(got, parse(want)) {
		t.Errorf("%s = %s, want %s", pointer, got.Raw(), want)
	}
}

func mustRender(t *testing.T, s *api.App, pool Pool, o *api.Overrider) *Workload {
	t.Helper()
	w, failure := Render(s, pool, o)
	if failure != nil {
		t.Fatal(failure)
	}
	return w
}

func TestPatches(t *testing.T) {
	const app = "/spec/template/spec/containers/0"
	for _, c := range []struct{ name, operation, path, value, at, want, failure string }{
		{name: "placeholders in keys and values", operation: "add", path: "/metadata/annotations", value: `{"{{nodepool}}": "{{nodepool-name}}/{{nodepool}}{{ nodepool }}"}`,
			at: "/metadata/annotations/north", want: `"north/north{{ nodepool }}"`},
		{name: "escapes", operation: "add", path: "/metadata/labels/a.b~1c", value: "x", at: "/metadata/labels/a.b~1c", want: "x"},
		{name: "append", operation: "add", path: app + "/env/-", value: "{name: C}", at: app + "/env/2", want: "{name: C}"},
		{name: "insert", operation: "add", path: app + "/env/0", value: "{name: C}", at: app + "/env/1/name", want: "A"},
		{name: "add at -1 becomes the last", operation: "add", path: app + "/env/-1", value: "{name: C}", at: app + "/env/2/name", want: "C"},
		{name: "replace the last, wholly", operation: "replace", path: app + "/env/-1", value: "{name: C, value: c}", at: app + "/env/1", want: "{name: C, value: c}"},
		{name: "through the last", operation: "replace", path: "/spec/template/spec/containers/-1/image", value: "x", at: app + "/image", want: "x"},
		{name: "remove an item", operation: "remove", path: app + "/env/0", at: app + "/env", want: "[{name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"},
		{name: "replace an absent key", operation: "replace", path: "/spec/minReadySeconds", value: "4", at: "/spec/minReadySeconds", want: "4"},
		{name: "replace below an empty struct", operation: "replace", path: "/spec/strategy/type", value: "Recreate", at: "/spec/strategy", want: "{type: Recreate}"},
		{name: "add creates maps", operation: "add", path: app + "/resources/limits/cpu", value: "0.5", at: app + "/resources", want: "{limits: {cpu: 500m}}"},
		{name: "add creates lists", operation: "add", path: app + "/args/-", value: "x", at: app + "/args", want: "[x]"},
		{name: "a numeric annotation key", operation: "add", path: "/spec/template/metadata/annotations/0", value: "x", at: "/spec/template/metadata/annotations", want: `{"0": x}`},
		{name: "add without a value", operation: "add", path: app + "/env", at: app + "/env"},
		{name: "replicas unset", operation: "remove", path: "/spec/replicas", at: "/spec/replicas", want: "1"},
		{name: "unknown field", operation: "add", path: app + "/Image", value: "x", at: app + "/Image"},
		{name: "finalizers", operation: "add", path: "/metadata/finalizers", value: "[x]", at: "/metadata/finalizers"},

		{name: "replace below an absent parent", operation: "replace", path: app + "/resources/limits/cpu", value: "1", failure: "/resources/limits does not exist"},
		{name: "out of range", operation: "add", path: app + "/env/3", value: "{}", failure: "no item 3"},
		{name: "before the start", operation: "remove", path: app + "/env/-2", failure: "no item -2"},
		{name: "remove the end marker", operation: "remove", path: app + "/env/-", failure: "no item -"},
		{name: "remove what is absent", operation: "remove", path: app + "/args", failure: "does not exist"},
		{name: "below a string", operation: "add", path: app + "/image/x", value: "1", failure: "is a string"},
		{name: "wrong type", operation: "replace", path: "/spec/replicas", value: "many", failure: "/spec/replicas"},
		{name: "other operation", operation: "move", path: "/spec", failure: "operation"},
		{name: "no leading slash", operation: "add", path: "spec", failure: "path"},
		{name: "the root", operation: "replace", path: "", value: "{}", failure: "path"},
		{name: "no placeholder in a path", operation: "add", path: "/metadata/labels/{{nodepool}}", value: "x", failure: "invalid"},
		{name: "a label that the selector needs", operation: "remove", path: "/spec/template/metadata/labels/app", failure: "must match the selector"},
		{name: "no image", operation: "remove", path: app + "/image", failure: "image: Required"},
		{name: "a name twice", operation: "replace", path: app + "/name", value: "setup", failure: "another container has this name"},
		{name: "a costly quantity", operation: "add", path: app + "/resources/limits/cpu", value: `"1e-2000000000"`, failure: "limits.cpu"},
		{name: "a port out of range", operation: "add", path: app + "/ports/-", value: "{containerPort: 70000}", failure: "ports[0].containerPort"},
		{name: "a deep path", operation: "add", path: strings.Repeat("/a", 33), failure: "at most 32"},
	} {
		t.Run(c.name, func(t *testing.T) {
			patch := fmt.Sprintf("{operation: %s, path: %q, value: %s}", c.operation, c.path, cmp.Or(c.value, "null"))
			w, failure := Render(daemon(), north, overrider(`[{pools: ["*"], patches: [`+patch+`]}]`))
			switch {
			case c.failure == "" && failure == nil:
				expect(t, w, c.at, c.want)
			case c.failure == "" || failure == nil:
				t.Fatalf("failure %v, want %q", failure, c.failure)
			case !strings.Contains(failure.Error(), c.failure) || !strings.HasPrefix(failure.Error(), "YurtAppOverrider local: entries[0].patches[0]"):
				t.Errorf("failure %q, want it at the patch and with %q", failure, c.failure)
			}
		})
	}
}

func TestOrder(t *testing.T) {
	s := appSet(`[
	  {pools: [north], tweaks: {patches: [{operation: replace, path: /spec/replicas, value: 7}]}},
	  {nodepoolSelector: {matchLabels: {size: large}}, tweaks: {replicas: 3, containerImages: [{name: setup, targetImage: "setup:{{nodepool}}"}]}},
	  {pools: [south], tweaks: {containerImages: [{name: app, targetImage: south}]}}]`)
	w := mustRender(t, s, north, nil)
	expect(t, w, "/spec/replicas", "7")
	expect(t, w, "/spec/template/spec/initContainers/0/image", `"setup:north"`)
	expect(t, w, "/spec/template/spec/containers/0/image", `"till:1"`)

	w = mustRender(t, s, north, overrider(`[
	  {pools: ["*"], items: [{replicas: 2}], patches: [{operation: replace, path: /spec/replicas, value: 4}]},
	  {pools: [north], items: [{replicas: 0, image: {containerName: app, imageClaim: both}}]},
	  {pools: [north, -north], items: [{replicas: 9}]},
	  {pools: [-south], items: [{replicas: 9}]}]`))
	expect(t, w, "/spec/replicas", "0")
	expect(t, w, "/spec/template/spec/containers/0/image", "both")
	expect(t, mustRender(t, s, Pool{Name: "west"}, nil), "/spec/replicas", "1")
}

func TestFailureNamesTheStepAtFault(t *testing.T) {
	_, failure := Render(appSet(`[{pools: [north], tweaks: {replicas: -1}}]`), north, overrider(`[{pools: ["*"], items: [{image: {containerName: app, imageClaim: x}}]}]`))
	if failure == nil || failure.Overrider != "" || failure.Field.Field != "spec.workload.workloadTweaks[0].tweaks.replicas" {
		t.Errorf("failure = %v", failure)
	}
}

func TestUnknownFieldsAreListed(t *testing.T) {
	for _, c := range []struct{ path, value, dropped string }{
		{"/spec/template/spec/hostname2", "x", "spec.template.spec.hostname2"},
		{"/spec/replica", "0", "spec.replica"},
		{"/spec/template/spec/containers/0/TTY", "false", "spec.template.spec.containers[0].TTY"},
		{"/spec/template/spec/volumes/-", "{name: v, emptydir: {}}", "spec.template.spec.volumes[0].emptydir"},
		{"/spec/template/spec/containers/0/tty", "false", ""},
		{"/spec/template/spec/containers/0/args", "[]", ""},
		{"/spec/template/spec/hostname", `""`, ""},
		{"/spec/template/metadata/annotations", "{}", ""},
		{"/spec/template/metadata/creationTimestamp", "null", ""},
		{"/spec/minReadySeconds", "0", ""},
		{"/status", "{}", ""},
	} {
		tweaks := fmt.Sprintf(`[{pools: [north], tweaks: {patches: [{operation: add, path: %s, value: %s}]}}]`, c.path, c.value)
		if got := fmt.Sprint(mustRender(t, appSet(tweaks), north, nil).Dropped); got != "["+c.dropped+"]" {
			t.Errorf("adding %s at %s dropped %q, want %q", c.value, c.path, got, c.dropped)
		}
	}
}

func TestOnlyADaemonToleratesItsPoolsTaints(t *testing.T) {
	tainted := Pool{Name: "north", Taints: []corev1.Taint{{Key: "k", Value: "v", Effect: corev1.TaintEffectNoExecute}}}
	expect(t, mustRender(t, daemon(), tainted, nil), "/spec/template/spec/tolerations", "[{key: k, operator: Exists, effect: NoExecute}]")
	expect(t, mustRender(t, appSet("[]"), tainted, nil), "/spec/template/spec/tolerations", "")
}

func TestTopology(t *testing.T) {
	s := topology("statefulSetTemplate", `{name: east, replicas: 2, tolerations: [{key: far}],
	  nodeSelectorTerm: {matchExpressions: [{key: zone, operator: Exists}]},
	  patch: {spec: {replicas: 5, template: {spec: {containers: [{name: app, env: [{name: A, value: east}]}],
	    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Exists}]}, {}]}}}}}}}}`)
	w := mustRender(t, s, Pools(s, nil)[0], nil)
	expect(t, w, "/spec/replicas", "5")
	expect(t, w, "/spec/template/spec/containers/0/env/0/value", "east")
	expect(t, w, "/spec/template/spec/containers/0/env/1/name", "B")
	expect(t, w, "/spec/template/spec/tolerations", "[{key: far}]")
	expect(t, w, "/spec/template/spec/nodeSelector", "")
	expect(t, w, requiredTerms.Pointer(), `[{matchExpressions: [{key: gpu, operator: Exists}, {key: zone, operator: Exists}]}, {matchExpressions: [{key: zone, operator: Exists}]}]`)
	if recorded := w.Object.Value().Get("metadata", "annotations", api.PatchAnnotation).Str(); recorded != string(s.Topology[0].Patch) {
		t.Errorf("recorded patch %q", recorded)
	}

	s = topology("deploymentTemplate", `{name: east, replicas: 1, patch: {spec: {template: {spec: {containers: [{name: {a: b}}, {name: {a: b}}]}}}}}`)
	if _, failure := Render(s, Pools(s, nil)[0], nil); failure == nil || failure.Field.Field != "spec.topology.pools[0].patch" {
		t.Errorf("a malformed patch gave %v", failure)
	}
}

func TestPools(t *testing.T) {
	existing := []*api.NodePool{{Meta: named("b"), Labels: map[string]string{"x": "1"}}, {Meta: named("a")}}
	for choice, want := range map[string]string{
		"":                      "",
		"nodepoolSelector: {},": "a b",
		"pools: [a, gone],":     "a",
		"pools: [a, b], nodepoolSelector: {matchLabels: {x: '1'}},": "a b",
	} {
		var names []string
		for _, pool := range Pools(decodeApp(api.KindAppSet, "{"+choice+" workload: {workloadTemplate: {deploymentTemplate: "+template+"}}}"), existing) {
			names = append(names, pool.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s chose %q, want %q", choice, got, want)
		}
	}
}

func TestLongNamesFit(t *testing.T) {
	s := api.DecodeApp(api.KindAppSet, parse(`{metadata: {name: `+strings.Repeat("a.", 100)+`z}, spec: {workload: {workloadTemplate: {statefulSetTemplate: `+template+`}}}}`))
	one, two := mustRender(t, s, Pool{Name: "one"}, nil).Name, mustRender(t, s, Pool{Name: "two"}, nil).Name
	if one == two || len(one) > 52 || len(validation.IsDNS1123Label(one)) > 0 {
		t.Errorf("names %q and %q", one, two)
	}
}

func TestCostIsBounded(t *testing.T) {
	add := func(value string) string {
		return `{operation: add, path: /spec/template/spec/containers/0/args/-, value: ` + value + "},"
	}
	for name, patches := range map[string]string{
		"steps":  strings.Repeat(add("x"), MaxSteps+1),
		"bytes":  strings.Repeat(add(strings.Repeat("x", MaxBytes/4)), 4),
		"values": `{operation: add, path: /spec/template/spec/containers/0/args, value: [` + strings.Repeat("x,", maxValues) + "]}",
	} {
		if _, failure := Render(daemon(), north, overrider(`[{pools: ["*"], patches: [`+patches+`]}]`)); failure == nil || !strings.Contains(failure.Error(), "at most") {
			t.Errorf("too many %s gave %.200v", name, failure)
		}
	}
}

func TestDryRun(t *testing.T) {
	const (
		addArgs  = `tweaks: {patches: [{operation: add, path: /spec/template/spec/containers/0/args, value: [a]}]}`
		needArgs = `tweaks: {patches: [{operation: replace, path: /spec/template/spec/containers/0/args/0, value: b}]}`
	)
	for tweaks, valid := range map[string]bool{
		"[{pools: [unbuilt], " + needArgs + "}]":                                                             false,
		"[{nodepoolSelector: {matchLabels: {a: b}}, " + needArgs + "}]":                                      false,
		"[{nodepoolSelector: {matchLabels: {a: b}}, " + addArgs + "}, {pools: [unbuilt], " + needArgs + "}]": true,
		"[{pools: [unbuilt], " + addArgs + "}, {nodepoolSelector: {matchLabels: {a: b}}, " + needArgs + "}]": true,
		"[{pools: [one], " + addArgs + "}, {pools: [other], " + needArgs + "}]":                              false,
		"[{" + needArgs + "}]": false,
		"[{nodepoolSelector: {}, " + addArgs + "}, {pools: [unbuilt], " + needArgs + "}]":                                                                      true,
		"[{nodepoolSelector: {matchExpressions: [{key: a, operator: Exists}]}, " + addArgs + "}, {nodepoolSelector: {matchLabels: {a: b}}, " + needArgs + "}]": true,
	} {
		if result := DryRun(appSet(tweaks), nil, nil); (len(result.Failures) == 0) != valid || result.Incomplete {
			t.Errorf("%s: %+v", tweaks, result)
		}
	}
}

func TestDryRunSkipsAnInvalidPool(t *testing.T) {
	if result := DryRun(appSet("[]"), []*api.NodePool{{Meta: named(strings.Repeat("a", 64))}}, nil); len(result.Failures) > 0 {
		t.Error(result.Failures[0])
	}
}

func TestDryRunCoversATweakForEachOf500Pools(t *testing.T) {
	var tweaks strings.Builder
	for i := range 500 {
		fmt.Fprintf(&tweaks, "{pools: [p%d], tweaks: {replicas: %d}},", i, 498-i)
	}
	result := DryRun(appSet("["+tweaks.String()+"]"), nil, nil)
	if len(result.Failures) != 1 || !strings.Contains(result.Failures[0].Error(), "workloadTweaks[499]") {
		t.Errorf("%+v", result)
	}
}
