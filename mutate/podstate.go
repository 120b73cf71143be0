package mutate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/podstate"
)

// defaultPodState stores each list of keys in the spellings of both API versions.
func defaultPodState(_ context.Context, _ *podstate.Feature, req *admission.Request) error {
	podstate.SyncSpellings(req.Object, req.OldObject)
	return nil
}

// restorePlacement sends a new pod of a StatefulSet back to where the last pod of its name ran.
func restorePlacement(ctx context.Context, states *podstate.Feature, req *admission.Request) error {
	return states.ApplyPlacement(ctx, req.Namespace, req.Object, req.DryRun)
}
