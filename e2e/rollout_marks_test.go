package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// A pod that is marked as restarting and never turns Ready would use up a set's budget for every tenant.
func TestOnlyGraftMarksAPodAsRestarting(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true})
	c.SetNode(cluster.Node{Name: rolloutNode})
	r := newRolloutRig(t, c, 2, 1)
	r.Create("{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant}}")
	r.Kubectl("create", "role", "tenant", "--verb=create,patch", "--resource=pods,pods/status")
	r.Kubectl("create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount="+r.Namespace()+":tenant")
	client := api.New(c.Server, c.CA, c.Token(r.Namespace(), "tenant"))
	t.Cleanup(client.Close)
	tenant := client.In(r.Namespace())

	const steps, state, hash = "graft.dev/sidecar-steps", "kruise.io/sidecarset-inplace-update-state", "kruise.io/sidecarset-hash"
	annotate := func(key string, value any) api.Object {
		return api.Object{"metadata": api.Object{"annotations": api.Object{key: value}}}
	}
	openStep := func(uid string) string {
		return fmt.Sprintf(`{%q:{"open":true,"wasReady":true,"pod":%q}}`, r.Namespace(), uid)
	}
	expectRefusal := func(patch api.Object) {
		t.Helper()
		for _, ref := range []string{"pod/web-0", "pod/web-0/status"} {
			r.Eventually(func() error {
				_, err := tenant.Patch(ref+"?dryRun=All", patch)
				if api.Code(err) != http.StatusForbidden || !strings.Contains(err.Error(), "graft-sidecarset-marks") {
					return fmt.Errorf("%s with %s: want the policy's refusal, got: %w", ref, patch, err)
				}
				return nil
			})
		}
	}
	expectRefusal(annotate(steps, openStep(r.Get("pod/web-0").UID())))
	expectRefusal(annotate(state, "{}"))

	// A new pod may bring a mark, as a restored one does, but that does not count.
	if _, err := tenant.Create(fmt.Sprintf(`{apiVersion: v1, kind: Pod,
		metadata: {name: copy, labels: {rig: %s}, annotations: {%s: %q}},
		spec: {nodeName: %s, readinessGates: [{conditionType: example.com/never}], containers: [{name: app, image: "app:1"}]}}`,
		r.Namespace(), steps, openStep(r.Get("pod/web-0").UID()), rolloutNode)); err != nil {
		t.Fatal(err)
	}
	r.Expect(r.set, "{status: {matchedPods: 3}}")
	r.setImage("proxy:2")
	r.Expect(r.set, "{status: {observedGeneration: 2, updatedReadyPods: 2}}")

	// Graft would infer a step for a pod that lost its own, or whose hash is newer.
	expectRefusal(annotate(steps, nil))
	expectRefusal(annotate(hash, "{}"))
	for ref, patch := range map[string]any{
		"pod/web-0":        annotate("example.com/note", "x"),
		"pod/web-0/status": "{status: {message: x}}",
		"pod/web-1":        "{metadata: {annotations: null}}",
	} {
		if _, err := tenant.Patch(ref, patch); err != nil {
			t.Errorf("an ordinary edit of %s: %v", ref, err)
		}
	}
}
