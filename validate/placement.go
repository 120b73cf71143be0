package validate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/podstate"
)

// requirePlacement refuses a pod that is about to start without what its record demands.
func requirePlacement(_ context.Context, states *podstate.Feature, req *admission.Request) error {
	if name := states.Unsteered(req); name != "" {
		return admission.Denyf("the pod lacks the placement that PersistentPodState %q recorded for it, "+
			"because Graft's mutating webhook did not answer or a later one undid its edits; create the pod again", name)
	}
	return nil
}
