package daemonset

import (
	"context"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Run replaces and marks outdated pods until ctx ends. It follows pods and nodes only while it has work.
func (f *Feature) Run(ctx context.Context) {
	if !f.anyOptsIn() && f.mayHaveConditionsLeft(ctx) {
		f.leaderStores.Follow(ctx, newController(f).runUntilIdle)
	}
	for f.daemonSets.Until(ctx, f.anyOptsIn) == nil && ctx.Err() == nil {
		f.leaderStores.Follow(ctx, newController(f).runUntilIdle)
	}
}

func (f *Feature) anyOptsIn() bool {
	for _, ds := range f.daemonSets.All() {
		if ds.optsIn() && !ds.Deleting {
			return true
		}
	}
	return false
}

// mayHaveConditionsLeft looks once for the pods of a DaemonSet that left the OTA
// strategy while there was no leader. It keeps nothing of them.
func (f *Feature) mayHaveConditionsLeft(ctx context.Context) bool {
	if f.daemonSets.Len() == 0 {
		return false
	}
	found := false
	_, err := f.env.Client.List(ctx, kube.Query{Resource: kube.Pods, LabelSelector: generationLabel}, func(obj *jsondoc.Value) {
		p, ok := decodePod(kube.KeyOf(obj), obj)
		found = found || ok && p.hasOTAConditions()
	})
	return found || err != nil
}

// isIdle reports whether no DaemonSet opts in, and none has conditions to be removed from its pods.
func (f *Feature) isIdle() bool {
	return !f.anyOptsIn() && !slices.ContainsFunc(f.daemonSets.List(), func(ds *daemonSet) bool {
		return !ds.Deleting && slices.ContainsFunc(f.podsByOwner.Get(ds.id.Value()), (*pod).hasOTAConditions)
	})
}
