package sidecar

import (
	"testing"
)

func TestDefaults(t *testing.T) {
	w := newWorld(t)
	w.putAllowList(allowAll)
	a := w.admitSet(w.manifest("log", `spec: {
		injectionStrategy: {revision: {customVersion: r1}}, customVersion: r1, patchPodMetadata: [{annotations: {a: b}}],
		containers: [{name: shipper, image: "shipper:1", resources: {limits: {cpu: 0.5, memory: 1024Mi}, requests: {cpu: "0.0001"}},
			livenessProbe: {httpGet: {port: 1}, periodSeconds: 5}, startupProbe: {httpGet: {port: 1}}, readinessProbe: {grpc: {port: 1}},
			lifecycle: {preStop: {httpGet: {port: 1}}}}],
		volumes: [{name: a}, {name: b, hostPath: {path: /b}}, {name: c, secret: {secretName: c}}, {name: d, image: {reference: d}},
			{name: e, projected: {sources: [{serviceAccountToken: {path: t}}, {downwardAPI: {items: [{path: p, fieldRef: {fieldPath: metadata.name}}]}}]}}]}`))
	a.expectWords(t, "", "")
	a.expect(t, want{
		"spec injectionStrategy":                `{revision: {customVersion: r1}}`,
		"spec updateStrategy":                   `{type: RollingUpdate, partition: 0, maxUnavailable: 1}`,
		"spec revisionHistoryLimit":             `10`,
		"spec patchPodMetadata 0 patchPolicy":   `Retain`,
		"spec containers 0 resources":           `{limits: {cpu: 500m, memory: 1Gi}, requests: {cpu: 1m}}`,
		"spec containers 0 livenessProbe":       `{httpGet: {port: 1, path: /, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 5, successThreshold: 1, failureThreshold: 3}`,
		"spec containers 0 startupProbe":        `{httpGet: {port: 1}}`,
		"spec containers 0 readinessProbe grpc": `{port: 1}`,
		"spec containers 0 lifecycle":           `{preStop: {httpGet: {port: 1, path: /, scheme: HTTP}}}`,
		"spec volumes": `[{name: a, emptyDir: {}}, {name: b, hostPath: {path: /b, type: ""}}, {name: c, secret: {secretName: c, defaultMode: 420}},
			{name: d, image: {reference: d}}, {name: e, projected: {defaultMode: 420, sources: [{serviceAccountToken: {path: t, expirationSeconds: 3600}},
			{downwardAPI: {items: [{path: p, fieldRef: {fieldPath: metadata.name, apiVersion: v1}}]}}]}}]`,
	})
	if again := w.admitSet(a.object.Raw()); again.patch != nil {
		t.Errorf("defaulting twice gave %s", again.patch)
	}
}

func TestUnknownFieldsWarnAndReachThePod(t *testing.T) {
	w := newWorld(t)
	set := w.manifest("log", `spec: {volumes: [{name: v, newKind: {size: 1}}],
		containers: [{name: shipper, image: "shipper:1", flags: [x], volumeMounts: [{name: v, mountPath: /v, newOption: true}]}]}`)
	for _, path := range []string{"spec.containers[0].flags", "spec.containers[0].volumeMounts[0].newOption", "spec.volumes[0].newKind"} {
		w.admitSet(set).expectWords(t, "", path+": unknown field")
	}
	old := w.write(set)
	reached := want{"spec volumes": `[{name: v, newKind: {size: 1}}]`, "spec containers 0 volumeMounts 0 newOption": `true`, "spec containers 0 flags": `[x]`}
	w.inject(w.pod("")).expect(t, reached)
	w.apply("log", `injectionStrategy: {revision: {revisionName: `+old+`}}`)
	w.inject(w.pod("")).expect(t, reached)
}
