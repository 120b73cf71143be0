package rollout

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A scatterTerm names a label whose pods are spread evenly through a rollout.
// The value "*" stands for each value that the key has.
type scatterTerm struct{ key, value string }

// A mix counts the pods with and without a term's label.
type mix struct{ with, without int }

// scatter spreads each term's pods through list, the commonest term first.
func scatter(list, matched []*matchedPod, terms []scatterTerm) []*matchedPod {
	type countedTerm struct {
		scatterTerm
		matched int
	}
	var present []*countedTerm
	valuesOf := map[string]map[*matchedPod]string{}
	for _, term := range terms {
		values, counts := labelValues(matched, term.key)
		valuesOf[term.key] = values
		for _, value := range slices.Sorted(maps.Keys(counts)) {
			if counts[value] > 1 && (term.value == "*" || term.value == value) {
				present = append(present, &countedTerm{scatterTerm{term.key, value}, counts[value]})
			}
		}
	}
	slices.SortStableFunc(present, func(a, b *countedTerm) int { return cmp.Compare(b.matched, a.matched) })
	for _, term := range present {
		values := valuesOf[term.key]
		list = spread(list, mix{term.matched, len(matched) - term.matched}, func(m *matchedPod) bool {
			value, found := values[m]
			return found && value == term.value
		})
	}
	return list
}

// labelValues returns each pod's value for key, and how often each value occurs.
func labelValues(pods []*matchedPod, key string) (values map[*matchedPod]string, counts map[string]int) {
	values, counts = map[*matchedPod]string{}, map[string]int{}
	for _, m := range pods {
		if value, found := m.labels.Lookup(key); found {
			values[m] = value
			counts[value]++
		}
	}
	return values, counts
}

// spread deals out list in rounds of pods with a label and pods without it,
// keeping the order within each kind. overall is the mix among all matched pods.
func spread(list []*matchedPod, overall mix, has func(*matchedPod) bool) []*matchedPod {
	var with, without []*matchedPod
	for _, m := range list {
		if has(m) {
			with = append(with, m)
		} else {
			without = append(without, m)
		}
	}
	if len(with) < 2 || len(without) < 2 {
		return list
	}
	out := make([]*matchedPod, 0, len(list))
	deal := func(from *[]*matchedPod, n int) {
		n = min(max(n, 0), len(*from))
		out, *from = append(out, (*from)[:n]...), (*from)[n:]
	}
	here := mix{len(with), len(without)}
	last, with := with[len(with)-1], with[:len(with)-1]
	rounds, round := here.rounds()
	if here.with*overall.without < overall.with*here.without {
		// Pods with the label have run ahead: keep the whole rollout's rhythm.
		_, round = overall.rounds()
		rounds = (len(with) + round.with - 1) / round.with
		deal(&without, len(without)-rounds*round.without)
	}
	for range rounds {
		deal(&with, round.with)
		deal(&without, round.without)
	}
	return append(slices.Concat(out, with, without), last)
}

// rounds returns how many rounds a mix makes and what each holds, one pod with
// the label being kept for the very end.
func (m mix) rounds() (int, mix) {
	rounds := min(m.with-1, m.without)
	share := func(pods int) int { return int(math.Round(float64(pods) / float64(rounds))) }
	return rounds, mix{share(m.with - 1), share(m.without)}
}
