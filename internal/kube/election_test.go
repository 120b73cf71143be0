package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graft/graft/internal/jsondoc"
)

// leaseServer keeps one Lease as the API server does. That includes making a
// deleted one again for an update that carries no UID.
type leaseServer struct {
	mu      sync.Mutex
	lease   jsondoc.Raw
	version int
}

func (s *leaseServer) serve(req *http.Request) *http.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	if req.Method == http.MethodGet {
		if s.lease == nil {
			return response(404, status(404, "NotFound", `"name":"graft"`))
		}
		return response(200, string(s.lease))
	}
	body, _ := io.ReadAll(req.Body)
	next := jsondoc.Edit(jsondoc.Raw(body).Value())
	if s.lease == nil && next.Get("metadata", "uid").Present() || s.lease != nil && ResourceVersionOf(next.Root()) != ResourceVersionOf(s.lease.Value()) {
		return response(409, status(409, "Conflict", ""))
	}
	s.version++
	version := jsondoc.String(jsondoc.Int(s.version))
	if s.lease == nil {
		next.Set(jsondoc.Path{"metadata", "uid"}, version)
	}
	next.Set(jsondoc.Path{"metadata", "resourceVersion"}, version)
	s.lease = next.Raw()
	return response(200, string(s.lease))
}

func (s *leaseServer) delete() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lease = nil
}

// A candidate is one process, with its own way to the server.
type candidate struct {
	*Election
	server           *leaseServer
	cutOff, loseNext atomic.Bool
	terms            atomic.Int32
	stop             func()
}

func (c *candidate) RoundTrip(req *http.Request) (*http.Response, error) {
	if c.cutOff.Load() {
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	resp := c.server.serve(req)
	if c.loseNext.Swap(false) {
		return nil, errors.Join(io.ErrUnexpectedEOF, resp.Body.Close())
	}
	return resp, nil
}

// withCandidates starts two, the first of which leads. Both leading at once fails the test.
func withCandidates(t *testing.T, test func(t *testing.T, first, second *candidate)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server, leaders := new(leaseServer), new(atomic.Int32)
		stand := func() *candidate {
			c := &candidate{server: server}
			c.Election = NewElection(clientOf(c), Key{"ns", "graft"}, quiet)
			ctx, cancel := context.WithCancel(t.Context())
			var running sync.WaitGroup
			running.Go(func() {
				c.Run(ctx, func(term context.Context) {
					if c.terms.Add(1); leaders.Add(1) > 1 {
						t.Error("two lead at once")
					}
					<-term.Done()
					time.Sleep(time.Second) // loops take a while to stop
					leaders.Add(-1)
				})
			})
			c.stop = func() { cancel(); running.Wait() }
			t.Cleanup(c.stop)
			time.Sleep(500 * time.Millisecond)
			return c
		}
		first, second := stand(), stand()
		if time.Sleep(time.Minute); !first.Leading() || second.Leading() {
			t.Fatal("the first must lead for as long as it renews")
		}
		test(t, first, second)
	})
}

func TestHandoverNeedsNoExpiry(t *testing.T) {
	withCandidates(t, func(t *testing.T, first, second *candidate) {
		first.stop()
		if time.Sleep(second.retry + time.Millisecond); !second.Leading() {
			t.Error("the second must lead at its next try")
		}
	})
}

func TestLeaderThatIsCutOffStepsDownFirst(t *testing.T) {
	withCandidates(t, func(t *testing.T, first, second *candidate) {
		first.cutOff.Store(true)
		if time.Sleep(first.renewDeadline); first.Leading() || second.Leading() {
			t.Error("at the renew deadline neither may lead")
		}
		time.Sleep(10 * time.Second)
		first.cutOff.Store(false)
		if time.Sleep(time.Minute); first.Leading() || !second.Leading() {
			t.Error("the second must have taken over for good")
		}
	})
}

func TestLeadingResumesAfterAnOutage(t *testing.T) {
	withCandidates(t, func(t *testing.T, first, second *candidate) {
		first.cutOff.Store(true)
		second.stop()
		time.Sleep(time.Minute)
		first.cutOff.Store(false)
		if time.Sleep(10 * time.Second); !first.Leading() || first.terms.Load() != 2 {
			t.Errorf("leading is %t after %d terms", first.Leading(), first.terms.Load())
		}
	})
}

func TestLostAnswerDoesNotEndTheTerm(t *testing.T) {
	withCandidates(t, func(t *testing.T, first, _ *candidate) {
		first.loseNext.Store(true)
		if time.Sleep(time.Minute); !first.Leading() || first.terms.Load() != 1 {
			t.Errorf("leading is %t after %d terms", first.Leading(), first.terms.Load())
		}
	})
}

func TestDeletedLease(t *testing.T) {
	for name, holderIsAway := range map[string]bool{"the holder notices": false, "the holder cannot know": true} {
		t.Run(name, func(t *testing.T) {
			withCandidates(t, func(t *testing.T, first, second *candidate) {
				first.cutOff.Store(holderIsAway)
				first.server.delete()
				if time.Sleep(time.Minute); first.Leading() == second.Leading() || first.terms.Load()+second.terms.Load() != 2 {
					t.Errorf("want one new term; they have had %d and %d", first.terms.Load(), second.terms.Load())
				}
			})
		})
	}
}

func TestNoWriteAfterTheTermEvenIfNotYetCancelled(t *testing.T) {
	ended := new(term)
	ended.until.Store(new(time.Now().Add(-time.Second)))
	ctx := context.WithValue(t.Context(), termKey{}, ended)
	client := clientOf(&candidate{server: new(leaseServer)})
	if _, err := client.Create(ctx, Leases.In("ns"), jsondoc.Raw("{}")); !errors.Is(err, errNotLeader) {
		t.Errorf("got %v", err)
	}
}
