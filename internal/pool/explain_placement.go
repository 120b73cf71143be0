package pool

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// explainPlacement says whether an app runs in one pool, what shapes its
// workload there, and what would happen to the live one, w, if there is one.
func (f *Feature) explainPlacement(app *api.App, name string, o *api.Overrider, w *workload) (feature.Finding, feature.Effect) {
	pool, chosen, why := f.choose(app, name)
	if !chosen {
		finding := feature.Finding{Summary: "is not chosen: " + why}
		if w != nil && w.controlled {
			finding.Details = []string{ruleName(app.WorkloadKind, w.Name) + " would be deleted"}
			return finding, feature.Deleted
		}
		return finding, feature.Kept
	}
	rendered, bad := render.Render(app, pool, o)
	if bad != nil {
		return feature.Finding{Applies: true, Summary: "is chosen, but its workload cannot be rendered and stays as it is", Details: []string{why, bad.Error()}}, feature.Kept
	}
	workloadName := rendered.Name
	if w != nil {
		workloadName = w.Name
	}
	change, effect := f.describeChange(app, pool, o, w)
	return feature.Finding{
		Applies: true,
		Summary: fmt.Sprintf("runs %s: %s", ruleName(app.WorkloadKind, workloadName), why),
		Details: slices.Concat(describeSteps(rendered, o), describeSkipped(app, pool, o), change),
	}, effect
}

func (f *Feature) choose(app *api.App, name string) (pool render.Pool, chosen bool, why string) {
	pool, exists := f.cachedPool(app, name)
	switch {
	case app.Form == api.FormTopology && exists:
		return pool, true, "spec.topology lists it"
	case app.Form == api.FormTopology:
		return pool, false, "spec.topology does not list it"
	case !exists:
		return pool, false, "there is no such NodePool"
	}
	pick := render.Picks(&app.Pools, pool)
	return pool, pick.OK, pick.String()
}

// describeSteps lists the changes in order, so the last to name a field is the one that set it.
func describeSteps(rendered *render.Workload, o *api.Overrider) []string {
	var lines []string
	for _, step := range rendered.Steps {
		line := fmt.Sprintf("%s %s", step.Source, step.Did)
		if step.Overrider {
			line = ruleName(api.KindOverrider, o.Name) + " " + line
		}
		lines = append(lines, line)
	}
	for _, path := range rendered.Dropped {
		lines = append(lines, path.String()+" is dropped: there is no such field")
	}
	return lines
}

// describeSkipped says why the other tweaks and entries do not apply. With one
// for each of hundreds of pools, it counts all but the first few.
func describeSkipped(app *api.App, pool render.Pool, o *api.Overrider) []string {
	const maxListed = 10
	var lines []string
	skipped := 0
	skip := func(line func() string) {
		if skipped++; skipped <= maxListed {
			lines = append(lines, line())
		}
	}
	for i := range app.Tweaks {
		if pick := render.Picks(&app.Tweaks[i].PoolChoice, pool); !pick.OK {
			skip(func() string { return fmt.Sprintf("%s does not apply: %s", api.TweakPath(i), pick) })
		}
	}
	for i := 0; o != nil && i < len(o.Entries); i++ {
		if selected, why := o.Entries[i].Selects(pool.Name); !selected {
			skip(func() string {
				return fmt.Sprintf("%s entries[%d] does not apply: %s", ruleName(api.KindOverrider, o.Name), i, why)
			})
		}
	}
	if skipped > maxListed {
		lines = append(lines, fmt.Sprintf("%d more tweaks or entries do not apply", skipped-maxListed))
	}
	return lines
}

// describeChange runs the controller's own plan for a live workload, and says where it differs.
func (f *Feature) describeChange(app *api.App, pool render.Pool, o *api.Overrider, w *workload) ([]string, feature.Effect) {
	if w == nil || w.UID == "" {
		return nil, feature.Kept // it is yet to be created
	}
	live := w.object.Value()
	if f.OverridersOnly() && !overridable(w, o) {
		return []string{"it has no overrider, so Graft leaves it to OpenYurt"}, feature.Kept
	}
	plan := f.plan(merge.Target{App: app, Pool: pool, Overrider: o}, w, time.Now())
	switch {
	case plan.failure != nil:
		return []string{plan.failure.Error()}, feature.Kept
	case plan.wait != nil:
		return []string{plan.wait.reason}, feature.Kept
	case plan.write == nil:
		return []string{"the workload matches this render"}, feature.Kept
	}
	action := "updating it"
	if !w.controlled {
		action = "adopting it"
	} else if !w.hasRecord {
		action = "taking it over"
	}
	inPod, elsewhere := changedPaths(live, plan.write.Value())
	lines := []string{action + " leaves its pod template as it is, so no pod restarts"}
	if len(inPod) > 0 {
		lines[0] = fmt.Sprintf("%s replaces its pods: the pod template changes at %s", action, strings.Join(inPod, ", "))
	}
	if len(elsewhere) > 0 {
		lines = append(lines, fmt.Sprintf("%s changes %s", action, strings.Join(elsewhere, ", ")))
	}
	return lines, feature.Rewritten
}

// changedPaths leaves out Graft's record and revision labels, which change only along with something else.
func changedPaths(live, wanted *jsondoc.Value) (inPod, elsewhere []string) {
	for _, path := range merge.Differences(nil, live, wanted) {
		switch inTemplate := len(path) > 2 && slices.Equal(path[:2], jsondoc.Path{"spec", "template"}); {
		case inTemplate:
			inPod = append(inPod, path[2:].String())
		case !slices.Contains([]string{api.RecordAnnotation, api.RevisionLabel}, path[len(path)-1]):
			elsewhere = append(elsewhere, path.String())
		}
	}
	if len(inPod) > 1 {
		inPod = slices.DeleteFunc(inPod, func(path string) bool { return strings.Contains(path, api.RevisionLabel) })
	}
	return inPod, elsewhere
}
