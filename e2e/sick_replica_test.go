package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/cluster"
)

func TestASickReplicaLetsNoSelectedPodThrough(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true, NoGraft: true})

	// The leader is healthy but gets no reviews, because the balancer cannot probe it.
	c.LaunchGraft("--ops-listen", c.FreeAddress())
	c.In(cluster.SystemNamespace).Expect("lease/graft", "{spec: {holderIdentity: {$regex: .}}}")
	var cutOff atomic.Bool
	breaker := new(watchBreaker)
	sick := c.StartGraft("--kubeconfig", c.Interpose(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if cutOff.Load() {
			panic(http.ErrAbortHandler)
		}
		breaker.serve(w, req, server)
	}))
	installGuardedSet(c, "old")
	age := func() float64 {
		return sick.Metrics().Sum("graft_cache_age_seconds", `resource="sidecarsets.apps.kruise.io"`)
	}
	neverBare := func(t *testing.T, pod string) {
		t.Helper()
		if reply, err := c.API.Admit(pod); err == nil && !hasProxy(reply.Object) {
			t.Errorf("a selected pod was admitted with no sidecar: %s", pod)
		}
	}

	t.Run("when it is cut off", func(t *testing.T) {
		c := c.For(t)
		cutOff.Store(true)
		breaker.harm((*brokenWatch).end, nil)
		c.Create(setForApp("cut"))
		expectGuarded(c, "app=cut")
		neverBare(t, ownedPodOfApp("cut"))
		neverBare(t, podOfApp("cut"))
		if !hasProxy(c.Admit(ownedPodOfApp("old"))) {
			t.Error("a set that it knows is no longer injected")
		}
		c.Admit(ownedPodOfApp("unselected"))

		cutOff.Store(false)
		logDuration(t, "injected again", func() { c.Eventually(injects(c, "cut")) })
	})

	t.Run("when its watches hang", func(t *testing.T) {
		c := c.For(t)
		breaker.harm((*brokenWatch).freeze, func(w http.ResponseWriter, req *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-req.Context().Done()
		})
		c.Within(time.Minute, func() error {
			if got := age(); got < 21 || !strings.Contains(sick.Log(), "the watch is hung") {
				return fmt.Errorf("the hung watch has not been noticed, and the cache's age is %v s", got)
			}
			return nil
		})
		c.Create(setForApp("hung"))
		expectGuarded(c, "app=hung")
		neverBare(t, ownedPodOfApp("hung"))

		breaker.harm((*brokenWatch).end, nil)
		c.Eventually(func() error {
			if got := age(); got > 20 {
				return fmt.Errorf("the cache's age is still %v s", got)
			}
			return errors.Join(sick.Ready(), injects(c, "hung")())
		})
	})
}

func TestThrottledPagesDoNotRestartAList(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true, NoGraft: true})
	for range 8 {
		c.NewNamespace()
	}
	// With the four built-in namespaces and Graft's, that is 13 pages of one.
	var pages atomic.Int64
	c.StartGraft("--kubeconfig", c.Interpose(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if query := req.URL.Query(); req.URL.Path == "/api/v1/namespaces" && query.Has("limit") {
			if pages.Add(1)%5 == 0 {
				w.Header().Set("Retry-After", "1")
				http.Error(w, "too many requests", http.StatusTooManyRequests)
				return
			}
			query.Set("limit", "1")
			req.URL.RawQuery = query.Encode()
		}
		server.ServeHTTP(w, req)
	}))
	if pages.Load() < 13 {
		t.Errorf("Graft is ready after %d pages, so the list was not paged as this test intends", pages.Load())
	}
}
