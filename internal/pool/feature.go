// Package pool runs one Deployment or StatefulSet in each node pool, and keeps
// NodePools' members and counts right. Beside OpenYurt's own controllers it only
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
	subjects     map[string]*kube.Store[*api.Subject] // by kind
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
	f.subjects = map[string]*kube.Store[*api.Subject]{}
	for _, resource := range []kube.Resource{api.AppSets, api.AppDaemons} {
		f.subjects[resource.Kind] = newStore(env.Stores, resource, func(obj *jsondoc.Value) *api.Subject {
			return api.DecodeSubject(resource.Kind, obj)
		})
	}
	f.workloads = map[string]*workloadStore{
		api.KindDeployment:  newWorkloadStore(env.Stores, kube.Deployments),
		api.KindStatefulSet: newWorkloadStore(env.Stores, kube.StatefulSets),
	}
	return f
}

func newStore[T any](scope *kube.StoreGroup, resource kube.Resource, decode func(*jsondoc.Value) T) *kube.Store[T] {
	return kube.NewStore(scope, kube.Query{Resource: resource}, func(_ kube.Key, obj *jsondoc.Value) (T, bool) {
		return decode(obj), true
	})
}

// Beside reports whether OpenYurt's controllers make the workloads and run the NodePools.
func (f *Feature) Beside() bool { return f.env.Variant() == "beside-openyurt" }

// Run implements feature.Feature.
func (f *Feature) Run(ctx context.Context) {
	var loops sync.WaitGroup
	if !f.Beside() {
		loops.Go(func() { f.runNodePools(ctx) })
	}
	f.runSubjects(ctx)
	loops.Wait()
}

// Overrider returns the cached overrider that is in force for a subject, or nil.
func (f *Feature) Overrider(subject api.Ref) *api.Overrider {
	return oldest(f.overridersOf.Get(subject.String()))
}

// oldest settles which overrider counts when two got past admission together.
func oldest(overriders []*api.Overrider) *api.Overrider {
	if len(overriders) == 0 {
		return nil
	}
	return slices.MinFunc(overriders, func(a, b *api.Overrider) int { return api.OldestFirst(a.Meta, b.Meta) })
}

// NodePoolsFor returns the cached NodePools that a subject might choose, in no
// set order. Only one with a selector has to look at all of them.
func (f *Feature) NodePoolsFor(s *api.Subject) []*api.NodePool {
	if s.Pools.Selector != nil {
		return f.pools.List()
	}
	var named []*api.NodePool
	for _, name := range s.Pools.Names {
		if pool, ok := f.pools.Get(kube.Key{Name: name}); ok {
			named = append(named, pool)
		}
	}
	return named
}
