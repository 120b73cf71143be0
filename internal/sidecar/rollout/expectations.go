package rollout

import (
	"maps"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// unconfirmedFor is how long after a failed request its write could still turn
// up. The API server gives up on a request after a minute.
const unconfirmedFor = time.Minute

// expectations remembers the steps of all sets until the cache shows them.
// Without it, two sets, or two syncs of one set, could spend the same room in a
// budget. Sets plan one at a time, under its lock, and then write in parallel.
type expectations struct {
	mu   sync.Mutex
	pods map[types.UID]expectation
	// evictions holds each set's status.evictions as last planned, which may be ahead of the cache.
	evictions map[string][]sidecar.Eviction
}

// An expectation is a step that the cache does not show yet.
type expectation struct {
	pod    *pod // as it was before the step
	set    string
	step   step
	evicts bool
	state  writeState
	// expires is when to conclude that a failed write never happened. It is zero if none failed.
	expires time.Time
}

type writeState uint8

const (
	sending     writeState = iota
	answered               // the pod has changed, by this write or by the one that it conflicted with
	unconfirmed            // there was no answer, or a 5xx, so the pod may have been written
)

func newExpectations() *expectations {
	return &expectations{pods: map[types.UID]expectation{}, evictions: map[string][]sidecar.Eviction{}}
}

// plan plans a set and reserves its steps. The caller must record each step's
// result, and call cancel at the end. unchanged reports whether the cache still
// has a pod as it was before a step.
func (x *expectations) plan(d *desired, unchanged func(*expectation) bool, look func() *snapshot) *plan {
	x.mu.Lock()
	defer x.mu.Unlock()
	// Forgetting comes before looking, so that the snapshot shows whatever is forgotten.
	for uid, e := range x.pods {
		if !unchanged(&e) {
			delete(x.pods, uid)
		}
	}
	s := look()
	maps.DeleteFunc(x.pods, func(_ types.UID, e expectation) bool {
		return e.state != sending && !e.expires.IsZero() && !s.now.Before(e.expires)
	})
	s.expected = maps.Clone(x.pods)
	for set, evictions := range x.evictions {
		if set != d.Name {
			s.otherEvictions = append(s.otherEvictions, evictions...)
		}
	}

	p := d.plan(s)
	s.soaks = p.nextSoaks
	for _, e := range x.pods {
		p.replanBy(e.expires)
	}
	x.setEvictions(d.Name, p.evictions)
	for _, w := range p.writes[:p.steps] {
		earlier := x.pods[w.pod.uid]
		e := expectation{pod: w.pod.pod, set: d.Name, step: w.step, evicts: w.kind == evictWrite, expires: earlier.expires}
		e.step.Open, e.step.Restarts = e.step.Open || earlier.step.Open, e.step.Restarts || earlier.step.Restarts
		x.pods[w.pod.uid] = e
	}
	return p
}

func (x *expectations) setEvictions(set string, evictions []sidecar.Eviction) {
	if len(evictions) == 0 {
		delete(x.evictions, set)
	} else {
		x.evictions[set] = evictions
	}
}

// record notes the result of a step. version is the pod's resourceVersion after a patch.
func (x *expectations) record(w *podWrite, version string, err error, now time.Time) {
	x.mu.Lock()
	defer x.mu.Unlock()
	e, found := x.pods[w.pod.uid]
	if !found || e.pod != w.pod.pod || e.state != sending {
		return
	}
	switch {
	case err == nil && (e.evicts || version != w.pod.resourceVersion):
		e.state, e.expires = answered, time.Time{}
	case err == nil || wroteNothing(w, err):
		return // it stays reserved until cancel
	case kube.IsStale(err):
		// Even a conflict may be with an earlier attempt of ours whose answer was lost.
		e.state, e.expires = answered, now.Add(unconfirmedFor)
	default:
		e.state, e.expires = unconfirmed, now.Add(unconfirmedFor)
	}
	x.pods[w.pod.uid] = e
}

// wroteNothing reports whether an error proves that a write did not happen.
func wroteNothing(w *podWrite, err error) bool {
	// Admission comes before storage, so a tenant's broken webhook cannot keep a place in the budget.
	webhookIsDown := apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook")
	// The Eviction API answers 429 if a budget has no room, and 500 if two select the pod.
	budgetSaysNo := apierrors.IsTooManyRequests(err) || strings.Contains(err.Error(), "more than one PodDisruptionBudget")
	return kube.IsRefused(err) || webhookIsDown || w.kind == evictWrite && budgetSaysNo
}

// cancel gives back what a set reserved for steps that were refused or never
// sent, and reports whether there were any.
func (x *expectations) cancel(set string) (cancelled bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for uid, e := range x.pods {
		if e.set != set || e.state != sending {
			continue
		}
		cancelled = true
		if e.expires.IsZero() {
			delete(x.pods, uid)
		} else {
			e.state = unconfirmed // the attempt before this one still is
			x.pods[uid] = e
		}
	}
	return cancelled
}
