package rollout

import (
	"maps"
	"slices"
	"sync"

	"github.com/graft/graft/internal/kube"
)

// podsBySet finds the pods that each set was injected into, and the pods that
// have an open step of any set.
type podsBySet struct {
	mu       sync.RWMutex
	bySet    map[string]map[*pod]struct{}
	stepping map[*pod]struct{}
}

func newPodsBySet() *podsBySet {
	return &podsBySet{bySet: map[string]map[*pod]struct{}{}, stepping: map[*pod]struct{}{}}
}

func (x *podsBySet) update(change kube.Change[*pod]) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, set := range change.New.sets() {
		if x.bySet[set] == nil {
			x.bySet[set] = map[*pod]struct{}{}
		}
		x.bySet[set][change.New] = struct{}{}
	}
	if change.Exists && change.New.openStep().Open {
		x.stepping[change.New] = struct{}{}
	}
	if change.Old == change.New {
		return
	}
	delete(x.stepping, change.Old)
	for _, set := range change.Old.sets() {
		delete(x.bySet[set], change.Old)
		if len(x.bySet[set]) == 0 {
			delete(x.bySet, set)
		}
	}
}

// of returns a set's pods, in no order.
func (x *podsBySet) of(set string) []*pod {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.AppendSeq(make([]*pod, 0, len(x.bySet[set])), maps.Keys(x.bySet[set]))
}

// withOpenStep returns the pods that have an open step, in no order.
func (x *podsBySet) withOpenStep() []*pod {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Collect(maps.Keys(x.stepping))
}

// has reports whether this very version of an injected pod is still the cached one.
func (x *podsBySet) has(p *pod) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	_, found := x.bySet[p.revisions[0].set][p]
	return found
}
