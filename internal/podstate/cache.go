package podstate

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Tenants decide how large their objects are. Past these limits the cache keeps
// only an object's name and target, and the rest is read from the API server when
// it is needed. A command keeps everything, because it may have only files.
const (
	maxCachedRecords      = 32
	maxCachedStateSize    = 12 << 10
	maxCachedWorkloadSize = 4 << 10
	// maxConcurrentReads bounds the memory that a burst of new pods can take.
	maxConcurrentReads = 4
)

func (f *Feature) decodeCachedState(_ kube.Key, obj *jsondoc.Value) (*state, bool) {
	s := decodeState(obj)
	if s.size <= maxCachedStateSize && len(s.records) <= maxCachedRecords || f.env.Stores.Filled() {
		return s, true
	}
	s.trimmed, s.records, s.backup = true, nil, ""
	s.spec, s.status = spec{TargetRef: s.spec.TargetRef}, status{WorkloadUID: s.status.WorkloadUID}
	return s, true
}

// wholeState returns a cached object with all of its spec and records. It is nil if the object has been deleted.
func (f *Feature) wholeState(ctx context.Context, s *state) (*state, error) {
	if s == nil || !s.trimmed {
		return s, nil
	}
	select {
	case f.reads <- struct{}{}:
		defer func() { <-f.reads }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	obj, err := f.env.Client.Get(ctx, stateResource.At(s.Key()))
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read PersistentPodState %s: %w", s.Key(), err)
	}
	if live := decodeState(obj); live.UID == s.UID {
		return live, nil
	}
	return nil, nil
}

func (w *workload) trim() {
	*w = workload{Identity: w.Identity, ref: w.ref, orphaning: w.orphaning, generate: w.generate, badSwitch: w.badSwitch, trimmed: true}
}

// readWorkload reads a cached workload again from the API server. It returns nil
// if the workload has been deleted or replaced, which the cache will soon show.
func (f *Feature) readWorkload(ctx context.Context, src *source, w *workload) (*workload, error) {
	obj, err := f.env.Client.Get(ctx, src.resource.At(w.Key()))
	if apierrors.IsNotFound(err) && !kube.IsNotServed(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read %s: %w", w.target(), err)
	}
	if live := src.decode(obj); live.UID == w.UID {
		return live, nil
	}
	return nil, nil
}
