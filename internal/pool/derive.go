package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// Derive implements feature.Deriver. For an app, it returns each pool's workload as
// the controller would leave it. One that it would delete has a deletionTimestamp.
func (f *Feature) Derive(_ context.Context, obj *jsondoc.Value) ([]jsondoc.Raw, error) {
	if !api.AppSets.Holds(obj) && !api.AppDaemons.Holds(obj) {
		return nil, nil
	}
	app := api.DecodeApp(kube.GVKOf(obj).Kind, obj)
	if app.Err != nil {
		return nil, app.Err
	}
	live := f.workloadsOf(app)
	overrider := f.cachedOverrider(app.Ref())
	var workloads []jsondoc.Raw
	for _, pool := range render.Pools(app, f.NodePoolsFor(app)) {
		w := live[pool.Name]
		delete(live, pool.Name)
		if f.OverridersOnly() && !overridable(w, overrider) {
			continue
		}
		plan := f.plan(merge.Target{App: app, Pool: pool, Overrider: overrider}, w, time.Now())
		switch {
		case plan.failure != nil:
			return nil, fmt.Errorf("pool %s: %w", pool.Name, plan.failure)
		case w == nil:
			workloads = append(workloads, plan.write)
		case plan.write == nil:
			workloads = append(workloads, withIdentity(w.object, app.WorkloadKind, w).Raw())
		default:
			workloads = append(workloads, withIdentity(plan.write, app.WorkloadKind, w).Raw())
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(live)) {
		if w := live[pool]; w.controlled && !f.OverridersOnly() {
			gone := withIdentity(jsondoc.Raw("{}"), app.WorkloadKind, w)
			gone.Set(jsondoc.Path{"metadata", "deletionTimestamp"}, jsondoc.String("1970-01-01T00:00:00Z"))
			workloads = append(workloads, gone.Raw())
		}
	}
	return workloads, nil
}

// withIdentity adds the kind, name and version that a workload's object lacks.
func withIdentity(object jsondoc.Raw, kind string, w *workload) *jsondoc.Doc {
	doc := jsondoc.Edit(object.Value())
	doc.Set(jsondoc.Path{"apiVersion"}, jsondoc.String("apps/v1"))
	doc.Set(jsondoc.Path{"kind"}, jsondoc.String(kind))
	doc.Set(jsondoc.Path{"metadata", "name"}, jsondoc.String(w.Name))
	doc.Set(jsondoc.Path{"metadata", "namespace"}, jsondoc.String(w.Namespace))
	doc.Set(jsondoc.Path{"metadata", "resourceVersion"}, jsondoc.String(w.Version))
	doc.Remove(jsondoc.Path{"metadata", "managedFields"})
	return doc
}
