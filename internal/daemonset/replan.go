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

// Adding everyNode makes the next sync read every node. It equals noNode, so the
// change of a pod that has no node does the same: no index by node has that pod.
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

// planInputs are what a plan depends on, besides the nodes, their pods and the time.
type planInputs struct {
	generation               int64
	strategy                 strategy
	templateGeneration, hash string
}

func inputsOf(ds *daemonSet, hash string) planInputs {
	return planInputs{ds.generation, ds.strategy, ds.templateGeneration, hash}
}

// nextView reads only the nodes that have changed, if the last plan still holds for
// the others. Without that, one node that goes offline among 5,000 would make each
// of 100 DaemonSets in a rollout read all 5,000. It uses up the last plan.
func (c *controller) nextView(ds *daemonSet, state *syncState) *view {
	last, changed, now := state.lastPlan, state.changed.take(), time.Now()
	state.lastPlan = nil
	if last == nil || changed[everyNode] || !last.holdsFor(inputsOf(ds, c.hashOf(ds)), now) {
		return c.viewOf(ds, state.expected)
	}
	v := &view{ds: ds, hash: last.inputs.hash, now: now, expected: expectations{}, rest: last}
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
func (p *plan) holdsFor(inputs planInputs, now time.Time) bool {
	return p.inputs == inputs && !p.transient && (p.wakeAt.IsZero() || now.Before(p.wakeAt))
}
