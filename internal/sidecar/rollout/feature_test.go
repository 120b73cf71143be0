package rollout

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// featureWith returns a feature whose stores hold objects. Its client is never called.
func featureWith(objects ...jsondoc.Raw) *Feature {
	log := slog.New(slog.DiscardHandler)
	env := feature.Env{
		Namespace: "graft-system", Stores: kube.NewCache(nil, log).NewStoreGroup(), Client: &kube.Client{},
		Log: log, Metrics: prometheus.NewRegistry(),
	}
	f := New(env, sidecar.New(env))
	must(f, env.Stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }))
	f.put(objects...)
	return f
}

func (f *Feature) put(objects ...jsondoc.Raw) {
	for _, obj := range objects {
		f.env.Stores.Put(obj.Value())
	}
}

func fromYAML(text string) jsondoc.Raw { return must(yaml.YAMLToJSON([]byte(text))) }

func namespaceJSON(name, labels string) jsondoc.Raw {
	return fromYAML(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}", name, labels))
}

var readyNode = fromYAML(`{apiVersion: v1, kind: Node, metadata: {name: node}, status: {conditions: [{type: Ready, status: "True"}]}}`)

func barePod(namespace, name string, has labels.Set) jsondoc.Raw {
	return fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":%q,"name":%q,"uid":"u","resourceVersion":"123456789","labels":%s}}`,
		namespace, name, jsondoc.Encode(has))
}

func revisionJSON(t *desired) jsondoc.Raw { return jsondoc.Encode(t.NewRevision("graft-system", 0, 1)) }

