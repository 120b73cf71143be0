package validate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/podstate"
)

// validatePodState requires a supported target that no other object has, and a topology that a pod can carry.
func validatePodState(ctx context.Context, states *podstate.Feature, req *admission.Request) error {
	warnings, errs := states.Validate(ctx, req.Namespace, req.Object.Root(), req.OldObject)
	for _, warning := range warnings {
		req.Warnf("%s", warning)
	}
	return admission.Deny(errs)
}

// requirePlacement denies a pod that is about to start without what its record asks for.
func requirePlacement(ctx context.Context, states *podstate.Feature, req *admission.Request) error {
	name, err := states.MissingPlacement(ctx, req.Namespace, req.Object.Root())
	if name == "" {
		return err
	}
	return admission.Denyf("the pod lacks the placement that PersistentPodState %q recorded for it, "+
		"because Graft's mutating webhook did not answer or a later one undid its edits; create the pod again", name)
}
