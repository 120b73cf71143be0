package podstate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
)

// maxConflictEvents keeps a large workload whose template has moved from flooding the events.
const maxConflictEvents = 20

func (c *controller) sync(ctx context.Context, t target) error {
	src, unavailable := c.sourceOf(t.GroupKind)
	states, w := c.statesByTarget.Get(t.key()), c.cachedWorkload(t)
	if src == nil {
		w = nil
	}
	if w != nil && w.trimmed && (len(states) > 0 || w.generate) {
		var err error
		w, err = c.readWorkload(ctx, src, w)
		if w == nil {
			return err
		}
	}
	var errs []error
	for _, cached := range states {
		s, err := c.wholeState(ctx, cached)
		if s == nil || s.Deleting {
			errs = append(errs, err)
		} else if why, inactive := whyInactive(s, states); inactive {
			errs = append(errs, c.hold(ctx, s, why))
		} else if src == nil {
			errs = append(errs, c.hold(ctx, s, unavailable))
		} else {
			errs = append(errs, c.record(ctx, s, src, w))
		}
	}
	if w != nil {
		errs = append(errs, c.generate(ctx, src, w))
	}
	return errors.Join(errs...)
}

// hold says on s why it is not recording, and leaves its records as they are.
func (c *controller) hold(ctx context.Context, s *state, why readyCondition) error {
	// A new leader finds every custom kind unavailable until it has listed it.
	if why.reason == reasonKindUnavailable && c.postpone(s.target()) {
		return nil
	}
	c.env.Events.Warning(s.ref(), why.reason, why.message)
	backup, _ := encodeBackup(s.UID, s.records)
	return c.save(ctx, s, s.statusWith(s.records, why, time.Now()), backup)
}

// record brings the records of s up to date. w is nil if the workload is absent.
func (c *controller) record(ctx context.Context, s *state, src *source, w *workload) error {
	c.podsInUse.RLock()
	defer c.podsInUse.RUnlock()
	if w != nil && !w.Deleting && !c.hasPods {
		return nil // followPods queues it again once they are listed
	}
	earlier, workloadUID := s.records, s.status.WorkloadUID
	if c.deletions.endsRecords(s) {
		earlier, workloadUID = nil, ""
	}
	records, ready := earlier, noWorkload(s.target())
	var readErr error
	if w != nil && !w.Deleting {
		pods := c.podsOf(w)
		records = nextRecords(&s.spec, earlier, w, pods, c.nodeLabels)
		if dropsAny(earlier, records) {
			// A record cannot be had back, and the cache may not show yet that the workload has grown.
			live, err := c.readWorkload(ctx, src, w)
			if live == nil || live.Deleting {
				return err
			}
			records = nextRecords(&s.spec, earlier, live, pods, c.nodeLabels)
		}
		var leftOut []string
		leftOut, readErr = c.recordAnnotations(ctx, s, recordedPods(pods, c.nodeLabels), records)
		workloadUID, ready = w.UID, recording(s.target())
		if len(leftOut) > 0 {
			ready = readyCondition{reasonTooLarge, fmt.Sprintf("the recorded annotations would exceed 1 MiB, so those of %s are not recorded; "+
				"list fewer keys in spec.persistentPodAnnotations", message.List(leftOut, ", ", 5))}
		}
		conflicts := templateConflicts(s, records, w)
		for _, conflict := range conflicts[:min(len(conflicts), maxConflictEvents)] {
			c.env.Events.Warning(s.ref(), "RecordOverridesTemplate", conflict)
		}
	}
	backup, complete := encodeBackup(s.UID, records)
	if !complete && ready.reason == reasonRecording {
		ready = readyCondition{reasonTooLarge, "the records do not fit in the annotation " + backupAnnotation +
			", so a backup without status would lose some; list fewer keys"}
	}
	if ready.reason == reasonTooLarge {
		c.env.Events.Warning(s.ref(), ready.reason, ready.message)
	}
	next := s.statusWith(records, ready, time.Now())
	next.WorkloadUID = workloadUID
	return errors.Join(c.save(ctx, s, next, backup), readErr)
}

