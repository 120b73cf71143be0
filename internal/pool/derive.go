package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// Derive implements feature.Deriver: for an app, the workload of each of its
// pools as the controller would leave it. One that it would delete has a deletionTimestamp.
func (f *Feature) Derive(_ context.Context, obj *jsondoc.Value) ([]jsondoc.Raw, error) {
	if !api.AppSets.Holds(obj) && !api.AppDaemons.Holds(obj) {
		return nil, nil
	}
	app := api.DecodeApp(kube.GVKOf(obj).Kind, obj)
	if app.Err != nil {
		return nil, app.Err
	}
	live, _ := assign(f.workloads[app.WorkloadKind].candidates(app))
	overrider := f.Overrider(app.Ref())
	var workloads []jsondoc.Raw
	for _, pool := range render.Pools(app, f.NodePoolsFor(app)) {
		w := live[pool.Name]
		if delete(live, pool.Name); f.OverridersOnly() && !overridable(w, overrider) {
			continue
		}
		wanted, bad := f.plan(app, pool, overrider, w)
		switch {
		case bad != nil:
			return nil, fmt.Errorf("pool %s: %w", pool.Name, bad)
		case w == nil:
			workloads = append(workloads, wanted)
		case wanted == nil:
			workloads = append(workloads, identified(w.object, app.WorkloadKind, w).Raw())
		default:
			workloads = append(workloads, identified(wanted, app.WorkloadKind, w).Raw())
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(live)) {
		if w := live[pool]; w.controlled && !f.OverridersOnly() {
			gone := identified(jsondoc.Raw("{}"), app.WorkloadKind, w)
			gone.Set(jsondoc.Path{"metadata", "deletionTimestamp"}, jsondoc.String("1970-01-01T00:00:00Z"))
			workloads = append(workloads, gone.Raw())
		}
	}
	return workloads, nil
}

// overridable reports whether a workload of OpenYurt's has an overrider, or had one at its last render.
func overridable(w *workload, o *api.Overrider) bool {
	return w != nil && w.controlled && (o != nil || merge.HasRecord(w.object.Value()))
}

// identified gives a trimmed workload its identity back.
func identified(object jsondoc.Raw, kind string, w *workload) *jsondoc.Doc {
	doc := jsondoc.Edit(object.Value())
	doc.Set(jsondoc.Path{"apiVersion"}, jsondoc.String("apps/v1"))
	doc.Set(jsondoc.Path{"kind"}, jsondoc.String(kind))
	doc.Set(jsondoc.Path{"metadata", "name"}, jsondoc.String(w.Name))
	doc.Set(jsondoc.Path{"metadata", "namespace"}, jsondoc.String(w.Namespace))
	doc.Set(jsondoc.Path{"metadata", "resourceVersion"}, jsondoc.String(w.Version))
	doc.Remove(jsondoc.Path{"metadata", "managedFields"})
	return doc
}
