package rollout

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

const (
	workers = 4
	// restPause gathers the pod changes of a set that has nothing to roll out.
	restPause = 200 * time.Millisecond
	// longestPause holds even if a pass seemed slow because the process was starved.
	longestPause = 5 * time.Second
)

// A controller is one term as leader.
type controller struct {
	*Feature
	queue *kube.Queue[string]

	states kube.StateMap[string, syncState]
}

// A syncState is what the loop keeps of one set from pass to pass. A new leader does
// without it. Handlers use the atomic fields; the rest belongs to the pass.
type syncState struct {
	pause       atomic.Int64 // from a pod's change to the next pass
	bareCounted atomic.Bool

	desired      *desired
	revisionData []byte
	bare         int

	expectations expectations
	setVersion   string // of our last write, which the cache must show before the next pass
	throttle     throttle
	writeFailure string
	retryAt      time.Time       // when pods may be written again after a refusal
	retryDelay   time.Duration   // grows with each refusal in a row
	reported     map[string]bool // the UIDs of damaged pods that have had their event
}

func newController(f *Feature) *controller {
	return &controller{Feature: f, queue: kube.NewQueue[string](f.env.Log)}
}

func (c *controller) run(ctx context.Context) {
	defer c.metrics.forgetAll()
	// Notify starts by replaying its store. The sets' replay is enough to start every pass.
	var replayed atomic.Bool
	c.pods.Notify(ctx, whenLive(&replayed, c.podChanged))
	c.sidecar.Namespaces.Notify(ctx, whenLive(&replayed, c.namespaceChanged))
	c.sidecar.Revisions.Notify(ctx, whenLive(&replayed, c.revisionChanged))
	replayed.Store(true)
	c.sidecar.Sets.Notify(ctx, c.setChanged)
	c.queue.Run(ctx, workers, c.sync)
}

// whenLive drops changes until live is set.
func whenLive[T any](live *atomic.Bool, handle func(kube.Change[T])) func(kube.Change[T]) {
	return func(change kube.Change[T]) {
		if live.Load() {
			handle(change)
		}
	}
}

func (c *controller) setChanged(change kube.Change[*sidecar.Set]) {
	c.queue.Add(change.Key.Name)
	if change.Existed != change.Exists {
		// A canary's pods do not count as missing from its base.
		for _, set := range []*sidecar.Set{change.Old, change.New} {
			if set != nil {
				c.recount(set.Base())
			}
		}
	}
}

func (c *controller) revisionChanged(change kube.Change[*sidecar.Revision]) {
	for _, revision := range []*sidecar.Revision{change.Old, change.New} {
		if revision != nil {
			c.wake(revision.SetName())
		}
	}
}

func (c *controller) namespaceChanged(change kube.Change[*sidecar.Namespace]) {
	if !change.Exists || change.Existed && labels.Equals(change.Old.Labels, change.New.Labels) {
		return
	}
	exemptionChanged := change.New.Exempt != (change.Existed && change.Old.Exempt)
	for _, set := range c.sidecar.Sets.List() {
		was := change.Existed && set.SelectsNamespace(change.Old.Labels).OK
		if exemptionChanged || set.Spec.NamespaceScope() != nil && was != set.SelectsNamespace(change.New.Labels).OK {
			c.recount(set.Name)
		}
	}
}

// podChanged wakes the sets that a pod has and, if it came, went or was
// relabelled, those that select it. No other set is looked at.
func (c *controller) podChanged(change kube.Change[*pod]) {
	moved := changesClass(change)
	for _, p := range []*pod{change.Old, change.New} {
		for _, set := range p.sets() {
			c.wake(set)
		}
		if p == nil || !moved {
			continue
		}
		for _, set := range c.selecting(p) {
			if p.revisionOf(set.Name) == nil {
				c.recount(set.Name)
			}
		}
	}
}

// wake asks for a pass over a set that has had one. Any other is queued already, or gone.
func (c *controller) wake(set string) {
	if m := c.states.Get(set); m != nil {
		c.queue.AddAfter(set, time.Duration(m.pause.Load()))
	}
}

// recount is wake for a change to the pods that lack the set.
func (c *controller) recount(set string) {
	if m := c.states.Get(set); m != nil {
		m.bareCounted.Store(false)
		c.queue.AddAfter(set, max(restPause, time.Duration(m.pause.Load())))
	}
}

func (c *controller) forget(set string) {
	c.states.Forget(set)
	c.metrics.forget(set)
}

// update brings what m has derived from a set up to date.
func (m *syncState) update(set *sidecar.Set) {
	if m.desired == nil || m.desired.UID != set.UID || m.desired.Generation != set.Generation {
		m.revisionData = set.RevisionData()
		m.bareCounted.Store(false)
		m.writeFailure, m.retryAt, m.retryDelay = "", time.Time{}, 0
	}
	m.desired = desiredOf(set)
}

// pace spaces passes so that a set with very many pods cannot keep a core busy.
func (m *syncState) pace(planning time.Duration, rolling bool) {
	pause := restPause + 20*planning
	if rolling {
		pause = 2 * planning
	}
	m.pause.Store(int64(min(pause, longestPause)))
}
