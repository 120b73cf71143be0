package validate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/sidecar"
)

// validateSidecarSet refuses a SidecarSet that would break pods, stall its
// rollout or fight with another set.
func validateSidecarSet(ctx context.Context, f *sidecar.Feature, req *admission.Request) error {
	warnings, errs := f.Validate(ctx, req.Object.Root(), req.OldObject)
	for _, warning := range append(warnings, f.NativeSidecarWarnings(ctx, req.Object.Root())...) {
		req.Warnf("%s", warning)
	}
	return admission.Deny(errs)
}
