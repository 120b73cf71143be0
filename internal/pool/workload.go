package pool

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
)

// maxAdoptableLabelBytes bounds what the cache keeps of a workload that has no controller.
const maxAdoptableLabelBytes = 4 << 10

// A workload is a Deployment or a StatefulSet. The server caches only a summary,
// which is everything but object, and reads the object when it has to merge.
type workload struct {
	api.Meta
	pool       string
	controlled bool
	owner      api.Ref // empty unless the controller is an app
	ownerUID   types.UID
	labels     jsondoc.Raw // only of a workload that could be adopted
	hasRecord  bool
	progress

	object  jsondoc.Raw       // the parts that a merge reads and writes
	content [sha256.Size]byte // the hash of object
}

// progress says how far the workload's own controller has rolled it out.
type progress struct {
	wanted, replicas, ready, updated int64
	current                          bool // that controller has seen the latest spec
	pastDeadline                     bool
	available                        metav1.ConditionStatus
}

// writtenPaths are the parts of a workload that a merge may change.
var writtenPaths = []jsondoc.Path{{"metadata", "labels"}, {"metadata", "annotations"}, {"metadata", "ownerReferences"}, {"spec"}}

// decodeSummary reads all of a workload but its object and content.
func decodeSummary(obj *jsondoc.Value) *workload {
	w := &workload{Meta: api.MetaOf(obj), pool: PoolNameOf(obj), hasRecord: merge.HasRecord(obj), progress: progressOf(obj)}
	controller := kube.ControllerOf(obj)
	w.controlled = controller != nil
	if owner, ok := api.AppOf(controller, w.Namespace); ok {
		// The API server does not limit the length of an owner's UID.
		w.owner, w.ownerUID = owner, types.UID(fmt.Sprintf("%.64s", controller.Get("uid").Str()))
	}
	if labels := obj.Get("metadata", "labels").Raw(); !w.controlled && len(labels) <= maxAdoptableLabelBytes {
		w.labels = slices.Clone(labels)
	}
	return w
}

func decodeWorkload(obj *jsondoc.Value) *workload {
	w := decodeSummary(obj)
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

// summary returns the workload without its object.
func (w *workload) summary() *workload {
	summary := *w
	summary.object = nil
	return &summary
}

// PoolNameOf returns the pool that a workload serves. It prefers the selector to the label, because nobody can edit a selector.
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
	p.pastDeadline = kube.ConditionOf(obj, "Progressing").Has("reason", "ProgressDeadlineExceeded")
	p.available = conditionStatus(p.allReady()) // a StatefulSet has no Available condition
	if available := kube.ConditionOf(obj, "Available"); available != nil {
		p.available = conditionStatus(available.Has("status", "True"))
	}
	return p
}

func (p progress) allReady() bool { return p.ready >= p.wanted }

func (p progress) allUpdated() bool {
	return p.current && p.updated == p.replicas && (p.replicas > 0 || p.wanted == 0)
}

// ownedBy reports whether the app is the workload's controller. An owner counts
// only within the workload's namespace. Objects in files may have no UIDs.
func (w *workload) ownedBy(app *api.App) bool {
	return w.owner == app.Ref() && (w.ownerUID == app.UID || app.UID == "" || w.ownerUID == "")
}

// adoptableBy reports whether the workload has no controller and is labelled like one of the app's.
func (w *workload) adoptableBy(app *api.App) bool {
	if w.labels == nil || w.Deleting || w.pool == "" || w.Namespace != app.Namespace || app.Err != nil {
		return false
	}
	has := labels.Set(w.labels.Value().StringMap())
	if app.Form == api.FormAppSet {
		return has[api.AppSetLabel] == app.LabelValue()
	}
	selector, err := metav1.LabelSelectorAsSelector(app.Selector)
	return err == nil && selector.Matches(has)
}

func (w *workload) isCandidateFor(app *api.App) bool { return w.ownedBy(app) || w.adoptableBy(app) }

// A workloadStore holds the workloads of one kind that carry the pool label.
type workloadStore struct {
	*kube.Store[*workload]
	resource kube.Resource
	byOwner  *kube.Index[*workload] // a workload with no controller is under its namespace
}

func newWorkloadStore(stores *kube.StoreGroup, resource kube.Resource) *workloadStore {
	query := kube.Query{Resource: resource, LabelSelector: api.PoolLabel}
	store := kube.NewStore(stores, query, func(_ kube.Key, obj *jsondoc.Value) (*workload, bool) {
		w := decodeWorkload(obj)
		if !stores.Filled() {
			w.object = nil
		}
		return w, !w.controlled || w.owner.IsApp()
	})
	return &workloadStore{store, resource, kube.NewIndex(store, func(w *workload) string {
		if !w.controlled {
			return w.Namespace
		}
		return w.owner.String()
	})}
}

// candidates returns the workloads that an app owns or could adopt.
func (ws *workloadStore) candidates(app *api.App) []*workload {
	all := append(ws.byOwner.Get(app.Ref().String()), ws.byOwner.Get(app.Namespace)...)
	return slices.DeleteFunc(all, func(w *workload) bool { return !w.isCandidateFor(app) })
}

// workloadsOf returns an app's cached workloads by pool.
func (f *Feature) workloadsOf(app *api.App) map[string]*workload {
	byPool, _ := assign(app, f.workloads[app.WorkloadKind].candidates(app), time.Now())
	return byPool
}

// ownedOfAnyKind is workloadsOf for an app that cannot be read, and so has no known kind.
func (f *Feature) ownedOfAnyKind(app *api.App) map[string]*workload {
	var owned []*workload
	for _, store := range f.workloads {
		owned = append(owned, store.byOwner.Get(app.Ref().String())...)
	}
	byPool, _ := assign(app, owned, time.Now())
	return byPool
}

// assign gives each pool one of the candidates, and returns the rest as spare.
// It prefers an owned workload to an orphan, unless the owned one is only a
// placeholder. Among equals it prefers the oldest.
func assign(app *api.App, candidates []*workload, now time.Time) (byPool map[string]*workload, spare []*workload) {
	rank := func(w *workload) int {
		switch {
		case w.Deleting:
			return 3
		case isPlaceholder(app, w, now):
			return 2
		case !w.controlled:
			return 1
		}
		return 0
	}
	byPool = make(map[string]*workload, len(candidates))
	for _, w := range candidates {
		best := byPool[w.pool]
		if best == nil {
			byPool[w.pool] = w
			continue
		}
		if cmp.Or(rank(w)-rank(best), api.OldestFirst(w.Meta, best.Meta)) < 0 {
			byPool[w.pool], w = w, best
		}
		spare = append(spare, w)
	}
	slices.SortFunc(spare, func(a, b *workload) int { return api.OldestFirst(a.Meta, b.Meta) })
	return byPool, spare
}
