package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// podGroups sorts the pods that a set selects by what a rollout has to do with them.
type podGroups struct {
	all     []*matchedPod
	matched []*matchedPod // those that count in status.matchedPods
	rolled  []*matchedPod // the matched pods, and the others that are to be evicted

	// A pod is in at most one of these lists.
	candidates []*matchedPod // need a step that Graft may take
	waiting    []*matchedPod // need a step, but the kubelet has yet to act on an earlier one
	stranded   []*matchedPod // were injected, must be recreated, and will not be evicted
	unselected []*matchedPod // are outdated, and outside updateStrategy.selector
	damaged    []*matchedPod // cannot be read, so they are never written and never charged

	updated, ready, updatedReady int
	notUpgradable, incomplete    int
}

func (p *plan) groupPods() *podGroups {
	g := &podGroups{all: make([]*matchedPod, len(p.selected))}
	pods := make([]matchedPod, len(p.selected))
	for i, selected := range p.selected {
		pods[i] = p.match(selected)
		m := &pods[i]
		g.all[i] = m
		p.addToGroup(g, m)
		p.addToCounts(g, m)
	}
	return g
}

func (p *plan) addToGroup(g *podGroups, m *matchedPod) {
	evict := p.evicts && p.needsEviction(m) && p.whyNotEvict(m) == ""
	switch {
	case m.parseErr != "" && m.injected():
		g.damaged = append(g.damaged, m)
	case m.change == upToDate && !evict, !m.injected() && !evict:
	case !p.SelectsForUpdate(m.labels).OK:
		g.unselected = append(g.unselected, m)
	case evict:
		m.action = evictWrite
		g.candidates = append(g.candidates, m)
	case m.change == recreate:
		g.stranded = append(g.stranded, m)
	default:
		m.action = upgradeWrite
		if m.change == newResources && len(m.resize.containers) > 0 {
			m.action = resizeWrite
		}
		if m.awaitedSidecar() != nil && p.onReadyNode(m) {
			g.waiting = append(g.waiting, m)
		} else {
			g.candidates = append(g.candidates, m)
		}
	}
}

func (p *plan) addToCounts(g *podGroups, m *matchedPod) {
	if m.counted() || m.action == evictWrite {
		g.rolled = append(g.rolled, m)
	}
	if !m.counted() {
		if m.injected() && m.parseErr == "" {
			g.incomplete++
		}
		return
	}
	g.matched = append(g.matched, m)
	available := m.available()
	if available {
		g.ready++
	}
	switch {
	case m.change == upToDate && available:
		g.updated++
		g.updatedReady++
	case m.change == upToDate:
		g.updated++
	case m.change == recreate && m.parseErr == "" && p.SelectsForUpdate(m.labels).OK:
		g.notUpgradable++
	}
}

// where returns the selected pods that pass a test.
func (g *podGroups) where(test func(*matchedPod) bool) []*matchedPod { return filter(g.all, test) }

func filter(pods []*matchedPod, test func(*matchedPod) bool) (passed []*matchedPod) {
	for _, m := range pods {
		if test(m) {
			passed = append(passed, m)
		}
	}
	return passed
}

func sorted(pods []*matchedPod) []*matchedPod {
	return slices.SortedFunc(slices.Values(pods), comparePods)
}

// scaled resolves a number, or a percentage of total rounded up. Admission
// refuses other text; in a set stored without admission, that counts as 0.
func scaled(amount intstr.IntOrString, total int) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(&amount, total, true)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

// partitionOf is scaled, except that a percentage below 100 lets one of several pods through.
func partitionOf(partition intstr.IntOrString, total int) int {
	kept := scaled(partition, total)
	if partition.Type == intstr.String && total > 1 && scaled(partition, 100) < 100 {
		return min(kept, total-1)
	}
	return kept
}
