package sidecar

import (
	"regexp"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	names, inits = "spec containers * name", "spec initContainers * name"
	injectedList = "metadata annotations " + InjectedAnnotation
)

func shipperWith(fields string) string {
	return `containers: [{name: shipper, image: "shipper:1", ` + fields + `}]`
}

// An injectionCase gives fields of a set's spec and of a pod, and what injection makes of them.
type injectionCase struct {
	set, pod         string
	want             want
	refusal, warning string
}

func testInjections(t *testing.T, cases map[string]injectionCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.putAllowList(allowAll)
			w.putNamespace("kruise-system", "control-plane: openkruise")
			w.apply("log", c.set)
			a := w.inject(w.pod(c.pod))
			a.expectWords(t, c.refusal, c.warning)
			a.expect(t, c.want)
			if again := w.inject(a.object.Raw()); a.refusal == "" && again.patch != nil {
				t.Errorf("injecting twice gave %s", again.patch)
			}
		})
	}
}

func TestInject(t *testing.T) {
	const sized = `spec: {initContainers: [
			{name: native, restartPolicy: Always, resources: {limits: {cpu: 2}, requests: {cpu: 1}}}, {name: once, resources: {requests: {cpu: 9}}}],
		containers: [{name: app, resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 500m}}}]}`
	testInjections(t, map[string]injectionCase{
		"the container holds none of the set's own fields": {want: want{"spec containers 0": `{name: shipper, image: "shipper:1", resources: {},
			env: [{name: IS_INJECTED, value: "true"}], imagePullPolicy: IfNotPresent,
			terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}`}},
		"listed order on both sides": {
			set: `containers: [{name: z, image: i}, {name: x, image: i, podInjectPolicy: AfterAppContainer}, {name: b, image: i},
				{name: a, image: i, podInjectPolicy: AfterAppContainer}]`,
			want: want{names: `[z, b, app, x, a]`},
		},
		"init containers by name": {
			set: `initContainers: [{name: z, image: i}, {name: x, image: i, podInjectPolicy: BeforeAppContainer}, {name: a, image: i},
				{name: b, image: i, podInjectPolicy: BeforeAppContainer}]`,
			pod:  `spec: {initContainers: [{name: own}]}`,
			want: want{inits: `[b, x, own, a, z]`},
		},
		"a pod without containers": {pod: `spec: null`, refusal: "no container of its own"},
		"a namesake is replaced where it stands": {
			pod:  `spec: {containers: [{name: app}, {name: shipper, image: mine, args: [x]}]}`,
			want: want{names: `[app, shipper]`, "spec containers 1 image": `shipper:1`, "spec containers 1 args": `null`}, warning: `own container "shipper"`,
		},
		"an injected namesake draws no warning": {
			pod:  `spec: {containers: [{name: shipper, image: old, env: [{name: IS_INJECTED, value: "true"}]}, {name: app}]}`,
			want: want{"spec containers * image": `[shipper:1, null]`},
		},
		"volumes in order of use, and the pod's wins": {
			set: shipperWith(`volumeMounts: [{name: b, mountPath: /b}, {name: own, mountPath: /o}], volumeDevices: [{name: a, devicePath: /a}]`) +
				`, volumes: [{name: a, persistentVolumeClaim: {claimName: a}}, {name: unused}, {name: own}, {name: b}], imagePullSecrets: [{name: s}, {name: t}, {name: s}]`,
			pod:  `spec: {volumes: [{name: own, hostPath: {path: /}}], imagePullSecrets: [{name: t}]}`,
			want: want{"spec volumes * name": `[own, b, a]`, "spec volumes 0 emptyDir": `null`, "spec imagePullSecrets * name": `[t, s]`},
		},
		"env order in a twin": {
			set: shipperWith(hot + `, env: [{name: OWN, value: mine}], shareVolumePolicy: {type: enabled}, transferEnv: [
				{sourceContainerName: app, envName: Z, envNames: [OWN, A, ABSENT]}, {sourceContainerName: absent, envName: C},
				{sourceContainerNameFrom: {fieldRef: {fieldPath: "metadata.annotations['a/main']"}}, envName: B}]`),
			pod: `metadata: {annotations: {a/main: app}}, spec: {volumes: [{name: v}], containers: [{name: app, volumeMounts: [{name: v, mountPath: /v, subPathExpr: "$(P)/$(Q)/$(Z)$("}],
				env: [{name: Z, value: "1"}, {name: Z, value: "2"}, {name: A}, {name: B}, {name: C}, {name: OWN, value: theirs}, {name: Q}, {name: P}]}]}`,
			want: want{
				"spec containers 1 env * name":  `[OWN, IS_INJECTED, A, Z, B, P, Q, SIDECARSET_VERSION, SIDECARSET_VERSION_ALT]`,
				"spec containers 1 env 0 value": `mine`, "spec containers 1 env 3 value": `"2"`,
			},
		},
		"sharing skips sidecars and taken paths": {
			set: shipperWith(`shareVolumePolicy: {type: enabled}, shareVolumeDevicePolicy: {type: enabled}`),
			pod: `spec: {volumes: [{name: a}, {name: c}, {name: e, ephemeral: {}}], containers: [
				{name: a, volumeMounts: [{name: a, mountPath: /1, newOption: 1}], volumeDevices: [{name: d, devicePath: /2}, {name: e, devicePath: /3}]},
				{name: b, volumeMounts: [{name: b, mountPath: /1}, {name: c, mountPath: /2}]},
				{name: s, env: [{name: IS_INJECTED, value: "true"}], volumeMounts: [{name: s, mountPath: /s}]}]}`,
			want: want{
				"spec containers 0 volumeMounts":         `[{name: a, mountPath: /1, newOption: 1}, {name: c, mountPath: /2}]`,
				"spec containers 0 volumeDevices * name": `[e]`,
			},
		},
		"a plain init container is fitted too, and has no twins": {
			set:  `initContainers: [{name: setup, image: i, ` + hot + `, transferEnv: [{sourceContainerName: app, envName: A}]}]`,
			pod:  `spec: {containers: [{name: app, env: [{name: A}]}]}`,
			want: want{inits: `[setup]`, "spec initContainers 0 env * name": `[IS_INJECTED, A]`},
		},
		"native twins": {
			set: `initContainers: [{name: mesh, image: "mesh:1", restartPolicy: Always, ` + hot + `}]`,
			pod: `metadata: {annotations: {` + WorkingTwinsAnnotation + `: '{"mesh":"mesh-2","other":"other-2"}'}}`,
			want: want{
				inits: `[mesh-1, mesh-2]`, "spec initContainers * image": `[mesh:1, idle:1]`,
				"metadata annotations " + WorkingTwinsAnnotation:           `'{"mesh":"mesh-1","other":"other-2"}'`,
				"metadata annotations version.sidecarset.kruise.io/mesh-1": `"1"`, "metadata annotations versionalt.sidecarset.kruise.io/mesh-1": `"0"`,
				"metadata annotations version.sidecarset.kruise.io/mesh-2": `"0"`, "metadata annotations versionalt.sidecarset.kruise.io/mesh-2": `"1"`,
			},
		},
		"damaged twins": {set: shipperWith(hot), pod: `metadata: {annotations: {` + WorkingTwinsAnnotation + `: x}}`, refusal: WorkingTwinsAnnotation},
		"sum takes native sidecars, and one without a limit lifts it": {
			set: shipperWith(`resourcesPolicy: {resourcesExpr: {limits: {cpu: cpu, memory: 1Mi}, requests: {cpu: cpu, memory: memory+1Mi}}}`),
			pod: sized, want: want{"spec containers 0 resources": `{limits: {cpu: "3"}, requests: {cpu: 1500m, memory: 1Mi}}`},
		},
		"max": {
			set: shipperWith(`resourcesPolicy: {targetContainersMode: max, resourcesExpr: {limits: {cpu: cpu}, requests: {cpu: cpu}}}`),
			pod: sized, want: want{"spec containers 0 resources": `{limits: {cpu: "2"}, requests: {cpu: "1"}}`},
		},
		"the regex is unanchored": {
			set: shipperWith(`resourcesPolicy: {targetContainersNameRegex: pp, resourcesExpr: {limits: {memory: memory/4}}}`),
			pod: sized, want: want{"spec containers 0 resources": `{limits: {memory: 256Mi}}`}, warning: "autoscaler",
		},
		"a sidecar is no target": {
			set: shipperWith(`resourcesPolicy: {targetContainersNameRegex: '^ship\w+', resourcesExpr: {limits: {cpu: cpu}}}`),
			pod: `spec: {containers: [{name: app}, {name: shipper}]}`, refusal: `^ship\w+`, warning: "replaced",
		},
		"a negative size": {set: shipperWith(`resourcesPolicy: {resourcesExpr: {requests: {cpu: cpu-1}}}`), refusal: "negative"},
		"annotation patches": {
			set: `patchPodMetadata: [{annotations: {kept: set, empty: set, a/b: set}}, {patchPolicy: Overwrite, annotations: {over: set}},
				{patchPolicy: MergePatchJson, annotations: {merged: '{"b":null,"a":{"x":1}}', blank: '{ "a": 1 }', new: '{ "a": 1 }'}}]`,
			pod: `metadata: {annotations: {kept: pod, empty: "", over: pod, merged: '{"c":1,"b":1,"a":{"y":2}}', blank: ""}}`,
			want: want{
				"metadata annotations kept": `pod`, "metadata annotations empty": `""`, "metadata annotations a/b": `set`, "metadata annotations over": `set`,
				"metadata annotations merged": `'{"a":{"x":1,"y":2},"c":1}'`, "metadata annotations blank": `'{ "a": 1 }'`, "metadata annotations new": `'{ "a": 1 }'`,
			},
		},
		"merging into what is not JSON": {
			set: `patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {m: "{}"}}]`, pod: `metadata: {annotations: {m: text}}`,
			refusal: "metadata.annotations[m]",
		},
		"a damaged hash":         {pod: `metadata: {annotations: {` + ImagelessHashAnnotation + `: abc}}`, refusal: ImagelessHashAnnotation},
		"another label":          {pod: `metadata: {labels: {app: db}, annotations: {` + HashAnnotation + `: abc}}`, want: want{names: `[app]`}},
		"paused":                 {set: `injectionStrategy: {paused: true}`, want: want{names: `[app]`}},
		"a mirror pod":           {pod: `metadata: {annotations: {kubernetes.io/config.mirror: x}}`, want: want{names: `[app]`}},
		"kube-system":            {pod: `metadata: {namespace: kube-system}`, want: want{names: `[app]`}},
		"OpenKruise's namespace": {pod: `metadata: {namespace: kruise-system}`, want: want{names: `[app]`}},
		"the system namespace":   {pod: `metadata: {namespace: graft-system}`, want: want{names: `[app]`}},
		"a whole namespace":      {set: `selector: null, namespace: shop`, pod: `metadata: {labels: null}`, want: want{names: `[shipper, app]`}},
		"another namespace":      {set: `namespace: lab`, want: want{names: `[app]`}},
	})
}

