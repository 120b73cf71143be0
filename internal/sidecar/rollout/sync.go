package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// sync brings one set up to date: its revision, its status, its pods, its history.
func (c *controller) sync(ctx context.Context, name string) error {
	m := c.states.For(name, "")
	if err := c.waitForOwnWrites(ctx, m); err != nil {
		return err
	}
	set, found := c.set(name)
	if !found || set.DeletionTimestamp != nil {
		c.forget(name)
		return nil
	}
	st := set.Status
	if set.Err != nil {
		return c.report(ctx, m, set, st, progress{reason: reasonInvalid, message: set.Err.Error()}, nil)
	}
	m.update(set)
	latest, err := c.syncLatestRevision(ctx, set, m.revisionData)
	st.LatestRevision, st.CollisionCount = latest.name, latest.collisions
	if isRefusal(err) {
		failed := progress{reason: reasonWriteFailed, message: "cannot record the revision: " + err.Error()}
		return errors.Join(err, c.report(ctx, m, set, st, failed, nil))
	} else if err != nil {
		return err
	}

	s, p, writes := c.plan(m, &st)
	c.reportDamage(m, s)
	if err := c.report(ctx, m, set, st, p, s); kube.IsStale(err) {
		return nil // the set has changed since, perhaps to a pause; its next pass is on the way
	} else if err != nil {
		return err
	}
	return errors.Join(c.writePods(ctx, m, writes), c.syncHistory(ctx, set, latest.name, s.revisionsInUse()))
}

// waitForOwnWrites waits until the caches show the set's own earlier writes.
func (c *controller) waitForOwnWrites(ctx context.Context, m *syncState) error {
	if m.expectations.newest != "" {
		if err := c.pods.WaitForVersion(ctx, m.expectations.newest); err != nil {
			return fmt.Errorf("waiting for the cache to show the last write to a pod: %w", err)
		}
	}
	if version := m.setVersion; version != "" {
		m.setVersion = "" // waiting once is enough: a stale set only costs a conflict
		if err := c.sidecar.Sets.WaitForVersion(ctx, version); err != nil {
			return fmt.Errorf("waiting for the cache to show the last status: %w", err)
		}
	}
	return nil
}

// plan decides everything about a set's pods, and fills in the counts of st.
func (c *controller) plan(m *syncState, st *sidecar.Status) (*podGroups, progress, []podWrite) {
	d, now := m.desired, time.Now()
	if !m.bareCounted.Swap(true) {
		m.bare = c.countBare(d.Set)
	}
	s := c.groupPods(d)
	m.expectations.reconcile(s.matched)
	writes := d.writes(s, writeInputs{now: now, revision: st.LatestRevision, unconfirmed: m.expectations.unconfirmed, conflicting: c.conflictingSets(d)})
	if len(writes) == 0 {
		m.writeFailure = ""
	}
	p := c.progress(d, s, now, m.writeFailure)
	setCounts(st, s, m.bare)
	m.pace(time.Since(now), p.reason == reasonProgressing)
	if !p.stallsAt.IsZero() {
		c.queue.AddAfter(d.Name, p.stallsAt.Sub(now))
	}
	return s, p, writes
}

func (f *Feature) progress(d *desired, s *podGroups, now time.Time, writeFailure string) progress {
	return d.progress(s, outlook{
		now: now, wasComplete: wasComplete(d.Set), writeFailure: writeFailure,
		whyRecreate: func(m *matchedPod) string { return f.whyRecreate(d, m.injectedRevision.imagelessHash) },
	})
}

// report publishes where a set stands. s is nil if its pods were not surveyed.
func (c *controller) report(ctx context.Context, m *syncState, set *sidecar.Set, st sidecar.Status, p progress, s *podGroups) error {
	now, was := time.Now(), set.Status
	setConditions(&st, set.Generation, p, now)
	c.metrics.observe(set.Name, &st, p, len(m.reported))
	patch := statusPatch(set, &st)
	if patch == nil {
		return nil
	}
	// People and injection wait for a new generation and revision; counts can wait a little.
	if was.ObservedGeneration == st.ObservedGeneration && was.LatestRevision == st.LatestRevision {
		if wait := m.throttle.take(now); wait > 0 {
			c.queue.AddAfter(set.Name, wait)
			return nil
		}
	}
	stored, err := c.env.Client.Patch(ctx, sidecar.Resource.At(kube.Key{Name: set.Name}).Subresource("status"), types.MergePatchType, patch)
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	m.setVersion = kube.ResourceVersionOf(stored)
	if set.Err == nil { // package sidecar has the event for an unusable set
		c.announce(m.desired, &was, &st, p, s)
	}
	return nil
}

// isRefusal reports whether the server, or a webhook, turned a write down for a
// reason that a person may have to mend.
func isRefusal(err error) bool {
	var refusal apierrors.APIStatus
	return errors.As(err, &refusal) && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) &&
		!apierrors.IsNotFound(err) && !apierrors.IsTooManyRequests(err) && !apierrors.IsServerTimeout(err) && !apierrors.IsTimeout(err)
}
