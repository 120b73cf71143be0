package daemonset

import (
	"sync"
	"time"

	"github.com/graft/graft/internal/kube"
)

// changedNodes holds the nodes whose Node, or whose pods of one DaemonSet, have
// changed since its last sync. It is safe for concurrent use.
type changedNodes struct {
	mu    sync.Mutex
	names map[nodeName]bool
}

// everyNode is the node of a pod that names none, because only reading all the DaemonSet's pods finds that pod.
var everyNode = noNode

func (c *changedNodes) add(name nodeName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.names == nil {
		c.names = map[nodeName]bool{}
	}
	c.names[name] = true
}

func (c *changedNodes) take() map[nodeName]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := c.names
	c.names = nil
	return names
}

// A planGoal is what a plan depends on, besides the nodes, their pods and the time.
type planGoal struct {
	generation               int64
	strategy                 strategy
	templateGeneration, hash string
}

func goalOf(ds *daemonSet, hash string) planGoal {
	return planGoal{ds.generation, ds.strategy, ds.templateGeneration, hash}
}

// nextView reads only the nodes that have changed, if the last plan still holds for
// the others. Without that, one node that goes offline among 5,000 would make each
// of 100 DaemonSets in a rollout read all 5,000. It uses up the last plan.
func (c *controller) nextView(ds *daemonSet, state *syncState) *view {
	last, changed, now := state.lastPlan, state.changed.take(), time.Now()
	state.lastPlan = nil
	if last == nil || changed[everyNode] || !last.holdsFor(goalOf(ds, c.hashOf(ds)), now) {
		return c.viewOf(ds, state.expected)
	}
	v := &view{ds: ds, hash: last.goal.hash, now: now, expected: expectations{}, rest: last}
	for name := range changed {
		last.nodes.remove(name.Value())
		if n, ok := c.nodes.Get(kube.Key{Name: name.Value()}); ok {
			v.nodes = append(v.nodes, n)
		}
		for _, p := range c.podsByNode.Get(name.Value()) {
			if p.traits().owner == ds.id {
				v.pods = append(v.pods, p)
			}
		}
	}
	return v
}

// holdsFor reports whether the plan is still right about the nodes that have not changed.
func (p *plan) holdsFor(goal planGoal, now time.Time) bool {
	return p.goal == goal && !p.transient && (p.wakeAt.IsZero() || now.Before(p.wakeAt))
}
