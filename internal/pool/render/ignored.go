package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
)

// An Ignored is a field that a workload does not have, or an image for a container that is not there.
// A render goes on without it, so that an app which is already stored keeps working.
type Ignored struct {
	Failure
	// ID stays the same when the app is edited elsewhere, even if the indexes of its lists move.
	ID        string
	container string
}

// ignored returns what had no effect on the workload, each with the field that the user has to fix.
func (w *Workload) ignored(app *api.App, o *api.Overrider) []Ignored {
	var all []Ignored
	add := func(step *Step, what, detail string) {
		ignored := Ignored{Failure: Failure{Field: api.Invalid(step.Source, detail)}, ID: what, container: step.missingContainer}
		if step.Overrider {
			ignored.Overrider, ignored.ID = o.Name, "overrider "+what
		}
		all = append(all, ignored)
	}
	for i := range w.Steps {
		if step := &w.Steps[i]; step.missingContainer != "" {
			add(step, "container "+step.missingContainer,
				fmt.Sprintf("there is no container %q; name one of %s", step.missingContainer, strings.Join(w.containers, ", ")))
		}
	}
	for _, path := range w.Dropped {
		keys := slices.DeleteFunc(slices.Clone(path), func(key string) bool { _, isIndex := jsondoc.ParseIndex(key); return isIndex })
		step := lastStepAt(w.Steps, path)
		if step == nil {
			step = &Step{Source: app.TemplatePath}
		}
		add(step, keys.Pointer(), fmt.Sprintf("unknown field %q would be dropped from the %s; correct or remove it", path.String(), app.WorkloadKind))
	}
	return all
}

// lastStepAt returns the last step that changed the value at path, or nil.
func lastStepAt(steps []Step, path jsondoc.Path) *Step {
	for i, step := range slices.Backward(steps) {
		shared := min(len(step.target), len(path))
		if step.wholeWorkload || shared > 0 && slices.Equal(step.target[:shared], path[:shared]) {
			return &steps[i]
		}
	}
	return nil
}
