package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/pool/api"
)

const (
	// StandIn is the name of a pool that a dry run makes up.
	StandIn = "stand-in"
	// dryRunBudget bounds a dry run's work, in bytes rendered, so that admission answers in time.
	dryRunBudget = 4 << 20
)

// A DryRunResult says what goes wrong when an app is rendered for every pool that
// it or its overrider mentions or could select, whether or not that pool exists yet.
type DryRunResult struct {
	// Failures has the first failure at each field, with the pool in its text.
	Failures []*Failure
	// Ignored lists what the app or the overrider says that reaches no workload.
	Ignored []Ignored
	// Incomplete says that the dry run ran out of budget before the last pool.
	Incomplete bool
}

// DryRun renders an app once for each distinct combination of tweaks and
// entries. The overrider may be nil.
func DryRun(app *api.App, nodePools []*api.NodePool, o *api.Overrider) *DryRunResult {
	d := &dryRun{
		app: app, overrider: o, budget: dryRunBudget,
		outcomes: map[string]*Failure{}, covered: map[rule]bool{}, ignored: map[string]Ignored{}, containers: map[string]bool{},
	}
	d.report(d.account(Base(app, Pool{Name: StandIn})))
	if len(d.Failures) > 0 {
		return &d.DryRunResult
	}
	chosen := Pools(app, nodePools)
	for _, pool := range chosen {
		d.report(d.render(pool))
	}
	d.tryNamed(chosen)
	d.tryUncovered()
	for _, id := range slices.Sorted(maps.Keys(d.ignored)) {
		// An overrider may set the image of a container that only some pools have.
		ignored := d.ignored[id]
		if ignored.Overrider == "" || ignored.container == "" || !d.containers[ignored.container] && !d.Incomplete {
			d.Ignored = append(d.Ignored, ignored)
		}
	}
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

	outcomes   map[string]*Failure // by combination of rules; nil for a success
	covered    map[rule]bool       // the rules that have been part of a render
	ignored    map[string]Ignored  // by ID
	containers map[string]bool     // the names that any render had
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
	for _, name := range names {
		if !seen[name] && !strings.HasPrefix(name, "-") {
			seen[name] = true
			d.tryMadeUp(name, nil)
		}
	}
}

// tryUncovered makes up a pool for each rule that no pool has matched yet.
func (d *dryRun) tryUncovered() {
	for i, tweak := range d.app.Tweaks {
		if d.covered[rule{false, i}] || d.Incomplete {
			continue
		}
		d.tryMadeUp(StandIn, tweak.Selector)
		if !d.covered[rule{false, i}] {
			// No pool can match this tweak, but it must still apply to the template.
			alone := *d.app
			alone.Tweaks = make([]api.Tweak, i+1)
			alone.Tweaks[i] = api.Tweak{PoolChoice: api.PoolChoice{Names: []string{StandIn}}, Changes: tweak.Changes}
			d.report(d.account(Render(&alone, Pool{Name: StandIn}, nil)))
		}
	}
	for i, entry := range d.entries() {
		if !d.covered[rule{true, i}] && slices.Contains(entry.Pools, "*") {
			d.tryMadeUp(StandIn, nil)
			return
		}
	}
}

// tryMadeUp renders a pool that does not exist, with labels that match the selector.
//
// The real pool may match further tweaks, and a patch may depend on one of them:
// it replaces an argument, say, that a tweak for large pools adds. Such an app
// must be accepted when a restore brings it before its NodePools. So a failure
// counts only if it remains when the pool also matches any one other tweak.
func (d *dryRun) tryMadeUp(name string, selector *metav1.LabelSelector) {
	failure := d.render(Pool{Name: name, Labels: labelsFor(d.app.Pools.Selector, selector)})
	for i := 0; failure != nil && i < len(d.app.Tweaks) && !d.Incomplete; i++ {
		tweak := &d.app.Tweaks[i]
		pool := Pool{Name: name, Labels: labelsFor(d.app.Pools.Selector, tweak.Selector, selector)}
		if name == StandIn && tweak.Selector == nil && len(tweak.Names) > 0 {
			pool.Name = tweak.Names[0]
		}
		if api.IsPoolName(pool.Name) && d.render(pool) == nil && !d.Incomplete {
			failure = nil
		}
	}
	d.report(failure)
}

// render returns the failure of a pool's render, or nil. It renders each combination of rules only once.
func (d *dryRun) render(pool Pool) *Failure {
	d.Incomplete = d.budget < 0
	// An invalid NodePool is no reason to refuse an app.
	if d.Incomplete || pool.Err != nil || !api.IsPoolName(pool.Name) {
		return nil
	}
	rules := d.rulesFor(pool)
	for _, r := range rules {
		d.covered[r] = true
	}
	combination := fmt.Sprint(rules, pool.Topology.Name)
	if failure, rendered := d.outcomes[combination]; rendered {
		return failure
	}
	failure := d.account(Render(d.app, pool, d.overrider))
	if failure != nil {
		located := *failure.Field
		located.Detail = fmt.Sprintf("in pool %s, %s", pool.Name, located.Detail)
		failure = &Failure{&located, failure.Overrider}
	}
	d.outcomes[combination] = failure
	return failure
}

func (d *dryRun) rulesFor(pool Pool) []rule {
	var rules []rule
	compared := 0
	for i := range d.app.Tweaks {
		compared += 4 + len(d.app.Tweaks[i].Names)
		if Picks(&d.app.Tweaks[i].PoolChoice, pool).OK {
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

// account charges a render to the budget, notes what it ignored, and returns its failure.
func (d *dryRun) account(workload *Workload, failure *Failure) *Failure {
	if failure != nil {
		d.budget -= dryRunBudget / 8 // a failed render may have cost as much as a large one
	} else {
		d.budget -= workload.cost
		for _, name := range workload.containers {
			d.containers[name] = true
		}
		for _, ignored := range workload.ignored(d.app, d.overrider) {
			if _, known := d.ignored[ignored.ID]; !known {
				d.ignored[ignored.ID] = ignored
			}
		}
	}
	d.Incomplete = d.budget < 0
	return failure
}

func (d *dryRun) report(failure *Failure) {
	if failure != nil && !slices.ContainsFunc(d.Failures, func(f *Failure) bool { return f.Field.Field == failure.Field.Field }) {
		d.Failures = append(d.Failures, failure)
	}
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
