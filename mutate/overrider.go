package mutate

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
)

// applyOverrider renders a workload that OpenYurt's controller owns, if its
// subject has an overrider or had one at the last render. It never refuses.
func applyOverrider(ctx context.Context, f *pool.Feature, req *admission.Request) error {
	if !f.Beside() {
		return nil
	}
	obj := req.Object.Root()
	owner := kube.ControllerOf(obj)
	ref, owned := api.SubjectOf(owner, req.Namespace)
	if !owned || obj.Get("metadata", "deletionTimestamp").Present() {
		return nil
	}
	overrider := f.Overrider(ref)
	if overrider == nil && !merge.HasRecord(obj) && !merge.HasRecord(req.OldObject) {
		return nil
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	s, err := f.CurrentSubject(ctx, ref) // the controller may be ahead of our cache
	if s == nil || s.WorkloadKind != req.Kind.Kind || s.UID != "" && !owner.Get("uid").Is(string(s.UID)) {
		return err
	}
	place, exists, err := f.FindPool(ctx, s, pool.PoolNameOf(obj))
	if !exists {
		return err
	}
	target := merge.Target{Subject: s, Pool: place, Overrider: overrider}
	if bad := merge.Override(req.Object, req.OldObject, req.Operation == admissionv1.Create, target); bad != nil {
		req.Warnf("the overrider is not applied: %v", bad)
		keepOverriddenSpec(req)
	}
	return nil
}

// keepOverriddenSpec holds back a new revision from the controller, which would
// otherwise run in the pool without its overrides.
func keepOverriddenSpec(req *admission.Request) {
	revision := jsondoc.Path{"metadata", "labels", api.RevisionLabel}
	if merge.HasRecord(req.OldObject) && !jsondoc.Equal(req.Object.Get(revision...), req.OldObject.Get(revision...)) {
		req.Object.Set(jsondoc.Path{"spec"}, req.OldObject.Get("spec").Raw())
	}
}
