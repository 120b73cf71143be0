package pool

import (
	"cmp"
	"crypto/sha256"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
)

// A workload is what the feature keeps of a Deployment or a StatefulSet.
type workload struct {
	api.Meta
	pool       string
	controlled bool
	owner      api.Ref // empty unless the controller is an app
	ownerUID   types.UID

	object  jsondoc.Raw // what a merge reads and writes
	content [sha256.Size]byte
	progress
}

// progress is how far a workload's own controller has got.
type progress struct {
	wanted, replicas, ready, updated int64
	current                          bool // it has seen the latest spec
	available                        string
}

// writtenPaths are the parts of a workload that a merge may change.
var writtenPaths = []jsondoc.Path{{"metadata", "labels"}, {"metadata", "annotations"}, {"metadata", "ownerReferences"}, {"spec"}}

func decodeWorkload(obj *jsondoc.Value) *workload {
	w := &workload{Meta: api.MetaOf(obj), pool: PoolNameOf(obj), progress: progressOf(obj)}
	controller := kube.ControllerOf(obj)
	w.controlled = controller != nil
	if owner, ok := api.AppOf(controller, w.Namespace); ok {
		w.owner, w.ownerUID = owner, types.UID(controller.Get("uid").Str())
	}
	kept := jsondoc.Edit(jsondoc.Raw("{}").Value())
	for _, path := range writtenPaths {
		if part := obj.Get(path...); part.Present() {
			kept.Set(path, part.Raw())
		}
	}
	if merge.Scaled(obj) {
		kept.Set(jsondoc.Path{"metadata", "managedFields"}, jsondoc.Raw(`[{"subresource":"scale"}]`))
	}
	w.object = slices.Clone(kept.Raw())
	w.content = sha256.Sum256(w.object)
	return w
}

// PoolNameOf returns the pool that a workload serves. It trusts the selector, which nobody can edit.
func PoolNameOf(obj *jsondoc.Value) string {
	return cmp.Or(obj.Get("spec", "selector", "matchLabels", api.PoolLabel).Str(), obj.Get("metadata", "labels", api.PoolLabel).Str())
}

func progressOf(obj *jsondoc.Value) progress {
	status := obj.Get("status")
	p := progress{
		wanted:   obj.Get("spec", "replicas").Int(),
		replicas: status.Get("replicas").Int(),
		ready:    status.Get("readyReplicas").Int(),
		updated:  status.Get("updatedReplicas").Int(),
		current:  status.Get("observedGeneration").Int() >= obj.Get("metadata", "generation").Int(),
	}
	conditions := status.Get("conditions")
	if i := conditions.IndexOf("type", "Available"); i >= 0 {
		p.available = conditions.Items()[i].Get("status").Str()
	} else {
		p.available = string(conditionStatus(p.allReady())) // a StatefulSet has no such condition
	}
	return p
}

func (p progress) allReady() bool { return p.ready >= p.wanted }

func (p progress) allUpdated() bool {
	return p.current && p.updated == p.replicas && (p.replicas > 0 || p.wanted == 0)
}

// ownedBy reports whether s is the workload's controller. Objects in files may have no UIDs.
func (w *workload) ownedBy(app *api.App) bool {
	return w.owner == app.Ref() && (w.ownerUID == app.UID || app.UID == "" || w.ownerUID == "")
}

// adoptableBy reports whether the workload has no controller and is labelled like one of s's.
func (w *workload) adoptableBy(app *api.App) bool {
	if w.controlled || w.Deleting || w.pool == "" {
		return false
	}
	has := labels.Set(w.object.Value().Get("metadata", "labels").StringMap())
	if app.Form == api.FormAppSet {
		return has[api.AppSetLabel] == app.LabelValue()
	}
	selector, err := metav1.LabelSelectorAsSelector(app.Selector)
	return err == nil && selector.Matches(has)
}

// A workloadStore holds the workloads of one kind that carry the pool label.
type workloadStore struct {
	*kube.Store[*workload]
	resource kube.Resource
	byOwner  *kube.Index[*workload]
}

func newWorkloadStore(stores *kube.StoreGroup, resource kube.Resource) *workloadStore {
	store := kube.NewStore(stores, kube.Query{Resource: resource, LabelSelector: api.PoolLabel},
		func(_ kube.Key, obj *jsondoc.Value) (*workload, bool) {
			w := decodeWorkload(obj)
			return w, !w.controlled || w.owner.IsApp()
		})
	return &workloadStore{store, resource, store.Index(func(w *workload) string {
		if !w.controlled {
			return w.Namespace
		}
		return w.owner.String()
	})}
}

// candidates returns the workloads that an app owns or could adopt.
func (ws *workloadStore) candidates(app *api.App) []*workload {
	all := append(ws.byOwner.Get(app.Ref().String()), ws.byOwner.Get(app.Namespace)...)
	return slices.DeleteFunc(all, func(w *workload) bool { return !w.ownedBy(app) && !w.adoptableBy(app) })
}

// assign gives each pool its one workload: an owned one before an orphan, and
// the oldest of several. Spare lists the owned ones that are left over.
func assign(candidates []*workload) (byPool map[string]*workload, spare []*workload) {
	rank := func(w *workload) int {
		switch {
		case !w.controlled:
			return 2
		case w.Deleting:
			return 1
		}
		return 0
	}
	slices.SortFunc(candidates, func(a, b *workload) int { return cmp.Or(rank(a)-rank(b), api.OldestFirst(a.Meta, b.Meta)) })
	byPool = make(map[string]*workload, len(candidates))
	for _, w := range candidates {
		if byPool[w.pool] == nil {
			byPool[w.pool] = w
		} else if w.controlled {
			spare = append(spare, w)
		}
	}
	return byPool, spare
}
