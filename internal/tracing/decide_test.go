package tracing

import (
	"errors"
	"strconv"
	"strings"
	"testing"
)

const richSpec = `{agent: {volumes: [{name: ca, configMap: {name: ca}}], volumeMounts: [{name: ca, mountPath: /ca}], imagePullSecrets: [{name: pull}]}}`

func TestWorkloadsThatAreLeftAlone(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", "{}"))
	labelled := func(labels string) object {
		return web(t, "true", oneApp).patched(t, `[{op: add, path: /metadata/labels, value: `+labels+`}]`)
	}
	for name, o := range map[string]object{
		"the operator":   labelled(`{name: jaeger-operator, app.kubernetes.io/component: query}`),
		"a back end":     labelled(`{app: jaeger, app.kubernetes.io/component: collector}`),
		"own container":  web(t, "true", `{containers: [{name: app}, {name: jaeger-agent}]}`),
		"native sidecar": web(t, "true", `{containers: [{name: app}], initContainers: [{name: jaeger-agent, restartPolicy: Always}]}`),
		"no containers":  web(t, "true", `{}`),
	} {
		if _, v := c.admit(t, o, nil); v.action != actNone || len(v.warnings) > 0 {
			t.Errorf("%s: action %s, warnings %q", name, v.action, v.warnings)
		}
	}
}

func TestOwnNativeSidecarDisplacesOurs(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", richSpec))
	const add = `[{op: add, path: /spec/template/spec/initContainers, value: [{name: jaeger-agent, restartPolicy: Always}]}]`
	injected := c.create(t, web(t, "true", oneApp))
	got, _ := c.admit(t, injected.patched(t, add), injected)
	wantSame(t, got, web(t, "true", oneApp).patched(t, add))
}

func TestNoInstanceFound(t *testing.T) {
	main, other := jaeger(t, "shop/main", richSpec), jaeger(t, "shop/other", "{}")
	both := clusterOf(main, other)
	injected := both.create(t, web(t, "main", oneApp))
	for _, tc := range []struct {
		name         string
		c            cluster
		o, old, want object
		warning      string
	}{
		{"unknown", both, web(t, "x\\ny", oneApp), nil, web(t, "x\\ny", oneApp), `named "x\ny" was found; create it`},
		{"ambiguous", both, web(t, "true", oneApp), nil, web(t, "true", oneApp), "ambiguous (shop/main, shop/other); name one"},
		{"kept", both, injected.annotated(t, "typo"), injected, injected.annotated(t, "typo"), `"typo"`},
		{"kept through a replacement", both, web(t, "typo", oneApp), injected, injected.annotated(t, "typo"), `"typo"`},
		{"followed through a replacement", both, web(t, "true", oneApp), injected, injected.annotated(t, "true"), ""},
		{"gone", clusterOf(other), injected, nil, web(t, "main", oneApp).lost(t, `{"instance":"shop/main","name":"main"}`), `"main"`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, v := tc.c.admit(t, tc.o, tc.old)
			wantSame(t, got, tc.want)
			wantWarning(t, v, tc.warning)
		})
	}
}

func TestInvalidInstanceKeepsItsSidecars(t *testing.T) {
	injected := clusterOf(jaeger(t, "shop/main", richSpec)).create(t, web(t, "true", oneApp))
	for _, spec := range []string{`{agent: {volumes: 7}}`, `{agent: {volumeMounts: [{name: ca, mountPath: /other}]}}`} {
		c := clusterOf(jaeger(t, "shop/main", spec))
		for _, o := range []object{injected, web(t, "true", oneApp)} {
			got, v := c.admit(t, o, injected)
			wantSame(t, got, injected)
			wantWarning(t, v, "volumes")
		}
		wantSame(t, c.create(t, web(t, "true", oneApp)), web(t, "true", oneApp))
		wantSame(t, c.create(t, injected.annotated(t, "false")), web(t, "false", oneApp))
	}
}