func TestPodsThatDoNotCountAsMissing(t *testing.T) {
	web := labels.Set{"app": "web"}
	canary := fromYAML(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: next, annotations:
{apps.kruise.io/sidecarset-canary: "true", apps.kruise.io/sidecarset-base: log}}, spec: {selector: {matchLabels: {app: web}}, ` + cold("proxy:2") + `}}`)
	pod := func(name, metadata, status string) jsondoc.Raw {
		return fromYAML(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: %s, labels: {app: web}, %s}, status: {%s}}", name, metadata, status))
	}
	f := featureWith(canary,
		barePod("kube-system", "a", web), barePod("graft-system", "b", web), barePod("shop", "c", nil),
		namespaceJSON("kruise-system", "control-plane: openkruise"), barePod("kruise-system", "d", web),
		pod("done", "", "phase: Succeeded"), pod("going", `deletionTimestamp: "2026-03-01T10:00:00Z"`, ""),
		pod("static", "annotations: {kubernetes.io/config.mirror: x}", ""),
		pod("canary", "annotations: {kruise.io/sidecarset-injected-list: next}", ""),
		pod("counts", "annotations: {kruise.io/sidecarset-injected-list: other}", ""),
	)
	if got := f.countBare(desiredFor(cold("proxy:1")).Set); got != 1 {
		t.Errorf("%d pods count as missing, want 1", got)
	}
}

func TestPodCounterAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	f := featureWith(namespaceJSON("n1", "team: a"), namespaceJSON("n2", "team: b"))
	for range 1000 {
		has := labels.Set{pick("p", "q"): pick("x", "z", ""), pick("q", "r"): pick("x", "z")}
		obj := jsondoc.Edit(barePod(pick("n1", "n2"), pick("a", "b", "c", "d", "e"), has).Value())
		obj.Set(jsondoc.Path{"status", "phase"}, jsondoc.String(pick("Running", "Running", "Failed")))
		f.put(obj.Raw())

		requirement := func() string {
			return "{key: " + pick("p", "q", "r") + ", operator: " + pick("Exists", "DoesNotExist", "In, values: [x, x, z]", "In, values: [x]", "NotIn, values: [x]") + "}"
		}
		spec := fmt.Sprintf("{selector: {matchExpressions: [%s, %s]}, %s %s}", requirement(), requirement(),
			pick("", "namespaceSelector: {matchLabels: {team: a}},"), cold("proxy:1"))
		set := sidecar.Decode(fromYAML("{metadata: {name: log}, spec: " + spec + "}"))
		inScope := f.scopeOf(must(set, set.Err))
		want := len(slices.DeleteFunc(f.pods.List(), func(p *pod) bool { return !f.isBare(set, classOf(p)) || !inScope(p.namespace) }))
		if counted, listed := f.countBare(set), len(f.barePods(set)); counted != want || listed != want {
			t.Fatalf("the counter finds %d pods for %s and lists %d, a scan %d", counted, spec, listed, want)
		}
	}
}

func TestAPodWakesOnlyItsOwnSets(t *testing.T) {
	f := featureWith(setJSON(cold("proxy:1")))
	for i := range 1000 {
		f.put(fromYAML(fmt.Sprintf("{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: s%d}, spec: {selector: {matchLabels: {app: a%[1]d}}, %s}}", i, cold("i"))))
	}
	l := newController(f)
	for key := range f.sidecar.Sets.All() {
		l.states.For(key.Name, "").bareCounted.Store(true)
	}
	f.pods.Notify(t.Context(), l.podChanged)
	f.put(barePod("shop", "a", labels.Set{"app": "a7"}), runningPod("b", desiredFor(cold("proxy:1"))).json())
	for key := range f.sidecar.Sets.All() {
		name, m := key.Name, l.states.Get(key.Name)
		if recounts := !m.bareCounted.Load(); recounts != (name == "s7") {
			t.Errorf("set %s recounts: %v", name, recounts)
		}
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// bytesPerPod returns the memory that a feature keeps for each of n pods.
func bytesPerPod(n int, pod func(i int) jsondoc.Raw) uint64 {
	f := featureWith()
	before := liveHeap()
	for i := range n {
		f.put(pod(i))
	}
	f.countBare(desiredFor(cold("proxy:1")).Set)
	defer runtime.KeepAlive(f)
	return (max(before, liveHeap()) - before) / uint64(n)
}

// unrelatedPod is one of the five replicas of a Deployment.
func unrelatedPod(i int) jsondoc.Raw {
	app := fmt.Sprint("service-", i/5)
	return barePod(fmt.Sprint("team-", i/500), fmt.Sprintf("%s-7475cb46d9-%05d", app, i), labels.Set{
		"app": app, "pod-template-hash": "7475cb46d9", "app.kubernetes.io/part-of": "shop", "app.kubernetes.io/version": "1.2.3",
	})
}

func TestUnrelatedPodsAreCheap(t *testing.T) {
	if size := bytesPerPod(10_000, unrelatedPod); size > 400 {
		t.Errorf("an unrelated pod takes %d bytes, want at most 400", size)
	}
}

// Any tenant can create such pods, by the thousand.
func TestLargePodsTakeBoundedMemory(t *testing.T) {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	large := func(i int) string { return fmt.Sprint(i, strings.Repeat("x", 100_000)) }
	many := func(i int, add func(name string)) {
		for j := range 1500 {
			add(fmt.Sprintf("name-%d-%050d", i, j))
		}
	}
	for name, tc := range map[string]struct {
		change   func(p *fakePod, i int)
		upgraded bool
	}{
		"an annotation":    {func(p *fakePod, i int) { p.Annotations["note"] = large(i) }, true},
		"many annotations": {func(p *fakePod, i int) { many(i, func(name string) { p.Annotations[name] = "" }) }, true},
		"a variable":       {func(p *fakePod, i int) { p.Spec.Containers[1].Env = []corev1.EnvVar{{Name: "A", Value: large(i)}} }, true},
		"an owner":         {func(p *fakePod, i int) { p.with(owned).OwnerReferences[0].Name = large(i) }, true},
		"many labels":      {func(p *fakePod, i int) { many(i, func(name string) { p.Labels[name] = "" }) }, false},
		"an image":         {func(p *fakePod, i int) { p.Spec.Containers[1].Image = large(i) }, false},
		"its steps":        {func(p *fakePod, i int) { p.Annotations[stepsAnnotation] = large(i) }, false},
		"its own sizes":    {func(p *fakePod, i int) { p.Annotations[sidecar.ResourcesAnnotationPrefix+"x"] = large(i) }, false},
		"a hash":           {func(p *fakePod, i int) { p.Annotations[sidecar.ImagelessHashAnnotation] = `{"log":"` + large(i) + `"}` }, false},
		"many sets": {func(p *fakePod, i int) {
			many(i, func(name string) { p.Annotations[sidecar.InjectedAnnotation] += "," + name })
		}, false},
		"many containers": {func(p *fakePod, i int) {
			many(i, func(name string) { p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: name}) })
		}, false},
	} {
		pod := func(i int) *fakePod {
			return runningPod(fmt.Sprint("web-", i), v1).with(func(p *fakePod) { tc.change(p, i) })
		}
		if size := bytesPerPod(8, func(i int) jsondoc.Raw { return pod(i).json() }); size > maxInjectionBytes {
			t.Errorf("with %s, a pod takes %d bytes", name, size)
		}
		if p := planFor(v2, pod(0)); (p.steps == 1) != tc.upgraded || (len(p.pods.damaged) == 0) != tc.upgraded {
			t.Errorf("with %s: %d steps, and the set says %q", name, p.steps, p.progress.message)
		}
	}
}

// injectedPods returns the pods of Deployments of ten replicas, each with an image of its
// own, half of them upgraded. Every pod has its own times, IDs and Calico annotations.
func injectedPods() func(i int) jsondoc.Raw {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	sample := func() *fakePod {
		p := runningPod("APP-POD", v1, "service=APP", "pod-template-hash=7475cb46d9").with(owned)
		p.UID, p.Namespace, p.Spec.NodeName, p.ResourceVersion = "7be0c4d1-52aa-4e0f-8c3b-91d6e0POD", "NAMESPACE", "NODE", "1234POD"
		p.OwnerReferences[0].Name, p.Spec.Containers[1].Image = "APP", "registry.example.com/APP:1"
		p.Annotations["cni.projectcalico.org/containerID"] = "POD"
		p.Annotations[sidecar.HashAnnotation] = sidecar.Hashes{"log": {Hash: v1.Hash, UpdateTimestamp: metav1.NewTime(epoch), SidecarList: []string{"proxy"}}}.String()
		p.status("proxy").ContainerID = "containerd://" + strings.Repeat("a", 58) + "POD"
		return p
	}
	upgraded := sample().upgradeTo(v2).sync()
	carryOut(planFor(v2, upgraded), upgraded)
	upgraded.status("proxy").ContainerID = "containerd://" + strings.Repeat("b", 58) + "POD"
	samples := []string{string(sample().json()), string(upgraded.json())}
	return func(i int) jsondoc.Raw {
		at := epoch.Add(time.Duration(i) * time.Second)
		return jsondoc.Raw(strings.NewReplacer(
			"APP", fmt.Sprintf("service-%05d-7475cb46d9", i/10), "POD", fmt.Sprintf("%06d", i), "NAMESPACE", fmt.Sprint("team-", i/300),
			"NODE", fmt.Sprint("node-", i%100), epoch.Format(time.RFC3339), at.Format(time.RFC3339), fmt.Sprint(epoch.Unix()), fmt.Sprint(at.Unix()),
		).Replace(samples[i%2]))
	}
}

func TestInjectedPodsAreCheap(t *testing.T) {
	if size := bytesPerPod(3000, injectedPods()); size > 900 {
		t.Errorf("an injected pod takes %d bytes, want at most 900", size)
	}
}

func BenchmarkPodMemory(b *testing.B) {
	for name, pod := range map[string]func(int) jsondoc.Raw{"unrelated": unrelatedPod, "injected": injectedPods()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(bytesPerPod(30_000, pod)), "B/pod")
			}
		})
	}
}

func BenchmarkPlan(b *testing.B) {
	v1 := desiredFor(cold("proxy:1"))
	for _, n := range []int{2000, 20_000} {
		b.Run(fmt.Sprint("pods=", n), func(b *testing.B) {
			f := featureWith(readyNode)
			for i := range n {
				f.put(runningPod(fmt.Sprint("web-", i), v1).json())
			}
			t := desiredFor(cold("proxy:2"))
			for b.Loop() {
				s := f.snapshot(t, 0, false)
				s.planState = &planState{}
				writes := t.plan(s).writes
				if !slices.EqualFunc(writes, []string{"web-0"}, func(w podWrite, name string) bool { return w.pod.name == name }) {
					b.Fatalf("planned %v", writes)
				}
			}
		})
	}
}
