package rollout

import (
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/internal/jsondoc"
)

func TestProgress(t *testing.T) {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	old := func() *fakePod { return runningPod("old", v1) }
	written := runningPod("a", v1).upgradeTo(v2)
	faltering := runningPod("a", v1).upgradeTo(v2).sync().setReady(false, epoch)
	lacking := runningPod("a", desiredFor("containers: [{name: other, image: i}]"))
	type pods = []*fakePod
	for _, tc := range []struct {
		name, strategy string
		pods           pods
		after          time.Duration
		want, message  string
	}{
		{name: "no pods", want: reasonComplete},
		{name: "the last pod has yet to restart", pods: pods{written}, want: reasonProgressing, message: "shop/a: the kubelet has not started"},
		{name: "and takes too long", pods: pods{written}, after: stallAfter, want: reasonPodStuck},
		{name: "the last pod is not ready", pods: pods{faltering}, want: reasonProgressing, message: "readiness gates"},
		{name: "a pod falters after the end", pods: pods{runningPod("a", v2).with(appCrashes)}, after: time.Hour, want: reasonComplete, message: "1 updated but not ready, such as shop/a"},
		{name: "a new pod is starting", pods: pods{newPod("a", v2)}, want: reasonComplete},
		{name: "a new pod's sidecar is starting", pods: pods{runningPod("a", v2).with(unready("proxy", "", epoch))}, want: reasonComplete},
		{name: "and uses up the budget", pods: pods{runningPod("a", v2).with(unready("proxy", "", epoch)), old()}, after: time.Hour, want: reasonPodStuck},
		{name: "a new pod's sidecar cannot run", pods: pods{runningPod("a", v2).with(pullFails)}, want: reasonPodStuck, message: "ImagePullBackOff"},
		{name: "a stuck pod with budget to spare", strategy: "maxUnavailable: 2", pods: pods{written, old()}, after: time.Hour, want: reasonProgressing},
		{name: "an earlier write is outstanding", pods: pods{runningPod("a", v1).upgradeTo(desiredFor(cold("proxy:3")))}, after: time.Hour, want: reasonPodStuck},
		{name: "a long soak is no stall", strategy: "minReadySeconds: 9000", pods: pods{old().upgradeTo(v2).sync()}, after: time.Hour, want: reasonProgressing, message: "minReadySeconds"},
		{name: "a dead node", pods: pods{old().with(onDeadNode)}, want: reasonComplete, message: "1 on a node that is not ready, such as shop/old"},
		{name: "Jobs", pods: pods{old().with(inJob), runningPod("b", desiredFor(withEnv)).with(inJob)}, want: reasonComplete, message: "2 left to run to completion"},
		{name: "the partition is reached", strategy: "partition: 1", pods: pods{old()}, want: reasonComplete},
		{name: "the partition covers a pod to recreate", strategy: "partition: 1", pods: pods{runningPod("a", desiredFor(withEnv))}, want: reasonComplete},
		{name: "the partition does not cover both", strategy: "partition: 1", pods: pods{old(), runningPod("a", desiredFor(withEnv))}, want: reasonRecreate},
		{name: "a pod lacks a container", pods: pods{lacking}, want: reasonRecreate, message: `shop/a: container "proxy" is missing`},
		{name: "even under NotUpdate", strategy: "type: NotUpdate", pods: pods{lacking}, want: reasonRecreate},
		{name: "paused", strategy: "paused: true", pods: pods{old()}, want: reasonPaused},
		{name: "paused with nothing to do", strategy: "paused: true", pods: pods{runningPod("a", v2)}, want: reasonComplete},
		{name: "no budget at all", strategy: "maxUnavailable: 0", pods: pods{old()}, want: reasonInvalid},
		{name: "a negative budget", strategy: "maxUnavailable: -1", want: reasonInvalid},
		{name: "a negative soak", strategy: "minReadySeconds: -1", want: reasonInvalid, message: "minReadySeconds"},
	} {
		d := desiredFor(cold("proxy:2") + ", updateStrategy: {" + tc.strategy + "}")
		s := snapshotOf(d, tc.pods...)
		s.now = epoch.Add(tc.after)
		if got := d.plan(s).progress; got.reason != tc.want || !strings.Contains(got.message, tc.message) {
			t.Errorf("%s: %s (%s), want %s (%s)", tc.name, got.reason, got.message, tc.want, tc.message)
		}
	}
}

func TestStatusIsStableAndWrittenOnce(t *testing.T) {
	const want = `{"observedGeneration":2,"matchedPods":1,"updatedPods":0,"readyPods":1,"notUpgradablePods":0,"missingPods":3,"latestRevision":"r","collisionCount":0,"conditions":[
{"type":"Ready","status":"False","observedGeneration":2,"lastTransitionTime":"2026-03-01T10:00:00Z","reason":"Progressing","message":"0 of 1 pod updated"},
{"type":"Stalled","status":"False","observedGeneration":2,"lastTransitionTime":"2026-03-01T10:00:00Z","reason":"Progressing","message":""}]}`
	stored := jsondoc.Edit(setJSON(cold("proxy:2")).Value())
	stored.Set(jsondoc.Path{"status"}, jsondoc.Raw(`{"updatedReadyPods":1,"refusedPods":[{}],"latestRevision":"r"}`))
	for pass := range 2 {
		d, now := desiredFrom(stored.Raw()), epoch.Add(time.Duration(pass)*time.Hour)
		p, st := planFor(d, runningPod("a", desiredFor(cold("proxy:1")))), d.Status
		p.barePods = 3
		p.fillStatus(&st)
		setConditions(&st, d.Generation, p.progress, now)
		patch := statusPatch(d.Set, &st)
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

func TestIncompleteStatusIsWrittenAgain(t *testing.T) {
	const counts = `"observedGeneration":2,"matchedPods":0,"updatedPods":0,"readyPods":0,"notUpgradablePods":0,"collisionCount":0`
	for status, want := range map[string]bool{
		`{` + counts + `,"missingPods":0}`:                 false,
		`{` + counts + `,"missingPods":0,"newer":1}`:       false,
		`{` + counts + `}`:                                 true,
		`{` + counts + `,"missingPods":null}`:              true,
		`{` + counts + `,"missingPods":"none"}`:            true,
		`{` + counts + `,"missingPods":0,"evictions":"x"}`: true,
	} {
		stored := jsondoc.Edit(setJSON(cold("proxy:2")).Value())
		stored.Set(jsondoc.Path{"status"}, jsondoc.Raw(status))
		set := desiredFrom(stored.Raw()).Set
		if patch := statusPatch(set, &set.Status); (patch != nil) != want {
			t.Errorf("the status %s gets the patch %q", status, patch)
		}
	}
}
