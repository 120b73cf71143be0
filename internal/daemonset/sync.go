package daemonset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	// maxPlanAge is how long the controller deletes pods by one plan before it reads the cache again.
	maxPlanAge = 2 * time.Second
	// revisionTimeout is how long a ControllerRevision may be missing before that is reported.
	revisionTimeout = 30 * time.Second
)

func (c *controller) sync(ctx context.Context, key kube.Key) error {
	ds, ok := c.daemonSets.Get(key)
	if !ok || ds.Deleting {
		c.syncStates.Forget(key)
		c.metrics.drop(key)
		return nil
	}
	if ds.trimmed {
		var err error
		ds, _, err = c.confirm(ctx, ds)
		if ds == nil {
			return err
		}
	}
	for _, warning := range ds.warnings {
		c.env.Events.Warning(ds.ref(), "InvalidAnnotation", warning)
	}
	c.metrics.showSettings(ds)
	state := c.syncStates.For(key, ds.UID)
	v := c.nextView(ds, state)
	state.expected = v.expected
	settled, err := c.syncConditions(ctx, v)
	switch {
	case ds.strategy == "":
		state.progress, state.noRevisionSince = progress{}, time.Time{}
	case v.hash == "":
		c.awaitRevision(v, state)
	default:
		state.noRevisionSince = time.Time{}
		p := planRollout(v)
		c.report(v, p, state)
		if p.hasPodsToReplace() {
			err = errors.Join(err, c.replacePods(ctx, v, p, state))
		} else if settled {
			state.lastPlan = p
		}
	}
	return err
}

// confirm reads a cached DaemonSet from the API server. It returns nil if that
// has another spec or other settings. The cache is then about to change, which queues it again.
func (c *controller) confirm(ctx context.Context, ds *daemonSet) (*daemonSet, *jsondoc.Value, error) {
	obj, err := c.env.Client.Get(ctx, kube.DaemonSets.At(ds.Key()))
	if apierrors.IsNotFound(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("read the DaemonSet: %w", err)
	}
	live := decodeDaemonSet(obj)
	if live.Deleting || live.UID != ds.UID || live.generation != ds.generation || live.strategy != ds.strategy || live.budget != ds.budget {
		return nil, nil, nil
	}
	return live, obj, nil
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

// report updates the events and the metrics, and queues the DaemonSet for when time alone will change them.
func (c *controller) report(v *view, p *plan, state *syncState) {
	event, eventIn := state.nextEvent(p, v.now)
	stalled, stalledIn := state.stalled(v, p)
	if event != "" {
		c.env.Events.Normal(v.ds.ref(), "RolloutProgress", event)
	}
	if stalled {
		c.env.Events.Warning(v.ds.ref(), "RolloutStalled", p.summary(namesInEvent))
	}
	c.metrics.showPlan(v.ds, p)
	c.metrics.showStalled(v.ds, stalled)
	for _, delay := range []time.Duration{p.wakeAt.Sub(v.now), eventIn, stalledIn} {
		if delay > 0 {
			c.queue.AddAfter(v.ds.Key(), delay)
		}
	}
}

// replacePods deletes the pods of a fresh plan that has read every node. If any is due, it
// first confirms the DaemonSet, so that a rollback or a smaller budget counts at once.
// v and p are those of the sync, which may have read only some nodes.
func (c *controller) replacePods(ctx context.Context, v *view, p *plan, state *syncState) error {
	cached := v.ds
	if v.rest != nil {
		if v = c.viewOf(cached, state.expected); v.hash == "" {
			return nil
		}
		p = planRollout(v)
	}
	isDue := func(old *pod) bool { return c.isDue(cached, deleteOf(cached, old)) }
	if !slices.ContainsFunc(p.replace, isDue) {
		return nil
	}
	ds, _, err := c.confirm(ctx, cached)
	if ds == nil {
		return err
	}
	v = c.viewOf(ds, state.expected)
	state.expected = v.expected
	if v.hash == "" {
		return nil
	}
	for _, old := range planRollout(v).replace {
		if time.Since(v.now) > maxPlanAge {
			c.queue.Add(ds.Key())
			break
		}
		if !isDue(old) {
			continue
		}
		if err := c.deletePod(ctx, v, old); err != nil {
			return err
		}
	}
	return nil
}

func deleteOf(ds *daemonSet, p *pod) write {
	return write{writeKey{ds.UID, p.node.Value(), "delete"}, strconv.FormatInt(ds.generation, 10), "FailedDelete", "delete outdated", p}
}

func (c *controller) deletePod(ctx context.Context, v *view, p *pod) error {
	err := c.env.Client.Delete(ctx, kube.Pods.At(p.Key()), p.Exactly())
	v.expected.record(p, outcomeOfDelete(err), time.Now())
	switch {
	case err == nil:
		c.metrics.deletes.WithLabelValues("success").Inc()
		c.env.Events.Normal(v.ds.ref(), "SuccessfulDelete", fmt.Sprintf("Deleted outdated %s", p))
	case !kube.IsStale(err) && ctx.Err() == nil:
		c.metrics.deletes.WithLabelValues("failure").Inc()
		c.queue.Add(v.ds.Key()) // the next plan passes over a pod whose delete was refused
	}
	return c.recordResult(ctx, v.ds, deleteOf(v.ds, p), err)
}
