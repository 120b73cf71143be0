// Package rollout is the SidecarSet loop: it keeps each set's ControllerRevisions
// and status, and upgrades the sidecars of running pods in place.
//
// Deciding is pure. A target (a set) surveys its pods, and from the survey come
// the writes to make and the progress to report. The loop, the warnings at
// admission and Explain all read the same survey.
package rollout

import (
	"context"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// Feature knows, on every replica, what each set means for the running pods.
type Feature struct {
	env     feature.Env
	sidecar *sidecar.Feature
	metrics *metrics

	pods       *kube.Store[*pod]
	podsBySet  *podsBySet
	podCounter *podCounter
}

// New declares a store of all pods, and shares the stores of sidecars.
func New(env feature.Env, sidecars *sidecar.Feature) *Feature {
	f := &Feature{
		env: env, sidecar: sidecars, metrics: newMetrics(env.Metrics),
		podsBySet: &podsBySet{bySet: map[string]map[*pod]struct{}{}}, podCounter: newPodCounter(),
	}
	f.pods = kube.NewStore(env.Stores, kube.Query{Resource: kube.Pods}, func(key kube.Key, obj *jsondoc.Value) (*pod, bool) {
		p := decodePod(key, obj)
		return p, p != nil
	})
	f.pods.OnChange(f.index)
	return f
}

// Run is the loop.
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