func TestFit(t *testing.T) {
	const mounts = `{agent: {volumeMounts: [{name: data, mountPath: /data}]}}`
	for _, tc := range []struct {
		name, spec, pod string
		injected        bool
		warning         string
	}{
		{"port clash", `{}`, `{containers: [{name: app, ports: [{containerPort: 5778}]}]}`, true, `5778/TCP of jaeger-agent clashes with container "app"`},
		{"other protocol", `{}`, `{containers: [{name: app, ports: [{containerPort: 6831}]}]}`, true, ""},
		{"native sidecar's port", `{}`, `{hostNetwork: true, containers: [{name: app}], initContainers: [{name: side, restartPolicy: Always, ports: [{containerPort: 5778}]}]}`, true, `"side"`},
		{"host network", `{}`, `{hostNetwork: true, containers: [{name: app}]}`, true, "host ports"},
		{"host port clash", `{}`, `{hostNetwork: true, containers: [{name: app, ports: [{containerPort: 6831, protocol: UDP}]}]}`, false, "under hostNetwork"},
		{"host port on one address", `{}`, `{hostNetwork: true, containers: [{name: app, ports: [{containerPort: 5778, hostIP: 192.0.2.1}]}]}`, true, "5778"},
		{"own ports clash", `{agent: {options: {http-server.host-port: ":14271"}}}`, `{hostNetwork: true, containers: [{name: app}]}`, false, "14271"},
		{"missing volume", mounts, oneApp, false, `volume "data"`},
		{"the pod's volume", mounts, `{containers: [{name: app}], volumes: [{name: data}]}`, true, ""},
		{"pod limit", `{resources: {limits: {cpu: 2}}}`, `{resources: {limits: {cpu: 1}}, containers: [{name: app}]}`, false, "above its limit of 1"},
		{"pod request", `{resources: {requests: {cpu: 1}}}`, `{resources: {requests: {cpu: 1}}, containers: [{name: app, resources: {requests: {cpu: 1m}}}]}`, false, "requests exceed"},
		{"a limit counts as the request", `{resources: {limits: {cpu: 1}}}`, `{resources: {requests: {cpu: 1}}, containers: [{name: app, resources: {limits: {cpu: 1m}}}]}`, false, "requests to 1001m"},
		{"requests past the pod's limit", `{resources: {requests: {memory: 2Mi}}}`, `{resources: {limits: {memory: 4Mi}}, containers: [{name: app, resources: {requests: {memory: 3Mi}}}]}`, false, "total to 5Mi"},
		{"an autoscaler needs a request", `{}`, `{containers: [{name: app, resources: {requests: {cpu: 1}}}]}`, true, "no cpu request, so an autoscaler"},
		{"the QoS class", `{resources: {requests: {cpu: 1, memory: 1}}}`, `{containers: [{name: app, resources: {limits: {cpu: 1, memory: 1}}}]}`, true, "Guaranteed"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, v := clusterOf(jaeger(t, "shop/main", tc.spec)).admit(t, web(t, "true", tc.pod), nil)
			if (got.workload(t).agent() != nil) != tc.injected {
				t.Errorf("injected = %v", !tc.injected)
			}
			wantWarning(t, v, tc.warning)
		})
	}
	c := clusterOf(jaeger(t, "shop/main", mounts))
	claimed := web(t, "true", oneApp).patched(t, `[{op: add, path: /spec/volumeClaimTemplates, value: [{metadata: {name: data}}]}]`)
	if c.create(t, claimed).workload(t).agent() == nil {
		t.Error("a claim template did not count as a volume")
	}
}

func TestFullAnnotationsSkipTheSidecar(t *testing.T) {
	o := web(t, "true", oneApp).patched(t, `[{op: add, path: /metadata/annotations/big, value: `+strings.Repeat("x", 256<<10-100)+`}]`)
	got, v := clusterOf(jaeger(t, "shop/main", "{}")).admit(t, o, nil)
	wantSame(t, got, o)
	wantWarning(t, v, "256 KiB")
}

func TestEnvFromIsPerContainerAndPrefixed(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", "{}"))
	c.configMapKeys = func(name string) ([]string, bool) {
		return map[string][]string{"whole": {serviceNameVar}, "short": {"PROPAGATION"}}[name], true
	}
	got := c.create(t, web(t, "true", `{initContainers: [{name: init}], containers: [
		{name: a, envFrom: [{configMapRef: {name: whole}}, {configMapRef: {name: short}}]},
		{name: b, envFrom: [{configMapRef: {name: short}, prefix: JAEGER_}]},
		{name: c, envFrom: [{configMapRef: {name: whole}, prefix: X_}, {secretRef: {name: whole}}]}]}`))
	const service, propagation = `{name: JAEGER_SERVICE_NAME, value: web.shop}`, `{name: JAEGER_PROPAGATION, value: "jaeger,b3,w3c"}`
	wantYAML(t, got.pod("containers", "0", "env"), `[`+propagation+`]`)
	wantYAML(t, got.pod("containers", "1", "env"), `[`+service+`]`)
	wantYAML(t, got.pod("containers", "2", "env"), `[`+service+`,`+propagation+`]`)
	wantYAML(t, got.pod("initContainers"), `[{name: init}]`)
}

