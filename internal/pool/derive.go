package pool

import (
	"context"
	"maps"
	"slices"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// Derive implements feature.Deriver: for a subject, the workload of each of its
// pools as the loop would leave it. One that it would delete has a deletionTimestamp.
func (f *Feature) Derive(_ context.Context, obj *jsondoc.Value) ([]jsondoc.Raw, error) {
	if !api.AppSets.Holds(obj) && !api.AppDaemons.Holds(obj) {
		return nil, nil
	}
	s := api.DecodeSubject(kube.GVKOf(obj).Kind, obj)
	if s.Err != nil {
		return nil, admission.Denyf("%v", s.Err)
	}
	live, _ := assign(f.workloads[s.WorkloadKind].candidates(s))
	overrider := f.Overrider(s.Ref())
	var workloads []jsondoc.Raw
	for _, pool := range render.Pools(s, f.NodePoolsFor(s)) {
		w := live[pool.Name]
		if delete(live, pool.Name); f.Beside() && !overridable(w, overrider) {
			continue
		}
		wanted, bad := f.plan(s, pool, overrider, w)
		switch {
		case bad != nil:
			return nil, admission.Denyf("pool %s: %v", pool.Name, bad)
		case w == nil:
			workloads = append(workloads, wanted)
		case wanted == nil:
			workloads = append(workloads, identified(w.object, s.WorkloadKind, w).Raw())
		default:
			workloads = append(workloads, identified(wanted, s.WorkloadKind, w).Raw())
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(live)) {
		if w := live[pool]; w.controlled && !f.Beside() {
			gone := identified(jsondoc.Raw("{}"), s.WorkloadKind, w)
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
