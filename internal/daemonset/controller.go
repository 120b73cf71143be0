package daemonset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

const (
	workers = 2
	// maxPlanAge is how long deletes may follow one look at the cache.
	maxPlanAge = 2 * time.Second
	// revisionTimeout is how long a missing ControllerRevision is taken for ordinary lag.
	revisionTimeout = 30 * time.Second
)

// A controller is one term as leader.
type controller struct {
	*Feature
	queue *kube.Queue[kube.Key]

	mu         sync.Mutex
	syncStates map[kube.Key]*syncState
}

// syncState is what one sync over a DaemonSet leaves for the next.
type syncState struct {
	progress
	uid             types.UID
	expected        expectations
	noRevisionSince time.Time
}

func newController(f *Feature) *controller {
	return &controller{Feature: f, queue: kube.NewQueue[kube.Key](f.env.Log), syncStates: map[kube.Key]*syncState{}}
}

// Run rolls and flags pods until ctx ends.
func (f *Feature) Run(ctx context.Context) {
	c := newController(f)
	defer f.metrics.clear()
	c.watch(ctx)
	c.queue.Run(ctx, workers, c.sync)
}

func (c *controller) watch(ctx context.Context) {
	c.nodes.Notify(ctx, func(change kube.Change[*node]) {
		if change.Existed && change.Exists && change.Old.equal(change.New) {
			return // a heartbeat
		}
		for key, ds := range c.daemonSets.All() {
			if ds.strategy != "" {
				c.queue.Add(key)
			}
		}
	})
	c.daemonSets.Notify(ctx, func(change kube.Change[*daemonSet]) { c.queue.Add(change.Key) })
	c.pods.Notify(ctx, eitherSide(func(_ kube.Key, p *pod) { c.podChanged(p) }))
	c.jobs.Notify(ctx, eitherSide(func(_ kube.Key, j *job) { c.jobChanged(j) }))
	c.revisions.Notify(ctx, eitherSide(func(key kube.Key, r *revision) {
		c.queue.Add(kube.Key{Namespace: key.Namespace, Name: r.ownerName})
	}))
}

func eitherSide[T any](handle func(kube.Key, T)) func(kube.Change[T]) {
	return func(change kube.Change[T]) {
		if change.Existed {
			handle(change.Key, change.Old)
		}
		if change.Exists {
			handle(change.Key, change.New)
		}
	}
}

func (n *node) equal(other *node) bool {
	return n.ready == other.ready && maps.Equal(n.labels, other.labels) && slices.Equal(n.taints, other.taints)
}

func (c *controller) podChanged(p *pod) {
	owner := kube.Key{Namespace: p.Namespace, Name: p.ownerName}
	if p.ofJob {
		if j, ok := c.jobs.Get(owner); ok {
			c.jobChanged(j)
		}
	} else if ds, ok := c.daemonSets.Get(owner); ok && (ds.strategy != "" || otaRemovals(p) != nil) {
		c.queue.Add(owner)
	}
}

func (c *controller) jobChanged(j *job) {
	if p, ok := c.pods.Get(kube.Key{Namespace: j.Namespace, Name: j.podName}); ok && !p.ofJob {
		c.podChanged(p)
	}
}

// remember returns what is known of a DaemonSet. Only its one worker uses the result.
func (c *controller) remember(ds *daemonSet) *syncState {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state := c.syncStates[ds.Key()]; state == nil || state.uid != ds.UID {
		c.syncStates[ds.Key()] = &syncState{uid: ds.UID}
	}
	return c.syncStates[ds.Key()]
}

func (c *controller) forget(key kube.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.syncStates, key)
	c.metrics.drop(key)
}

