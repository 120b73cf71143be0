package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/cluster"
)

// A watchBreaker stands between Graft and the API server, and harms watches.
type watchBreaker struct {
	mu      sync.Mutex
	open    []*brokenWatch
	answers http.HandlerFunc // if set, it gets new watches in place of the server
}

// A brokenWatch passes on what the server sends until it is frozen or cut.
type brokenWatch struct {
	http.ResponseWriter
	cut    func()
	frozen atomic.Bool
}

func (w *brokenWatch) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *brokenWatch) end() { w.cut() }

func (w *brokenWatch) freeze() { w.frozen.Store(true) }

func (w *brokenWatch) Write(events []byte) (int, error) {
	if w.frozen.Load() {
		return len(events), nil
	}
	return w.ResponseWriter.Write(events)
}

func (b *watchBreaker) serve(w http.ResponseWriter, req *http.Request, server http.Handler) {
	if !req.URL.Query().Has("watch") {
		server.ServeHTTP(w, req)
		return
	}
	ctx, cut := context.WithCancel(req.Context())
	defer cut()
	watch := &brokenWatch{ResponseWriter: w, cut: cut}
	b.mu.Lock()
	if b.open = append(b.open, watch); b.answers != nil {
		server = b.answers
	}
	b.mu.Unlock()
	server.ServeHTTP(watch, req.WithContext(ctx))
	if watch.frozen.Load() {
		<-ctx.Done() // not even the watch's end gets through
	}
}

// harm does something to every open watch, and has new ones answered in another way.
func (b *watchBreaker) harm(each func(*brokenWatch), answers http.HandlerFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, watch := range b.open {
		each(watch)
	}
	b.answers = answers
}

func TestBrokenWatchesMissNoDelete(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true, NoGraft: true})
	breaker := new(watchBreaker)
	c.StartGraft("--kubeconfig", c.Interpose(breaker.serve))
	c = c.NewNamespace()

	cut, freeze, spare := (*brokenWatch).end, (*brokenWatch).freeze, func(*brokenWatch) {}
	for _, fault := range []struct {
		name    string
		each    func(*brokenWatch)
		answers http.HandlerFunc
		lasting bool // the fault is never lifted, so no watch can tell of the delete
	}{
		{name: "cut", each: cut, answers: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{name: "throttled", each: cut, answers: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "too many requests", http.StatusTooManyRequests)
		}},
		{name: "expired", each: cut, lasting: true, answers: func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintln(w, `{"type":"ERROR","object":{"kind":"Status","status":"Failure","reason":"Expired","code":410}}`)
		}},
		{name: "frozen", each: freeze},
	} {
		t.Run(fault.name, func(t *testing.T) {
			c := c.For(t)
			injected := func(want bool) func() error {
				return func() error {
					reply, err := c.API.Admit(ownedPodOfApp("web")) // a bare pod would not depend on the watch
					if err == nil && strings.Contains(reply.Object.String(), "shipper") != want {
						err = fmt.Errorf("injected must be %t in %s", want, reply.Object)
					}
					return err
				}
			}
			c.Create(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: log},
				spec: {selector: {matchLabels: {app: web}}, containers: [{name: shipper, image: "shipper:1"}]}}`)
			c.Eventually(injected(true))

			breaker.harm(fault.each, fault.answers)
			c.Delete("sidecarset/log")
			if !fault.lasting {
				c.Stays(2*time.Second, injected(true)) // the fault is real, and Graft admits from its cache
				breaker.harm(spare, nil)
			}
			c.Within(3*time.Minute, injected(false))
			breaker.harm(spare, nil)
		})
	}
}
