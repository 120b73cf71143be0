package rollout

import (
	"testing"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

func TestProgress(t *testing.T) {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	old := runningPod("old", v1)
	written := runningPod("a", v1).upgradeTo(v2)
	faltering := runningPod("a", v1).upgradeTo(v2).sync().setReady(false, epoch)
	type pods = []*fakePod
	for _, tc := range []struct {
		name, strategy string
		pods           pods
		after          time.Duration
		wasComplete    bool
		want           string
	}{
		{name: "no pods", want: reasonComplete},
		{name: "the last pod has yet to restart", pods: pods{written}, want: reasonProgressing},
		{name: "and takes too long", pods: pods{written}, after: stallAfter, want: reasonPodStuck},
		{name: "the last pod is not ready", pods: pods{faltering}, want: reasonProgressing},
		{name: "a pod falters after the end", pods: pods{faltering}, wasComplete: true, after: time.Hour, want: reasonComplete},
		{name: "a new pod is starting", pods: pods{newPod("a", v2)}, want: reasonComplete},
		{name: "a new pod uses up the budget", pods: pods{newPod("a", v2), old}, after: time.Hour, want: reasonPodStuck},
		{name: "a new pod's sidecar cannot run", pods: pods{runningPod("a", v2).with(pullFails)}, wasComplete: true, want: reasonPodStuck},
		{name: "a stuck pod with budget to spare", strategy: "maxUnavailable: 2", pods: pods{written, old}, after: time.Hour, want: reasonProgressing},
		{name: "an earlier write is outstanding", pods: pods{runningPod("a", v1).upgradeTo(desiredFor(cold("proxy:3")))}, after: time.Hour, want: reasonPodStuck},
		{name: "the partition is reached", strategy: "partition: 1", pods: pods{old}, want: reasonComplete},
		{name: "the partition covers a pod to recreate", strategy: "partition: 1", pods: pods{runningPod("a", desiredFor(withEnv))}, want: reasonComplete},
		{name: "the partition does not cover both", strategy: "partition: 1", pods: pods{old, runningPod("a", desiredFor(withEnv))}, want: reasonRecreate},
		{name: "paused", strategy: "paused: true", pods: pods{old}, want: reasonPaused},
		{name: "paused with nothing to do", strategy: "paused: true", pods: pods{runningPod("a", v2)}, want: reasonComplete},
		{name: "no budget at all", strategy: "maxUnavailable: 0", pods: pods{old}, want: reasonInvalid},
		{name: "a negative budget", strategy: "maxUnavailable: -1", want: reasonInvalid},
	} {
		desired := desiredFor(cold("proxy:2") + ", updateStrategy: {" + tc.strategy + "}")
		o := outlook{now: epoch.Add(tc.after), wasComplete: tc.wasComplete, whyRecreate: (*matchedPod).String}
		if got := desired.progress(groupsOf(desired, tc.pods...), o); got.reason != tc.want {
			t.Errorf("%s: %s (%s), want %s", tc.name, got.reason, got.message, tc.want)
		}
	}
}

func TestStatusIsStableAndWrittenOnce(t *testing.T) {
	const want = `{"observedGeneration":2,"matchedPods":1,"updatedPods":0,"readyPods":1,"notUpgradablePods":0,"missingPods":3,"latestRevision":"r","collisionCount":0,"conditions":[
{"type":"Ready","status":"False","observedGeneration":2,"lastTransitionTime":"2026-03-01T10:00:00Z","reason":"Progressing","message":"0 of 1 pod updated"},
{"type":"Stalled","status":"False","observedGeneration":2,"lastTransitionTime":"2026-03-01T10:00:00Z","reason":"Progressing","message":""}]}`
	stored := jsondoc.Edit(setJSON(cold("proxy:2")).Value())
	stored.Set(jsondoc.Path{"status"}, jsondoc.Raw(`{"updatedReadyPods":1,"latestRevision":"r"}`))
	for pass := range 2 {
		desired, now := desiredOf(sidecar.Decode(stored.Raw())), epoch.Add(time.Duration(pass)*time.Hour)
		s, st := groupsOf(desired, runningPod("a", desiredFor(cold("proxy:1")))), desired.Set.Status
		setCounts(&st, s, 3)
		setConditions(&st, desired.Generation, desired.progress(s, outlook{now: now}), now)
		patch := statusPatch(desired.Set, &st)
		if (patch != nil) != (pass == 0) {
			t.Fatalf("pass %d patches %s", pass, patch)
		}
		if patch != nil {
			stored = jsondoc.Edit(jsondoc.MergePatch(stored.Root(), patch.Value()).Value())
		}
	}
	if !jsondoc.Equal(stored.Get("status"), jsondoc.Raw(want).Value()) {
		t.Errorf("status = %s, want %s", stored.Get("status").Raw(), want)
	}
}

func TestThrottleAllowsABurstAndThenASteadyRate(t *testing.T) {
	var bucket throttle
	taken := 0
	for i := range 6001 {
		if bucket.take(epoch.Add(time.Duration(i)*10*time.Millisecond)) == 0 {
			taken++
		}
	}
	if want := statusBurst + int(time.Minute/statusInterval); taken != want {
		t.Errorf("%d writes in a busy minute, want %d", taken, want)
	}
}
