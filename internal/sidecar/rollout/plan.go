package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// A podGroups sorts the pods that a set selects by what a rollout has to do with them.
type podGroups struct {
	matched []*matchedPod // each is also in at most one of the next five lists

	unavailable   []*matchedPod // updated, but not ready or not settled: these use up the budget
	unselected    []*matchedPod // outdated, and outside updateStrategy.selector
	notUpgradable []*matchedPod // outdated in more than images
	waiting       []*matchedPod // outdated, and the kubelet has yet to act on an earlier write
	candidates    []*matchedPod // outdated, and can be upgraded now

	damaged    []*pod // their annotations cannot be read, so they are never written and use no budget
	incomplete []*pod // injected, but without one of the set's containers

	updated, ready, updatedReady int
	partition, maxUnavailable    int
}

// groupPods sorts pods, which t selects and has been injected into.
func (d *desired) groupPods(pods []*pod) *podGroups {
	s := &podGroups{}
	members := make([]matchedPod, len(pods))
	for i, p := range pods {
		if p.parseErr != "" {
			s.damaged = append(s.damaged, p)
		}
		var complete bool
		if members[i], complete = d.match(p); complete {
			s.add(d, &members[i])
		} else if p.parseErr == "" {
			s.incomplete = append(s.incomplete, p)
		}
	}
	s.partition = partitionOf(d.partition, len(s.matched))
	s.maxUnavailable = scaled(d.maxUnavailable, len(s.matched))
	return s
}

func (s *podGroups) add(d *desired, m *matchedPod) {
	s.matched = append(s.matched, m)
	if m.updated {
		s.updated++
	}
	if m.available() {
		s.ready++
	}
	switch {
	case m.updated && m.available():
		s.updatedReady++
	case m.parseErr != "":
	case m.updated:
		s.unavailable = append(s.unavailable, m)
	case !d.SelectsForUpdate(m.labels).OK:
		s.unselected = append(s.unselected, m)
	case !m.upgradable:
		s.notUpgradable = append(s.notUpgradable, m)
	case m.awaitedSidecar() != nil:
		s.waiting = append(s.waiting, m)
	default:
		s.candidates = append(s.candidates, m)
	}
}

// due returns how many pods the strategy still wants upgraded in place.
func (s *podGroups) due() int {
	return max(0, len(s.candidates)+len(s.waiting)-s.partition)
}

// budget returns how many ready pods may be disturbed now.
func (s *podGroups) budget() int {
	return max(0, s.maxUnavailable-len(s.unavailable))
}

// upgradeOrder returns the candidates that the partition lets through, in order.
func (d *desired) upgradeOrder(s *podGroups) []*matchedPod {
	if len(s.candidates) <= s.partition {
		return nil
	}
	return d.order(s.candidates, s.matched)[:len(s.candidates)-s.partition]
}

// nextPods returns the pods to upgrade now. A pod is inDoubt if an earlier write to
// it may have succeeded unseen; it goes first, so the budget is spent on it again
// and not on a second pod.
func (d *desired) nextPods(s *podGroups, unconfirmed func(*pod) bool) []*matchedPod {
	budget := s.budget()
	free := func(m *matchedPod) bool { return !m.ready }
	if !d.rolling() || budget == 0 && !slices.ContainsFunc(s.candidates, free) {
		return nil
	}
	queue := d.upgradeOrder(s)
	doubted := slices.DeleteFunc(slices.Clone(s.candidates), func(m *matchedPod) bool { return !unconfirmed(m.pod) })
	rest := slices.DeleteFunc(slices.Clone(queue), func(m *matchedPod) bool { return unconfirmed(m.pod) })
	queue = append(doubted, rest...)[:len(queue)]
	for i, m := range queue {
		if free(m) {
			continue
		}
		if budget == 0 {
			return queue[:i]
		}
		budget--
	}
	return queue
}

// scaled resolves a number or a percentage of matched, rounding up. Admission
// refuses other text; in a set stored without it, that counts as 0.
func scaled(amount intstr.IntOrString, matched int) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(&amount, matched, true)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

func partitionOf(partition intstr.IntOrString, matched int) int {
	kept := scaled(partition, matched)
	if partition.Type == intstr.String && matched > 1 && scaled(partition, 100) < 100 {
		return min(kept, matched-1)
	}
	return kept
}

// revisionsInUse returns the names of the revisions that the matched pods run.
func (s *podGroups) revisionsInUse() map[string]bool {
	inUse := map[string]bool{}
	for _, m := range s.matched {
		inUse[m.injectedRevision.revision] = true
	}
	return inUse
}
