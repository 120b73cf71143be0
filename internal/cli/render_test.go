package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/manifest"
)

const (
	proxySet = `
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: proxy}
spec:
  selector: {matchLabels: {app: web}}
  containers: [{name: proxy, image: "proxy:1"}]
`
	webPod = `
apiVersion: v1
kind: Pod
metadata: {name: web-0, namespace: shop, labels: {app: web}}
spec:
  future: {big: 9007199254740993, text: "1e3"}
  containers: [{name: app, image: "app:1"}]
`
	webDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {sidecar.jaegertracing.io/inject: "true"}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      future: {list: [a]}
      containers: [{name: app, image: "app:1", env: [{name: OLD, value: "1"}]}]
`
	mainJaeger = "{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: main}}\n"
	foreign    = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: spot}, spec: {limit: 9223372036854775807, mode: '0755', 'on': 'no'}}\n"
)

func documents(parts ...string) string { return strings.Join(parts, "\n---\n") }

type outcome struct {
	stdout, stderr string
	status         int
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// runWith runs a command on stdin, and blanks the times in its output.
func runWith(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := newProgram(stdin, &stdout, &stderr).Run(t.Context(), args)
	return outcome{timestamp.ReplaceAllString(stdout.String(), "TIME"), stderr.String(), status}
}

// rendered returns the objects that render prints, by kind/name.
func rendered(t *testing.T, stdin string, flags ...string) map[string]*jsondoc.Value {
	t.Helper()
	got := runWith(t, stdin, append([]string{"render", "-f", "-"}, flags...)...)
	objects, err := manifest.Parse("output", []byte(got.stdout))
	if err != nil || got.status != 0 {
		t.Fatalf("%v: %+v", err, got)
	}
	byName := map[string]*jsondoc.Value{}
	for _, object := range objects {
		v := object.JSON.Value()
		name := v.Get("metadata", "name")
		if name == nil {
			name = v.Get("metadata", "generateName")
		}
		byName[v.Get("kind").Str()+"/"+name.Str()] = v
	}
	return byName
}

func imagesOf(podSpec *jsondoc.Value) string {
	var images []string
	for _, container := range podSpec.Get("containers").Items() {
		images = append(images, container.Get("image").Str())
	}
	return strings.Join(images, " ")
}

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestRenderTakesObjectsInAnyOrderAndFormat(t *testing.T) {
	const agent = "jaegertracing/jaeger-agent:1.62.0"
	inputs := []string{proxySet, mainJaeger, webDeployment, webPod, foreign}
	want := rendered(t, documents(inputs...), "--pods")
	expectEqual(t, "the pod", imagesOf(want["Pod/web-0"].Get("spec")), "proxy:1 app:1")
	expectEqual(t, "the workload", imagesOf(want["Deployment/web"].Get("spec", "template", "spec")), "app:1 "+agent)
	expectEqual(t, "its pod", imagesOf(want["Pod/web-"].Get("spec")), "proxy:1 app:1 "+agent)
	expectEqual(t, "an unknown field", string(want["Pod/web-0"].Get("spec", "future").Raw()), `{"big":9007199254740993,"text":"1e3"}`)
	expectEqual(t, "another kind", string(want["NodePool/spot"].Raw()),
		`{"apiVersion":"karpenter.sh/v1","kind":"NodePool","metadata":{"name":"spot"},"spec":{"limit":9223372036854775807,"mode":"0755","on":"no"}}`)

	slices.Reverse(inputs)
	if got := rendered(t, documents(inputs...), "--pods", "-ojson"); !cmp.Equal(got, want, cmp.Comparer(jsondoc.Equal)) {
		t.Error("reversed and as JSON, the objects differ")
	}
}

func TestRenderLeavesExemptPodsAlone(t *testing.T) {
	for _, namespace := range []string{"kube-system", "graft-system"} {
		got := rendered(t, documents(proxySet, strings.Replace(webPod, "shop", namespace, 1)))
		expectEqual(t, namespace, imagesOf(got["Pod/web-0"].Get("spec")), "app:1")
	}
}

func TestRenderSelectsNamespacesByTheirLabels(t *testing.T) {
	scoped := func(labels string) string { return proxySet + "  namespaceSelector: {matchLabels: {" + labels + "}}\n" }
	const shop = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {mesh: a}}}"
	for stdin, want := range map[string]string{
		documents(webPod, scoped("kubernetes.io/metadata.name: shop")):                "proxy:1 app:1",
		documents(webPod, scoped("mesh: a")):                                          "app:1",
		documents(webPod, scoped("mesh: a, kubernetes.io/metadata.name: shop"), shop): "proxy:1 app:1",
	} {
		expectEqual(t, stdin, imagesOf(rendered(t, stdin)["Pod/web-0"].Get("spec")), want)
	}
}

func TestRenderReadsSettingsFromAMarker(t *testing.T) {
	marker := `{apiVersion: v1, kind: ConfigMap, data: {agentImage: "agent:9"},
  metadata: {name: graft-feature-tracing, namespace: graft-system, labels: {graft.dev/feature: tracing}}}`
	got := rendered(t, documents(webDeployment, mainJaeger, marker))
	expectEqual(t, "images", imagesOf(got["Deployment/web"].Get("spec", "template", "spec")), "app:1 agent:9")
}

func TestRenderRestoresPlacement(t *testing.T) {
	got := rendered(t, `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  ordinals: {start: 5}
  volumeClaimTemplates: [{metadata: {name: data}}]
  template: {spec: {volumes: [{name: tmp, emptyDir: {}}, {name: data, emptyDir: {}}], containers: [{name: db, image: "db:1"}]}}
---
apiVersion: apps.kruise.io/v1beta1
kind: PersistentPodState
metadata: {name: db}
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  requiredPersistentTopology: {keys: [zone]}
status: {observedGeneration: 1, podStates: {db-5: {nodeName: a, nodeTopologyLabels: {zone: east}}}}`, "--pods")
	spec := got["Pod/db-5"].Get("spec")
	expectEqual(t, "nodeSelector", spec.Get("nodeSelector").StringMap(), map[string]string{"zone": "east"})
	expectEqual(t, "volumes", string(spec.Get("volumes").Raw()),
		`[{"name":"data","persistentVolumeClaim":{"claimName":"data-db-5"}},{"emptyDir":{},"name":"tmp"}]`)
}

func TestRenderTakesARepeatedObjectAsAnUpdate(t *testing.T) {
	second := strings.NewReplacer(`, env: [{name: OLD, value: "1"}]`, "", "[a]", "[b]", `"true"`, `"false"`).Replace(webDeployment)
	spec := rendered(t, documents(webDeployment, mainJaeger, second))["Deployment/web"].Get("spec", "template", "spec")
	expectEqual(t, "the pod's spec", string(spec.Raw()), `{"containers":[{"image":"app:1","name":"app"}],"future":{"list":["b"]}}`)
}

func TestRenderFindsAPinnedRevisionAmongTheInputs(t *testing.T) {
	first := proxySet + "  customVersion: one\n"
	pinning := strings.Replace(proxySet, "proxy:1", "proxy:2", 1) + "  injectionStrategy: {revision: {customVersion: one}}\n"
	var revision string
	for name, object := range rendered(t, first) {
		if strings.HasPrefix(name, "ControllerRevision/") {
			revision = strings.Replace(string(object.Raw()), "00000000-", "12345678-", 1)
		}
	}
	for _, earlier := range []string{first, revision} {
		expectEqual(t, earlier, imagesOf(rendered(t, documents(webPod, earlier, pinning))["Pod/web-0"].Get("spec")), "proxy:1 app:1")
	}
	expectFailure(t, runWith(t, documents(webPod, pinning), "render", "-f-"), 1, "document 2", "not among the inputs", "kubectl -n graft-system get")
}

func expectFailure(t *testing.T, got outcome, status int, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if got.status != status || got.stdout != "" || !strings.Contains(got.stderr, phrase) {
			t.Errorf("got %+v\nwant status %d, no output, and %q", got, status, phrase)
		}
	}
}

func TestRenderRefusesWhatTheClusterWould(t *testing.T) {
	for _, tc := range []struct{ in, old, new, want string }{
		{proxySet, "selector:", "selecter:", `spec.selecter: unknown field; did you mean "selector"?`},
		{proxySet, "{name: proxy}\n", "{name: proxy, lables: {}}\n", `metadata.lables: unknown field; did you mean "labels"?`},
		{proxySet, "app: web", "app: 1", "spec.selector.matchLabels.app: must be a string, not a number; put it in quotes"},
		{proxySet, "SidecarSet", "Sidecarset", "did you mean SidecarSet in apps.kruise.io?"},
		{proxySet, "v1beta1", "v1", `SidecarSet has no version "v1"`},
		{proxySet, `, image: "proxy:1"`, "", "spec.containers[0].image"},
		{webPod, "app: web", "app: true", "metadata.labels.app"},
		{webPod, "name: web-0,", "", "metadata.name: is required"},
		{webPod, "web-0", "' web '", `metadata.name: " web " is invalid`},
		{webPod, "shop", "Shop", `metadata.namespace: "Shop" is invalid`},
		{webPod, "app: web", "app: a b", `metadata.labels: Invalid value: "a b"`},
		{webDeployment, "apps/v1", "apps/v1beta2", "use apps/v1"},
		{webDeployment, "apps/v1", "v1", "there is no kind Deployment in v1; use apps/v1"},
		{webDeployment, "apps/v1", "apps.k8s.io/v1", "use apps/v1"},
		{webDeployment, "metadata: {labels", "metadata: {label", `spec.template.metadata.label: unknown field; did you mean "labels"?`},
		{webDeployment, "env:", "Env:", `containers[0].Env: unknown field; did you mean "env"?`},
		{webPod, "kind: Pod", "kind: pod", "use v1 and Pod"},
		{webPod, "kind: Pod", "kind: Widget", "there is no kind Widget in v1"},
		{webPod, "labels:", "lables:", `metadata.lables: unknown field; did you mean "labels"?`},
		{webPod, "spec:", "labels: {}\nspec:", "labels: unknown field"},
		{foreign, "name: spot", "name: spot, anotations: {}", `did you mean "annotations"?`},
		{webPod, `"app:1"`, `"app:1", resources: {limits: {cpu: "1e-999999999"}}`, "spec.containers[0].resources.limits.cpu"},
		{webDeployment, `"app:1"`, `"app:1", resources: {limits: {cpu: "1e999999999"}}`, "containers[0].resources.limits.cpu"},
		{"{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{max: {cpu: X}}]}}", "X", "'1e-999999999'", "spec.limits[0].max.cpu"},
	} {
		got := runWith(t, documents(foreign, strings.Replace(tc.in, tc.old, tc.new, 1)), "render", "-f", "-")
		expectFailure(t, got, 1, "standard input: document 2", tc.want)
	}
}

func TestRenderWarnsOfDoubtfulFields(t *testing.T) {
	expectEqual(t, "messages for clean input", runWith(t, documents(proxySet, webPod, mainJaeger, webDeployment), "render", "-f-", "--warnings-as-errors").stderr, "")
	const misspelt = "{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: main}, spec: {agnet: {}, storage: {}}}"
	got := runWith(t, misspelt, "render", "-f", "-")
	expectEqual(t, "messages", got.stderr, "Warning: standard input: document 1 (from line 1): jaeger/main: spec.agnet: unknown field; did you mean \"agent\"?\n")
	expectEqual(t, "status", got.status, 0)
	expectEqual(t, "strict status", runWith(t, misspelt, "render", "-f", "-", "--warnings-as-errors").status, 1)
}

func TestAnUpdateAmongTheInputsIsNoWarning(t *testing.T) {
	got := runWith(t, documents(proxySet, strings.Replace(proxySet, "proxy:1", "proxy:2", 1), webPod), "render", "-f-", "--warnings-as-errors")
	if got.status != 0 || !strings.HasPrefix(got.stderr, "Note: ") || !strings.Contains(got.stderr, "taken as an update of standard input: document 1") {
		t.Errorf("got %+v", got)
	}
}

func TestRenderTakesKubectlsFlags(t *testing.T) {
	want := runWith(t, "", "render", "-f", "../../examples/rollout/1-sidecarset.yaml", "-f", "../../examples/rollout/2-web.yaml")
	for _, flags := range []string{
		"-f ../../examples/rollout/1-sidecarset.yaml,../../examples/rollout/2-web.yaml",
		"-f ../../examples/rollout/[12]-*.yaml",
		"-Rf ../../examples/rollout/[12]-*.yaml",
		"-Rf../../examples/rollout/[12]-*.yaml -oyaml",
	} {
		if got := runWith(t, "", strings.Fields("render "+flags)...); got != want || got.status != 0 {
			t.Errorf("%s: got %+v", flags, got)
		}
	}
	expectFailure(t, runWith(t, webPod, "render", "-f-", "-n", "office"), 1, `"shop" does not match -n office`)
}

func TestRenderPatchesLeadFromTheInputToTheOutput(t *testing.T) {
	stdin := documents(webPod, proxySet, foreign)
	want := rendered(t, stdin)
	inputs, err := manifest.Parse("input", []byte(stdin))
	if err != nil {
		t.Fatal(err)
	}
	before := map[string][]byte{"Pod": inputs[0].JSON, "SidecarSet": inputs[1].JSON, "ControllerRevision": []byte("{}")}
	var kinds []string
	for text := range strings.Lines(runWith(t, stdin, "render", "-f", "-", "--output=patch").stdout) {
		var line struct {
			Kind, Name string
			Patch      jsonpatch.Patch
		}
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatal(err)
		}
		kinds = append(kinds, line.Kind)
		got, err := line.Patch.Apply(before[line.Kind])
		if err != nil || !jsondoc.Equal(jsondoc.Raw(got).Value(), want[line.Kind+"/"+line.Name]) {
			t.Errorf("the patch of %s gives %s, %v", line.Kind, got, err)
		}
	}
	expectEqual(t, "patched kinds", kinds, []string{"Pod", "SidecarSet", "ControllerRevision"})
}

func TestRenderDiff(t *testing.T) {
	got := runWith(t, documents(webPod, proxySet, foreign), "render", "-f", "-", "-o", "diff")
	expectGolden(t, "testdata/render.diff", got.stdout)
}

func TestRenderUsage(t *testing.T) {
	expectFailure(t, runWith(t, "", "render"), 2, "pass -f")
	expectFailure(t, runWith(t, "", "render", "app.yaml"), 2, "put -f before each file")
	expectFailure(t, runWith(t, "", "render", "-f", "-", "-o", "xml"), 2, "choose yaml, json, patch or diff")
	expectFailure(t, runWith(t, "", "render", "-f", "-"), 1, "no objects")
}

// manyObjects grows rules, namespaces and workloads together.
func manyObjects(count int) string {
	var parts []string
	for i := 0; len(parts) < count; i++ {
		team := strings.NewReplacer("web", fmt.Sprint("web", i), "proxy", fmt.Sprint("proxy", i), "shop", fmt.Sprint("shop", i),
			"{name: main}", fmt.Sprintf("{name: main, namespace: shop%d}", i))
		parts = append(parts, team.Replace(proxySet), team.Replace(mainJaeger))
		for j := range 49 {
			member := strings.NewReplacer("name: web-0", fmt.Sprint("name: web-", j), "name: web,", fmt.Sprintf("name: web-%d, namespace: shop,", j))
			parts = append(parts, team.Replace(member.Replace(webPod)), team.Replace(member.Replace(webDeployment)))
		}
	}
	return documents(parts...)
}

// costOfRender returns the time and the bytes allocated, for each object.
func costOfRender(tb testing.TB, count int) (seconds, allocated float64) {
	tb.Helper()
	stdin := manyObjects(count)
	var stdout bytes.Buffer
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	status := newProgram(stdin, &stdout, io.Discard).Run(tb.Context(), []string{"render", "-f", "-"})
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	for _, sign := range []string{"name: IS_INJECTED", "  name: jaeger-agent"} {
		if got := bytes.Count(stdout.Bytes(), []byte(sign)); status != 0 || got != count*49/100 {
			tb.Fatalf("status %d, and %q %d times for %d objects", status, sign, got, count)
		}
	}
	return elapsed.Seconds() / float64(count), float64(after.TotalAlloc-before.TotalAlloc) / float64(count)
}

// BenchmarkRenderScaling reports the cost of an object among 10,000 over that among 1,000: 1 is linear.
func BenchmarkRenderScaling(b *testing.B) {
	for b.Loop() {
		smallTime, smallBytes := costOfRender(b, 1_000)
		largeTime, largeBytes := costOfRender(b, 10_000)
		b.ReportMetric(largeTime/smallTime, "time-ratio")
		b.ReportMetric(largeBytes/smallBytes, "alloc-ratio")
		b.ReportMetric(largeTime*1e6, "µs/object")
		if largeBytes > 1.25*smallBytes {
			b.Fatalf("an object takes %.0f bytes among 10,000, but %.0f among 1,000", largeBytes, smallBytes)
		}
	}
}
