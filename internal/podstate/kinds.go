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
	// kindPatience is how long a kind may take to be listed before it is reported as unavailable.
	kindPatience = 3 * time.Second
)

// A source is the watch of one kind of workload.
type source struct {
	resource kube.Resource
	store    *kube.Store[*workload]
}

func newSource(scope *kube.StoreGroup, resource kube.Resource) *source {
	s := &source{resource: resource}
	s.store = kube.NewStore(scope, kube.Query{Resource: resource}, func(_ kube.Key, obj *jsondoc.Value) (*workload, bool) {
		return s.decode(obj), true
	})
	return s
}

func (s *source) decode(obj *jsondoc.Value) *workload {
	return decodeWorkload(s.resource.APIVersion(), s.resource.Kind, obj)
}

// sourceOf returns the source of a kind, or why there is none to be trusted.
func (f *Feature) sourceOf(kind schema.GroupKind) (*source, verdict) {
	if !supports(f.supportedKinds(), kind) {
		return nil, verdict{reasonUnsupportedKind, unsupported(kind)}
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	if s := f.sources[kind]; s != nil && s.store.Served() {
		return s, verdict{}
	}
	return nil, verdict{reasonKindUnavailable, fmt.Sprintf(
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

// followKinds watches every supported kind but apps' own, as the allow-list changes, until ctx ends.
// Each has a scope of its own, so one that is missing or forbidden holds up nothing else.
func (l *loop) followKinds(ctx context.Context) {
	changed := make(chan struct{}, 1)
	l.config.Notify(ctx, func(kube.Change[*allowList]) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	stops := map[schema.GroupVersionKind]func(){}
	for ctx.Err() == nil {
		kinds := l.supportedKinds()
		for kind, stop := range stops {
			if !slices.Contains(kinds, kind) {
				stop()
				delete(stops, kind)
			}
		}
		for _, kind := range kinds {
			if kind != appsStatefulSet && stops[kind] == nil {
				stops[kind] = l.startKind(ctx, kind)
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

func (l *loop) startKind(ctx context.Context, kind schema.GroupVersionKind) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	l.followedSince.Store(kind.GroupKind(), time.Now())
	var running sync.WaitGroup
	running.Go(func() {
		l.enqueueKind(kind.GroupKind())
		l.followKind(ctx, kind)
		l.enqueueKind(kind.GroupKind())
	})
	return func() { cancel(); running.Wait() }
}

func (l *loop) followKind(ctx context.Context, kind schema.GroupVersionKind) {
	resource, ok := l.discover(ctx, kind)
	if !ok {
		return
	}
	scope := l.env.Stores.NewStoreGroup()
	s := newSource(scope, resource)
	l.watchWorkloads(ctx, s)
	defer scope.Start()()
	l.setSource(kind.GroupKind(), s)
	defer l.setSource(kind.GroupKind(), nil)
	for served := false; s.store.Until(ctx, func() bool { return s.store.Served() != served }) == nil; served = !served {
		// What was enqueued while the kind could not be trusted was put off.
		l.enqueueKind(kind.GroupKind())
		for _, w := range s.store.All() {
			l.queue.Add(w.target())
		}
	}
}

func (l *loop) discover(ctx context.Context, kind schema.GroupVersionKind) (kube.Resource, bool) {
	for delay := firstKindCheck; ; delay = min(2*delay, lastKindCheck) {
		resource, err := l.env.Client.Discover(ctx, kind)
		if err == nil {
			return resource, true
		}
		if delay == firstKindCheck && kind != kruiseStatefulSet && ctx.Err() == nil {
			l.env.Log.Warn("a listed workload kind is not served; waiting for it", "kind", kind.String(), "err", err)
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return resource, false
		}
	}
}

// putOff asks for another pass later, if t's kind has not had time to be listed yet.
func (l *loop) putOff(t target) bool {
	left := kindPatience
	if since, ok := l.followedSince.Load(t.GroupKind); ok {
		left -= time.Since(since.(time.Time))
	}
	if left > 0 {
		l.queue.AddAfter(t, left)
	}
	return left > 0
}

func (l *loop) enqueueKind(kind schema.GroupKind) {
	for _, s := range l.states.All() {
		if t := s.target(); t.GroupKind == kind {
			l.queue.Add(t)
		}
	}
}
