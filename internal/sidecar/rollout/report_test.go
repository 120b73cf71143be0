package rollout

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
)

func TestReports(t *testing.T) {
	spec := cold("proxy:2")
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(spec)
	set := jsondoc.Edit(setJSON(spec).Value())
	set.Set(jsondoc.Path{"status"}, fromYAML(`{observedGeneration: 2, matchedPods: 8, updatedReadyPods: 1, refusedPods: [{namespace: shop, name: vault, message: frozen}],
conditions: [{type: Ready, status: "False", reason: RecreationNeeded, message: why, observedGeneration: 2}]}`))
	f := featureWith(set.Raw(), readyNode, revisionJSON(v1), barePod("shop", "bare", labels.Set{"app": "web"}),
		fromYAML("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: quorum}, spec: {selector: {matchLabels: {role: db}}}}"))
	for _, p := range []*fakePod{
		runningPod("done", v2), runningPod("starting", v1).upgradeTo(v2), runningPod("broken", v2).with(pullFails), runningPod("next", v1),
		runningPod("away", v1).with(onDeadNode), runningPod("job", v1).with(inJob), runningPod("db", v1, "role=db"), runningPod("vault", v1),
	} {
		f.put(p.json())
	}
	report := f.Reports()[0]
	if want := (feature.Rollout{Updated: 1, Total: 8, Stalled: true, Message: "why"}); *report.Rollout != want || report.Attention != "why" {
		t.Errorf("the rollout is %+v, and needs attention for %q", *report.Rollout, report.Attention)
	}
	got := map[string]string{}
	for _, item := range report.Items() {
		got[item.Name] = fmt.Sprintf("%s %s: %s", item.Revision, item.State, item.Reason)
	}
	old := v1.NewRevision("graft-system", 0, 1).Name
	want := map[string]string{
		"done":     " updated: ",
		"starting": `log-rev updating: up to date, but counts against maxUnavailable: the kubelet has not started container "proxy" with image "proxy:2"`,
		"broken":   ` failed: up to date, but counts against maxUnavailable: container "proxy" is in ImagePullBackOff with image "proxy:2"`,
		"next":     old + " outdated: will be upgraded in place",
		"away":     old + " held: passed over for now: its node dead is not ready",
		"job":      old + " held: left alone: it runs to completion, so a sidecar that stops might never start again",
		"db":       old + " held: passed over for now: PodDisruptionBudget shop/quorum allows no disruption",
		"vault":    old + " failed: the write is refused, and will be tried again: frozen",
		"bare":     " missing: the set selects this pod but was not injected into it; only a new pod gets the sidecars",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	set.Set(jsondoc.Path{"metadata", "generation"}, jsondoc.Int(3))
	f.put(set.Raw())
	if r := f.Reports()[0].Rollout; r.Done || r.Stalled {
		t.Errorf("a generation that Graft has not seen is %+v", r)
	}
}
