package validate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/daemonset"
)

// warnOfUpgradeStrategy tells the author of a mistaken strategy or budget at once. It never refuses.
func warnOfUpgradeStrategy(_ context.Context, _ *daemonset.Feature, req *admission.Request) error {
	for _, warning := range daemonset.Warnings(req.Object.Root()) {
		req.Warnf("%s", warning)
	}
	return nil
}
