package sidecar

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

const logAgent = `{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: SET}, spec: {
	selector: {matchLabels: {app.kubernetes.io/name: APP}},
	containers: [{name: SET, image: "registry.example.com/observability/log-agent:3.2.1",
		args: [--config=/etc/log-agent/agent.yaml, "--listen=:2020"], ports: [{name: agent-metrics, containerPort: 2020}],
		env: [{name: LOG_LEVEL, value: info}, {name: OUTPUT_URL, value: "https://logs.example.com/ingest"},
			{name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}],
		resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 128Mi}},
		volumeMounts: [{name: log-agent-config, mountPath: /etc/log-agent, readOnly: true}, {name: log-agent-buffer, mountPath: /var/lib/log-agent}],
		livenessProbe: {httpGet: {path: /healthz, port: 2020}, periodSeconds: 20}, readinessProbe: {httpGet: {path: /ready, port: 2020}},
		securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true}}],
	volumes: [{name: log-agent-config, configMap: {name: log-agent}}, {name: log-agent-buffer, emptyDir: {sizeLimit: 256Mi}}]}}`

// typicalReview returns a function that parses a typical pod and admits it among
// sets, of which the first selects it if matching is true.
func typicalReview(t testing.TB, sets int, matching bool) func() {
	w := newWorld(t)
	admitted := []byte(w.admitSet(toJSON(t, logAgent)).object.Raw())
	for i := range sets {
		app := fmt.Sprint("service-", i)
		if i == 0 && matching {
			app = "checkout"
		}
		w.put(bytes.ReplaceAll(bytes.ReplaceAll(admitted, []byte("SET"), fmt.Append(nil, "agent-", i)), []byte("APP"), []byte(app)))
	}
	pod, err := os.ReadFile("testdata/typical-pod.json")
	if err != nil {
		t.Fatal(err)
	}
	ctx, doc := t.Context(), jsondoc.Edit(nil)
	var parser jsondoc.Parser // reused, as the server's is
	return func() {
		root, _ := parser.Parse(pod, nil)
		doc.Reset(root)
		revisions, err := w.ChooseRevisions(ctx, "shop", root)
		if _, errs := Inject(doc, revisions); err != nil || len(errs) > 0 || doc.Changed() != matching {
			t.Fatalf("changed: %v; errors: %v, %v", doc.Changed(), err, errs)
		}
	}
}

// BenchmarkInject includes parsing the pod, which is about all that sets=0 does.
func BenchmarkInject(b *testing.B) {
	for _, c := range []struct {
		sets     int
		matching bool
	}{{0, false}, {1, true}, {1000, true}, {1000, false}, {10_000, true}} {
		b.Run(fmt.Sprintf("sets=%d/matching=%v", c.sets, c.matching), func(b *testing.B) {
			review := typicalReview(b, c.sets, c.matching)
			b.ReportAllocs()
			for b.Loop() {
				review()
			}
		})
	}
}

// BenchmarkSetMemory reports what the cache keeps of a set and one revision, as kubectl apply leaves them.
func BenchmarkSetMemory(b *testing.B) {
	const sets = 10_000
	liveHeap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	applied := jsondoc.Edit(toJSON(b, logAgent).Value())
	applied.Set(jsondoc.Path{"metadata", "annotations", corev1.LastAppliedConfigAnnotation}, jsondoc.String(string(applied.Raw())))
	set := newWorld(b).admitSet(applied.Raw()).object.Raw()
	revision := jsondoc.Encode(Decode(set).NewRevision("graft-system", 0, 1))
	for b.Loop() {
		w := newWorld(b)
		for unit, obj := range map[string][]byte{"B/set": set, "B/revision": revision} {
			before := liveHeap()
			for i := range sets {
				name := fmt.Append(nil, "agent-", i)
				w.scope.Put(jsondoc.Raw(bytes.ReplaceAll(bytes.ReplaceAll(obj, []byte("SET"), name), []byte("APP"), name)).Value())
			}
			b.ReportMetric((liveHeap()-before)/sets, unit)
		}
		if w.Sets.Len() != sets || w.Revisions.Len() != sets {
			b.Fatalf("stored %d sets and %d revisions", w.Sets.Len(), w.Revisions.Len())
		}
	}
}

func TestInjectionAllocatesLittleHoweverManySets(t *testing.T) {
	for matching, limit := range map[bool]float64{true: 45, false: 20} {
		one, many := testing.AllocsPerRun(20, typicalReview(t, 1, matching)), testing.AllocsPerRun(20, typicalReview(t, 200, matching))
		if one > limit || many > one {
			t.Errorf("matching=%v: %v allocations with 1 set and %v with 200, want the same and at most %v", matching, one, many, limit)
		}
	}
}
