package podstate

import (
	"cmp"
	"context"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// denialTimeout is how long a refusal that rests on the cache waits for it to change.
const denialTimeout = time.Second

// Steer gives a new pod what its record asks for. It reads only the cache.
func (f *Feature) Steer(req *admission.Request) {
	pl := f.placementOf(req)
	if pl == nil {
		return
	}
	if !req.DryRun && !req.Object.Get(annotationsPath...).Get(injectedAnnotation).Is(pl.by) {
		f.metrics.steered.Inc()
	}
	pl.apply(req.Object)
}

// Unsteered returns the name of the PersistentPodState whose record asks for
// something that a new pod lacks, or "" if the pod may start as it is.
func (f *Feature) Unsteered(req *admission.Request) string {
	if pl := f.placementOf(req); pl != nil && !pl.satisfiedBy(req.Object.Root()) {
		return pl.by
	}
	return ""
}

func (f *Feature) placementOf(req *admission.Request) *placement {
	pod := req.Object.Root()
	owner := kube.ControllerOf(pod)
	if !mayBeWorkload(owner) {
		return nil
	}
	s := activeState(f.statesByTarget.Get(ownerKey(req.Namespace, owner)))
	if s == nil {
		return nil
	}
	pl, _ := f.placementFor(s, pod)
	return pl
}

// placementFor decides what s asks of a pod of its workload. If nothing, it says why.
func (f *Feature) placementFor(s *state, pod *jsondoc.Value) (*placement, string) {
	// The controller may not have noticed yet that the workload of the records has gone.
	if owner := types.UID(kube.ControllerOf(pod).Get("uid").Str()); !s.belongsTo(owner) {
		if w := f.cachedWorkload(s.target()); w == nil || w.Deleting || !s.belongsTo(w.UID) {
			return nil, "its records are those of an earlier workload of the same name"
		}
	}
	return s.placementFor(pod.Get("metadata", "name").Str())
}

// Validate judges a PersistentPodState that is being created or updated.
func (f *Feature) Validate(ctx context.Context, req *admission.Request) error {
	obj := req.Object.Root()
	s := decodeState(obj)
	if err := obj.Get("spec").Decode(&s.spec); err != nil {
		if req.OldObject.Present() && jsondoc.Equal(obj.Get("spec"), req.OldObject.Get("spec")) {
			return nil
		}
		return admission.Denyf("spec: %v", err)
	}
	if value := obj.Get("metadata", "annotations", restoreAnnotation); value.Present() && !value.Is("true") && !value.Is("false") {
		req.Warnf(`%s: %.40q does nothing; write "true"`, restoreAnnotation, value.Str())
	}
	spelling, _ := spellingOf(obj)
	s.Namespace = req.Namespace
	if req.Operation != admissionv1.Update {
		return admission.Deny(append(f.validateTargetAfterSync(ctx, s, true), validateSpec(&s.spec, nil, spelling)...))
	}
	old := &decodeState(req.OldObject).spec
	errs := validateSpec(&s.spec, old, spelling)
	// An edit of metadata alone goes through, so that an object that does nothing blocks no tool.
	if len(errs) == 0 && !s.spec.means(old) {
		errs = f.validateTargetAfterSync(ctx, s, false)
	}
	return admission.Deny(errs)
}

// validateTargetAfterSync lets the cache catch up with a kind just listed, or a other just deleted.
// Of stored objects that raced for one workload, the one in charge may still be edited.
func (f *Feature) validateTargetAfterSync(ctx context.Context, s *state, isNew bool) (errs field.ErrorList) {
	passes := func() bool {
		conflicting := f.statesByTarget.Get(s.target().key())
		if !isNew {
			conflicting = []*state{cmp.Or(activeState(append(conflicting, s)), s)}
		}
		errs = validateTarget(s, f.supportedKinds(), conflicting)
		return len(errs) == 0
	}
	until := f.states.Until
	if !supports(f.supportedKinds(), s.target().GroupKind) {
		until = f.config.Until
	}
	ctx, cancel := context.WithTimeout(ctx, denialTimeout)
	defer cancel()
	_ = until(ctx, passes) // either way, errs holds the last answer
	return errs
}
