package rollout

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// A fakeServer answers the controller's requests, and never updates its caches.
type fakeServer struct {
	mu       sync.Mutex
	requests []string // those for pods, as "PATCH a/status"
	// answer returns the status code and the body for a request for a pod.
	answer func(request string, body []byte) (int, string)
}

func (s *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	code, body := http.StatusOK, `{"metadata":{"resourceVersion":"0"}}`
	if path, found := strings.CutPrefix(r.URL.Path, "/api/v1/namespaces/shop/pods/"); found {
		s.requests = append(s.requests, r.Method+" "+path)
		code, body = s.answer(r.Method+" "+path, must(io.ReadAll(r.Body)))
	}
	w.WriteHeader(code)
	_, _ = fmt.Fprint(w, body)
}

// take returns the requests since the last call, sorted.
func (s *fakeServer) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { s.requests = nil }()
	return strings.Join(slices.Sorted(slices.Values(s.requests)), ", ")
}

func controllerWith(t *testing.T, server *fakeServer, objects ...jsondoc.Raw) *controller {
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	f := featureWith(objects...)
	f.env.Client = kube.NewClient(listener.URL, func(func(*http.Transport)) *http.Client { return listener.Client() })
	return newController(f)
}

// syncLog syncs the set "log". The fake server's versions of sets and revisions mean nothing.
func syncLog(ctx context.Context, c *controller) error {
	if state := c.states.Get("log"); state != nil {
		state.setVersion = ""
	}
	return c.sync(ctx, "log")
}

// ownedRevision returns the revision that a sync of set would otherwise create first.
func ownedRevision(spec string) jsondoc.Raw { return revisionJSON(desiredFor(spec)) }

func TestSyncWaitsUntilTheCacheShowsItsWrites(t *testing.T) {
	v1, spec := desiredFor(cold("proxy:1")), cold("proxy:2")
	server := &fakeServer{answer: func(string, []byte) (int, string) { return http.StatusOK, `{"metadata":{"resourceVersion":"9"}}` }}
	c := controllerWith(t, server, setJSON(spec), ownedRevision(spec), runningPod("a", v1).json(), runningPod("b", v1).json())
	if err := syncLog(t.Context(), c); err != nil || server.take() != "PATCH a" {
		t.Fatalf("the first sync did not upgrade pod a: %v", err)
	}
	err := syncLog(t.Context(), c)
	if sent := server.take(); sent != "" || err == nil || !strings.Contains(err.Error(), "cache") {
		t.Errorf("with the cache behind, the next sync sent %q and returned %v", sent, err)
	}
}

func TestAWriteWithNoAnswerKeepsItsPlaceInTheBudget(t *testing.T) {
	v1, spec := desiredFor(cold("proxy:1")), cold("proxy:2")
	server := &fakeServer{answer: func(string, []byte) (int, string) { return http.StatusConflict, "" }}
	c := controllerWith(t, server, setJSON(spec), ownedRevision(spec), runningPod("a", v1).json(), runningPod("b", v1).json())
	_ = syncLog(t.Context(), c)
	// Pod b is now first in the upgrade order, but pod a may be restarting.
	c.put(runningPod("b", v1).setReady(true, epoch.Add(time.Hour)).json())
	_ = syncLog(t.Context(), c)
	if sent := server.take(); !strings.Contains(sent, "PATCH a") || strings.Contains(sent, "PATCH b") {
		t.Errorf("sent %q, want writes to pod a alone", sent)
	}
}
