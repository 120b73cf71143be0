package sidecar

import (
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

func overriding(text string) string {
	return `metadata: {annotations: {` + ResourcesAnnotationPrefix + `shipper: '` + text + `'}}`
}

func TestSidecarResourcesInAPod(t *testing.T) {
	const (
		own, ofPod = "spec containers 0 resources", "spec resources"
		key        = "metadata.annotations[resources.graft.dev/shipper]"
		halves     = `resourcesPolicy: {resourcesExpr: {limits: {cpu: cpu/2}, requests: {cpu: cpu/2}}}`
	)
	small := shipperWith(`resources: {requests: {cpu: 100m, memory: 32Mi}, limits: {cpu: 2, memory: 64Mi}}`)
	testInjections(t, map[string]injectionCase{
		"a limit above the pod's is lowered": {
			set: small, pod: `spec: {resources: {limits: {cpu: 1, memory: 1Gi}}}`,
			want: want{own + " limits": `{cpu: "1", memory: 64Mi}`, ofPod: `{limits: {cpu: 1, memory: 1Gi}}`},
		},
		"unless it is the request too": {
			set: shipperWith(`resources: {limits: {cpu: 2}}`), pod: `spec: {resources: {limits: {cpu: 1}}}`, refusal: "requests 2 of cpu",
		},
		"a pod-level request is raised, and none is added": {
			set: small, pod: `spec: {resources: {requests: {cpu: 500m}}, containers: [{name: app, resources: {requests: {cpu: 500m}}}]}`,
			want: want{ofPod: `{requests: {cpu: 600m}}`},
		},
		"the total passes the pod's limit": {
			set: small, pod: `spec: {resources: {limits: {memory: 1Gi}}, containers: [{name: app, resources: {requests: {memory: 1Gi}}}]}`,
			refusal: `SidecarSet "log" requests 32Mi of memory`,
		},
		"sizing falls back on the pod's values": {
			set: shipperWith(halves), pod: `spec: {resources: {requests: {cpu: 1}, limits: {cpu: 4}}}`, want: want{own: `{limits: {cpu: "2"}, requests: {cpu: 500m}}`},
		},
		"one target's request is enough, and one missing limit": {
			set:  shipperWith(halves),
			pod:  `spec: {resources: {requests: {cpu: 2}, limits: {cpu: 4}}, containers: [{name: a, resources: {requests: {cpu: 200m}, limits: {cpu: 1}}}, {name: b}]}`,
			want: want{own: `{limits: {cpu: "2"}, requests: {cpu: 100m}}`},
		},
		"a computed request is lowered to its limit": {
			set: shipperWith(`resourcesPolicy: {resourcesExpr: {limits: {cpu: cpu/10}, requests: {cpu: "1"}}}`), pod: `spec: {containers: [{name: app, resources: {limits: {cpu: 1}}}]}`,
			want: want{own: `{limits: {cpu: 100m}, requests: {cpu: 100m}}`}, warning: "cpu request lowered from 1",
		},

		"the annotation replaces single values": {
			set: small, pod: overriding(`{"limits": {"memory": "1Gi"}}`), want: want{own: `{requests: {cpu: 100m, memory: 32Mi}, limits: {cpu: "2", memory: 1Gi}}`},
		},
		"as YAML, for both twins": {
			set: shipperWith(hot), pod: overriding(`requests: {cpu: 0.5}`), want: want{"spec containers * resources requests cpu": `[500m, 500m, null]`},
		},
		"after sizing, and before the pod's limits": {
			set: shipperWith(halves), pod: overriding(`limits: {cpu: 8}`) + `, spec: {resources: {requests: {cpu: 1}, limits: {cpu: 4}}}`,
			want: want{own: `{limits: {cpu: "4"}, requests: {cpu: 500m}}`},
		},
		"a request above the set's limit": {set: small, pod: overriding(`requests: {memory: 1Gi}`), want: want{own + " requests memory": `64Mi`}, warning: "lowered from 1Gi"},
		"an empty annotation":             {pod: overriding(``), want: want{own: `{}`}},
		"no quantity":                     {pod: overriding(`limits: {memory: lots}`), refusal: key + `.limits.memory: Invalid value: "lots"`},
		"a huge exponent":                 {pod: overriding(`limits: {cpu: "1e-999999999"}`), refusal: key + ".limits.cpu"},
		"a negative amount":               {pod: overriding(`limits: {cpu: -1}`), refusal: "must not be negative"},
		"a misspelt resource":             {pod: overriding(`limits: {memmory: 1}`), refusal: key + ".limits[memmory]"},
		"a misspelt list":                 {pod: overriding(`limit: {memory: 1}`), refusal: key + ".limit:"},
		"a list that is no map":           {pod: overriding(`limits: 1`), refusal: key + ".limits:"},
		"no map at all":                   {pod: overriding(`1Gi`), refusal: key},
		"no YAML":                         {pod: overriding(`{"limits": `), refusal: key},
		"too long":                        {pod: overriding(strings.Repeat(" ", 5000)), refusal: key + ": Too long"},
		"a name that no set injects":      {pod: `metadata: {annotations: {resources.graft.dev/app: "{}"}}`, warning: `sidecar "app"`},
		"also in a pod without sidecars":  {set: `injectionStrategy: {paused: true}`, pod: overriding(`{}`), warning: key + ": has no effect"},
	})
}

func TestPodRequestsAreRaisedOnEveryCall(t *testing.T) {
	w := newWorld(t)
	w.apply("log", "")
	pod := jsondoc.Edit(w.inject(w.pod(`spec: {resources: {requests: {cpu: 100m}}}`)).object)
	pod.Set(jsondoc.Path{"spec", "containers", "0", "resources", "requests", "cpu"}, jsondoc.String("200m")) // as a LimitRange would
	w.inject(pod.Raw()).expect(t, want{"spec resources requests cpu": `200m`})
}

func TestSidecarResourcesEqualThoseInjected(t *testing.T) {
	w := newWorld(t)
	w.apply("log", shipperWith(hot+`, resourcesPolicy: {resourcesExpr: {limits: {cpu: cpu*4}, requests: {cpu: cpu/2}}}`))
	pod := w.inject(w.pod(overriding(`requests: {memory: 1Gi}`) +
		`, spec: {resources: {limits: {cpu: 3}}, containers: [{name: app, resources: {requests: {cpu: 1}, limits: {cpu: 1}}}]}`))
	const resources = `{limits: {cpu: "3"}, requests: {cpu: 500m, memory: 1Gi}}`
	pod.expect(t, want{"spec containers 0 resources": resources})

	ofSet, setErr := w.Sets.List()[0].SidecarResources(pod.object)
	ofRevision, revisionErr := w.RevisionsOf("log")[0].SidecarResources(pod.object)
	if setErr != nil || revisionErr != nil {
		t.Fatal(setErr, revisionErr)
	}
	both := `{shipper-1: ` + resources + `, shipper-2: ` + resources + `}`
	answer{object: jsondoc.Encode([]any{ofSet, ofRevision}).Value()}.expect(t, want{"0": both, "1": both})
}
