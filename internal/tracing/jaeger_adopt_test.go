package tracing

import (
	"os"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

// operators returns a Deployment as jaeger-operator 1.65 left it on a real server.
func operators(t tester) object {
	t.Helper()
	text, err := os.ReadFile("testdata/operator-deployment.yaml")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return fromYAML(t, string(text))
}

const operatorsMain = "case-4deb0c/main"

func TestAdoptionKeepsTheTemplate(t *testing.T) {
	c := clusterOf(jaeger(t, operatorsMain, "{}"), jaeger(t, "case-4deb0c/rival", "{}"), jaeger(t, "a/main", "{}"))
	got, v := c.admit(t, operators(t), nil)
	if v.action != actAdopt || v.instance != operatorsMain {
		t.Errorf("action %s, instance %s", v.action, v.instance)
	}
	wantSame(t, got.value("spec").Raw(), operators(t).value("spec").Raw())
	for _, o := range []object{got, operators(t)} {
		removed := c.create(t, o.annotated(t, "false"))
		if w := removed.workload(t); len(w.pod().Containers) != 1 || w.pod().Containers[0].Env != nil || w.marked() || w.Metadata.Annotations["prometheus.io/port"] != "" {
			t.Errorf("left behind: %s", removed)
		}
	}
}

func TestAdoptionLeavesWhatAManagerOwns(t *testing.T) {
	c := clusterOf(jaeger(t, operatorsMain, `{agent: {
		volumes: [{name: ours, secret: {secretName: a}}, {name: owned, emptyDir: {}}, {name: other, emptyDir: {}}],
		imagePullSecrets: [{name: ours}, {name: owned}]}}`))
	removed := c.create(t, operators(t).annotated(t, "false").patched(t, `[
		{op: add, path: `+pod+`/volumes, value: [{name: ours, secret: {secretName: a, defaultMode: 420}}, {name: owned, emptyDir: {}}, {name: other, hostPath: {path: /}}]},
		{op: add, path: `+pod+`/imagePullSecrets, value: [{name: ours}, {name: owned}]},
		{op: add, path: /metadata/managedFields/-, value: {manager: helm, operation: Update, fieldsV1: {
			"f:metadata": {"f:annotations": {"f:prometheus.io/scrape": {}}},
			"f:spec": {"f:template": {"f:spec": {
				"f:volumes": {'k:{"name":"owned"}': {}},
				"f:imagePullSecrets": {'k:{"name":"owned"}': {}},
				"f:containers": {'k:{"name":"app"}': {"f:env": {'k:{"name":"JAEGER_PROPAGATION"}': {"f:value": {}}}}}}}}}}}]`))
	wantYAML(t, removed.pod("volumes"), `[{name: owned, emptyDir: {}}, {name: other, hostPath: {path: /}}]`)
	wantYAML(t, removed.pod("imagePullSecrets"), `[{name: owned}]`)
	wantYAML(t, removed.pod("containers", "0", "env"), `[{name: JAEGER_PROPAGATION, value: "jaeger,b3,w3c"}]`)
	wantYAML(t, removed.value("metadata", "annotations", "prometheus.io/scrape"), `"true"`)
	wantYAML(t, removed.value("metadata", "annotations", "prometheus.io/port"), `null`)
}

func TestOperatorsInstanceIsToldFromItsNamesakes(t *testing.T) {
	namesakes := clusterOf(jaeger(t, "a/main", "{}"), jaeger(t, "b/main", "{}")).instances
	for address, want := range map[string]string{
		"dns:///main-collector-headless.b.svc:14250":    "b/main",
		"dns:///main-collector-headless.gone.svc:14250": "gone/main",
		"collector.example:14250":                       "case-4deb0c/main",
	} {
		o := operators(t).patched(t, `[{op: replace, path: `+pod+`/containers/1/args/1, value: "--reporter.grpc.host-port=`+address+`"}]`)
		if got := operatorsInstance(o.workload(t), namesakes); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestAdoptionWaitsForAnInvalidInstance(t *testing.T) {
	got, v := clusterOf(jaeger(t, operatorsMain, `{agent: {volumes: 7}}`)).admit(t, operators(t), nil)
	wantSame(t, got, operators(t))
	wantWarning(t, v, "cannot be used")
}

// FuzzRecord checks that no record, however made, keeps "false" from removing the sidecar.
func FuzzRecord(f *testing.F) {
	c := clusterOf(jaeger(f, "shop/main", richSpec))
	injected := c.create(f, web(f, "true", oneApp))
	f.Add(injected.value("metadata", "annotations", recordKey).Str())
	f.Add(`{"instance":"/","env":{"app":null},"volumes":[{},{"name":"ca"}],"imagePullSecrets":["pull","pull"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		o := injected.patchedJSON(t, jsondoc.Encode([]map[string]string{{"op": "add", "path": "/metadata/annotations/graft.dev~1tracing", "value": text}}))
		if w := c.create(t, c.create(t, o).annotated(t, "false")).workload(t); w.agent() != nil || w.marked() {
			t.Errorf("the sidecar stayed: %+v", w)
		}
	})
}
