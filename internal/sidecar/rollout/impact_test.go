package rollout

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/podspec"
)

const withEnv = `containers: [{name: proxy, image: "proxy:1", env: [{name: TOKEN, value: secret}]}]`

func TestImpact(t *testing.T) {
	v1, older := desiredFor(cold("proxy:1")), desiredFor(withEnv)
	f := featureWith(revisionJSON(older), barePod("shop", "bare", labels.Set{"app": "web"}),
		runningPod("a", v1, "canary=x").json(), runningPod("b", v1).json(), runningPod("c", older).json())
	const missing = "1 must be recreated (sidecar missing)"
	const rest = `1 must be recreated (env of "proxy" changed), ` + missing
	for spec, want := range map[string]string{
		cold("proxy:1"): "",
		cold("proxy:2"): "4 pods match: 2 upgrade in place, " + rest,
		withEnv:         `4 pods match: 2 must be recreated (env of "proxy" changed), ` + missing + ", 1 is up to date",
		cold("proxy:2") + ", updateStrategy: {partition: 1}":                         "4 pods match: 1 upgrades in place, " + rest + ", 1 keeps its sidecars (updateStrategy.partition)",
		cold("proxy:2") + ", updateStrategy: {paused: true}":                         "4 pods match: 2 upgrade in place once updateStrategy.paused is lifted, " + rest,
		cold("proxy:2") + ", updateStrategy: {type: NotUpdate}":                      "4 pods match: 2 keep their sidecars (updateStrategy.type is NotUpdate), " + rest,
		cold("proxy:2") + ", updateStrategy: {selector: {matchLabels: {canary: x}}}": "4 pods match: 1 upgrades in place, " + missing + ", 2 keep their sidecars (updateStrategy.selector)",
		cold("proxy:1") + ", imagePullSecrets: [{name: s}]":                          "4 pods match: " + rest + ", 2 are up to date\nonly new pods get the change to imagePullSecrets",
		cold("proxy:2") + ", namespace: elsewhere":                                   "0 pods match: only pods created from now on get the sidecars",
	} {
		if got := strings.Join(f.Impact(t.Context(), setJSON(spec).Value(), setJSON(cold("proxy:1")).Value()), "\n"); got != want {
			t.Errorf("%s:\n got %s\nwant %s", spec, got, want)
		}
	}
}

func TestImpactCountsPodsByWhatHappensToThem(t *testing.T) {
	small, large := desiredFor(sized("proxy:1", "requests: {cpu: 1}")), desiredFor(sized("proxy:1", "requests: {cpu: 2}"))
	f := featureWith(readyNode, revisionJSON(small), revisionJSON(large), revisionJSON(desiredFor(withEnv)),
		fromYAML("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: quorum}, spec: {selector: {matchLabels: {role: db}}}}"))
	for _, p := range []*fakePod{
		runningPod("a", large, "role=db"), runningPod("away", large).with(onDeadNode), runningPod("b", small), runningPod("job", large).with(inJob),
		runningPod("c", desiredFor(withEnv)).with(owned), runningPod("d", small).with(owned).with(withoutSidecars), runningPod("e", small).with(withoutSidecars),
	} {
		f.put(p.json())
	}
	const want = `7 pods match: 2 upgrade in place, 1 is resized in place, 2 are evicted (env and resources of "proxy" changed, among other changes), ` +
		"1 must be recreated (sidecar missing), 1 is left alone (it runs to completion); " +
		"1 is held for now, such as shop/a: PodDisruptionBudget shop/quorum allows no disruption; 1 is held for now, such as shop/away: its node dead is not ready"
	if got := strings.Join(f.Impact(t.Context(), setJSON(sized("proxy:2", "requests: {cpu: 2}")+evicting).Value(), nil), "\n"); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestDrift(t *testing.T) {
	const a, b, n = "{name: a, image: i}", "{name: b, image: i}", "{name: side, image: i, restartPolicy: Always}"
	for _, tc := range []struct{ from, to, want string }{
		{"containers: [" + a + "]", "containers: [{name: a, image: j, args: [x], env: [{name: E}]}]", `args and env of "a" changed`},
		{"containers: [" + a + "]", "containers: [" + b + "]", `"b" was added, "a" was removed`},
		{"containers: [" + a + "," + b + "]", "containers: [" + b + "," + a + "]", "the order of the containers changed"},
		{"initContainers: [" + a + "]", "initContainers: [" + b + "]", ""},
		{"initContainers: [" + n + "]", "initContainers: [" + n + "," + b + "]", `"b" was added`},
	} {
		if got := drift(desiredFor(tc.from).template, desiredFor(tc.to).template); got != tc.want {
			t.Errorf("%s to %s: %q, want %q", tc.from, tc.to, got, tc.want)
		}
	}
}

func TestSecurityWarningsNameOnlySelectedNamespacesThatEnforce(t *testing.T) {
	f := featureWith(
		namespaceJSON("open", "team: a"), namespaceJSON("free", "team: a, "+podspec.EnforceLabel+": privileged"),
		namespaceJSON("shop", "team: a, "+podspec.EnforceLabel+": baseline"), namespaceJSON("other", podspec.EnforceLabel+": baseline"),
		namespaceJSON("graft-system", "team: a, "+podspec.EnforceLabel+": restricted"),
	)
	set := desiredFor("namespaceSelector: {matchLabels: {team: a}}, containers: [{name: c, image: i, securityContext: {privileged: true}}]")
	want := []string{`Pod Security level "baseline" will refuse the pods that this set selects in namespace shop: "c" is privileged`}
	if diff := cmp.Diff(want, f.securityWarnings(set.Set)); diff != "" {
		t.Error(diff)
	}
}
