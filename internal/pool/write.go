package pool

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// errStale ends a sync that would act on an outdated cache. The queue retries it as a conflict.
var errStale = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("the cache is behind the API server"))

// syncPool creates or updates one pool's workload.
func (s *appSync) syncPool(ctx context.Context, t *task, pool render.Pool, last taskResult) (taskResult, error) {
	w := s.live[pool.Name]
	if w != nil && w.Deleting {
		// The next workload needs the name. The event of the delete will start another sync.
		return taskResult{}, nil
	}
	if w != nil {
		var err error
		if w, err = s.readWorkload(ctx, w.Key()); w == nil {
			return retrySoon(), err
		}
		s.setLive(t, w)
	}
	target := merge.Target{App: s.app, Pool: pool, Overrider: s.overrider}
	plan := s.plan(target, w, s.started)
	switch {
	case plan.failure != nil:
		return taskResult{failure: s.fail(t, reasonRenderFailed, plan.failure)}, nil
	case plan.wait != nil:
		return taskResult{failure: s.fail(t, reasonWaiting, plan.wait), retryAt: plan.wait.until}, nil
	case plan.write == nil:
		return taskResult{}, nil
	case last.altered != "" && w != nil && last.altered == alteration(w, plan.write).digest:
		return taskResult{altered: last.altered}, nil
	}
	var stored *workload
	result, err := s.send(ctx, t, func() (err error) {
		stored, err = s.writeWorkload(ctx, t.verb, w, plan.write)
		return err
	})
	if stored == nil {
		return result, err
	}
	s.setLive(t, stored)
	s.lastWrite = stored.Version
	if s.OverridersOnly() && !merge.SameRecord(stored.object.Value(), plan.write.Value()) {
		return retrySoon(), nil // the webhook of a replica with an older cache undid the write
	}
	return s.noteAlteration(t, target, stored), nil
}

// setLive makes a workload that was just read or written the one that the task's result is valid for.
func (s *appSync) setLive(t *task, w *workload) {
	s.live[t.object] = w.summary()
	t.inputs.live, t.inputs.nameHolder = w.content, w.UID
}

// noteAlteration checks whether the API server stored a write as Graft sent it.
// A webhook may have changed it, for example to take every image from a mirror.
// Writing again would give the same result, so Graft warns, and leaves the
// workload alone for as long as it differs from its render in exactly this way.
func (s *appSync) noteAlteration(t *task, target merge.Target, stored *workload) taskResult {
	again := s.plan(target, stored, s.started).write
	if again == nil {
		return taskResult{}
	}
	altered := alteration(stored, again)
	if len(altered.paths) > 0 {
		s.warn(reasonAltered, fmt.Sprintf("%s: a webhook or the API server changed what Graft wrote to %s, and Graft leaves it so: %s",
			t.about, stored.Name, message.List(altered.paths, ", ", 3)))
	}
	return taskResult{altered: altered.digest}
}

// A difference says where a workload is not as wanted. Its digest covers both values at each path.
type difference struct {
	paths  []string
	digest string
}

func alteration(w *workload, wanted jsondoc.Raw) difference {
	have, want := w.object.Value(), wanted.Value()
	var paths []string
	var values []jsondoc.Raw
	for _, path := range merge.Differences(nil, have, want) {
		paths = append(paths, path.String())
		values = append(values, jsondoc.String(path.String()), have.Get(path...).Raw(), want.Get(path...).Raw())
	}
	return difference{paths, api.Digest(values...)}
}

// writeWorkload creates a workload, or updates w, and returns it as stored.
func (s *appSync) writeWorkload(ctx context.Context, action verb, w *workload, wanted jsondoc.Raw) (*workload, error) {
	var stored *jsondoc.Value
	var err error
	if w == nil {
		stored, err = s.env.Client.Create(ctx, s.store.resource.In(s.app.Namespace), wanted)
	} else {
		stored, err = s.env.Client.Patch(ctx, s.store.resource.At(w.Key()), types.JSONPatchType, replacement(w, wanted.Value()))
	}
	s.countWrite(action, err)
	if err != nil {
		return nil, err
	}
	return decodeWorkload(stored), nil
}

type operation struct {
	Op    string      `json:"op"`
	Path  string      `json:"path"`
	Value jsondoc.Raw `json:"value"`
}

// replacement returns a JSON Patch that replaces whole parts of a workload. Such a
// patch applies to a newer version too, which then fails as a conflict and not as invalid.
func replacement(w *workload, wanted *jsondoc.Value) []byte {
	patch := []operation{{"replace", "/metadata/resourceVersion", jsondoc.String(w.Version)}}
	for _, path := range writtenPaths {
		if part := wanted.Get(path...); part.Present() {
			patch = append(patch, operation{"add", path.Pointer(), part.Raw()})
		}
	}
	return jsondoc.Encode(patch)
}

// deleteUnwanted deletes a workload once the API server confirms that its pool is gone or not selected.
func (s *appSync) deleteUnwanted(ctx context.Context, t *task, w *workload) (taskResult, error) {
	if s.app.Form != api.FormTopology {
		pool, err := s.currentPool(ctx, w.pool)
		switch {
		case kube.IsNotServed(err):
			return s.refusal(t, err), nil
		case err != nil:
			return taskResult{}, err
		case pool != nil && render.Picks(&s.app.Pools, render.PoolOf(pool)).OK:
			return taskResult{}, errStale
		}
	}
	return s.deleteWorkload(ctx, t, w)
}

func (s *appSync) deleteWorkload(ctx context.Context, t *task, w *workload) (taskResult, error) {
	return s.send(ctx, t, func() error {
		// The precondition fails if someone has taken the owner reference off since Graft saw it.
		err := s.env.Client.Delete(ctx, s.store.resource.At(w.Key()), w.Exactly())
		s.countWrite(verbDelete, err)
		if err == nil {
			s.env.Log.Info("deleted a pool's workload", "subject", s.app.Ref().String(), "pool", w.pool, "name", w.Name)
		}
		return err
	})
}

func (s *appSync) countWrite(action verb, err error) {
	if err != nil {
		s.metrics.writes.WithLabelValues(string(action), "failure").Inc()
		return
	}
	s.metrics.writes.WithLabelValues(string(action), "success").Inc()
	if !slices.Contains(s.state.wrote, action) {
		s.state.wrote = append(s.state.wrote, action)
	}
}