func (c *controller) sync(ctx context.Context, key kube.Key) error {
	ds, ok := c.daemonSets.Get(key)
	if !ok || ds.Deleting {
		c.forget(key)
		return nil
	}
	for _, warning := range ds.warnings {
		c.env.Events.Warning(ds.ref(), "InvalidAnnotation", warning)
	}
	c.metrics.showSettings(ds)
	state := c.remember(ds)
	v := c.viewOf(ds, state.expected)
	state.expected = v.expected
	err := c.syncConditions(ctx, v)
	switch {
	case ds.strategy == "":
		state.progress, state.noRevisionSince = progress{}, time.Time{}
	case v.hash == "":
		c.awaitRevision(v, state)
	default:
		state.noRevisionSince = time.Time{}
		p := planRollout(v)
		c.report(v, p, state)
		if len(p.replace) > 0 {
			err = errors.Join(err, c.roll(ctx, ds, state))
		}
	}
	return err
}

func (c *controller) awaitRevision(v *view, state *syncState) {
	if state.noRevisionSince.IsZero() {
		state.noRevisionSince = v.now
	}
	if left := state.noRevisionSince.Add(revisionTimeout).Sub(v.now); left > 0 {
		c.queue.AddAfter(v.ds.Key(), left)
		return
	}
	c.env.Events.Warning(v.ds.ref(), "RolloutStalled", noRevision)
	c.metrics.showStalled(v.ds, true)
}

func (c *controller) report(v *view, p *plan, state *syncState) {
	news, newsIn := state.nextEvent(p, v.now)
	stalled, stalledIn := state.stalled(v, p)
	if news != "" {
		c.env.Events.Normal(v.ds.ref(), "RolloutProgress", news)
	}
	if stalled {
		c.env.Events.Warning(v.ds.ref(), "RolloutStalled", p.summary(namesInEvent))
	}
	c.metrics.showPlan(v.ds, p)
	c.metrics.showStalled(v.ds, stalled)
	for _, delay := range []time.Duration{p.wake, newsIn, stalledIn} {
		if delay > 0 {
			c.queue.AddAfter(v.ds.Key(), delay)
		}
	}
}

// roll deletes pods, once the API server has confirmed that the cached
// DaemonSet is the present one: a rollback or a smaller budget counts at once.
func (c *controller) roll(ctx context.Context, ds *daemonSet, state *syncState) error {
	obj, err := c.env.Client.Get(ctx, kube.DaemonSets.At(ds.Key()))
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("confirm the DaemonSet: %w", err)
	}
	live := decodeDaemonSet(obj)
	if live.Deleting || live.UID != ds.UID || live.generation != ds.generation || live.strategy != ds.strategy || live.budget != ds.budget {
		return nil // the cache is about to change, which starts another sync
	}
	v := c.viewOf(ds, state.expected)
	if state.expected = v.expected; v.hash == "" {
		return nil
	}
	var errs []error
	for _, p := range planRollout(v).replace {
		if time.Since(v.now) > maxPlanAge {
			c.queue.Add(ds.Key())
			break
		}
		if errs = append(errs, c.replace(ctx, v, p)); v.expected.outcome(p) == unconfirmed {
			break
		}
	}
	return errors.Join(errs...)
}

func (c *controller) replace(ctx context.Context, v *view, p *pod) error {
	err := c.env.Client.Delete(ctx, kube.Pods.At(p.Key()), p.Exactly())
	v.expected.record(p, outcomeOfDelete(err), time.Now())
	switch {
	case err == nil:
		c.metrics.deletes.WithLabelValues("success").Inc()
		c.env.Events.Normal(v.ds.ref(), "SuccessfulDelete", fmt.Sprintf("Deleted outdated %s", p))
	case !kube.IsStale(err) && ctx.Err() == nil:
		c.metrics.deletes.WithLabelValues("failure").Inc()
		c.env.Events.Warning(v.ds.ref(), "FailedDelete", fmt.Sprintf("Cannot delete outdated %s: %v", p, err))
		return fmt.Errorf("delete %s: %w", p, err)
	}
	return nil
}

func (ds *daemonSet) ref() kube.ObjectRef { return ds.ObjectRef(kube.DaemonSets) }
