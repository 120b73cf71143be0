// Package render turns an app into one pool's workload. It does no I/O.
//
// The controller, both webhooks, graft render and graft explain all call Render,
// so they cannot disagree.
package render

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
)

// Limits on one render, which bound what users' patches can cost.
const (
	MaxBytes = 1 << 20 // the template and every value written into it
	MaxSteps = 1000    // replica counts, images and patches

	maxValues         = 20_000
	maxPathDepth      = 32
	maxStrategicBytes = 32 << 10
)

// A Workload is what an app wants to run in one pool.
type Workload struct {
	Name string
	// Object is the Deployment or StatefulSet, ready to be created.
	Object jsondoc.Raw
	// Claims is Object plus a null for each field that was written as false, 0 or "".
	// The API server leaves such a field out, and a merge must keep it absent:
	// with hostPID: false in the template, a hand edit to true is undone.
	Claims jsondoc.Raw
	// Steps says what changed the template, in order.
	Steps []Step
	// Dropped lists fields that the workload's kind does not have.
	Dropped []jsondoc.Path

	containers []string // their names, init containers included
	cost       int      // roughly the bytes that were handled
	shape      func() *jsondoc.Shape
}

// A Step is one change that a tweak, a topology pool or an overrider made.
type Step struct {
	Source    *field.Path // in the app, or in the overrider
	Overrider bool
	Did       string

	target           jsondoc.Path // nil unless the step changed one value
	wholeWorkload    bool         // it is a strategic merge patch
	missingContainer string       // it sets the image of this container, which is not there
}

// A Failure is a render that went wrong, with the field to fix.
type Failure struct {
	Field *field.Error
	// Overrider is the overrider's name if Field is in it, and empty if it is in the app.
	Overrider string
}

func (f *Failure) Error() string {
	if f.Overrider != "" {
		return fmt.Sprintf("%s %s: %s", api.KindOverrider, f.Overrider, f.Field)
	}
	return f.Field.Error()
}

// A renderer is one render in progress. After a failure its steps do nothing.
type renderer struct {
	app       *api.App
	pool      Pool
	doc       *jsondoc.Doc
	overrider string // the overrider's name, once its entries are being applied
	steps     []Step
	bytes     int
	failure   *Failure
}

// Render returns the app's workload for a pool: the template, then the
// tweaks, then the overrider (which may be nil), and the placement last, so
// that nothing can take the workload from its pool, namespace or owner.
// It changes none of its arguments, and renders share nothing.
func Render(app *api.App, pool Pool, overrider *api.Overrider) (*Workload, *Failure) {
	r := &renderer{app: app, pool: pool}
	r.begin()
	if r.failure != nil {
		return nil, r.failure
	}
	r.tweak()
	r.override(overrider)
	return r.finish()
}

// Base returns what Render starts from: the pool's workload before any tweak or patch.
func Base(app *api.App, pool Pool) (*Workload, *Failure) {
	r := &renderer{app: app, pool: pool}
	r.begin()
	return r.finish()
}

func (r *renderer) fail(path *field.Path, format string, args ...any) {
	if r.failure == nil {
		r.failure = &Failure{api.Invalid(path, fmt.Sprintf(format, args...)), r.overrider}
	}
}

// step records a change of the given size, and reports whether the render is still within its limits.
func (r *renderer) step(source *field.Path, target jsondoc.Path, size int, did string) bool {
	if r.failure != nil {
		return false
	}
	r.steps = append(r.steps, Step{Source: source, Overrider: r.overrider != "", Did: did, target: target})
	r.bytes += size
	if r.bytes > MaxBytes || len(r.steps) > MaxSteps {
		r.fail(source, "one pool's workload may take at most %d changes and %d bytes", MaxSteps, MaxBytes)
	}
	return r.failure == nil
}

func (r *renderer) tweak() {
	r.mergeStrategically(api.TopologyPath(r.pool.Index).Child("patch"), r.pool.Topology.Patch)
	var matching []int
	for i := range r.app.Tweaks {
		if Picks(&r.app.Tweaks[i].PoolChoice, r.pool).OK {
			matching = append(matching, i)
		}
	}
	for _, i := range matching {
		changes, path := &r.app.Tweaks[i].Changes, api.TweakPath(i).Child("tweaks")
		r.setReplicas(path.Child("replicas"), changes.Replicas)
		for j, image := range changes.Images {
			r.setImage(path.Child("containerImages").Index(j), image.Name, image.TargetImage)
		}
	}
	for _, i := range matching {
		r.patchAll(api.TweakPath(i).Child("tweaks", "patches"), r.app.Tweaks[i].Changes.Patches)
	}
}

