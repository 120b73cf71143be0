package mutate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
)

// catchUpForBarePod brings the rules up to date for a pod that has no controller.
// Such a pod can follow its rule in one kubectl apply, and arrive before the watch
// delivers the rule. A controller's pod comes later, and costs no request.
//
// If the API server cannot be asked, the cached rules are still the best there
// are. The guard refuses the pod if it knows of a rule that they lack.
func catchUpForBarePod(r *registry.Registry) admission.Step {
	return func(ctx context.Context, req *admission.Request) error {
		if kube.ControllerOf(req.Object.Root()) != nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, kube.CatchUpTimeout)
		defer cancel()
		if err := r.CatchUp(ctx, req.Namespace, req.Object.Root()); err != nil {
			req.Warnf("Graft could not confirm that its rules are current, so this pod may lack one that was just written")
		}
		return nil
	}
}
