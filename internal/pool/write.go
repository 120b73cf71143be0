package pool

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// confirm goes before every write. The first time it asks the API server whether
// the app and its overrider are still what the cache says, since their watches
// are in no order with each other; after that, whether the cache has moved on.
func (s *appSync) confirm(ctx context.Context) error {
	ref := s.app.Ref()
	app, _ := s.apps[ref.Kind].Get(ref.Key())
	overrider := s.Overrider(ref)
	if !s.confirmed {
		var err error
		if app, err = s.CurrentApp(ctx, ref); err != nil {
			return err
		}
		overriders, err := s.CurrentOverriders(ctx, ref)
		if err != nil {
			return err
		}
		overrider, s.confirmed = oldest(overriders), true
	}
	if app == nil || app.Deleting || app.UID != s.app.UID || app.Generation != s.app.Generation || versionOf(overrider) != versionOf(s.overrider) {
		return errStale
	}
	return nil
}

// findStrays goes before any create. It asks the API server for workloads of the
// app's that the cache lacks, because it lags or someone took their label off.
// A name alone is no guard against a second workload, as one that was taken over has a random name.
func (s *appSync) findStrays(ctx context.Context) error {
	candidates := s.store.candidates(s.app)
	known := map[types.UID]bool{}
	for _, w := range candidates {
		known[w.UID] = true
	}
	var strays []kube.Key
	query := kube.Query{Resource: s.store.resource, Namespace: s.app.Namespace, MetadataOnly: true}
	if _, err := s.env.Client.List(ctx, query, func(obj *jsondoc.Value) {
		if w := decodeWorkload(obj); !known[w.UID] && (w.ownedBy(s.app) || w.adoptableBy(s.app)) {
			strays = append(strays, w.Key())
		}
	}); err != nil {
		return fmt.Errorf("list %s: %w", s.store.resource, err)
	}
	for _, key := range strays {
		obj, err := s.env.Client.Get(ctx, s.store.resource.At(key))
		if err != nil {
			return fmt.Errorf("read %s %s: %w", s.store.resource.Kind, key, err)
		}
		if w := decodeWorkload(obj); w.pool != "" && (w.ownedBy(s.app) || w.adoptableBy(s.app)) {
			candidates = append(candidates, w)
		}
	}
	s.live, s.spare = assign(candidates)
	return nil
}

// write creates or updates a pool's workload, and keeps the answer.
func (s *appSync) write(ctx context.Context, pool string, wanted jsondoc.Raw) error {
	var stored *jsondoc.Value
	var err error
	action := verbUpdate
	if w := s.live[pool]; w == nil {
		action = verbCreate
		stored, err = s.env.Client.Create(ctx, s.store.resource.In(s.app.Namespace), wanted)
	} else {
		stored, err = s.env.Client.Patch(ctx, s.store.resource.At(w.Key()), types.JSONPatchType, replacement(w, wanted.Value()))
	}
	if s.count(action, err); err != nil {
		return err
	}
	s.live[pool], s.lastWrite = decodeWorkload(stored), kube.ResourceVersionOf(stored)
	if s.overridersOnly && !merge.SameRecord(stored, wanted.Value()) {
		return errStale // the write passed through a replica whose cache is older, and was undone
	}
	return nil
}

type operation struct {
	Op    string      `json:"op"`
	Path  string      `json:"path"`
	Value jsondoc.Raw `json:"value"`
}

// replacement is a patch that swaps whole parts, so that it applies to any newer
// version of the workload as well and then fails as a conflict, not as invalid.
func replacement(w *workload, wanted *jsondoc.Value) []byte {
	patch := []operation{{"replace", "/metadata/resourceVersion", jsondoc.String(w.Version)}}
	for _, path := range writtenPaths {
		if part := wanted.Get(path...); part.Present() {
			patch = append(patch, operation{"add", path.Pointer(), part.Raw()})
		}
	}
	return jsondoc.Encode(patch)
}

// removeUnwanted deletes a workload once the API server itself says that its pool is gone or not selected.
func (s *appSync) removeUnwanted(ctx context.Context, w *workload) error {
	if !w.controlled || w.Deleting || w.pool == "" {
		return nil
	}
	if s.app.Form != api.FormTopology {
		pool, err := s.currentPool(ctx, w.pool)
		if kube.IsNotServed(err) {
			s.failures = append(s.failures, *s.fail(verbDelete, reasonWriteFailed, w.pool, err))
			s.queue.AddAfter(s.app.Ref(), lastRetry)
			return nil
		}
		if err != nil {
			return err
		}
		if pool != nil && render.Picks(&s.app.Pools, render.PoolOf(pool)).OK {
			return errStale
		}
	}
	return s.remove(ctx, w)
}

func (s *appSync) remove(ctx context.Context, w *workload) error {
	if w.Deleting {
		return nil
	}
	if err := s.confirm(ctx); err != nil {
		return err
	}
	// The version guards against the workload having been released since we saw it.
	err := s.env.Client.Delete(ctx, s.store.resource.At(w.Key()), w.Exactly())
	switch s.count(verbDelete, err); {
	case err == nil:
		s.env.Log.Info("deleted a pool's workload", "subject", s.app.Ref().String(), "pool", w.pool, "name", w.Name)
		ctx, cancel := context.WithTimeout(ctx, gatherEvents)
		defer cancel()
		_ = s.store.Until(ctx, func() bool { now, ok := s.store.Get(w.Key()); return !ok || now.Deleting })
	case apierrors.IsConflict(err):
		s.queue.AddAfter(s.app.Ref(), gatherEvents)
	case isRefusal(err):
		s.failures = append(s.failures, *s.fail(verbDelete, reasonWriteFailed, w.pool, err))
		s.queue.AddAfter(s.app.Ref(), lastRetry)
	default:
		return err
	}
	return nil
}

func (s *appSync) count(action verb, err error) {
	result := "failure"
	if err == nil {
		result, s.state.did[action] = "success", true
	}
	s.metrics.writes.WithLabelValues(string(action), result).Inc()
}
