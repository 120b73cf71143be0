package rollout

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

func explained(t *testing.T, f *Feature, obj jsondoc.Raw) string {
	var lines []string
	for _, finding := range must(f.Explain(t.Context(), obj.Value())) {
		lines = append(append(lines, finding.Summary), finding.Details...)
	}
	return strings.Join(lines, "\n")
}

func TestExplainAStalledRollout(t *testing.T) {
	spec := cold("typo:2") + ", updateStrategy: {partition: 1}"
	v1, older := desiredFor(cold("proxy:1")), desiredFor(withEnv)
	pods := map[string]jsondoc.Raw{
		"stuck": runningPod("stuck", v1).upgradeTo(desiredFor(spec)).with(pullFails).json(),
		"a":     runningPod("a", v1).json(),
		"b":     runningPod("b", v1).json(),
		"old":   runningPod("old", older).json(),
		"bare":  barePod("shop", "bare", labels.Set{"app": "web"}),
		"moved": runningPod("moved", v1, "app=db").json(),
		"bad":   runningPod("bad", v1).with(func(p *fakePod) { p.Annotations[sidecar.HashAnnotation] = "[]" }).json(),
		"other": barePod("shop", "other", nil),
	}
	f := featureWith(setJSON(spec), revisionJSON(older))
	for _, pod := range pods {
		f.put(pod)
	}
	const why = `container "proxy" is in ImagePullBackOff with image "typo:2"`
	const stalled, change = "1 of 5 pods updated; waiting for pod shop/stuck: " + why, "\ncontainer \"proxy\": proxy:1 becomes typo:2"
	want := "PodStuck: " + stalled + `
6 pods match: 1 upgrades in place, 1 must be recreated (env of "proxy" changed), 1 must be recreated (sidecar missing), ` +
		`1 keeps its sidecars (updateStrategy.partition), 1 is skipped (damaged annotations), 1 is up to date
next in line: shop/a
unavailable: shop/stuck (` + why + `)
to recreate: shop/old
without the sidecars: shop/bare
damaged: shop/bad`
	if diff := cmp.Diff(want, explained(t, f, setJSON(spec))); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string]string{
		"stuck": "up to date, but counts against maxUnavailable: " + why,
		"a":     "will be upgraded in place, as number 1 of 1; " + stalled + change,
		"b":     "kept back by updateStrategy.partition, as one of the last 1" + change,
		"old":   `must be recreated: env of "proxy" changed`,
		"bare":  "the set selects this pod but was not injected into it; only a new pod gets the sidecars",
		"moved": `left alone: it needs pod label "app=web", but the pod has app=db`,
		"bad":   "skipped: its annotation kruise.io/sidecarset-hash is not the JSON object that injection writes",
		"other": "",
	} {
		if got := explained(t, f, pods[name]); got != want {
			t.Errorf("pod %s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestExplainASetThatIsNotAppliedYet(t *testing.T) {
	v1 := desiredFor(cold("proxy:1"))
	pod := runningPod("a", v1).json()
	for spec, want := range map[string]struct{ set, pod string }{
		cold("proxy:1"): {"Complete: 1 of 1 pod updated", "up to date"},
		cold("proxy:2"): {"Progressing: 0 of 1 pod updated", "will be upgraded in place in the next batch"},
		withEnv:         {`RecreationNeeded: 0 of 1 pod updated; 1 must be recreated, such as shop/a: env of "proxy" changed`, `must be recreated: env of "proxy" changed`},
		cold("proxy:2") + ", updateStrategy: {paused: true}":    {"Paused: ", "not upgraded while updateStrategy.paused is true"},
		cold("proxy:2") + ", updateStrategy: {type: NotUpdate}": {"NotUpdate: ", "not upgraded: updateStrategy.type is NotUpdate"},
		"containers: 3": {"no pod is upgraded, since the set is unusable: spec.containers", "left alone: it cannot be used"},
	} {
		// As saved from the cluster and then edited: the status is that of the old spec.
		file := jsondoc.Edit(setJSON(spec).Value())
		file.Set(jsondoc.Path{"status"}, fromYAML(`{observedGeneration: 2, updatedPods: 1, conditions: [{type: Ready, status: "True", reason: Complete, observedGeneration: 2}]}`))
		f := featureWith(file.Raw(), revisionJSON(v1), pod)
		if got := explained(t, f, file.Raw()); !strings.HasPrefix(got, want.set) {
			t.Errorf("%s: the set:\n got %s\nwant %s", spec, got, want.set)
		}
		if got := explained(t, f, pod); !strings.HasPrefix(got, want.pod) {
			t.Errorf("%s: the pod:\n got %s\nwant %s", spec, got, want.pod)
		}
	}
}
