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
	f := featureWith(append(objects, readyNode)...)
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

func refusal(code int, reason, text string) (int, string) {
	return code, fmt.Sprintf(`{"kind":"Status","code":%d,"reason":%q,"message":%q}`, code, reason, text)
}

func TestAnnotationsThatAreNotCachedAreReadOnce(t *testing.T) {
	spec := cold("proxy:1") + `, patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {k: '{"b":2}'}}]`
	p := runningPod("a", desiredFor(spec))
	large := strings.Repeat("x", 2*maxOtherAnnotationBytes)
	p.Annotations["k"] = `{"a":"` + large + `"}`
	server := &fakeServer{answer: func(request string, body []byte) (int, string) {
		if request == "PATCH a" {
			p.patch(body)
		}
		return http.StatusOK, string(p.json())
	}}
	c := controllerWith(t, server, setJSON(spec), ownedRevision(spec))
	for _, want := range []string{"GET a, PATCH a", "GET a", ""} {
		c.put(p.json())
		if err, sent := syncLog(t.Context(), c), server.take(); err != nil || sent != want {
			t.Fatalf("sent %q, want %q (%v)", sent, want, err)
		}
		c.states.Get("log").podVersion = ""
	}
	if got := p.Annotations["k"]; got != `{"a":"`+large+`","b":2}` {
		t.Errorf("the annotation is %.20s...%s", got, got[max(0, len(got)-20):])
	}
}

func TestAReleaseDoesNotDependOnThePodsStatus(t *testing.T) {
	spec := cold("proxy:2")
	p := runningPod("a", desiredFor(cold("proxy:1"))).upgradeTo(desiredFor(spec)).sync()
	server := &fakeServer{answer: func(request string, body []byte) (int, string) {
		if request == "PATCH a/status" {
			return refusal(http.StatusForbidden, "Forbidden", "only kubelets")
		}
		return http.StatusOK, string(p.patch(body).json())
	}}
	if err := syncLog(t.Context(), controllerWith(t, server, setJSON(spec), ownedRevision(spec), p.json())); err != nil || p.decode().openStep().Open {
		t.Errorf("after %q the pod is still charged (%v)", server.take(), err)
	}
}

func TestAResizeThatTheServerCannotDoMeansRecreation(t *testing.T) {
	for _, tc := range []struct {
		code           int
		reason, answer string
		want           string
	}{
		{http.StatusNotFound, "NotFound", "the server could not find the requested resource", reasonRecreate},
		{http.StatusUnprocessableEntity, "Invalid", "Pod running on node without support for resize", reasonRecreate},
		{http.StatusUnprocessableEntity, "Invalid", "ValidatingAdmissionPolicy 'freeze' denied request", reasonWriteFailed},
		{http.StatusForbidden, "Forbidden", "exceeded quota", reasonWriteFailed},
	} {
		from, spec := desiredFor(sized("proxy:1", "requests: {cpu: 100m}")), sized("proxy:1", "requests: {cpu: 200m}")
		p := runningPod("a", from)
		server := &fakeServer{answer: func(request string, body []byte) (int, string) {
			if request == "PATCH a/resize" {
				return refusal(tc.code, tc.reason, tc.answer)
			}
			return http.StatusOK, string(p.patch(body).json())
		}}
		c := controllerWith(t, server, setJSON(spec), revisionJSON(from), jsondoc.Encode(desiredFor(spec).NewRevision("graft-system", 0, 2)))
		for range 2 {
			c.put(p.json())
			must(p, syncLog(t.Context(), c))
			c.states.Get("log").podVersion = ""
		}
		c.put(p.json())
		set, _ := c.set("log")
		if got := c.plan(c.desiredOf(set), c.states.Get("log")); got.progress.reason != tc.want || got.budget.room != 1 {
			t.Errorf("%s: after %q the set has room for %d, and says %v", tc.answer, server.take(), got.budget.room, got.progress)
		}
	}
}
