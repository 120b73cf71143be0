package tracing

import (
	"strconv"
	"strings"
	"testing"
)

const pod = "/spec/template/spec"

// Users store this text, so it must always be read. The first release wrote it as it is here, with no image.
func TestRecordFormat(t *testing.T) {
	const golden = `{"instance":"shop/main","generateName":"web-",` +
		`"env":{"app":{"JAEGER_PROPAGATION":"jaeger,b3,w3c","JAEGER_SERVICE_NAME":"web.shop"}},` +
		`"volumes":[{"name":"ca","configMap":{"name":"ca"}}],"imagePullSecrets":["pull"],` +
		`"annotations":["prometheus.io/port","prometheus.io/scrape"]}`
	unnamed := web(t, "true", oneApp).patched(t, `[{op: remove, path: /metadata/name}, {op: add, path: /metadata/generateName, value: web-}]`)
	got := clusterOf(jaeger(t, "shop/main", richSpec)).create(t, unnamed).annotation("graft.dev/tracing")
	if want := strings.Replace(golden, `,`, `,"image":"jaegertracing/jaeger-agent:1.62.0",`, 1); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if r, ok := parseRecord(golden); !ok || r.String() != golden {
		t.Errorf("read back as %s", r)
	}
}

func TestWhatTheUserChangesIsTheirs(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", richSpec))
	injected := c.create(t, web(t, "true", oneApp))
	for name, tc := range map[string]struct{ patch, left string }{
		"variable": {
			`[{op: replace, path: ` + pod + `/containers/0/env/0/value, value: mine}]`,
			`{containers: [{name: app, image: "app:1", env: [{name: JAEGER_SERVICE_NAME, value: mine}]}]}`,
		},
		"valueFrom merged in": {
			`[{op: add, path: ` + pod + `/containers/0/env/0/valueFrom, value: {fieldRef: {fieldPath: a}}}]`,
			`{containers: [{name: app, image: "app:1", env: [{name: JAEGER_SERVICE_NAME, valueFrom: {fieldRef: {fieldPath: a}}}]}]}`,
		},
		"variable repeated": {
			`[{op: add, path: ` + pod + `/containers/0/env/0, value: {name: JAEGER_PROPAGATION, value: b3}}]`,
			`{containers: [{name: app, image: "app:1", env: [{name: JAEGER_PROPAGATION, value: b3}]}]}`,
		},
		"server default": {`[{op: add, path: ` + pod + `/volumes/0/configMap/defaultMode, value: 420}]`, oneApp},
		"file mode": {
			`[{op: add, path: ` + pod + `/volumes/0/configMap/defaultMode, value: 256}]`,
			`{containers: [{name: app, image: "app:1"}], volumes: [{name: ca, configMap: {name: ca, defaultMode: 256}}]}`,
		},
		"volume source merged in": {
			`[{op: add, path: ` + pod + `/volumes/0/secret, value: {secretName: ca}}]`,
			`{containers: [{name: app, image: "app:1"}], volumes: [{name: ca, secret: {secretName: ca}}]}`,
		},
		"volume mounted": {
			`[{op: add, path: ` + pod + `/containers/0/volumeMounts, value: [{name: ca}]}]`,
			`{containers: [{name: app, image: "app:1", volumeMounts: [{name: ca}]}], volumes: [{name: ca, configMap: {name: ca}}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			changed := injected.patched(t, tc.patch)
			admitted, _ := c.admit(t, changed, injected)
			for _, o := range []object{changed, admitted} {
				wantSame(t, c.create(t, o.annotated(t, "false")), web(t, "false", tc.left))
			}
		})
	}
	scraped := injected.patched(t, `[{op: add, path: /metadata/annotations/prometheus.io~1port, value: "80"}]`)
	wantYAML(t, c.create(t, scraped.annotated(t, "false")).value("metadata", "annotations"), `{`+injectKey+`: "false", prometheus.io/port: "80"}`)
}

func TestWhatIsOursComesBack(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", richSpec))
	injected := c.create(t, c.create(t, web(t, "true", oneApp)).patched(t, `[
		{op: add, path: `+pod+`/containers/-, value: {name: late}},
		{op: add, path: `+pod+`/containers/0/env/-, value: {name: LATE}},
		{op: add, path: /spec/template/metadata/labels/app, value: renamed}]`))
	wantYAML(t, injected.pod("containers", "0", "env", "0", "value"), "web.shop")
	wantYAML(t, injected.pod("containers", "1", "name"), agentName)
	if tags := injected.workload(t).agent().Args[0]; strings.Contains(tags, "container.name") {
		t.Errorf("a stale container name lingers: %s", tags)
	}
	for _, patch := range []string{
		`{op: remove, path: ` + pod + `/containers/1}`,
		`{op: remove, path: ` + pod + `/containers/0/env/0}`,
		`{op: remove, path: ` + pod + `/volumes}, {op: remove, path: ` + pod + `/imagePullSecrets}`,
		`{op: add, path: ` + pod + `/containers/1/imagePullPolicy, value: Never}`,
		`{op: add, path: ` + pod + `/containers/1/command, value: [sh]}`,
		`{op: remove, path: /metadata/labels}`,
		`{op: replace, path: /metadata/annotations, value: {` + injectKey + `: "true"}}`,
		`{op: replace, path: /metadata/annotations/graft.dev~1tracing, value: garbled}`,
	} {
		got, _ := c.admit(t, injected.patched(t, `[`+patch+`]`), injected)
		wantSame(t, got, injected)
	}
}

func TestReplacementOwnsWhatItHolds(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", richSpec))
	const own = `{containers: [{name: app, env: [{name: JAEGER_PROPAGATION, value: "jaeger,b3,w3c"}]}], imagePullSecrets: [{name: pull}]}`
	replaced, _ := c.admit(t, web(t, "true", own), c.create(t, web(t, "true", oneApp)))
	wantSame(t, c.create(t, replaced.annotated(t, "false")), web(t, "false", own))
}

func TestAppliedManifestClaimsAnEntry(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", richSpec))
	injected := c.create(t, web(t, "true", oneApp))
	claiming := web(t, "false", `{containers: [{name: app, image: "app:1", env: [{name: JAEGER_SERVICE_NAME, value: web.shop}]}],
		volumes: [{name: ca, configMap: {name: ca}}], imagePullSecrets: [{name: pull}]}`)
	// A manifest that was copied from the cluster claims nothing.
	for manifest, want := range map[string]object{string(claiming): claiming, string(injected): web(t, "false", oneApp)} {
		o := injected.annotated(t, "false").with(t, "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration", strconv.Quote(manifest))
		wantSame(t, c.create(t, o).pod().Raw(), want.pod().Raw())
	}
}
