package validate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
)

// requireCurrentRules fails unless this replica's rules are current. The leader
// writes the guard's condition, so the guard may be asking because of a rule that
// this replica has not heard of.
//
// Some controllers' pods reach the guard every time, such as a StatefulSet's that
// have no record yet. Those cost no request while the watches are healthy and a
// known rule explains the question.
func requireCurrentRules(r *registry.Registry) admission.Step {
	return func(ctx context.Context, req *admission.Request) error {
		pod := req.Object.Root()
		if kube.ControllerOf(pod) != nil && r.Healthy() && r.Guards(req.Namespace, pod) {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, kube.CatchUpTimeout)
		defer cancel()
		if err := r.CatchUpWithFeatures(ctx); err != nil {
			return err
		}
		return r.CatchUp(ctx, req.Namespace, pod)
	}
}
