package pool

import (
	"fmt"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// A plan is what Graft should do about one pool's workload. The zero plan means that the workload is right.
type plan struct {
	// write is the workload to create, or what the live one should become.
	write jsondoc.Raw
	// wait says what must arrive before Graft may change the workload.
	wait *waiting
	// failure says why the workload cannot be rendered.
	failure *render.Failure
}

// plan decides about one pool's workload, for the controller and for the
// commands. w is nil if the pool has none yet. Otherwise it must have its object.
func (f *Feature) plan(target merge.Target, w *workload, now time.Time) plan {
	if w == nil {
		created, failure := merge.New(target)
		return plan{write: created, failure: failure}
	}
	if wait := awaitedOverrider(target, w, now); wait != nil {
		return plan{wait: wait}
	}
	doc := jsondoc.Edit(w.object.Value())
	var failure *render.Failure
	if f.OverridersOnly() {
		failure = merge.Override(doc, nil, false, target)
	} else {
		failure = merge.Update(doc, target)
	}
	switch {
	case failure != nil:
		return plan{failure: failure}
	case doc.Err() != nil:
		return plan{failure: &render.Failure{Field: api.Invalid(target.App.TemplatePath, fmt.Sprintf("does not fit %s: %v", w.Name, doc.Err()))}}
	case !doc.Changed():
		return plan{}
	}
	return plan{write: doc.Raw()}
}

// overridable reports whether a workload of OpenYurt's has an overrider, or had one at its last render.
func overridable(w *workload, o *api.Overrider) bool {
	return w != nil && w.controlled && (o != nil || w.hasRecord)
}
