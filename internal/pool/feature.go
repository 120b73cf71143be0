// Package pool runs one Deployment or StatefulSet in each node pool, and keeps
// NodePools' members and counts right. OverridersOnly OpenYurt's own controllers it only
// applies overriders to the workloads that they make.
//
// The decisions are pure and live in the subpackages: render says what a pool's
// workload is, merge how a live one gets there, and member what a node inherits.
package pool

import (
	"context"
	"slices"
	"sync"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
)

// Feature is the pools feature.
type Feature struct {
	env     feature.Env
	metrics *metrics

	pools        *kube.Store[*api.NodePool]
	apps         map[string]*kube.Store[*api.App] // by kind
	overriders   *kube.Store[*api.Overrider]
	overridersOf *kube.Index[*api.Overrider]
	workloads    map[string]*workloadStore // by kind
}

// New declares the feature's stores.
func New(env feature.Env) *Feature {
	f := &Feature{env: env, metrics: newMetrics(env.Metrics)}
	f.pools = newStore(env.Stores, api.NodePools, api.DecodeNodePool)
	f.overriders = newStore(env.Stores, api.Overriders, api.DecodeOverrider)
	f.overridersOf = f.overriders.Index(func(o *api.Overrider) string { return o.Subject.String() })
	f.apps = map[string]*kube.Store[*api.App]{}
	for _, resource := range []kube.Resource{api.AppSets, api.AppDaemons} {
		f.apps[resource.Kind] = newStore(env.Stores, resource, func(obj *jsondoc.Value) *api.App {
			return api.DecodeApp(resource.Kind, obj)
		})
	}
	f.workloads = map[string]*workloadStore{
		api.KindDeployment:  newWorkloadStore(env.Stores, kube.Deployments),
		api.KindStatefulSet: newWorkloadStore(env.Stores, kube.StatefulSets),
	}
	return f
}

func newStore[T any](stores *kube.StoreGroup, resource kube.Resource, decode func(*jsondoc.Value) T) *kube.Store[T] {
	return kube.NewStore(stores, kube.Query{Resource: resource}, func(_ kube.Key, obj *jsondoc.Value) (T, bool) {
		return decode(obj), true
	})
}

// OverridersOnly reports whether OpenYurt's controllers make the workloads and run the NodePools.
func (f *Feature) OverridersOnly() bool { return f.env.Variant() == "beside-openyurt" }

// Run implements feature.Feature.
func (f *Feature) Run(ctx context.Context) {
	var controllers sync.WaitGroup
	if !f.OverridersOnly() {
		controllers.Go(func() { f.runNodePools(ctx) })
	}
	f.runApps(ctx)
	controllers.Wait()
}

// Overrider returns the cached overrider that is in force for an app, or nil.
func (f *Feature) Overrider(app api.Ref) *api.Overrider {
	return oldest(f.overridersOf.Get(app.String()))
}

// oldest settles which overrider counts when two got past admission together.
func oldest(overriders []*api.Overrider) *api.Overrider {
	if len(overriders) == 0 {
		return nil
	}
	return slices.MinFunc(overriders, func(a, b *api.Overrider) int { return api.OldestFirst(a.Meta, b.Meta) })
}

// NodePoolsFor returns the cached NodePools that an app might choose, in no
// set order. Only one with a selector has to look at all of them.
func (f *Feature) NodePoolsFor(app *api.App) []*api.NodePool {
	if app.Pools.Selector != nil {
		return f.pools.List()
	}
	var named []*api.NodePool
	for _, name := range app.Pools.Names {
		if pool, ok := f.pools.Get(kube.Key{Name: name}); ok {
			named = append(named, pool)
		}
	}
	return named
}
