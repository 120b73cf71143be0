package validate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/sidecar/rollout"
)

// warnOfImpact tells a set's author what it will do to running pods, and whether
// Pod Security would refuse new ones. It never refuses.
func warnOfImpact(ctx context.Context, rollouts *rollout.Feature, req *admission.Request) error {
	for _, warning := range rollouts.Impact(ctx, req.Object.Root(), req.OldObject) {
		req.Warnf("%s", warning)
	}
	return nil
}
