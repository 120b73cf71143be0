package render

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/pool/api"
)

const (
	// StandIn names a pool that a dry run makes up.
	StandIn = "stand-in"
	// dryRunBudget bounds a dry run's work, in bytes rendered, so that admission answers in time.
	dryRunBudget = 4 << 20
)

// A DryRunResult is the outcome of rendering an app for every pool that it or its
// overrider could bear on, whether or not that pool exists yet.
type DryRunResult struct {
	// Failures has the first failure at each field, with the pool in its text.
	Failures []*Failure
	// Dropped lists unknown fields.
	Dropped []string
	// Incomplete says that the dry run ran out of budget before the last pool.
	Incomplete bool
}

// DryRun renders an app, with an overrider unless that is nil, once for each
// distinct combination of tweaks and entries.
func DryRun(app *api.App, nodePools []*api.NodePool, o *api.Overrider) *DryRunResult {
	d := &dryRun{app: app, overrider: o, budget: dryRunBudget, tried: map[string]bool{}, covered: map[rule]bool{}}
	if d.note(Base(app, Pool{Name: StandIn})); len(d.Failures) > 0 {
		return &d.DryRunResult
	}
	chosen := Pools(app, nodePools)
	for _, pool := range chosen {
		d.try(pool)
	}
	d.tryNamed(chosen)
	d.tryUncovered()
	slices.Sort(d.Dropped)
	d.Dropped = slices.Compact(d.Dropped)
	return &d.DryRunResult
}

// A rule is one tweak, or one entry of the overrider.
type rule struct {
	entry bool
	index int
}

type dryRun struct {
	DryRunResult
	app       *api.App
	overrider *api.Overrider
	budget    int
	tried     map[string]bool
	covered   map[rule]bool
}

func (d *dryRun) entries() []api.Entry {
	if d.overrider == nil {
		return nil
	}
	return d.overrider.Entries
}

// tryNamed tries the pools that are named somewhere but not in use.
func (d *dryRun) tryNamed(chosen []Pool) {
	names := slices.Clone(d.app.Pools.Names)
	for i := range d.app.Tweaks {
		names = append(names, d.app.Tweaks[i].Names...)
	}
	for _, entry := range d.entries() {
		names = append(names, entry.Pools...)
	}
	seen := map[string]bool{"*": true}
	for _, pool := range chosen {
		seen[pool.Name] = true
	}
	labels := labelsFor(d.app.Pools.Selector)
	for _, name := range names {
		if !seen[name] && !strings.HasPrefix(name, "-") {
			seen[name] = true
			d.try(Pool{Name: name, Labels: labels})
		}
	}
}

// tryUncovered makes up a pool for each rule that none has matched yet.
func (d *dryRun) tryUncovered() {
	for i, tweak := range d.app.Tweaks {
		if d.covered[rule{false, i}] || d.Incomplete {
			continue
		}
		if d.try(Pool{Name: StandIn, Labels: labelsFor(d.app.Pools.Selector, tweak.Selector)}); !d.covered[rule{false, i}] {
			// No pool can match it, but it must still make sense.
			alone := *d.app
			alone.Tweaks = make([]api.Tweak, i+1)
			alone.Tweaks[i] = api.Tweak{PoolChoice: api.PoolChoice{Names: []string{StandIn}}, Changes: tweak.Changes}
			d.note(Render(&alone, Pool{Name: StandIn}, nil))
		}
	}
	for i, entry := range d.entries() {
		if !d.covered[rule{true, i}] && slices.Contains(entry.Pools, "*") {
			d.try(Pool{Name: StandIn, Labels: labelsFor(d.app.Pools.Selector)})
			return
		}
	}
}

func (d *dryRun) try(pool Pool) {
	// A pool that is at fault itself is no reason to refuse an app.
	if d.Incomplete = d.budget < 0; d.Incomplete || pool.Err != nil || !api.IsPoolName(pool.Name) {
		return
	}
	rules := d.rulesFor(pool)
	for _, r := range rules {
		d.covered[r] = true
	}
	combination := fmt.Sprint(rules)
	if pool.Topology.Name != "" {
		combination += strconv.Itoa(pool.Index)
	}
	if d.tried[combination] {
		return
	}
	d.tried[combination] = true
	workload, failure := Render(d.app, pool, d.overrider)
	if failure != nil {
		located := *failure.Field
		located.Detail = fmt.Sprintf("in pool %s, %s", pool.Name, located.Detail)
		failure = &Failure{&located, failure.Overrider}
	}
	d.note(workload, failure)
}

func (d *dryRun) rulesFor(pool Pool) []rule {
	var rules []rule
	compared := 0
	for i := range d.app.Tweaks {
		if compared += 4 + len(d.app.Tweaks[i].Names); Picks(&d.app.Tweaks[i].PoolChoice, pool).OK {
			rules = append(rules, rule{false, i})
		}
	}
	for i, entry := range d.entries() {
		compared += 4 + len(entry.Pools)
		if selected, _ := entry.Selects(pool.Name); selected {
			rules = append(rules, rule{true, i})
		}
	}
	d.budget -= compared/8 + len(rules)
	return rules
}

func (d *dryRun) note(workload *Workload, failure *Failure) {
	if failure == nil {
		d.budget -= workload.cost
		d.Dropped = append(d.Dropped, workload.Dropped...)
	} else {
		d.budget -= dryRunBudget / 6 // a few faults are enough for one answer
		if !slices.ContainsFunc(d.Failures, func(f *Failure) bool { return f.Field.Field == failure.Field.Field }) {
			d.Failures = append(d.Failures, failure)
		}
	}
	d.Incomplete = d.budget < 0
}

// labelsFor makes up labels that the selectors match, if any can.
func labelsFor(selectors ...*metav1.LabelSelector) map[string]string {
	labels := map[string]string{}
	for _, selector := range selectors {
		if selector == nil {
			continue
		}
		for _, expression := range selector.MatchExpressions {
			_, has := labels[expression.Key]
			if expression.Operator == metav1.LabelSelectorOpIn && !slices.Contains(expression.Values, labels[expression.Key]) {
				labels[expression.Key] = expression.Values[0]
			} else if expression.Operator == metav1.LabelSelectorOpExists && !has {
				labels[expression.Key] = StandIn
			}
		}
		maps.Copy(labels, selector.MatchLabels)
	}
	return labels
}
