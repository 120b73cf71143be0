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

// catchUpTimeout is how long a pass waits for a cache before it frees its worker.
const catchUpTimeout = 5 * time.Second

// reconcile makes one pass over a set: its revision, its status, its pods, its history.
func (l *loop) reconcile(ctx context.Context, name string) error {
	m := l.remember(name)
	if err := l.catchUp(ctx, m); err != nil {
		return err
	}
	set, found := l.set(name)
	if !found || set.DeletionTimestamp != nil {
		l.forget(name)
		return nil
	}
	st := statusOf(set)
	if set.Err != nil {
		return l.report(ctx, m, set, st, progress{reason: reasonInvalid, message: set.Err.Error()}, nil)
	}
	m.update(set)
	latest, err := l.keepLatest(ctx, set, m.revisionData)
	st.LatestRevision, st.CollisionCount = latest.name, latest.collisions
	if isRefusal(err) {
		failed := progress{reason: reasonWriteFailed, message: "cannot record the revision: " + err.Error()}
		return errors.Join(err, l.report(ctx, m, set, st, failed, nil))
	} else if err != nil {
		return err
	}

	s, p, writes := l.plan(m, &st)
	l.reportDamage(m, s)
	if err := l.report(ctx, m, set, st, p, s); kube.IsStale(err) {
		return nil // the set has changed since, perhaps to a pause; its next pass is on the way
	} else if err != nil {
		return err
	}
	return errors.Join(l.writePods(ctx, m, writes), l.tendHistory(ctx, set, latest.name, s))
}

// catchUp waits until the caches show the set's own earlier writes.
func (l *loop) catchUp(ctx context.Context, m *memory) error {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	if m.ledger.newest != "" {
		if err := l.pods.WaitForVersion(ctx, m.ledger.newest); err != nil {
			return fmt.Errorf("waiting for the cache to show the last write to a pod: %w", err)
		}
	}
	if version := m.setVersion; version != "" {
		m.setVersion = "" // waiting once is enough: a stale set only costs a conflict
		if err := l.sidecar.Sets.WaitForVersion(ctx, version); err != nil {
			return fmt.Errorf("waiting for the cache to show the last status: %w", err)
		}
	}
	return nil
}

// plan decides everything about a set's pods, and fills in the counts of st.
func (l *loop) plan(m *memory, st *status) (*survey, progress, []podWrite) {
	t, now := m.target, time.Now()
	if !m.bareCounted.Swap(true) {
		m.bare = l.countBare(t.Set)
	}
	s := l.survey(t)
	m.ledger.reconcile(s.matched)
	writes := t.writes(s, writeInputs{now: now, revision: st.LatestRevision, inDoubt: m.ledger.inDoubt, rivals: l.rivalsOf(t)})
	if len(writes) == 0 {
		m.writeFailure = ""
	}
	p := l.progress(t, s, now, m.writeFailure)
	st.count(s, m.bare)
	m.pace(time.Since(now), p.reason == reasonProgressing)
	if !p.stallsAt.IsZero() {
		l.queue.AddAfter(t.Name, p.stallsAt.Sub(now))
	}
	return s, p, writes
}

func (f *Feature) progress(t *target, s *survey, now time.Time, writeFailure string) progress {
	stored := statusOf(t.Set)
	return t.progress(s, outlook{
		now: now, wasComplete: stored.completeAt(t.Generation), writeFailure: writeFailure,
		whyRecreate: func(m *member) string { return f.whyRecreate(t, m.stamp.imagelessHash) },
	})
}

// report publishes where a set stands. s is nil if its pods were not surveyed.
func (l *loop) report(ctx context.Context, m *memory, set *sidecar.Set, st status, p progress, s *survey) error {
	now, was := time.Now(), statusOf(set)
	st.conclude(set.Generation, p, now)
	l.metrics.observe(set.Name, &st, p, len(m.reported))
	patch := st.patchFor(set)
	if patch == nil {
		return nil
	}
	// People and injection wait for a new generation and revision; counts can wait a little.
	if was.ObservedGeneration == st.ObservedGeneration && was.LatestRevision == st.LatestRevision {
		if wait := m.throttle.take(now); wait > 0 {
			l.queue.AddAfter(set.Name, wait)
			return nil
		}
	}
	stored, err := l.env.Client.Patch(ctx, sidecar.Resource.At(kube.Key{Name: set.Name}).Subresource("status"), types.MergePatchType, patch)
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	m.setVersion = kube.ResourceVersionOf(stored)
	if set.Err == nil { // package sidecar has the event for an unusable set
		l.announce(m.target, &was, &st, p, s)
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
