// Package podstate implements PersistentPodState. Its controller records where
// each pod of a StatefulSet was last Ready, and admission sends the next pod of
// that name back there.
//
// A record that is dropped cannot be had back. So the controller drops one only
// when it has seen the workload being deleted with its pods, or when the API
// server confirms that the workload has been scaled down.
package podstate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var stateResource = kube.Resource{Group: group, Version: "v1beta1", Plural: "persistentpodstates", Kind: stateKind}

// Feature is PersistentPodState.
type Feature struct {
	env     feature.Env
	metrics *metrics

	states         *kube.Store[*state]
	config         *kube.Store[*allowList]
	statefulSets   *source // every replica has to see a deletion; see placementFor
	statesByTarget *kube.Index[*state]

	// Admission reads neither pods nor nodes, so only the leader runs these; see followPods.
	leaderStores            *kube.StoreGroup
	pods                    *kube.Store[*pod]
	nodes                   *kube.Store[*kube.LabelSet]
	podsByOwner, podsByNode *kube.Index[*pod]

	deletions deletions
	reads     chan struct{} // a slot for each read of a large object

	mu      sync.RWMutex
	kinds   []schema.GroupVersionKind
	sources map[schema.GroupKind]*source // only the leader has more than apps' StatefulSets
}

// New declares the feature's stores.
func New(env feature.Env) *Feature {
	configQuery := kube.Query{Resource: kube.ConfigMaps, Namespace: env.Namespace, FieldSelector: "metadata.name=" + configName}
	f := &Feature{
		env:          env,
		leaderStores: env.Stores.NewOnDemandGroup(),
		config:       kube.NewStore(env.Stores, configQuery, decodeAllowList),
		reads:        make(chan struct{}, maxConcurrentReads),
		kinds:        builtInKinds,
	}
	f.states = kube.NewStore(env.Stores, kube.Query{Resource: stateResource}, f.decodeCachedState)
	f.statefulSets = f.newSource(env.Stores, kube.StatefulSets)
	f.sources = map[schema.GroupKind]*source{appsStatefulSet.GroupKind(): f.statefulSets}
	f.statesByTarget = kube.NewIndex(f.states, func(s *state) string { return s.target().key() })
	f.pods = kube.NewStore(f.leaderStores, kube.Query{Resource: kube.Pods}, decodePod)
	f.nodes = kube.NewStore(f.leaderStores, kube.Query{Resource: kube.Nodes}, decodeNodeLabels)
	f.podsByOwner = kube.NewIndex(f.pods, func(p *pod) string { return p.owner.Value().key() })
	f.podsByNode = kube.NewIndex(f.pods, func(p *pod) string { return p.node.Value() })
	f.states.OnChange(f.deletions.stateChanged)
	f.config.OnChange(f.allowListChanged)
	f.metrics = newMetrics(env.Metrics, f.states)
	return f
}

// podsOf returns the live pods that a workload controls.
func (f *Feature) podsOf(w *workload) []*pod {
	return slices.DeleteFunc(f.podsByOwner.Get(w.target().key()), func(p *pod) bool { return p.owner.Value().uid != w.UID })
}

func (f *Feature) nodeLabels(name string) (kube.LabelSet, bool) {
	if labels, ok := f.nodes.Get(kube.Key{Name: name}); ok {
		return *labels, true
	}
	return kube.LabelSet{}, false
}

func (f *Feature) allowListChanged(c kube.Change[*allowList]) {
	list := cmp.Or(c.New, &allowList{kinds: builtInKinds})
	if list.err != nil {
		f.env.Log.Error("keeping the last good list of workload kinds", "configmap", c.Key.String(), "key", configKey, "err", list.err)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kinds = list.kinds
}

func (f *Feature) supportedKinds() []schema.GroupVersionKind {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.kinds
}

// PodRules selects all pods of each targeted workload. Selecting only those with
// a record would miss one that was written just before Graft went down.
func (f *Feature) PodRules() []feature.PodRule {
	var rules []feature.PodRule
	for _, s := range sortedByName(f.states.List()) {
		if t := s.target(); s.err == nil && t.Kind != "" && activeState(f.statesByTarget.Get(t.key())) == s {
			rules = append(rules, feature.PodRule{
				Namespaces: []string{t.namespace},
				OwnerGroup: t.Group, OwnerKind: t.Kind, OwnerName: t.name,
				Annotation: injectedAnnotation, Item: s.Name,
			})
		}
	}
	return rules
}

// NotifyPodRules implements feature.PodSelector.
func (f *Feature) NotifyPodRules(ctx context.Context, changed func()) {
	f.states.Notify(ctx, func(kube.Change[*state]) { changed() })
}

// generationFor is planGeneration for a command. It also returns the object that has the workload's name, or nil.
func (f *Feature) generationFor(w *workload) (generation, *state) {
	namesake, _ := f.states.Get(w.Key())
	return planGeneration(w, namesake, f.statesByTarget.Get(w.target().key())), namesake
}

// workloadIn returns nil unless obj is of a supported kind.
func (f *Feature) workloadIn(obj *jsondoc.Value) *workload {
	if !supports(f.supportedKinds(), kube.GVKOf(obj).GroupKind()) {
		return nil
	}
	return decodeWorkload(obj.Get("apiVersion").Str(), obj.Get("kind").Str(), obj)
}

// Derive returns the PersistentPodState that a workload's annotations call for, unless it is there already.
func (f *Feature) Derive(_ context.Context, obj *jsondoc.Value) ([]jsondoc.Raw, error) {
	w := f.workloadIn(obj)
	if w == nil {
		return nil, nil
	}
	g, namesake := f.generationFor(w)
	if g.action == update || g.action == adopt {
		w.asked.RetentionPolicy = namesake.spec.RetentionPolicy
	} else if g.action != create {
		return nil, nil
	}
	return []jsondoc.Raw{generatedObject(w)}, nil
}
