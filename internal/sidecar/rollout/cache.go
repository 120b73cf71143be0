package rollout

import (
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// A podCache holds the pods, nodes and PodDisruptionBudgets that a plan is made from.
// The leader follows all of them. For a warning, any replica can fill one with a set's share.
type podCache struct {
	stores *kube.StoreGroup

	pods       *kube.Store[*pod]
	podsBySet  *podsBySet
	podCounter *podCounter

	nodeReady *kube.Store[bool]
	budgets   *kube.Store[*disruptionBudget]
}

// newPodCache declares the stores. A pod for which decode returns nil is left out.
func newPodCache(stores *kube.StoreGroup, decode func(kube.Key, *jsondoc.Value) *pod) *podCache {
	c := &podCache{stores: stores, podsBySet: newPodsBySet(), podCounter: newPodCounter()}
	c.pods = kube.NewStore(stores, kube.Query{Resource: kube.Pods}, func(key kube.Key, obj *jsondoc.Value) (*pod, bool) {
		p := decode(key, obj)
		return p, p != nil
	})
	c.pods.OnChange(c.index)
	c.nodeReady = kube.NewStore(stores, kube.Query{Resource: kube.Nodes}, func(_ kube.Key, obj *jsondoc.Value) (bool, bool) {
		// A node without the condition is new. Kubernetes marks it Unknown if it stays silent.
		ready := kube.ConditionOf(obj, "Ready")
		return !ready.Present() || ready.Get("status").Is("True"), true
	})
	c.budgets = kube.NewStore(stores, kube.Query{Resource: disruptionBudgets}, decodeDisruptionBudget)
	return c
}

// current reports whether the stores are filled, or listed and being followed.
func (c *podCache) current() bool { return c.stores.Synced() && c.stores.Healthy() }

func (c *podCache) index(change kube.Change[*pod]) {
	c.podsBySet.update(change)
	if !changesClass(change) {
		return
	}
	if change.Exists {
		c.podCounter.adjust(classOf(change.New), +1)
	}
	if change.Existed {
		c.podCounter.adjust(classOf(change.Old), -1)
	}
}

func changesClass(change kube.Change[*pod]) bool {
	return !change.Existed || !change.Exists || classOf(change.Old) != classOf(change.New)
}