var timestamp = regexp.MustCompile(`20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

func TestAnnotationsEqualThoseOpenKruiseWrote(t *testing.T) {
	w, docs := newWorld(t), takeover(t)
	w.put(docs[0])
	w.put(merged(t, docs[1], `metadata: {namespace: graft-system}`))
	theirs := docs[3].Value()
	ours := w.inject(merged(t, docs[3], `metadata: {annotations: null}, spec: {containers: [`+string(theirs.Get("spec", "containers", "1").Raw())+`]}`))
	// OpenKruise does not write this one.
	jsondoc.Edit(ours.object).Remove(jsondoc.Path{"metadata", "annotations", defaultContainerAnnotation})
	timeless := func(v *jsondoc.Value) *jsondoc.Value { return jsondoc.Raw(timestamp.ReplaceAll(v.Raw(), nil)).Value() }
	if !jsondoc.Equal(timeless(ours.object), timeless(theirs)) {
		t.Errorf(" got %s\nwant %s", ours.object.Raw(), theirs.Raw())
	}
	if again := w.inject(docs[3]); again.patch != nil {
		t.Errorf("their pod was changed: %s", again.patch)
	}
}

func TestOtherSetsEntriesAreKept(t *testing.T) {
	w := newWorld(t)
	w.apply("log", "")
	a := w.inject(w.pod(`metadata: {annotations: {` + InjectedAnnotation + `: "mesh,auth", ` + HashAnnotation + `: '{"mesh":"abc"}'}}`))
	a.expect(t, want{injectedList: `auth,log,mesh`})
	if a.entry(t, HashAnnotation, "mesh").Hash != "abc" || a.entry(t, HashAnnotation, "log").Hash == "" {
		t.Errorf("got %s", a.object.Get("metadata").Raw())
	}
}

func TestCanarySetStandsInForItsBase(t *testing.T) {
	w := newWorld(t)
	w.apply("log", "")
	canary := w.manifest("beta", canaryOf("log")+`spec: {selector: {matchLabels: {track: beta}}, updateStrategy: {type: NotUpdate},
		containers: [{name: shipper, image: "shipper:2"}]}`)
	w.write(canary)
	const beta = `metadata: {labels: {track: beta}}`
	fromCanary := want{injectedList: `beta`, "spec containers * image": `[shipper:2, app:1]`}
	w.inject(w.pod(beta)).expect(t, fromCanary)

	relabelled := w.inject(merged(t, w.inject(w.pod("")).object.Raw(), beta))
	relabelled.expect(t, fromCanary)
	if relabelled.entry(t, HashAnnotation, "log").Hash != "" {
		t.Error("the base still claims the pod")
	}

	w.write(merged(t, canary, `spec: {injectionStrategy: {paused: true}}`))
	w.inject(w.pod(beta)).expect(t, want{injectedList: `log`})
}

func TestUnknownNamespaceIsAnError(t *testing.T) {
	w := newWorld(t)
	w.apply("log", `namespaceSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}`)
	if _, err := w.ChooseRevisions(t.Context(), "shop", w.pod("").Value()); err == nil {
		t.Error("revisions were chosen without the namespace's labels")
	}
	w.inject(w.pod(`metadata: {labels: {app: db}}`)).expect(t, want{names: `[app]`})
	w.putNamespace("shop", "")
	w.inject(w.pod("")).expect(t, want{names: `[shipper, app]`})
}

func TestUnusableSetsSpareTheOthers(t *testing.T) {
	w := newWorld(t)
	w.apply("log", "")
	for _, spec := range []string{
		`containers: [{name: a, image: i, ports: 80}]`, `containers: []`, `selector: null`, `selector: {matchLabels: null}`,
		`selector: {matchLabels: {app: "a b"}}`, `containers: [{name: a, image: i, resourcesPolicy: {targetContainersNameRegex: "("}}]`,
	} {
		w.put(w.manifest("broken", "spec: {"+spec+"}"))
		if s := Decode(w.sets["broken"]); s.Err == nil || s.Name != "broken" || w.Sets.Len() != 2 {
			t.Errorf("%s: error %v, %d sets stored", spec, s.Err, w.Sets.Len())
		}
		w.inject(w.pod("")).expect(t, want{injectedList: `log`})
	}
}