func TestGeneratedNameKeepsItsPrefix(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", "{}"))
	created := c.create(t, web(t, "true", oneApp).patched(t, `[{op: remove, path: /metadata/name}, {op: add, path: /metadata/generateName, value: web-}]`))
	for name, tag := range map[string]string{"web-x7k2p": "web-", "copy": "copy"} {
		got := c.create(t, created.patched(t, `[{op: add, path: /metadata/name, value: `+name+`}]`))
		if tags := got.workload(t).agent().Args[0]; !strings.Contains(tags, "deployment.name="+tag+",") {
			t.Errorf("%s: %s", name, tags)
		}
	}
}

func TestImagePrecedence(t *testing.T) {
	for _, tc := range [][3]string{{"", "", lastAgentImage}, {"", "set:1", "set:1"}, {"own:1", "set:1", "own:1"}} {
		c := clusterOf(jaeger(t, "shop/main", `{agent: {image: "`+tc[0]+`"}}`))
		c.defaultImage = tc[1]
		wantYAML(t, c.create(t, web(t, "true", oneApp)).pod("containers", "1", "image"), tc[2])
	}
}

func TestDeletedInstanceIsNotReplacedByAStranger(t *testing.T) {
	ours, theirs := jaeger(t, "shop/main", "{}"), jaeger(t, "bank/main", "{}")
	c := clusterOf(theirs)
	for _, inject := range []string{"true", "main"} {
		injected := clusterOf(ours, theirs).create(t, web(t, inject, oneApp))
		removed, v := c.admit(t, injected, injected)
		wantWarning(t, v, `"shop/main" was not found, and Graft does not pick another`)
		wantSame(t, removed.pod().Raw(), web(t, inject, oneApp).pod().Raw())

		// A replica that missed the deletion neither brings the sidecar back nor moves it.
		unaware := c
		unaware.wasDeleted = func(string) bool { return false }
		for _, pair := range [][2]object{{removed, injected}, {web(t, inject, oneApp), removed}, {injected, removed}} {
			got, _ := unaware.admit(t, pair[0], pair[1])
			wantSame(t, got, removed)
		}

		wantSame(t, clusterOf(ours, theirs).create(t, removed), injected)
		off, _ := c.admit(t, removed.annotated(t, "false"), removed)
		wantSame(t, off, web(t, "false", oneApp))
		if _, v := c.admit(t, off.annotated(t, inject), off); v.instance != "bank/main" {
			t.Errorf("after false and back to %s, the instance is %q", inject, v.instance)
		}
	}
}

func TestAbsentInstanceKeepsItsSidecars(t *testing.T) {
	main := jaeger(t, "shop/main", richSpec)
	full := clusterOf(main)
	full.configMapKeys = func(string) ([]string, bool) { return []string{serviceNameVar}, true }
	original := web(t, "true", `{containers: [{name: app, envFrom: [{configMapRef: {name: names}}]}]}`)
	injected := full.create(t, original)

	// The workload arrives before its instance and its ConfigMap, and after another instance.
	early := clusterOf(jaeger(t, "shop/other", "{}"))
	restored, v := early.restore(t, injected)
	wantSame(t, restored.pod().Raw(), injected.pod().Raw())
	wantWarning(t, v, "was not found")
	replaced, _ := early.admit(t, original, restored)
	wantSame(t, replaced, restored)
	wantSame(t, full.create(t, restored), injected)

	// It was restored while Graft was down.
	early.wasDeleted = func(string) bool { return false }
	wantSame(t, early.create(t, injected), injected)
	wantSame(t, early.create(t, injected.annotated(t, "false")), original.annotated(t, "false"))
}

func TestRestrictedInstanceNoLongerShapesOtherNamespaces(t *testing.T) {
	injected := clusterOf(jaeger(t, "obs/main", richSpec)).create(t, web(t, "main", oneApp))
	restricted := readInstance(fromYAML(t, `{metadata: {namespace: obs, name: main, annotations: {graft.dev/scope: Namespace}}, spec: {agent: {image: theirs}}}`).value())
	wantSame(t, clusterOf(restricted).create(t, injected), injected)
}

func TestUnreadableSpecKeepsTheSidecar(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", richSpec))
	injected := c.create(t, web(t, "true", oneApp))
	c.agentOf = func(*instance) (*agentSpec, error) { return nil, errors.New("no answer") }
	got, v := c.admit(t, web(t, "true", oneApp), injected)
	wantSame(t, got, injected)
	if v.err == nil {
		t.Error("the controller would not try again")
	}
}

