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
	// maxConflictEvents keeps a large workload whose template has moved from flooding the events.
	maxConflictEvents = 20
)

// A controller is one term as leader. It works on one workload at a time, with all the objects that concern it.
type controller struct {
	*Feature
	queue         *kube.Queue[target]
	followedSince sync.Map // schema.GroupKind to time.Time
}

func newController(f *Feature) *controller {
	return &controller{Feature: f, queue: kube.NewQueue[target](f.env.Log)}
}

// Run records pods and generates objects until ctx ends.
func (f *Feature) Run(ctx context.Context) {
	c := newController(f)
	c.states.Notify(ctx, c.stateChanged)
	c.pods.Notify(ctx, c.podChanged)
	c.nodes.Notify(ctx, c.nodeChanged)
	c.watchWorkloads(ctx, c.statefulSets)
	var running sync.WaitGroup
	running.Go(func() { c.followKinds(ctx) })
	c.queue.Run(ctx, workers, c.sync)
	running.Wait()
}

func (c *controller) stateChanged(change kube.Change[*state]) {
	for _, s := range []*state{change.Old, change.New} {
		if s != nil {
			c.queue.Add(s.target())
		}
	}
	// It may be in the way of, or generated for, a workload of its own name.
	for _, kind := range c.supportedKinds() {
		c.queue.Add(target{kind.GroupKind(), change.Key.Namespace, change.Key.Name})
	}
}

func (c *controller) podChanged(change kube.Change[*pod]) {
	for _, p := range []*pod{change.Old, change.New} {
		if p != nil {
			c.queue.Add(p.owner)
		}
	}
}

func (c *controller) nodeChanged(change kube.Change[*node]) {
	if !change.Exists || change.Existed && maps.Equal(change.Old.labels, change.New.labels) {
		return
	}
	for _, p := range c.podsByNode.Get(change.Key.Name) {
		c.queue.Add(p.owner)
	}
}

func (c *controller) watchWorkloads(ctx context.Context, s *source) {
	s.store.Notify(ctx, func(change kube.Change[*workload]) {
		c.queue.Add(target{s.resource.GVK().GroupKind(), change.Key.Namespace, change.Key.Name})
	})
}

func (c *controller) sync(ctx context.Context, t target) error {
	src, unavailable := c.sourceOf(t.GroupKind)
	w := c.cachedWorkload(t)
	var errs []error
	conflicting := c.statesByTarget.Get(t.key())
	for _, s := range conflicting {
		if s.Deleting {
			continue
		}
		if why, inactive := whyInactive(s, conflicting); inactive {
			errs = append(errs, c.hold(ctx, s, why))
		} else if src == nil {
			errs = append(errs, c.hold(ctx, s, unavailable))
		} else {
			errs = append(errs, c.record(ctx, s, src, w))
		}
	}
	if src != nil && w != nil {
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
	return c.writeStatus(ctx, s, heldStatus(s, why, time.Now()))
}

func (c *controller) record(ctx context.Context, s *state, src *source, w *workload) error {
	next := c.statusFor(s, w)
	if forgets(s.status, next) {
		// A record cannot be had back, and the cache may not show a new or a grown workload yet.
		var err error
		if w, err = c.readWorkload(ctx, src, s.target()); err != nil {
			return err
		}
		next = c.statusFor(s, w)
	}
	if w != nil {
		warnings := templateConflicts(s, next.PodStates, w)
		for _, message := range warnings[:min(len(warnings), maxConflictEvents)] {
			c.env.Events.Warning(s.ref(), "RecordOverridesTemplate", message)
		}
	}
	return c.writeStatus(ctx, s, next)
}

func (f *Feature) statusFor(s *state, w *workload) status {
	nodeNamed := func(name string) (*node, bool) { return f.nodes.Get(kube.Key{Name: name}) }
	return nextStatus(s, w, f.podsByOwner.Get(s.target().key()), nodeNamed, time.Now())
}

// readWorkload asks the API server. It returns nil only if that knows the kind and has no such object.
func (c *controller) readWorkload(ctx context.Context, src *source, t target) (*workload, error) {
	obj, err := c.env.Client.Get(ctx, src.resource.At(kube.Key{Namespace: t.namespace, Name: t.name}))
	if err == nil {
		return src.decode(obj), nil
	}
	if apierrors.IsNotFound(err) && !kube.IsNotServed(err) {
		return nil, nil //nolint:nilnil // absence is an answer
	}
	return nil, fmt.Errorf("confirm %s: %w", t, err)
}

func (c *controller) writeStatus(ctx context.Context, s *state, next status) error {
	if patch := statusPatch(s, next); patch != nil {
		_, err := c.env.Client.Patch(ctx, stateResource.At(s.Key()).Subresource("status"), types.MergePatchType, patch)
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("write the status of %s: %w", s.Name, err)
		}
	}
	return nil
}

func (c *controller) generate(ctx context.Context, src *source, w *workload) error {
	g, namesake := c.generationFor(w)
	var err error
	switch g.action {
	case leave:
	case reportClash:
		c.env.Events.Warning(w.ObjectRef(src.resource), "PersistentPodStateClash", g.why)
	case reportInvalid:
		c.env.Events.Warning(w.ObjectRef(src.resource), "InvalidAnnotation", g.why)
	case create:
		_, err = c.env.Client.Create(ctx, stateResource.In(w.Namespace), g.body)
	case update:
		_, err = c.env.Client.Patch(ctx, stateResource.At(w.Key()), types.MergePatchType, g.body)
	case remove:
		err = c.removeGenerated(ctx, src, w, namesake)
	}
	if err == nil || apierrors.IsAlreadyExists(err) || kube.IsStale(err) {
		return nil // if the cache was behind, its catching up starts another sync
	}
	c.env.Events.Warning(w.ObjectRef(src.resource), "FailedGenerate", fmt.Sprintf("Cannot write PersistentPodState %s: %v", w.Name, err))
	return fmt.Errorf("generate the PersistentPodState of %s: %w", w.target(), err)
}

// removeGenerated deletes an object, and its records with it, only on the API server's word.
func (c *controller) removeGenerated(ctx context.Context, src *source, w *workload, s *state) error {
	live, err := c.readWorkload(ctx, src, w.target())
	if err != nil || live == nil || planGeneration(live, s, nil).action != remove {
		return err
	}
	return c.env.Client.Delete(ctx, stateResource.At(s.Key()), s.Exactly())
}

func (s *state) ref() kube.ObjectRef { return s.ObjectRef(stateResource) }
