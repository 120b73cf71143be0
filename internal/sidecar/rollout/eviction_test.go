package rollout

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

const evicting = ", updateStrategy: {podUpdatePolicy: InPlaceIfPossible}"

func withoutSidecars(p *fakePod) {
	p.Annotations, p.Spec.Containers, p.Status.ContainerStatuses = nil, p.Spec.Containers[1:], p.Status.ContainerStatuses[1:]
}

func TestWhichPodsAreEvicted(t *testing.T) {
	v1 := desiredFor(cold("proxy:1"))
	old := func() *fakePod { return runningPod("a", v1).with(owned) }
	probed := func(image string) string {
		return strings.Replace(native(image), "name:", "startupProbe: {tcpSocket: {port: 1}}, name:", 1)
	}
	inProbe := func() *fakePod {
		p := runningPod("a", desiredFor(probed("broken:2"))).with(owned)
		p.status("proxy").State.Running = &corev1.ContainerStateRunning{}
		return p
	}
	canary := fromYAML(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: next, annotations:
{apps.kruise.io/sidecarset-canary: "true", apps.kruise.io/sidecarset-base: log}}, spec: {selector: {matchLabels: {canary: x}}, ` + cold("proxy:2") + `}}`)
	for _, tc := range []struct {
		name, spec    string
		pod           *fakePod
		want, message string
	}{
		{"by default none", withEnv, old(), "condition a", "env of"},
		{"a changed variable", withEnv + evicting, old(), "evict a", ""},
		{"an added container", "containers: [{name: proxy, image: 'proxy:1'}, {name: more, image: i}]" + evicting, old(), "evict a", ""},
		{"a pod older than the set", cold("proxy:1") + evicting, old().with(withoutSidecars), "evict a", ""},
		{"an image still goes in place", cold("proxy:2") + evicting, old(), "upgrade a", ""},
		{"no controller", withEnv + evicting, runningPod("a", v1), "condition a", "no controller would replace it"},
		{"a Job", withEnv + evicting, old().with(inJob), "condition a", "left to run to completion"},
		{"a dead node", withEnv + evicting, old().with(onDeadNode), "", "on a node that is not ready"},
		{"injection is paused", withEnv + evicting + ", injectionStrategy: {paused: true}", old(), "condition a", "might not get the latest"},
		{"a pin", withEnv + evicting + ", injectionStrategy: {revision: {revisionName: r}}", old(), "condition a", "might not get the latest"},
		{"a canary set", withEnv + evicting, runningPod("a", v1, "canary=x").with(owned), "condition a", "might not get the latest"},
		{"paused", withEnv + ", updateStrategy: {podUpdatePolicy: InPlaceIfPossible, paused: true}", old(), "", "paused"},
		{"the partition", withEnv + ", updateStrategy: {podUpdatePolicy: InPlaceIfPossible, partition: 1}", old(), "", "partition"},
		{"the selector", withEnv + ", updateStrategy: {podUpdatePolicy: InPlaceIfPossible, selector: {matchLabels: {k: v}}}", old(), "", "selector"},
		{"a startup probe", probed("proxy:1") + evicting, inProbe(), "evict a", ""},
		{"by default its image is written", probed("proxy:1"), inProbe(), "upgrade a", ""},
		{"which the kubelet ignores", probed("proxy:1"), inProbe().with(func(p *fakePod) {
			p.Annotations[stepsAnnotation] = `{"log":{"open":true,"pod":"a"}}`
		}).upgradeTo(desiredFor(probed("proxy:1"))), "", "waiting for the startup probe"},
		{"until the set may evict", probed("proxy:1") + evicting, inProbe().upgradeTo(desiredFor(probed("proxy:1"))), "evict a", ""},
	} {
		f := featureWith(readyNode, canary, revisionJSON(v1), tc.pod.json())
		p := f.preview(f.desiredOf(desiredFor(tc.spec).Set), nil)
		if got := carryOut(p, tc.pod); got != tc.want || !strings.Contains(p.progress.message, tc.message) {
			t.Errorf("%s: wrote %q and says %q, want %q and %q", tc.name, got, p.progress.message, tc.want, tc.message)
		}
	}
}

// An evictionRig plans as a new leader each time, so it remembers only the set's status.
type evictionRig struct {
	*testing.T
	set    *desired
	pods   []*fakePod
	wanted map[types.UID]int
}

// newEvictionRig evicts the first of three pods that were created in the same second.
func newEvictionRig(t *testing.T) *evictionRig {
	r := &evictionRig{T: t, set: desiredFor(withEnv + evicting)}
	for _, name := range []string{"a", "b", "c"} {
		r.pods = append(r.pods, runningPod(name, desiredFor(cold("proxy:1"))).with(owned))
	}
	r.expect("a", "")
	r.pods = r.pods[1:]
	return r
}

func (r *evictionRig) expect(evicted, message string) {
	r.Helper()
	s := snapshotOf(r.set, r.pods...)
	s.wantedPods = r.wanted
	p := r.set.plan(s)
	if stepped(p) != evicted || !strings.Contains(p.progress.message, message) {
		r.Fatalf("evicted %q and says %q, want %q and %q", stepped(p), p.progress.message, evicted, message)
	}
	r.set.Status.Evictions = nil
	must(r, jsondoc.Encode(p.evictions).Value().Decode(&r.set.Status.Evictions))
}

func (r *evictionRig) add(p *fakePod) *fakePod {
	r.pods = append(r.pods, p.with(owned))
	return p
}

func TestAnEvictionIsChargedUntilItsReplacementIsReady(t *testing.T) {
	r := newEvictionRig(t)
	const stored = `[{"namespace":"shop","name":"a","uid":"a","labels":{"app":"web"},"time":"2026-03-01T10:00:00Z","generation":2,"charged":true,"wasReady":true,` +
		`"owner":{"apiVersion":"apps/v1","kind":"ReplicaSet","name":"web","uid":"web-uid"},"ownerPods":3,"newestPodAt":1772359200}]`
	if got := jsondoc.Encode(r.set.Status.Evictions); string(got) != stored {
		t.Errorf("status.evictions = %s, want %s", got, stored)
	}
	r.wanted = map[types.UID]int{"web-uid": 3}
	r.expect("", "shop/a: it was evicted, and ReplicaSet web has not replaced it")
	r.add(newPod("lost", r.set))
	r.expect("", "shop/lost: the kubelet has not started")
	r.pods = r.pods[:2]
	r.expect("", "has not replaced it")
	replacement := r.add(newPod("d", r.set)).sync().setReady(false, epoch)
	r.expect("", "shop/d: its containers are ready but the pod is not")
	replacement.sync()
	r.expect("b", "")
}

func TestAnEvictionIsNotChargedIfNoReplacementIsDue(t *testing.T) {
	for _, wanted := range []int{0, 2} {
		r := newEvictionRig(t)
		r.expect("", "has not replaced it")
		r.wanted = map[types.UID]int{"web-uid": wanted}
		r.expect("b", "")
	}
}

func TestAnEvictionThatWasNeverSentIsPlannedAgain(t *testing.T) {
	r := newEvictionRig(t)
	r.add(runningPod("a", desiredFor(cold("proxy:1"))))
	r.pods[0].setReady(true, epoch.Add(time.Minute)) // b is now the first in line
	r.expect("b", "")
	if evictions := r.set.Status.Evictions; len(evictions) != 1 {
		t.Errorf("status.evictions = %v", evictions)
	}
}

func TestEvictionsNeverGoRoundInACircle(t *testing.T) {
	outdated := func() *fakePod {
		return runningPod("d", desiredFor(cold("proxy:1"))).with(func(p *fakePod) { p.CreationTimestamp.Time = epoch.Add(time.Second) })
	}
	for _, replacement := range []*fakePod{
		outdated(), outdated().with(withoutSidecars),
		outdated().with(withoutSidecars).with(func(p *fakePod) { p.Labels = nil }), // it may get its labels later
	} {
		r := newEvictionRig(t)
		r.add(replacement)
		r.expect("", "the last replacement that its controller made did not get the latest revision")
		replacement.Labels = labels.Set{"app": "web"}
		r.expect("", "did not get the latest revision")
		// Other owners' pods go on.
		r.add(runningPod("e", desiredFor(cold("proxy:1")))).OwnerReferences[0].UID = "other"
		r.expect("e", "")
		r.set.Generation++
		r.expect("d", "")
	}
}

func TestAnotherSetsEvictionIsCharged(t *testing.T) {
	d := desiredFor(cold("proxy:2"))
	for app, want := range map[string]string{"web": "", "db": "a"} {
		s := snapshotOf(d, runningPod("a", desiredFor(cold("proxy:1"))))
		s.otherEvictions = []sidecar.Eviction{{Namespace: "shop", Name: "gone", UID: "gone", Charged: true, Labels: labels.Set{"app": app}}}
		if got := stepped(d.plan(s)); got != want {
			t.Errorf("with a pod of %s evicted, stepped %q, want %q", app, got, want)
		}
	}
}

func TestScatterSpreadsThePodsThatLackTheSidecars(t *testing.T) {
	d := desiredFor(cold("proxy:1") + ", updateStrategy: {podUpdatePolicy: InPlaceIfPossible, scatterStrategy: [{key: k, value: v}]}")
	bare := func(name string, labels ...string) *fakePod {
		return runningPod(name, d, labels...).with(owned).with(withoutSidecars)
	}
	if got := namesOf(planFor(d, bare("a", "k=v"), bare("b", "k=v"), bare("c"), bare("d")).queue); got != "a c d b" {
		t.Errorf("order = %q", got)
	}
}
