package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/graft/graft/e2e/internal/cluster"
)

// A podGate stands between one replica and the API server, and controls its reads of pods.
type podGate struct {
	// lists counts the lists of all pods, and narrowed the lists with a selector.
	lists, narrowed, watches atomic.Int32
	// open lets lists of all pods through. While stalls is set, a narrowed list ends after its first pod.
	open   chan struct{}
	stalls atomic.Bool
}

func (g *podGate) serve(w http.ResponseWriter, req *http.Request, server http.Handler) {
	switch query := req.URL.Query(); {
	case !strings.HasSuffix(req.URL.Path, "/pods"):
	case query.Has("watch"):
		g.watches.Add(1)
	case !query.Has("labelSelector"):
		g.lists.Add(1)
		select {
		case <-g.open:
		case <-req.Context().Done():
			return
		}
	case query.Has("continue"):
		<-req.Context().Done()
		return
	default:
		g.narrowed.Add(1)
		if g.stalls.Load() {
			query.Set("limit", "1")
			req.URL.RawQuery = query.Encode()
		}
	}
	server.ServeHTTP(w, req)
}

func TestOnlyTheLeaderFollowsPods(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset", "otel"), NoControllers: true, NoGraft: true})
	c.SetNode(cluster.Node{Name: rolloutNode})
	// The leader gets no reviews, because the balancer cannot probe it.
	leader := c.LaunchGraft("--ops-listen", c.FreeAddress())
	c.In(cluster.SystemNamespace).Expect("lease/graft", "{spec: {holderIdentity: {$regex: .}}}")
	gate := &podGate{open: make(chan struct{})}
	follower := c.StartGraft("--kubeconfig", c.Interpose(gate.serve))

	r := newRolloutRig(t, c, 3, 1)
	r.Create(otelInstance("main", ""))
	r.Create(`{apiVersion: v1, kind: Pod, metadata: {name: unrelated}, spec: {containers: [{name: app, image: "app:1"}]}}`)
	r.Create(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all},
spec: {maxUnavailable: 0, selector: {matchLabels: {rig: %s}}}}`, r.Namespace()))
	warnings := func() (string, error) {
		set := r.Get(r.set)
		set.Named("spec.containers", "proxy")["image"] = "proxy:2"
		reply, err := r.API.Do(http.MethodPut, "/apis/apps.kruise.io/v1beta1/sidecarsets/"+r.Namespace()+"?dryRun=All", "", set)
		return reply.Warnings, err
	}
	expectWarning := func(want ...string) {
		t.Helper()
		c.Eventually(func() error {
			got, err := warnings()
			if err != nil {
				return err
			}
			for _, part := range want {
				if !strings.Contains(got, part) || strings.Contains(got, "incomplete") != gate.stalls.Load() {
					return fmt.Errorf("the warnings are %s, want %q", got, part)
				}
			}
			return nil
		})
	}
	whole := []string{"3 pods match: 3 upgrade in place; 3 are held for now", "PodDisruptionBudget " + r.Namespace() + "/all"}

	expectWarning(whole...)
	gate.stalls.Store(true)
	expectWarning("at least 1 pod matches", "the count of pods is incomplete")
	gate.stalls.Store(false)
	if lists, watches := gate.lists.Load(), gate.watches.Load(); lists+watches > 0 {
		t.Errorf("the follower made %d lists and %d watches of all pods", lists, watches)
	}

	// As the new leader, it admits while its list of pods hangs.
	leader.Stop()
	c.Eventually(func() error {
		if gate.lists.Load() == 0 {
			return errors.New("the new leader has not asked for the pods")
		}
		return follower.Ready()
	})
	r.addPod("web-3")
	r.Expect("pod/web-3", `{spec: {containers: {$has: [{name: proxy}]}}, status: {phase: Running}}`)
	expectWarning("4 pods match: 4 upgrade in place")

	close(gate.open)
	r.awaitComplete(1, 4)
	narrowed := gate.narrowed.Load()
	if got, err := warnings(); err != nil || !strings.Contains(got, "4 pods match: 4 upgrade in place") {
		t.Errorf("the leader warns %s, %v", got, err)
	}
	if lists, more := gate.lists.Load(), gate.narrowed.Load()-narrowed; lists != 1 || more > 0 {
		t.Errorf("the leader listed all pods %d times for two features, and %d times for a warning", lists, more)
	}
}
