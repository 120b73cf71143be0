package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// sync brings one set up to date: its revision, its status, its pods and its history.
func (c *controller) sync(ctx context.Context, name string) error {
	state := c.states.For(name, "")
	if err := c.waitForOwnWrites(ctx, state); err != nil {
		return err
	}
	defer func() {
		if c.expectations.cancel(name) {
			c.wakeOthers(name)
		}
	}()
	set, found := c.set(name)
	if !found || set.DeletionTimestamp != nil {
		c.metrics.forget(name)
		if !c.closeSteps(ctx, name, state) {
			c.states.Forget(name)
		}
		return nil
	}
	st := set.Status
	if set.Err != nil {
		c.closeSteps(ctx, name, state)
		return c.writeStatus(ctx, state, set, st, progress{reasonInvalid, set.Err.Error()}, nil)
	}
	state.observe(set)
	latest, err := c.syncLatestRevision(ctx, set)
	st.LatestRevision, st.CollisionCount = latest.name, latest.collisions
	if isRefusal(err) {
		failed := progress{reasonWriteFailed, "cannot record the revision: " + err.Error()}
		return errors.Join(err, c.writeStatus(ctx, state, set, st, failed, nil))
	} else if err != nil {
		return err
	}

	state.wantedPods = c.readOwners(ctx, state, set)
	if !state.bareCounted.Swap(true) {
		state.barePods = c.countBare(set)
	}
	p := c.plan(c.desiredOf(set), state)
	p.fillStatus(&st)
	c.reportUnreadable(state, p)
	// The status goes first. It records the evictions, and fails if the set has been paused since.
	if err := c.writeStatus(ctx, state, set, st, p.progress, p); kube.IsStale(err) {
		return nil // the set has changed, so its next sync is on the way
	} else if err != nil {
		return err
	}
	c.writePods(ctx, state, p, latest.name)
	return c.syncHistory(ctx, set, latest.name, c.revisionsInUse(p))
}

// waitForOwnWrites waits until the caches show the set's earlier writes.
func (c *controller) waitForOwnWrites(ctx context.Context, state *syncState) error {
	if err := c.pods.WaitForVersion(ctx, state.podVersion); err != nil {
		return fmt.Errorf("pods: %w", err)
	}
	state.podVersion = ""
	if err := c.sidecar.Sets.WaitForVersion(ctx, state.setVersion); err != nil {
		return fmt.Errorf("sidecarsets: %w", err)
	}
	state.setVersion = ""
	return nil
}

// closeSteps releases the pods of a set that is gone or unusable, as they
// recover. It reports whether any were still charged.
func (c *controller) closeSteps(ctx context.Context, name string, state *syncState) bool {
	p := c.plan(absentSet(name), state)
	c.writePods(ctx, state, p, "")
	return len(p.deselected) > 0
}

// plan plans a set, reserves its steps, and arranges for its next sync.
func (c *controller) plan(d *desired, state *syncState) *plan {
	// A node may change while the plan is made, and must then wake the set.
	c.active.Store(d.Name, true)
	p := c.expectations.plan(d, c.unchanged, func() *snapshot {
		s := c.snapshot(d, state.barePods, d.evicts)
		s.planState = &state.planState
		return s
	})
	state.pace(time.Since(p.now), p.progress.reason == reasonProgressing)
	if !p.replanAt.IsZero() {
		c.queue.AddAfter(d.Name, time.Until(p.replanAt))
	}
	if len(p.queue) == 0 && !slices.ContainsFunc(p.pods.all, func(m *matchedPod) bool { return m.injected() && !m.available() }) {
		c.active.Delete(d.Name)
	}
	c.watchOwners(p)
	if len(state.rightAnnotations) > 0 {
		inUse := map[uint64]bool{}
		for _, m := range p.pods.matched {
			inUse[m.omitted] = true
		}
		maps.DeleteFunc(state.rightAnnotations, func(digest uint64, _ bool) bool { return !inUse[digest] })
	}
	return p
}

// unchanged reports whether the cache has yet to show an expected step.
func (c *controller) unchanged(e *expectation) bool {
	if !e.evicts {
		return c.podsBySet.has(e.pod)
	}
	cached, found := c.pods.Get(e.pod.key())
	return found && cached.uid == e.pod.uid
}

