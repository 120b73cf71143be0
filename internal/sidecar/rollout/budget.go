package rollout

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/sidecar"
)

// A budget decides whether one more pod may be disturbed. It enforces the set's
// maxUnavailable and every PodDisruptionBudget, for one plan.
//
// With maxUnavailable 2, one pod stuck on a bad image and one crash-looping in
// its own app, there is room for 1: only the first was disturbed by Graft.
type budget struct {
	*desired
	limit int // maxUnavailable, in pods
	room  int // limit less the charged pods; it can be negative

	// disrupted holds the pods that any set is restarting or evicting. A
	// PodDisruptionBudget's status may not show them yet.
	disrupted map[types.UID]disruption
	budgetsIn func(namespace string) []*disruptionBudget
	used      map[*disruptionBudget]int
}

type disruption struct {
	namespace string
	labels    labels.Labels
	// paid means that the pod was Ready and its budgets had room, so further steps need none.
	paid bool
}

// newBudget works out which pods are charged, and marks them.
func (p *plan) newBudget() *budget {
	b := &budget{
		desired: p.desired, limit: scaled(p.maxUnavailable, p.total),
		disrupted: map[types.UID]disruption{}, budgetsIn: p.budgetsIn, used: map[*disruptionBudget]int{},
	}
	b.room = b.limit
	for uid, e := range p.expected {
		if e.step.Open && e.step.Restarts {
			b.disrupted[uid] = disruption{e.pod.namespace, e.pod.labels, false}
		}
	}
	// An eviction's charge is on the evicted pod, then on no pod, and then on the replacement.
	evicted := map[types.UID]*sidecar.Eviction{}
	for _, e := range p.allEvictions() {
		if uid := cmp.Or(e.Replacement, e.UID); e.Charged {
			evicted[uid] = e
			b.disrupted[uid] = disruption{e.Namespace, labels.Set(e.Labels), e.WasReady && e.Replacement != ""}
		}
	}
	for _, stepping := range p.stepping {
		if open := stepping.openStep(); open.Restarts {
			b.disrupted[stepping.uid] = disruption{stepping.namespace, stepping.labels, open.WasReady}
		}
	}

	for _, m := range p.pods.all {
		p.charge(m, evicted[m.uid])
		delete(evicted, m.uid)
		if m.charged || m.reserved {
			b.room--
		}
	}
	for _, e := range evicted {
		own := slices.ContainsFunc(p.evictions, func(own sidecar.Eviction) bool { return own.UID == e.UID })
		if own || p.SelectsPod(labels.Set(e.Labels)).OK && p.inScope(e.Namespace) {
			b.room--
			p.awaitedEvictions = append(p.awaitedEvictions, e)
		}
	}
	return b
}

// charge decides whether a pod uses a place in maxUnavailable. eviction is the
// charged eviction of the pod or of the one that it replaces, or nil.
func (p *plan) charge(m *matchedPod, eviction *sidecar.Eviction) {
	open := m.openStep()
	replaces := eviction != nil && eviction.Replacement == m.uid
	expected, written := p.expected[m.uid]
	m.paid = open.Open || replaces
	m.charged = m.paid || (m.change == upToDate || written && expected.set == p.Name) && p.sidecarsDown(m)
	m.wasReady = m.readyCondition || open.WasReady || replaces && eviction.WasReady
	m.reserved = !m.charged && (eviction != nil || expected.step.Open)
}

// sidecarsDown reports whether the set's sidecars are to blame for a pod not being ready.
func (p *plan) sidecarsDown(m *matchedPod) bool {
	return m.parseErr == "" && m.sidecarsDown(m.sidecars) && p.onReadyNode(m)
}

// free reports whether the pod's next step needs no room in maxUnavailable.
func (m *matchedPod) free() bool { return m.paid || !m.containersReady }

// take charges a pod for its next step, or returns false if there is no room for it.
func (b *budget) take(m *matchedPod) bool {
	if m.free() && !m.readyCondition {
		return true
	}
	room := b.room
	if m.reserved {
		room++ // its own place
	}
	if !m.free() && room <= 0 || b.fullBudget(m) != nil {
		return false
	}
	if !m.free() {
		b.chargePod(m)
		m.paid = true
	}
	if _, counted := b.disrupted[m.uid]; m.paid && !counted && b.restarts(m) {
		b.disrupted[m.uid] = disruption{m.namespace, m.labels, true}
		clear(b.used)
	}
	return true
}

func (b *budget) chargePod(m *matchedPod) {
	if !m.charged && !m.reserved {
		b.room--
	}
	m.newlyCharged = m.newlyCharged || !m.charged
	m.charged = true
}

// wasCharged reports whether the pod was charged before this plan's steps.
func (m *matchedPod) wasCharged() bool { return m.charged && !m.newlyCharged }

// fullBudget returns a PodDisruptionBudget that has no room for the pod's next step, or nil.
func (b *budget) fullBudget(m *matchedPod) *disruptionBudget {
	if !m.readyCondition || b.ignoresDisruptionBudgets && m.action != evictWrite {
		return nil
	}
	own, counted := b.disrupted[m.uid]
	if own.paid {
		return nil
	}
	for _, pdb := range b.budgetsIn(m.namespace) {
		room := pdb.allowed - b.usedOf(pdb)
		if counted {
			room++
		}
		if room <= 0 && pdb.selector.Matches(m.labels) && b.restarts(m) {
			return pdb
		}
	}
	return nil
}

// usedOf counts the disrupted pods that a PodDisruptionBudget selects.
func (b *budget) usedOf(pdb *disruptionBudget) int {
	used, known := b.used[pdb]
	if !known {
		for _, d := range b.disrupted {
			if d.namespace == pdb.key.Namespace && pdb.selector.Matches(d.labels) {
				used++
			}
		}
		b.used[pdb] = used
	}
	return used
}

// restarts reports whether the pod's next step stops a container.
func (d *desired) restarts(m *matchedPod) bool {
	return m.action == evictWrite || m.action == resetWrite || len(d.restartedBy(m, m.resize)) > 0
}