// save writes the status and then the copy of its records. In that order, a
// restored copy is never replaced before its records are in the status.
func (c *controller) save(ctx context.Context, s *state, next status, backup string) error {
	version := s.Version
	patch := func(part, subresource, goal string, path jsondoc.Path, value jsondoc.Raw) (held, err error) {
		return c.write(s.target(), writeKey{s.ref(), part}, goal, func() error {
			body := kube.PatchAt(version)
			body.Set(path, value)
			stored, err := c.env.Client.Patch(ctx, stateResource.At(s.Key()).Subresource(subresource), types.MergePatchType, body.Raw())
			if err == nil {
				version = kube.ResourceVersionOf(stored)
			}
			return asRefusalIfTooLarge(err)
		})
	}
	var held, err error
	if change := statusChange(s.status, next); change != nil {
		held, err = patch("status", "status", next.goal(), jsondoc.Path{"status"}, change)
	}
	if held == nil && err == nil && backup != s.backup && s.err == nil {
		value := jsondoc.Raw("null")
		if backup != "" {
			value = jsondoc.String(backup)
		}
		var copyHeld error
		copyHeld, err = patch("copy of the records", "", backup, annotationsPath.Key(backupAnnotation), value)
		if copyHeld != nil {
			c.env.Events.Warning(s.ref(), reasonWriteFailed, fmt.Sprintf("cannot keep the annotation %s: %v", backupAnnotation, copyHeld))
		}
	}
	if held != nil {
		why := writeFailed(held)
		c.env.Events.Warning(s.ref(), why.reason, why.message)
		// The condition alone may still be accepted. A writer who undoes the status would undo that too.
		next = s.statusWith(s.status.PodStates, why, time.Now())
		if change := statusChange(s.status, next); change != nil && !errors.Is(held, kube.ErrUndone) {
			_, err = patch("condition", "status", why.reason, jsondoc.Path{"status"}, change)
		}
	}
	if err != nil && !kube.IsStale(err) {
		return err
	}
	if version == s.Version {
		return nil // after a conflict, the cache's catching up queues the workload again
	}
	return c.states.WaitForVersion(ctx, version)
}

// asRefusalIfTooLarge recognizes etcd's limit, which the API server passes on as an internal error.
func asRefusalIfTooLarge(err error) error {
	if err != nil && (strings.Contains(err.Error(), "request is too large") || strings.Contains(err.Error(), "message larger than max")) {
		return apierrors.NewRequestEntityTooLargeError("etcd cannot store the object")
	}
	return err
}

// generate creates, updates or deletes the object that a workload's annotations ask for.
func (c *controller) generate(ctx context.Context, src *source, w *workload) error {
	namesake, _ := c.states.Get(w.Key())
	if w.generate && namesake != nil {
		var err error
		namesake, err = c.wholeState(ctx, namesake)
		if namesake == nil {
			return err
		}
	}
	states := c.statesByTarget.Get(w.target().key())
	g := planGeneration(w, namesake, states)
	if g.action == remove || g.action == adopt {
		// Both lose the records if the cache is behind: the garbage collector deletes an object whose owner is gone.
		live, err := c.readWorkload(ctx, src, w)
		if live == nil || planGeneration(live, namesake, states).action != g.action {
			return err
		}
	}
	about := w.ObjectRef(src.resource)
	var send func() error
	switch g.action {
	case leave:
		return nil
	case reportClash:
		c.env.Events.Warning(about, "PersistentPodStateClash", g.why)
		return nil
	case reportInvalid:
		c.env.Events.Warning(about, "InvalidAnnotation", g.why)
		return nil
	case create:
		send = func() error {
			_, err := c.env.Client.Create(ctx, stateResource.In(w.Namespace), g.body)
			return err
		}
	case update, adopt:
		send = func() error {
			_, err := c.env.Client.Patch(ctx, stateResource.At(w.Key()), types.MergePatchType, g.body)
			return err
		}
	case remove:
		send = func() error { return c.env.Client.Delete(ctx, stateResource.At(w.Key()), namesake.Exactly()) }
	}
	held, err := c.write(w.target(), writeKey{about, "PersistentPodState"}, string(jsondoc.Encode(w.asked)), send)
	if apierrors.IsAlreadyExists(err) || kube.IsStale(err) {
		return nil // the cache is behind, and its catching up queues the workload again
	}
	if failure := errors.Join(held, err); failure != nil {
		c.env.Events.Warning(about, "FailedGenerate", fmt.Sprintf("Cannot write PersistentPodState %s: %v", w.Name, failure))
	}
	return err
}
