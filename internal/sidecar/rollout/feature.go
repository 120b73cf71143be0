// Package rollout is the SidecarSet controller. It keeps each set's
// ControllerRevisions and status, and brings a change to the running pods.
//
// It changes a pod by a step: an image write, a resize or an eviction. A pod
// that a step disturbs is charged to maxUnavailable, and to its
// PodDisruptionBudgets, until it is well again. A pod that is down for its own
// reasons is charged to nobody, and a pod that cannot be changed is passed over.
//
// All decisions are made by desired.plan, which does no I/O. The controller, the
// warnings at admission, Explain and Reports all read the plan that it returns.
package rollout

import (
	"context"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/sidecar"
)

// Feature holds the caches that a plan is made from.
type Feature struct {
	env     feature.Env
	sidecar *sidecar.Feature
	metrics *metrics

	// Only the leader follows podCache, so admission does not depend on the number of pods.
	*podCache
}

// New declares the stores of pods, nodes and PodDisruptionBudgets. It shares
// those of sets, revisions and namespaces with sidecars.
func New(env feature.Env, sidecars *sidecar.Feature) *Feature {
	return &Feature{env: env, sidecar: sidecars, metrics: newMetrics(env.Metrics), podCache: newPodCache(env.Stores.NewOnDemandGroup(), decodePod)}
}

// Run runs the controller until ctx ends. It follows no pods until there is a set.
func (f *Feature) Run(ctx context.Context) {
	sets := f.sidecar.Sets
	if sets.Until(ctx, func() bool { return sets.Len() > 0 }) == nil {
		f.stores.Follow(ctx, newController(f).run)
	}
}
