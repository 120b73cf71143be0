package rollout

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

const (
	workers = 4
	// restPause gathers the pod changes of a set that has nothing to roll out.
	restPause = 200 * time.Millisecond
	// longestPause holds even if a sync seemed slow because the process was starved.
	longestPause = 5 * time.Second
	// evictionDelay is how long after it sees a new generation the controller starts to evict.
	evictionDelay = 2 * time.Second
)

// A controller syncs the sets, for one term as leader.
type controller struct {
	*Feature
	queue        *kube.Queue[string]
	states       kube.StateMap[string, syncState]
	expectations *expectations

	// active holds the names of the sets that have pods to change or to wait for.
	// Only they depend on nodes, PodDisruptionBudgets and other sets' steps.
	active sync.Map
	// evictors maps the name of each set that has open evictions to their owners' UIDs.
	evictors sync.Map
}

// A syncState is what the controller keeps of one set from sync to sync. A new
// leader does without it. Event handlers use the atomic fields; the rest belongs to the sync.
type syncState struct {
	pause       atomic.Int64 // from a pod's change to the next sync
	bareCounted atomic.Bool

	planState
	barePods int

	// The caches must show these resourceVersions, of the set's last writes, before its next sync.
	podVersion, setVersion string

	throttle       throttle
	nextOwnerCheck time.Time
	reported       map[types.UID]bool // the unreadable pods that have had their event
}

func newController(f *Feature) *controller {
	return &controller{Feature: f, queue: kube.NewQueue[string](f.env.Log), expectations: newExpectations()}
}

func (c *controller) run(ctx context.Context) {
	defer c.metrics.forgetAll()
	for _, set := range c.sidecar.Sets.List() {
		c.expectations.setEvictions(set.Name, set.Status.Evictions)
	}
	// Notify starts by replaying its store. The sets' replay is enough to start every sync.
	var replayed atomic.Bool
	c.pods.Notify(ctx, whenLive(&replayed, c.podChanged))
	c.nodeReady.Notify(ctx, whenLive(&replayed, c.nodeChanged))
	c.budgets.Notify(ctx, whenLive(&replayed, func(kube.Change[*disruptionBudget]) { c.wakeActive() }))
	c.sidecar.Namespaces.Notify(ctx, whenLive(&replayed, c.namespaceChanged))
	c.sidecar.Revisions.Notify(ctx, whenLive(&replayed, c.revisionChanged))
	replayed.Store(true)
	c.sidecar.Sets.Notify(ctx, c.setChanged)
	for _, p := range c.podsBySet.withOpenStep() {
		c.wakeSetsOf(p)
	}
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
	if change.Existed && change.Exists && change.Old.Generation == change.New.Generation {
		c.queue.Add(change.Key.Name)
	} else {
		c.queue.AddNow(change.Key.Name)
	}
	if change.Existed != change.Exists {
		// A canary set's pods do not count as missing from its base.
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

func (c *controller) nodeChanged(change kube.Change[bool]) {
	if change.Old != change.New {
		c.wakeActive()
	}
}

// podChanged wakes the sets that a pod has, and those that wait for it. If the pod
// came, went or was relabelled, it also wakes the sets that select it.
func (c *controller) podChanged(change kube.Change[*pod]) {
	moved := changesClass(change)
	// A set that evicts also has to know when a pod that lacks it stops being ready.
	evictionMayBeFree := !moved && (change.Old.containersReady != change.New.containersReady ||
		change.Old.readyCondition != change.New.readyCondition || change.Old.owner != change.New.owner ||
		change.Old.openStep() != change.New.openStep())
	for _, p := range []*pod{change.Old, change.New} {
		if p == nil {
			continue
		}
		c.wakeSetsOf(p)
		c.wakeEvictors(p)
		if !moved && !evictionMayBeFree {
			continue
		}
		for _, set := range c.selecting(p.namespace, p.labels) {
			switch {
			case p.revisionOf(set.Name) != nil:
			case moved:
				c.recount(set.Name)
			case set.Spec.UpdateStrategy.PodUpdatePolicy == sidecar.InPlaceIfPossible:
				c.wake(set.Name)
			}
		}
	}
	// The pod may have been using up a PodDisruptionBudget that another set waits for.
	released := change.Existed && change.Old.openStep().Open && (moved || !change.New.openStep().Open)
	if released && len(c.budgets.In(change.Key.Namespace)) > 0 {
		c.wakeActive()
	}
}

func (c *controller) wakeSetsOf(p *pod) {
	for i := range p.revisions {
		r := &p.revisions[i]
		if r.step.Open && c.states.Get(r.set) == nil {
			c.queue.Add(r.set) // even a set that is gone has to close its steps
		}
		c.wake(r.set)
	}
}

func (c *controller) wakeEvictors(p *pod) {
	if !p.hasOwner() {
		return
	}
	for set, owners := range c.evictors.Range {
		if slices.Contains(owners.([]types.UID), p.owner.Value().UID) {
			c.wake(set.(string))
		}
	}
}

func (c *controller) wakeActive() {
	for set := range c.active.Range {
		c.wake(set.(string))
	}
}

// wakeOthers tells the other active sets that a set has given room back. It
// always pauses, or two sets whose syncs keep failing would keep each other busy.
func (c *controller) wakeOthers(set string) {
	for other := range c.active.Range {
		if other != set {
			c.queue.AddAfter(other.(string), restPause)
		}
	}
}

// wake asks for a sync of a set that has had one. Any other set is queued already, or gone.
func (c *controller) wake(set string) {
	if state := c.states.Get(set); state != nil {
		c.queue.AddAfter(set, time.Duration(state.pause.Load()))
	}
}

// recount is wake for a change to the pods that lack the set.
func (c *controller) recount(set string) {
	if state := c.states.Get(set); state != nil {
		state.bareCounted.Store(false)
		c.queue.AddAfter(set, max(restPause, time.Duration(state.pause.Load())))
	}
}

// observe starts afresh with what depends on a set's generation, if that has changed.
func (s *syncState) observe(set *sidecar.Set) {
	if goal := goalOf(set); goal != s.backoff.goal {
		s.backoff.goal = goal
		s.evictsAfter, s.rightAnnotations = time.Now().Add(evictionDelay), nil
		s.bareCounted.Store(false)
	}
}

// pace spaces syncs so that a set with very many pods cannot keep a core busy.
func (s *syncState) pace(planning time.Duration, moving bool) {
	pause := restPause + 20*planning
	if moving {
		pause = 2 * planning
	}
	s.pause.Store(int64(min(pause, longestPause)))
}
