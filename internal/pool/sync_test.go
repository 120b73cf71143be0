package pool

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

// The cache lacks the workload's pool. Only the API server's word makes that a reason to delete.
func TestOnlyAConfirmedAbsenceDeletes(t *testing.T) {
	type answer struct {
		code int
		body string
	}
	var (
		gone    = answer{http.StatusNotFound, `{kind: Status, reason: NotFound, code: 404, details: {name: north}}`}
		broken  = answer{http.StatusInternalServerError, `{kind: Status, code: 500}`}
		current = answer{http.StatusOK, till}
	)
	for name, c := range map[string]struct {
		pool, subject answer
		deletes       int32
	}{
		"the pool is gone":           {gone, current, 1},
		"the pool is not selected":   {answer{http.StatusOK, hqPool}, current, 1},
		"the pool's watch lags":      {answer{http.StatusOK, northPool}, current, 0},
		"the pool cannot be read":    {broken, current, 0},
		"the pool's CRD is missing":  {answer{http.StatusNotFound, "404 page not found"}, current, 0},
		"the subject cannot be read": {gone, broken, 0},
		"the subject's watch lags":   {gone, answer{http.StatusOK, strings.Replace(till, "generation: 1", "generation: 2", 1)}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var deletes atomic.Int32
			answers := map[string]answer{"north": c.pool, "till": c.subject}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodDelete {
					deletes.Add(1)
				}
				reply, ok := answers[path.Base(r.URL.Path)]
				if !ok {
					reply = answer{http.StatusOK, `{metadata: {resourceVersion: "1"}}`}
				}
				w.WriteHeader(reply.code)
				_, _ = w.Write(parse(reply.body).Raw())
			}))
			defer server.Close()
			f := holding(t, kube.NewClient(server.URL, func(func(*http.Transport)) *http.Client { return server.Client() }), till, stamped("north"))
			err := f.newController().sync(t.Context(), api.Ref{Kind: api.KindAppSet, Namespace: "shop", Name: "till"})
			if deletes.Load() != c.deletes {
				t.Errorf("%d deletes, want %d (the pass ended with %v)", deletes.Load(), c.deletes, err)
			}
		})
	}
}

// An app that is deleted and made again finds its names taken until the garbage collector gets to them.
func TestAFreedNameEndsTheBackoff(t *testing.T) {
	s, north := api.DecodeApp(api.KindAppSet, parse(till)), render.Pool{Name: "north"}
	leftOver := strings.NewReplacer("till-north-x7", render.Name(s, north.Name), "uid: u1", "uid: u0").Replace(stamped(north.Name))
	inputsWith := func(objects ...string) inputs {
		f := holding(t, nil, objects...)
		return (&appSync{controller: f.newController(), app: s, store: f.workloads[s.WorkloadKind]}).inputsFor(north)
	}
	refused := poolResult{inputs: inputsWith(leftOver), retryAt: time.Now().Add(time.Hour)}
	if !refused.holds(inputsWith(leftOver)) {
		t.Error("the create is tried again while the name is taken")
	}
	if refused.holds(inputsWith()) {
		t.Error("the create still waits once the name is free")
	}
}
