package daemonset

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// maxWritesPerSync keeps one large DaemonSet from holding up the others.
const maxWritesPerSync = 250

// A view is everything that a decision about one DaemonSet rests on.
type view struct {
	ds       *daemonSet
	hash     string
	pods     []*pod
	nodes    []*node
	expected expectations
	now      time.Time
}

func (v *view) isCurrent(p *pod) bool {
	return p.hash == v.hash || p.generation != "" && p.generation == v.ds.templateGeneration
}

// availability reports whether p has been Ready for long enough and, if it only lacks time, how much.
func (v *view) availability(p *pod) (available bool, left time.Duration) {
	switch {
	case !p.ready || v.ds.minReady == 0:
		return p.ready, 0
	case p.readySince.IsZero():
		return false, 0
	}
	left = p.readySince.Add(v.ds.minReady).Sub(v.now)
	return left <= 0, max(left, 0)
}

// A nodeState is where one node is in a rollout.
type nodeState int

const (
	updated       nodeState = iota
	offline                 // not ready, or gone
	noPod                   // no live pod
	severalPods             // several live pods
	starting                // a current pod that is not available
	failing                 // an old pod that is not Ready
	unschedulable           // an old pod that Kubernetes would not create again
	outdated                // an old pod that is Ready
	numNodeStates           // how many there are
)

// A plan is the picture of a rollout and its next step.
type plan struct {
	nodes   [numNodeStates][]string // in no order
	total   int
	budget  int
	down    int           // ready nodes without an available pod
	replace []*pod        // to delete now, in this order
	wake    time.Duration // until a pod becomes available; 0 if none will by itself
}

// A nodePods is a node and what the DaemonSet has on it.
type nodePods struct {
	name string
	node *node // nil if the Node is gone
	pod  *pod  // a live one
	live int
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
	nodes := v.podsByNode()
	p := &plan{total: len(nodes), budget: v.ds.budget.of(len(nodes))}
	var candidates []candidate
	for _, s := range nodes {
		state := v.stateOf(s)
		p.nodes[state] = append(p.nodes[state], s.name)
		available := p.count(v, s)
		switch state {
		case failing:
			p.replace = append(p.replace, s.pod)
		case outdated:
			candidates = append(candidates, candidateOf(s.pod, available, v.expected.outcome(s.pod)))
		}
	}
	if v.ds.strategy != rolling {
		p.replace = nil
		return p
	}
	p.replace = smallest(p.replace, maxWritesPerSync, func(a, b *pod) int { return strings.Compare(a.node, b.node) })
	p.spend(candidates)
	return p
}

// nodes lists the nodes that have a pod, and the ready ones that should.
func (v *view) podsByNode() []nodePods {
	nodes := make([]nodePods, 0, len(v.pods))
	position := make(map[string]int, len(v.pods))
	for _, p := range v.pods {
		if p.node == "" {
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
	return nodes
}

func (s nodePods) online() bool { return s.node != nil && s.node.ready }

func (v *view) stateOf(s nodePods) nodeState {
	current := s.live == 1 && v.isCurrent(s.pod)
	switch {
	case !s.online() && current:
		return updated
	case !s.online():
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

// count adds a site to the tally of nodes that are down, and reports whether its pod is available.
func (p *plan) count(v *view, s nodePods) (available bool) {
	if !s.online() {
		return false
	}
	if s.live == 1 {
		var left time.Duration
		if available, left = v.availability(s.pod); left > 0 && (p.wake == 0 || left < p.wake) {
			p.wake = left
		}
	}
	if !available || v.expected.outcome(s.pod) == unconfirmed {
		p.down++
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

// spend picks candidates while the budget lasts. Those that count as down come
// first and do not hold one another up, so a pod that is available goes only
// if the budget covers them all. The order is fixed: a deposed leader that is
// still at work picks the pods that its successor picks.
func (p *plan) spend(candidates []candidate) {
	var inLine [turnRefused + 1]int
	for _, c := range candidates {
		inLine[c.turn]++
	}
	left := p.budget - p.down + inLine[turnUnconfirmed] + inLine[turnYoung]
	if left < inLine[turnUnconfirmed] {
		return // trying one of them again is safe only if all may be gone
	}
	inTurn := func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.turn, b.turn), strings.Compare(a.pod.node, b.pod.node))
	}
	for _, c := range smallest(candidates, min(left, maxWritesPerSync-len(p.replace)), inTurn) {
		p.replace = append(p.replace, c.pod)
	}
}

// smallest returns the first n items in order. Unlike sorting them all, it is linear for a bounded n.
func smallest[T any](items []T, n int, compare func(a, b T) int) []T {
	var best []T
	for _, item := range items {
		if len(best) >= n {
			if n <= 0 || compare(item, best[n-1]) >= 0 {
				continue
			}
			best = best[:n-1]
		}
		at, _ := slices.BinarySearchFunc(best, item, compare)
		best = slices.Insert(best, at, item)
	}
	return best
}
