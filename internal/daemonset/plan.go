package daemonset

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// maxWritesPerSync keeps one large DaemonSet from holding up the others.
const maxWritesPerSync = 250

// A view holds all the inputs of the decisions about one DaemonSet.
type view struct {
	ds       *daemonSet
	hash     string
	pods     []*pod
	nodes    []*node
	expected expectations
	now      time.Time
	// rest is set if pods and nodes are only those of some nodes. It is the last plan, without those nodes.
	rest *plan
}

func (v *view) isCurrent(p *pod) bool {
	return p.traits().hash == v.hash || v.isOfPresentGeneration(p)
}

func (v *view) isOfPresentGeneration(p *pod) bool {
	return v.ds.templateGeneration != "" && p.traits().generation == v.ds.templateGeneration
}

// availability reports whether p has been Ready for long enough and, if it only lacks time, how much.
func (v *view) availability(p *pod) (available bool, left time.Duration) {
	switch {
	case !p.ready || v.ds.minReady == 0:
		return p.ready, 0
	case p.readyChanged.IsZero():
		return false, 0
	}
	left = p.readyChanged.Add(v.ds.minReady).Sub(v.now)
	return left <= 0, max(left, 0)
}

// isCutOff reports whether an offline node may be offline because of the present
// template: a pod of it started there, and was not available before the node went.
// With minReadySeconds: 60, a pod that turned Ready at 12:00:00 on a node that was
// marked not ready at 12:00:50 was never available, however long ago that is.
func (v *view) isCutOff(p *pod, n *node) bool {
	if n == nil || n.ready || !p.started || p.traits().generation != v.ds.templateGeneration {
		return false
	}
	wasAvailable := func(ready period) bool {
		if !n.readyChanged.IsZero() && n.readyChanged.Before(ready.until) {
			ready.until = n.readyChanged
		}
		return v.ds.minReady == 0 || ready.length() >= v.ds.minReady
	}
	return (!p.ready || !wasAvailable(period{p.readyChanged, v.now})) && (p.wasReady == nil || !wasAvailable(*p.wasReady))
}

// isAffectedBy reports whether a change of a node can change the plan. pods are
// the DaemonSet's on that node. Either node is nil if it does not exist.
func (v *view) isAffectedBy(was, now *node, pods []*pod) bool {
	if v.ds.trimmed {
		return true
	}
	if len(pods) == 0 {
		return (was.online() && v.ds.placement.admits(was)) != (now.online() && v.ds.placement.admits(now))
	}
	if p := pods[0]; len(pods) == 1 && !p.Deleting && v.isOfPresentGeneration(p) {
		if available, _ := v.availability(p); available && !v.isCutOff(p, was) && !v.isCutOff(p, now) {
			return false // the node counts as updated, online or not
		}
	}
	return was == nil || now == nil || was.ready != now.ready || v.ds.placement.admits(was) != v.ds.placement.admits(now)
}

// A plan is the state of a rollout and its next step.
type plan struct {
	inputs  planInputs
	nodes   nodesByState
	total   int
	budget  int
	down    int       // ready nodes without an available pod, and those that are cut off
	replace []*pod    // to delete now, in this order
	wakeAt  time.Time // when a pod becomes available; zero if none will by itself
	// transient is set if the states do not tell everything about some node, such as
	// that its old pod is down. The next plan then has to read every node again.
	transient bool
}

// nodePods is a node and the DaemonSet's pods on it.
type nodePods struct {
	name   nodeName
	node   *node // nil if the Node is gone
	pod    *pod  // a live one
	live   int
	cutOff *pod // one that isCutOff, which may be terminating
}

// A candidate is a Ready old pod, which may go only within the budget.
type candidate struct {
	pod  *pod
	turn turn
}

// A turn orders candidates. The first two count as down already.
type turn int

const (
	turnUnconfirmed turn = iota // perhaps deleted already
	turnYoung                   // not available yet
	turnAvailable
	turnRefused // last, so that one protected pod does not hold up the rest
)

