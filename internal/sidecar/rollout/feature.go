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
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// Feature holds the caches that a plan is made from.
type Feature struct {
	env     feature.Env
	sidecar *sidecar.Feature
	metrics *metrics

	pods       *kube.Store[*pod]
	podsBySet  *podsBySet
	podCounter *podCounter

	nodeReady          *kube.Store[bool]
	budgets            *kube.Store[*disruptionBudget]
	budgetsByNamespace *kube.Index[*disruptionBudget]
}

// New declares the stores of pods, nodes and PodDisruptionBudgets. It shares
// those of sets, revisions and namespaces with sidecars.
func New(env feature.Env, sidecars *sidecar.Feature) *Feature {
	f := &Feature{env: env, sidecar: sidecars, metrics: newMetrics(env.Metrics), podsBySet: newPodsBySet(), podCounter: newPodCounter()}
	f.pods = kube.NewStore(env.Stores, kube.Query{Resource: kube.Pods}, func(key kube.Key, obj *jsondoc.Value) (*pod, bool) {
		p := decodePod(key, obj)
		return p, p != nil
	})
	f.pods.OnChange(f.index)
	f.nodeReady = kube.NewStore(env.Stores, kube.Query{Resource: kube.Nodes}, func(_ kube.Key, obj *jsondoc.Value) (bool, bool) {
		// A node without the condition is new. Kubernetes marks it Unknown if it stays silent.
		ready := kube.ConditionOf(obj, "Ready")
		return !ready.Present() || ready.Get("status").Is("True"), true
	})
	f.budgets = kube.NewStore(env.Stores, kube.Query{Resource: disruptionBudgets}, decodeDisruptionBudget)
	f.budgetsByNamespace = f.budgets.Index(func(b *disruptionBudget) string { return b.key.Namespace })
	return f
}

// Run runs the controller until ctx ends.
func (f *Feature) Run(ctx context.Context) { newController(f).run(ctx) }

func (f *Feature) index(change kube.Change[*pod]) {
	f.podsBySet.update(change)
	if !changesClass(change) {
		return
	}
	if change.Exists {
		f.podCounter.adjust(classOf(change.New), +1)
	}
	if change.Existed {
		f.podCounter.adjust(classOf(change.Old), -1)
	}
}

func changesClass(change kube.Change[*pod]) bool {
	return !change.Existed || !change.Exists || classOf(change.Old) != classOf(change.New)
}
