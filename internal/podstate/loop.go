package podstate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

const (
	workers = 2
	// maxOverruledEvents keeps a large workload whose template has moved from flooding the events.
	maxOverruledEvents = 20
)

// A loop is one term as leader. It works on one workload at a time, with all the objects that concern it.
type loop struct {
	*Feature
	queue         *kube.Queue[target]
	followedSince sync.Map // schema.GroupKind to time.Time
}

func newLoop(f *Feature) *loop { return &loop{Feature: f, queue: kube.NewQueue[target](f.env.Log)} }

// Run records pods and generates objects until ctx ends.
func (f *Feature) Run(ctx context.Context) {
	l := newLoop(f)
	l.states.Notify(ctx, l.stateChanged)
	l.pods.Notify(ctx, l.podChanged)
	l.nodes.Notify(ctx, l.nodeChanged)
	l.watchWorkloads(ctx, l.statefulSets)
	var running sync.WaitGroup
	running.Go(func() { l.followKinds(ctx) })
	l.queue.Run(ctx, workers, l.reconcile)
	running.Wait()
}

func (l *loop) stateChanged(c kube.Change[*state]) {
	for _, s := range []*state{c.Old, c.New} {
		if s != nil {
			l.queue.Add(s.target())
		}
	}
	// It may be in the way of, or generated for, a workload of its own name.
	for _, kind := range l.supportedKinds() {
		l.queue.Add(target{kind.GroupKind(), c.Key.Namespace, c.Key.Name})
	}
}

func (l *loop) podChanged(c kube.Change[*pod]) {
	for _, p := range []*pod{c.Old, c.New} {
		if p != nil {
			l.queue.Add(p.owner)
		}
	}
}

func (l *loop) nodeChanged(c kube.Change[*node]) {
	if !c.Exists || c.Existed && maps.Equal(c.Old.labels, c.New.labels) {
		return
	}
	for _, p := range l.podsByNode.Get(c.Key.Name) {
		l.queue.Add(p.owner)
	}
}

func (l *loop) watchWorkloads(ctx context.Context, s *source) {
	s.store.Notify(ctx, func(c kube.Change[*workload]) {
		l.queue.Add(target{s.resource.GVK().GroupKind(), c.Key.Namespace, c.Key.Name})
	})
}

func (l *loop) reconcile(ctx context.Context, t target) error {
	src, unavailable := l.sourceOf(t.GroupKind)
	w := l.cachedWorkload(t)
	var errs []error
	rivals := l.statesByTarget.Get(t.key())
	for _, s := range rivals {
		if s.Deleting {
			continue
		}
		if objection, objects := objectionTo(s, rivals); objects {
			errs = append(errs, l.hold(ctx, s, objection))
		} else if src == nil {
			errs = append(errs, l.hold(ctx, s, unavailable))
		} else {
			errs = append(errs, l.record(ctx, s, src, w))
		}
	}
	if src != nil && w != nil {
		errs = append(errs, l.generate(ctx, src, w))
	}
	return errors.Join(errs...)
}

// hold says on s why it is not recording, and leaves its records as they are.
func (l *loop) hold(ctx context.Context, s *state, why verdict) error {
	// A new leader finds every custom kind unavailable until it has listed it.
	if why.reason == reasonKindUnavailable && l.putOff(s.target()) {
		return nil
	}
	l.env.Events.Warning(s.subject(), why.reason, why.message)
	return l.writeStatus(ctx, s, heldStatus(s, why, time.Now()))
}

func (l *loop) record(ctx context.Context, s *state, src *source, w *workload) error {
	next := l.statusFor(s, w)
	if forgets(s.status, next) {
		// A record cannot be had back, and the cache may not show a new or a grown workload yet.
		var err error
		if w, err = l.readWorkload(ctx, src, s.target()); err != nil {
			return err
		}
		next = l.statusFor(s, w)
	}
	if w != nil {
		warnings := overruled(s, next.PodStates, w)
		for _, message := range warnings[:min(len(warnings), maxOverruledEvents)] {
			l.env.Events.Warning(s.subject(), "RecordOverridesTemplate", message)
		}
	}
	return l.writeStatus(ctx, s, next)
}

func (f *Feature) statusFor(s *state, w *workload) status {
	nodeNamed := func(name string) (*node, bool) { return f.nodes.Get(kube.Key{Name: name}) }
	return nextStatus(s, w, f.podsByOwner.Get(s.target().key()), nodeNamed, time.Now())
}

// readWorkload asks the API server. It returns nil only if that knows the kind and has no such object.
func (l *loop) readWorkload(ctx context.Context, src *source, t target) (*workload, error) {
	obj, err := l.env.Client.Get(ctx, src.resource.At(kube.Key{Namespace: t.namespace, Name: t.name}))
	if err == nil {
		return src.decode(obj), nil
	}
	if apierrors.IsNotFound(err) && !kube.IsNotServed(err) {
		return nil, nil //nolint:nilnil // absence is an answer
	}
	return nil, fmt.Errorf("confirm %s: %w", t, err)
}

func (l *loop) writeStatus(ctx context.Context, s *state, next status) error {
	if patch := statusPatch(s, next); patch != nil {
		_, err := l.env.Client.Patch(ctx, stateResource.At(s.Key()).Subresource("status"), types.MergePatchType, patch)
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("write the status of %s: %w", s.Name, err)
		}
	}
	return nil
}

func (l *loop) generate(ctx context.Context, src *source, w *workload) error {
	g, namesake := l.generationFor(w)
	var err error
	switch g.action {
	case leave:
	case reportClash:
		l.env.Events.Warning(w.ObjectRef(src.resource), "PersistentPodStateClash", g.why)
	case reportInvalid:
		l.env.Events.Warning(w.ObjectRef(src.resource), "InvalidAnnotation", g.why)
	case create:
		_, err = l.env.Client.Create(ctx, stateResource.In(w.Namespace), g.body)
	case update:
		_, err = l.env.Client.Patch(ctx, stateResource.At(w.Key()), types.MergePatchType, g.body)
	case remove:
		err = l.removeGenerated(ctx, src, w, namesake)
	}
	if err == nil || apierrors.IsAlreadyExists(err) || kube.IsStale(err) {
		return nil // if the cache was behind, its catching up starts another pass
	}
	l.env.Events.Warning(w.ObjectRef(src.resource), "FailedGenerate", fmt.Sprintf("Cannot write PersistentPodState %s: %v", w.Name, err))
	return fmt.Errorf("generate the PersistentPodState of %s: %w", w.target(), err)
}

// removeGenerated deletes an object, and its records with it, only on the API server's word.
func (l *loop) removeGenerated(ctx context.Context, src *source, w *workload, s *state) error {
	live, err := l.readWorkload(ctx, src, w.target())
	if err != nil || live == nil || planGeneration(live, s, nil).action != remove {
		return err
	}
	return l.env.Client.Delete(ctx, stateResource.At(s.Key()), s.Exactly())
}

func (s *state) subject() kube.ObjectRef { return s.ObjectRef(stateResource) }
