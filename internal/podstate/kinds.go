package podstate

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	// The delays between looks at a kind that is not served.
	firstKindCheck, lastKindCheck = 100 * time.Millisecond, 5 * time.Second
	// kindTimeout is how long a kind may take to be listed before it is reported as unavailable.
	kindTimeout = 3 * time.Second
)

// A source is the watch of one kind of workload.
type source struct {
	resource kube.Resource
	store    *kube.Store[*workload]
}

func (f *Feature) newSource(stores *kube.StoreGroup, resource kube.Resource) *source {
	s := &source{resource: resource}
	s.store = kube.NewStore(stores, kube.Query{Resource: resource}, func(_ kube.Key, obj *jsondoc.Value) (*workload, bool) {
		w := s.decode(obj)
		if w.size > maxCachedWorkloadSize && !stores.Filled() {
			w.trim()
		}
		return w, true
	})
	s.store.OnChange(f.workloadChanged)
	return s
}

func (s *source) decode(obj *jsondoc.Value) *workload {
	return decodeWorkload(s.resource.APIVersion(), s.resource.Kind, obj)
}

// sourceOf returns the source of a kind, or why the kind is not watched.
func (f *Feature) sourceOf(kind schema.GroupKind) (*source, readyCondition) {
	if !supports(f.supportedKinds(), kind) {
		return nil, readyCondition{reasonUnsupportedKind, unsupported(kind)}
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	if s := f.sources[kind]; s != nil && s.store.Served() {
		return s, readyCondition{}
	}
	return nil, readyCondition{reasonKindUnavailable, fmt.Sprintf(
		"%s cannot be listed, so the records stay as they are; install its CRD, and let Graft get, list and watch it", kind)}
}

// cachedWorkload returns nil if the workload is absent, or its kind is not watched here.
func (f *Feature) cachedWorkload(t target) *workload {
	src, _ := f.sourceOf(t.GroupKind)
	if src == nil {
		return nil
	}
	w, _ := src.store.Get(kube.Key{Namespace: t.namespace, Name: t.name})
	return w
}

func (f *Feature) setSource(kind schema.GroupKind, s *source) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.sources[kind] = s
}

// followKinds watches every supported kind but apps' StatefulSet, as the allow-list changes, until ctx ends.
// Each has its own store group, so one that is missing or forbidden holds up nothing else.
func (c *controller) followKinds(ctx context.Context) {
	changed := make(chan struct{}, 1)
	c.config.Notify(ctx, func(kube.Change[*allowList]) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	stops := map[schema.GroupVersionKind]func(){}
	for ctx.Err() == nil {
		kinds := c.supportedKinds()
		for kind, stop := range stops {
			if !slices.Contains(kinds, kind) {
				stop()
				delete(stops, kind)
			}
		}
		for _, kind := range kinds {
			if kind != appsStatefulSet && stops[kind] == nil {
				stops[kind] = c.startKind(ctx, kind)
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	for _, stop := range stops {
		stop()
	}
}

func (c *controller) startKind(ctx context.Context, kind schema.GroupVersionKind) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	c.followedSince.Store(kind.GroupKind(), time.Now())
	var running sync.WaitGroup
	running.Go(func() {
		c.enqueueKind(kind.GroupKind())
		c.followKind(ctx, kind)
		c.enqueueKind(kind.GroupKind())
	})
	return func() { cancel(); running.Wait() }
}

func (c *controller) followKind(ctx context.Context, kind schema.GroupVersionKind) {
	resource, ok := c.discover(ctx, kind)
	if !ok {
		return
	}
	stores := c.env.Stores.NewStoreGroup()
	s := c.newSource(stores, resource)
	c.watchWorkloads(ctx, s)
	defer stores.Start()()
	c.setSource(kind.GroupKind(), s)
	defer c.setSource(kind.GroupKind(), nil)
	for served := false; s.store.Until(ctx, func() bool { return s.store.Served() != served }) == nil; served = !served {
		// Syncs were postponed while the kind was not listed.
		c.enqueueKind(kind.GroupKind())
		for _, w := range s.store.All() {
			c.queue.Add(w.target())
		}
	}
}

func (c *controller) discover(ctx context.Context, kind schema.GroupVersionKind) (kube.Resource, bool) {
	for delay := firstKindCheck; ; delay = min(2*delay, lastKindCheck) {
		resource, err := c.env.Client.Discover(ctx, kind)
		if err == nil {
			return resource, true
		}
		if delay == firstKindCheck && kind != kruiseStatefulSet && ctx.Err() == nil {
			c.env.Log.Warn("a listed workload kind is not served; waiting for it", "kind", kind.String(), "err", err)
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return resource, false
		}
	}
}

// postpone asks for another sync later, if t's kind has not had time to be listed yet.
func (c *controller) postpone(t target) bool {
	left := kindTimeout
	if since, ok := c.followedSince.Load(t.GroupKind); ok {
		left -= time.Since(since.(time.Time))
	}
	if left > 0 {
		c.queue.AddAfter(t, left)
	}
	return left > 0
}

func (c *controller) enqueueKind(kind schema.GroupKind) {
	for _, s := range c.states.All() {
		if t := s.target(); t.GroupKind == kind {
			c.queue.Add(t)
		}
	}
}
