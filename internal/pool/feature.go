// Package pool runs one Deployment or StatefulSet in each node pool of an app,
// which is a YurtAppSet or a YurtAppDaemon. It also gives nodes the labels,
// annotations and taints of their NodePool. When it is installed beside
// OpenYurt's controllers, it only applies overriders to the workloads that they make.
//
// The subpackages make the decisions and do no I/O. Package render builds a
// pool's workload, merge edits a live workload to match it, and member works out
// the patch for a node.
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

// maxCachedBytes is the size up to which the server caches an app or an overrider.
// Of a larger one it keeps the identity, and reads the rest for each sync.
const maxCachedBytes = 16 << 10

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
	f.pools = kube.NewStore(env.Stores, kube.Query{Resource: api.NodePools}, func(_ kube.Key, obj *jsondoc.Value) (*api.NodePool, bool) {
		return api.DecodeNodePool(obj), true
	})
	// A command reads its stores once and exits, so it keeps every object whole.
	tooLarge := func(size int) bool { return !env.Stores.Filled() && size > maxCachedBytes }
	f.overriders = kube.NewStore(env.Stores, kube.Query{Resource: api.Overriders}, func(_ kube.Key, obj *jsondoc.Value) (*api.Overrider, bool) {
		if tooLarge(len(obj.Get("entries").Raw())) {
			return api.DecodeOverrider(obj).Summary(), true
		}
		return api.DecodeOverrider(obj), true
	})
	f.overridersOf = kube.NewIndex(f.overriders, func(o *api.Overrider) string { return o.Subject.String() })
	f.apps = map[string]*kube.Store[*api.App]{}
	for _, resource := range []kube.Resource{api.AppSets, api.AppDaemons} {
		f.apps[resource.Kind] = kube.NewStore(env.Stores, kube.Query{Resource: resource}, func(_ kube.Key, obj *jsondoc.Value) (*api.App, bool) {
			if tooLarge(len(obj.Get("spec").Raw()) + len(obj.Get("status").Raw()) + len(obj.Get(api.InventoryPath...).Raw())) {
				return &api.App{Meta: api.MetaOf(obj), Kind: resource.Kind, Partial: true}, true
			}
			return api.DecodeApp(resource.Kind, obj), true
		})
	}
	f.workloads = map[string]*workloadStore{
		api.KindDeployment:  newWorkloadStore(env.Stores, kube.Deployments),
		api.KindStatefulSet: newWorkloadStore(env.Stores, kube.StatefulSets),
	}
	return f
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

// cachedOverrider returns the overrider that is in force for an app, or nil. It may be a summary.
func (f *Feature) cachedOverrider(app api.Ref) *api.Overrider {
	return oldest(f.overridersOf.Get(app.String()))
}

// oldest returns the overrider that counts when two were admitted at the same time.
func oldest(overriders []*api.Overrider) *api.Overrider {
	if len(overriders) == 0 {
		return nil
	}
	return slices.MinFunc(overriders, func(a, b *api.Overrider) int { return api.OldestFirst(a.Meta, b.Meta) })
}

// NodePoolsFor returns the cached NodePools that an app might choose, in any
// order. Only an app with a selector needs all of them.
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