// watchOwners makes the pods of the evicted pods' owners wake the set.
func (c *controller) watchOwners(p *plan) {
	var owners []types.UID
	for _, e := range p.evictions {
		owners = append(owners, e.Owner.UID)
	}
	if len(owners) == 0 {
		c.evictors.Delete(p.Name)
	} else {
		c.evictors.Store(p.Name, owners)
	}
	if !sameEvictions(p.evictions, p.Status.Evictions) {
		c.wakeOthers(p.Name)
	}
}

func sameEvictions(a, b []sidecar.Eviction) bool {
	return slices.EqualFunc(a, b, func(a, b sidecar.Eviction) bool {
		return a.UID == b.UID && a.Replacement == b.Replacement && a.Charged == b.Charged
	})
}

// readOwners returns how many pods the owners of evicted pods want, for those
// that are slow to make a replacement. It leaves out an owner that it cannot read.
func (c *controller) readOwners(ctx context.Context, state *syncState, set *sidecar.Set) map[types.UID]int {
	now := time.Now()
	if now.Before(state.nextOwnerCheck) {
		return nil
	}
	wanted := map[types.UID]int{}
	for _, e := range set.Status.Evictions {
		if _, read := wanted[e.Owner.UID]; read || e.Replacement != "" || now.Sub(e.Time.Time) < ownerCheckInterval {
			continue
		}
		state.nextOwnerCheck = now.Add(ownerCheckInterval)
		n, err := c.wantedPods(ctx, ownerOfEvicted(&e))
		if err != nil {
			c.env.Log.Warn("cannot tell whether an evicted pod will be replaced", "sidecarset", set.Name, "pod", e.Namespace+"/"+e.Name, "err", err)
			continue
		}
		wanted[e.Owner.UID] = n
	}
	return wanted
}

// wantedPods returns how many pods an owner wants, which is 0 if it is gone.
func (c *controller) wantedPods(ctx context.Context, of owner) (int, error) {
	var obj *jsondoc.Value
	resource, err := c.env.Client.Discover(ctx, schema.FromAPIVersionAndKind(of.APIVersion, of.Kind))
	if err == nil {
		obj, err = c.env.Client.Get(ctx, resource.At(kube.Key{Namespace: of.namespace, Name: of.Name}))
	}
	if apierrors.IsForbidden(err) {
		// Graft may not read this kind, but the owner cannot outlive its namespace.
		if _, found := c.sidecar.Namespaces.Get(kube.Key{Name: of.namespace}); !found {
			return 0, nil
		}
	}
	switch id := kube.IdentityOf(obj); {
	case apierrors.IsNotFound(err), err == nil && (id.UID != of.UID || id.Deleting):
		return 0, nil
	case err != nil:
		return 0, err
	}
	for _, count := range []*jsondoc.Value{obj.Get("spec", "replicas"), obj.Get("status", "desiredNumberScheduled")} {
		if count.Present() {
			return int(count.Int()), nil
		}
	}
	return 0, fmt.Errorf("%s %s has no spec.replicas", of.Kind, of.Name)
}

// writeStatus stores where a set stands. p is nil if its pods were not planned.
func (c *controller) writeStatus(ctx context.Context, state *syncState, set *sidecar.Set, st sidecar.Status, now progress, p *plan) error {
	was := &set.Status
	setConditions(&st, set.Generation, now, time.Now())
	c.metrics.observe(set.Name, &st, now, p)
	patch := statusPatch(set, &st)
	if patch == nil {
		return nil
	}
	// People and injection wait for a new generation and revision, and an eviction
	// for its record. Counts and messages can wait a little.
	if was.ObservedGeneration == st.ObservedGeneration && was.LatestRevision == st.LatestRevision && sameEvictions(was.Evictions, st.Evictions) {
		if wait := state.throttle.take(time.Now()); wait > 0 {
			c.queue.AddAfter(set.Name, wait)
			return nil
		}
	}
	stored, err := c.env.Client.Patch(ctx, sidecar.Resource.At(kube.Key{Name: set.Name}).Subresource("status"), types.MergePatchType, patch)
	if err != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	state.setVersion = kube.ResourceVersionOf(stored)
	if set.Err == nil { // package sidecar has the event for an unusable set
		c.announce(set, &st, now, p)
	}
	return nil
}