// planRollout decides which pods to delete now. It never picks a Ready pod if
// that would leave more ready nodes without one than the budget allows.
func planRollout(v *view) *plan {
	p := &plan{inputs: inputsOf(v.ds, v.hash), transient: len(v.expected) > 0}
	if v.rest != nil {
		p.nodes, p.wakeAt = v.rest.nodes, v.rest.wakeAt
	}
	var read nodesByState
	var candidates []candidate
	for _, s := range v.podsByNode() {
		state := v.stateOf(s)
		read[state] = append(read[state], s.name.Value())
		available := p.count(v, s, state)
		switch state {
		case cutOff:
			p.transient = p.transient || s.cutOff.ready // time may yet show that it was available
		case failing:
			p.replace = append(p.replace, s.pod)
		case outdated:
			candidates = append(candidates, candidateOf(s.pod, available, v.expected.outcome(s.pod)))
		}
	}
	p.nodes.add(read)
	for state, names := range p.nodes {
		p.total += len(names)
		if nodeState(state).isDown() {
			p.down += len(names)
		}
	}
	p.budget = v.ds.budget.of(p.total)
	if v.ds.strategy != rolling {
		p.replace = nil
		return p
	}
	slices.SortFunc(p.replace, func(a, b *pod) int { return strings.Compare(a.node.Value(), b.node.Value()) })
	p.replace = p.replace[:min(len(p.replace), maxWritesPerSync)]
	p.spend(candidates)
	return p
}

// hasPodsToReplace also counts the outdated pods that the view left out, which replace lacks.
func (p *plan) hasPodsToReplace() bool {
	return len(p.replace) > 0 || p.inputs.strategy == rolling && len(p.nodes[outdated]) > 0 && p.down < p.budget
}

// podsByNode lists the nodes that have a pod, and the ready ones that should.
func (v *view) podsByNode() []nodePods {
	nodes := make([]nodePods, 0, len(v.pods))
	position := make(map[nodeName]int, len(v.pods))
	for _, p := range v.pods {
		if p.node == noNode {
			continue
		}
		at, known := position[p.node]
		if !known {
			at, position[p.node] = len(nodes), len(nodes)
			nodes = append(nodes, nodePods{name: p.node})
		}
		if !p.Deleting && v.expected.outcome(p) != deleted {
			nodes[at].pod = p
			nodes[at].live++
		}
	}
	for _, n := range v.nodes {
		if at, known := position[n.name]; known {
			nodes[at].node = n
		} else if n.ready && v.ds.placement.admits(n) {
			nodes = append(nodes, nodePods{name: n.name, node: n})
		}
	}
	for _, p := range v.pods {
		if at, known := position[p.node]; known && v.isCutOff(p, nodes[at].node) && v.isCurrent(p) {
			nodes[at].cutOff = p
		}
	}
	return nodes
}

func (v *view) stateOf(s nodePods) nodeState {
	current := s.live == 1 && v.isCurrent(s.pod)
	switch {
	case s.cutOff != nil:
		return cutOff
	case !s.node.online() && current:
		return updated
	case !s.node.online():
		return offline
	case s.live == 0:
		return noPod
	case s.live > 1:
		return severalPods
	case current:
		if available, _ := v.availability(s.pod); !available {
			return starting
		}
		return updated
	case !s.pod.ready:
		return failing
	case !v.ds.placement.admits(s.node):
		// The node would end up with no pod, and would not even count as down.
		return unschedulable
	}
	return outdated
}

// count reports whether a node is ready and has an available pod. A ready node without
// one is down, and count adds it unless its state says so already.
func (p *plan) count(v *view, s nodePods, state nodeState) (available bool) {
	if !s.node.online() || s.live != 1 {
		return false
	}
	available, left := v.availability(s.pod)
	if at := v.now.Add(left); left > 0 && (p.wakeAt.IsZero() || at.Before(p.wakeAt)) {
		p.wakeAt = at
	}
	if !state.isDown() && (!available || v.expected.outcome(s.pod) == unconfirmed) {
		p.down++
		p.transient = true
	}
	return available
}

func candidateOf(old *pod, available bool, last outcome) candidate {
	switch {
	case last == unconfirmed:
		return candidate{old, turnUnconfirmed}
	case !available:
		return candidate{old, turnYoung}
	case last == refused:
		return candidate{old, turnRefused}
	}
	return candidate{old, turnAvailable}
}

// spend picks candidates while the budget lasts. Candidates that already count as
// down go first, and do not block one another: with a budget of 1 and three pods
// that are Ready but not yet available, one of them goes. The order is fixed, so an
// old leader that is still running picks the same pods as its successor.
func (p *plan) spend(candidates []candidate) {
	var inLine [turnRefused + 1]int
	for _, c := range candidates {
		inLine[c.turn]++
	}
	left := p.budget - p.down + inLine[turnUnconfirmed] + inLine[turnYoung]
	if left <= 0 || left < inLine[turnUnconfirmed] {
		return // repeating an unconfirmed delete is safe only if the budget covers all of them
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.turn, b.turn), strings.Compare(a.pod.node.Value(), b.pod.node.Value()))
	})
	for _, c := range candidates[:min(len(candidates), left, maxWritesPerSync-len(p.replace))] {
		p.replace = append(p.replace, c.pod)
	}
}
