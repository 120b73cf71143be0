package rollout

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// A weight raises the priority of the pods that its selector matches.
type weight struct {
	weight   int
	selector labels.Selector
}

// A rank is a pod's priority; the lowest goes first.
type rank struct {
	class  int    // the weights' sum, negated, or the position of the order key held
	number string // the digits that end the order key's value, without leading zeros
}

func (a rank) compare(b rank) int {
	return cmp.Or(cmp.Compare(a.class, b.class),
		cmp.Compare(len(b.number), len(a.number)), cmp.Compare(b.number, a.number))
}

func (s *strategy) rankOf(pod labels.Labels) rank {
	var r rank
	for _, w := range s.weights {
		if w.selector.Matches(pod) {
			r.class -= w.weight
		}
	}
	for i, key := range s.orderKeys {
		if value, found := pod.Lookup(key); found {
			digits := value[len(strings.TrimRight(value, "0123456789")):]
			return rank{class: i + 1, number: strings.TrimLeft(digits, "0")}
		}
	}
	return r
}

// A place is a pod with all that orders it, side by side in memory: reaching
// into the pods took most of the time of a large set's sync.
type place struct {
	*matchedPod
	rank                            rank
	stage                           stage
	readySince, restarts, createdAt int64
}

// compare puts first, within one priority, the pod whose restart would disturb least.
func (a *place) compare(b *place) int {
	order := cmp.Or(
		a.rank.compare(b.rank),
		cmp.Compare(a.stage, b.stage),
		cmp.Compare(b.readySince, a.readySince),
		cmp.Compare(b.restarts, a.restarts),
		cmp.Compare(b.createdAt, a.createdAt),
	)
	if order != 0 {
		return order
	}
	return comparePods(a.matchedPod, b.matchedPod)
}

// order sorts candidates into the order of their upgrades. It depends on the
// pods alone, so every sync and every leader agrees on it.
func (s *strategy) order(candidates, matched []*matchedPod) []*matchedPod {
	places, sorted := make([]place, len(candidates)), make([]*place, len(candidates))
	for i, m := range candidates {
		places[i] = place{m, s.rankOf(m.labels), m.stage, m.readySince(), int64(m.restarts), m.createdAt}
		sorted[i] = &places[i]
	}
	slices.SortFunc(sorted, (*place).compare)
	ordered := make([]*matchedPod, len(places))
	for i, p := range sorted {
		ordered[i] = p.matchedPod
	}
	return scatter(ordered, matched, s.scatter)
}

func compareNames(a, b *pod) int {
	return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}

func (m *matchedPod) readySince() int64 {
	if !m.ready {
		return math.MaxInt64
	}
	return m.readyChangedAt
}

func comparePods(a, b *matchedPod) int { return compareNames(a.pod, b.pod) }