func TestRewrittenImageIsLeftAlone(t *testing.T) {
	at := func(agent string) cluster { return clusterOf(jaeger(t, "shop/main", `{agent: {`+agent+`}}`)) }
	image := func(o object) string { return o.workload(t).agent().Image }
	// With no tag, the server defaults the pull policy to Always, which a digest would not get.
	injected := at("image: agent").create(t, web(t, "true", oneApp)).stored(t)
	mirrored := injected.with(t, pod+"/containers/1/image", "mirror/agent@sha256:00")
	for _, o := range []object{mirrored, web(t, "true", oneApp)} {
		got, _ := at("image: agent").admit(t, o, mirrored)
		wantSame(t, got.stored(t), mirrored)
	}
	if got := image(at("image: agent, options: {a: b}").create(t, mirrored)); got != image(mirrored) {
		t.Errorf("a new option changed the image to %s", got)
	}
	if got := image(at("image: next").create(t, mirrored)); got != "next" {
		t.Errorf("a new image gave %s", got)
	}

	// The first release recorded no image, but the old workload shows what it asked for.
	got, _ := at("image: agent").admit(t, mirrored.asFirstRelease(t), injected.asFirstRelease(t))
	wantSame(t, got, mirrored)
}

// asFirstRelease takes the image out of a workload's record.
func (o object) asFirstRelease(t tester) object {
	r, _ := parseRecord(o.annotation(recordKey))
	r.Image = ""
	return o.with(t, "/metadata/annotations/graft.dev~1tracing", strconv.Quote(r.String()))
}

func TestUpgradeWritesNoWorkload(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", richSpec))
	earlier := c.create(t, web(t, "true", oneApp)).asFirstRelease(t)
	// The first release left the service name of a copy as it was.
	copied := earlier.with(t, "/metadata/namespace", "staging").patched(t,
		`[{op: replace, path: `+pod+`/containers/1/args/0, value: "`+strings.Replace(earlier.workload(t).agent().Args[0], "=shop", "=staging", 1)+`"}]`)
	for _, o := range []object{earlier, copied} {
		scaled := o.with(t, "/spec/replicas", "2")
		got, _ := c.admit(t, scaled, o)
		wantSame(t, got, scaled)
	}
	got, _ := c.admit(t, copied.with(t, pod+"/containers/0/image", "next"), copied)
	wantYAML(t, got.pod("containers", "0", "env", "0", "value"), "web.staging")
}

func TestServiceNameOfACopy(t *testing.T) {
	c := clusterOf(jaeger(t, "shop/main", "{}"))
	injected := c.create(t, web(t, "true", `{containers: [{name: app}, {name: api, env: [{name: JAEGER_SERVICE_NAME, value: api.shop}]}]}`))
	moved, relabelled := injected.with(t, "/metadata/namespace", "staging"), injected.with(t, "/spec/template/metadata/labels/app", "cart")
	created := func(o object) object {
		o, _ = c.restore(t, o)
		return o
	}
	for _, tc := range []struct {
		o    object
		want string
	}{{created(moved), "web.staging"}, {c.create(t, moved), "web.staging"}, {created(relabelled), "cart.shop"}, {c.create(t, relabelled), "web.shop"}} {
		wantYAML(t, tc.o.pod("containers", "0", "env", "0", "value"), tc.want)
		wantYAML(t, tc.o.pod("containers", "1", "env", "0", "value"), "api.shop")
		wantYAML(t, c.create(t, tc.o.annotated(t, "false")).pod("containers", "0"), `{name: app}`)
	}
}

func TestOddAnnotationsLeaveTheWorkloadValid(t *testing.T) {
	injected := clusterOf(jaeger(t, "shop/main", "{}")).create(t, web(t, "true", oneApp))
	c := clusterOf()
	removed := c.create(t, injected.annotated(t, strings.Repeat("x", 200<<10)))
	if size := len(removed.annotation(lostKey)); size == 0 || size > 1<<10 {
		t.Errorf("%s has %d bytes", lostKey, size)
	}
	c.wasDeleted = func(string) bool { return false }
	damaged := c.create(t, injected.with(t, "/metadata/annotations/graft.dev~1tracing", `'{"instance":"shop/no name"}'`))
	if label := damaged.value("metadata", "labels", injectedKey); label.Present() {
		t.Errorf("the label is %s", label.Raw())
	}
}
