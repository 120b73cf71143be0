package daemonset

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/graft/graft/internal/kube"
)

// The cache in these tests never catches up, which a real API server cannot be made to arrange.
func TestSyncWithAFrozenCache(t *testing.T) {
	cached := daemonSetYAML(strategyAnnotation + ": Auto, " + budgetAnnotation + ": '1'")
	const deleteA, deleteB = `agent-a {"resourceVersion":"7","uid":"pod-a"}`, `agent-b {"resourceVersion":"7","uid":"pod-b"}`
	for name, tc := range map[string]struct {
		live   string
		answer int
		want   []string
	}{
		"a delete is spent once":            {cached, http.StatusOK, []string{deleteA}},
		"so is one that met a conflict":     {cached, http.StatusConflict, []string{deleteA}},
		"no clear answer: the same pod":     {cached, http.StatusGatewayTimeout, []string{deleteA, deleteA}},
		"a refusal: the next pod":           {cached, http.StatusForbidden, []string{deleteA, deleteB}},
		"the template has changed since":    {strings.Replace(cached, "generation: 2", "generation: 3", 1), http.StatusOK, nil},
		"the strategy has been removed":     {daemonSetYAML(""), http.StatusOK, nil},
		"the DaemonSet has been made again": {strings.Replace(cached, "uid: ds", "uid: other", 1), http.StatusOK, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			var deletes []string
			live := parse(t, tc.live).Raw()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodDelete {
					body, _ := io.ReadAll(r.Body)
					mu.Lock()
					defer mu.Unlock()
					deletes = append(deletes, path.Base(r.URL.Path)+" "+string(parse(t, string(body)).Get("preconditions").Raw()))
					w.WriteHeader(tc.answer)
				}
				_, _ = w.Write(live)
			}))
			defer server.Close()
			client := kube.NewClient(server.URL, func(func(*http.Transport)) *http.Client { return server.Client() })
			c := newController(filled(t, client, cached, revisionYAML, nodeYAML("a", "True"), nodeYAML("b", "True"), podYAML("a", "old"), podYAML("b", "old")))
			for range 2 {
				err := c.sync(t.Context(), kube.Key{Namespace: "edge", Name: "agent"})
				if fails := tc.answer == http.StatusGatewayTimeout; (err != nil) != fails {
					t.Errorf("the sync returned %v", err)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if !slices.Equal(deletes, tc.want) {
				t.Errorf("deletes %v, want %v", deletes, tc.want)
			}
		})
	}
}

func TestStalledGauge(t *testing.T) {
	key := kube.Key{Namespace: "edge", Name: "agent"}
	for name, objects := range map[string][]string{
		"a node never gets its pod": {revisionYAML, nodeYAML("a", "True")},
		"the revision never comes":  nil,
	} {
		c := newController(filled(t, nil, append(objects, daemonSetYAML(strategyAnnotation+": Auto"))...))
		for _, want := range []float64{0, 1} {
			if err := c.sync(t.Context(), key); err != nil {
				t.Fatal(err)
			}
			if got := testutil.ToFloat64(c.metrics.stalled.WithLabelValues("edge", "agent")); got != want {
				t.Errorf("%s: the gauge is %v, want %v", name, got, want)
			}
			state := c.syncStates.Get(key)
			state.advancedAt, state.noRevisionSince = state.advancedAt.Add(-stallAfter), state.noRevisionSince.Add(-revisionTimeout)
		}
		c.env.Stores.Put(parse(t, strings.Replace(daemonSetYAML(""), "uid: ds", "uid: ds, deletionTimestamp: x", 1)))
		if err := c.sync(t.Context(), key); err != nil {
			t.Fatal(err)
		}
		if testutil.CollectAndCount(c.metrics.stalled)+testutil.CollectAndCount(c.metrics.nodes) > 0 {
			t.Errorf("%s: gauges outlive the DaemonSet", name)
		}
	}
}

// Another writer undoes each write: it strips the new pod's labels, or removes the condition.
func TestWritesThatAreUndoneBackOff(t *testing.T) {
	for _, strategy := range []string{"Auto", "OTA"} {
		var writes atomic.Int64
		ds := daemonSetYAML(strategyAnnotation + ": " + strategy)
		live := parse(t, ds).Raw()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				writes.Add(1)
			}
			_, _ = w.Write(live)
		}))
		t.Cleanup(server.Close)
		client := kube.NewClient(server.URL, func(func(*http.Transport)) *http.Client { return server.Client() })
		c := newController(filled(t, client, ds, revisionYAML, nodeYAML("a", "True")))
		for version := range 50 {
			c.env.Stores.Put(parse(t, strings.Replace(podYAML("a", "old"), `"7"`, fmt.Sprintf(`"%d"`, version+1), 1)))
			if err := c.sync(t.Context(), kube.Key{Namespace: "edge", Name: "agent"}); err != nil {
				t.Fatal(err)
			}
		}
		if got := writes.Load(); got < 3 || got > 8 {
			t.Errorf("%s: %d writes in 50 syncs", strategy, got)
		}
	}
}

func TestOwnersCountOnlyWithinTheirNamespace(t *testing.T) {
	elsewhere := strings.NewReplacer("namespace: edge", "namespace: other", "revision: 2", "revision: 9", "agent:2", "agent:9").Replace
	f := filled(t, nil, daemonSetYAML(strategyAnnotation+": Auto"), revisionYAML, elsewhere(revisionYAML), elsewhere(podYAML("a", "old")))
	if v := f.viewOf(f.daemonSets.List()[0], nil); v.hash != "new" || len(v.pods) > 0 {
		t.Errorf("got the hash %q and the pods %v", v.hash, v.pods)
	}
}