func (r *renderer) override(o *api.Overrider) {
	if o == nil {
		return
	}
	r.overrider = o.Name
	if o.Err != nil {
		r.fail(field.NewPath("entries"), "%v", o.Err)
	}
	for i := range o.Entries {
		entry := &o.Entries[i]
		if selected, _ := entry.Selects(r.pool.Name); !selected {
			continue
		}
		path := field.NewPath("entries").Index(i)
		for j, item := range entry.Items {
			r.setReplicas(path.Child("items").Index(j).Child("replicas"), item.Replicas)
			if item.Image != nil {
				r.setImage(path.Child("items").Index(j).Child("image"), item.Image.ContainerName, item.Image.ImageClaim)
			}
		}
		r.patchAll(path.Child("patches"), entry.Patches)
	}
}

func (r *renderer) setReplicas(source *field.Path, replicas *int32) {
	if replicas != nil && r.step(source, replicasPath, 0, fmt.Sprintf("sets spec.replicas to %d", *replicas)) {
		r.set(source, replicasPath, jsondoc.Int(*replicas))
	}
}

func (r *renderer) setImage(source *field.Path, container, image string) {
	image = r.fillIn(image)
	for _, list := range []string{"containers", "initContainers"} {
		path := podSpec.Key(list)
		if i := r.doc.Get(path...).IndexOf("name", container); i >= 0 {
			path = path.Index(i).Key("image")
			if r.step(source, path, len(image), fmt.Sprintf("sets the image of container %q to %q", container, image)) {
				r.set(source, path, jsondoc.String(image))
			}
			return
		}
	}
	if r.step(source, nil, 0, fmt.Sprintf("does nothing: there is no container %q", container)) {
		r.steps[len(r.steps)-1].missingContainer = cmp.Or(container, " ")
	}
}

func (r *renderer) set(source *field.Path, path jsondoc.Path, value jsondoc.Raw) {
	r.doc.Set(path, value)
	if r.doc.Err() != nil {
		r.fail(source, "%v", r.doc.Err())
	}
}

// fillIn puts the pool's name in place of both spellings of the placeholder.
// The name is a valid label value by now, so it is safe inside encoded JSON too.
func (r *renderer) fillIn(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "{{nodepool}}", r.pool.Name), "{{nodepool-name}}", r.pool.Name)
}

func (r *renderer) finish() (*Workload, *Failure) {
	if r.failure == nil {
		r.place()
	}
	if r.failure != nil {
		return nil, r.failure
	}
	workload, problem := r.finalize()
	if problem == nil {
		return workload, nil
	}
	return nil, r.blame(problem)
}

// blame names the field to fix for a workload that came out invalid: the last
// step that changed the invalid value, or else the last step, or else the template.
func (r *renderer) blame(problem *problem) *Failure {
	if len(r.steps) == 0 {
		return &Failure{Field: api.Invalid(r.app.TemplatePath.Child(problem.path.String()), problem.detail)}
	}
	if _, failure := Base(r.app, r.pool); failure != nil {
		return failure
	}
	culprit := cmp.Or(lastStepAt(r.steps, problem.path), &r.steps[len(r.steps)-1])
	failure := &Failure{Field: api.Invalid(culprit.Source,
		fmt.Sprintf("it %s, and the %s is then invalid: %s: %s", culprit.Did, r.app.WorkloadKind, problem.path, problem.detail))}
	if culprit.Overrider {
		failure.Overrider = r.overrider
	}
	return failure
}

// Name returns the name for a new workload of a pool: that of the workload which
// Graft once took over there, or else the default.
func Name(app *api.App, pool string) string {
	return cmp.Or(app.Inventory.Names[pool], DefaultName(app, pool))
}

// DefaultName has no random part, so a repeated create fails and makes no second workload.
func DefaultName(app *api.App, pool string) string {
	suffix := api.Digest(jsondoc.Encode([]string{app.Kind, app.Name, pool}))
	prefix, limit := app.Name+"-"+pool, validation.DNS1123LabelMaxLength
	if app.WorkloadKind == api.KindStatefulSet {
		// Its pods take the name as a host name, and with a hash as a label.
		prefix, limit = strings.ReplaceAll(prefix, ".", "-"), 52
	}
	return api.Cut(prefix, limit-len(suffix)-1) + "-" + suffix
}
