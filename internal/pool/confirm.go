package pool

// The caches of apps, overriders and workloads each follow a watch of their own,
// so one may be ahead of another. Before a sync writes, it asks the API server
// whether the caches have missed something that would change the write.

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
)

// confirmInputs returns errStale if the app or its overrider has changed since the
// sync began. The first call asks the API server, and later ones the caches.
func (s *appSync) confirmInputs(ctx context.Context, action verb) error {
	ref := s.app.Ref()
	app, _ := s.apps[ref.Kind].Get(ref.Key())
	overrider := s.cachedOverrider(ref)
	if !s.confirmed {
		var err error
		if app, err = s.CurrentApp(ctx, ref); err != nil {
			return err
		}
		if overrider, err = s.currentOverrider(ctx, action); err != nil {
			return err
		}
		s.confirmed = true
	}
	if app == nil || app.Deleting || app.UID != s.app.UID || app.Generation != s.app.Generation || versionOf(overrider) != versionOf(s.overrider) {
		s.listings.expire(ref.Namespace)
		return errStale
	}
	return nil
}

func (s *appSync) currentOverrider(ctx context.Context, action verb) (*api.Overrider, error) {
	if action != verbCreate {
		overriders, err := s.CurrentOverriders(ctx, s.app.Ref())
		return oldest(overriders), err
	}
	listed, err := s.listing(ctx)
	if err != nil {
		return nil, err
	}
	return oldest(listed.overriders[s.app.Ref()]), nil
}

// addUncached runs before any create. It finds the app's workloads that the
// cache lacks, because the cache is behind or someone removed their pool label.
// A create would not fail for these if they were taken over under another name.
func (s *appSync) addUncached(ctx context.Context) error {
	listed, err := s.listing(ctx)
	if err != nil {
		return err
	}
	candidates := s.store.candidates(s.app)
	for _, found := range listed.uncached {
		if !found.isCandidateFor(s.app) || slices.ContainsFunc(candidates, func(w *workload) bool { return w.UID == found.UID }) {
			continue
		}
		w, err := s.readWorkload(ctx, found.Key())
		if err != nil {
			return err
		}
		if w != nil && w.pool != "" {
			candidates = append(candidates, w.summary())
		}
	}
	s.live, s.spare = assign(s.app, candidates, s.started)
	return nil
}

// readWorkload reads a whole workload from the API server. It returns nil if
// that is gone, or if the app neither owns it nor could adopt it.
func (s *appSync) readWorkload(ctx context.Context, key kube.Key) (*workload, error) {
	obj, err := s.env.Client.Get(ctx, s.store.resource.At(key))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s %s: %w", s.store.resource.Kind, key, err)
	}
	if w := decodeWorkload(obj); w.isCandidateFor(s.app) {
		return w, nil
	}
	return nil, nil
}

// A listing is what the API server said about one namespace and one kind of workload.
type listing struct {
	uncached   []*workload                  // summaries of the apps' workloads that the cache lacked
	overriders map[api.Ref][]*api.Overrider // summaries, by subject
}

// listing returns a listing that is newer than every change that could have made this sync create a workload.
func (s *appSync) listing(ctx context.Context) (*listing, error) {
	namespace, store := s.app.Namespace, s.store
	return s.listings.get(namespace, s.app.WorkloadKind, func() (*listing, error) {
		listed := &listing{overriders: map[api.Ref][]*api.Overrider{}}
		query := kube.Query{Resource: store.resource, Namespace: namespace, MetadataOnly: true}
		_, err := s.env.Client.List(ctx, query, func(obj *jsondoc.Value) {
			w := decodeSummary(obj)
			cached, _ := store.Get(w.Key())
			if (w.owner.IsApp() || !w.controlled && w.pool != "") && (cached == nil || cached.UID != w.UID) {
				listed.uncached = append(listed.uncached, w)
			}
		})
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", store.resource, err)
		}
		overriders, err := s.listOverriders(ctx, namespace)
		for _, o := range overriders {
			listed.overriders[o.Subject] = append(listed.overriders[o.Subject], o)
		}
		return listed, err
	})
}

// maxListingAge bounds how long an unused listing takes up memory.
const maxListingAge = time.Minute

// listings lets the apps of a namespace share a listing. A new NodePool makes 300
// apps create a workload each, and 300 lists of the namespace would cost 300
// times as much as one. The controller expires a listing when an app, an
// overrider or a NodePool changes, and when a workload leaves the cache.
type listings struct {
	mu          sync.Mutex
	byNamespace map[string]*namespaceListings
}

type namespaceListings struct {
	mu     sync.Mutex // held during a list, so that other workers wait for its result
	byKind map[string]*listing
}

func (l *listings) get(namespace, kind string, list func() (*listing, error)) (*listing, error) {
	shared := l.of(namespace)
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.byKind[kind] == nil {
		listed, err := list()
		if err != nil {
			return nil, err
		}
		shared.byKind[kind] = listed
	}
	return shared.byKind[kind], nil
}

func (l *listings) of(namespace string) *namespaceListings {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byNamespace == nil {
		l.byNamespace = map[string]*namespaceListings{}
	}
	if l.byNamespace[namespace] == nil {
		l.byNamespace[namespace] = &namespaceListings{byKind: map[string]*listing{}}
		time.AfterFunc(maxListingAge, func() { l.expire(namespace) })
	}
	return l.byNamespace[namespace]
}

func (l *listings) expire(namespace string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byNamespace, namespace)
}

func (l *listings) expireAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.byNamespace)
}
