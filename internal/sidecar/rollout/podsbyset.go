package rollout

import (
	"maps"
	"slices"
	"sync"

	"github.com/graft/graft/internal/kube"
)

// A podsBySet finds the pods that each set was injected into.
type podsBySet struct {
	mu    sync.RWMutex
	bySet map[string]map[*pod]struct{}
}

func (r *podsBySet) update(change kube.Change[*pod]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, set := range change.New.sets() {
		if r.bySet[set] == nil {
			r.bySet[set] = map[*pod]struct{}{}
		}
		r.bySet[set][change.New] = struct{}{}
	}
	if change.Old == change.New {
		return
	}
	for _, set := range change.Old.sets() {
		if delete(r.bySet[set], change.Old); len(r.bySet[set]) == 0 {
			delete(r.bySet, set)
		}
	}
}

// of returns a set's pods in no set order.
func (r *podsBySet) of(set string) []*pod {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.AppendSeq(make([]*pod, 0, len(r.bySet[set])), maps.Keys(r.bySet[set]))
}
