// Package daemonset upgrades DaemonSets whose nodes are often offline.
//
// Kubernetes still creates every pod. Under AdvancedRollingUpdate the controller
// deletes outdated pods within a budget; planRollout decides which. Under OTA it
// only marks them with a condition, and pulls their new images on request.
package daemonset

import (
	"time"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Feature is the two update strategies.
type Feature struct {
	env     feature.Env
	metrics *metrics

	daemonSets *kube.Store[*daemonSet]

	// Admission reads none of these, so only the leader runs them; see Run.
	leaderStores *kube.StoreGroup
	revisions    *kube.Store[*revision]
	pods         *kube.Store[*pod]
	nodes        *kube.Store[*node]
	jobs         *kube.Store[*job]

	revisionsByOwner *kube.Index[*revision]
	podsByOwner      *kube.Index[*pod]
	podsByNode       *kube.Index[*pod]
}

// New declares the feature's stores.
func New(env feature.Env) *Feature {
	f := &Feature{env: env, metrics: newMetrics(env.Metrics), leaderStores: env.Stores.NewOnDemandGroup()}
	f.daemonSets = kube.NewStore(env.Stores, kube.Query{Resource: kube.DaemonSets}, f.decodeCachedDaemonSet)
	f.revisions = kube.NewStore(f.leaderStores, kube.Query{Resource: kube.ControllerRevisions, LabelSelector: hashLabel}, decodeRevision)
	f.pods = kube.NewStore(f.leaderStores, kube.Query{Resource: kube.Pods}, f.decodeCachedPod)
	f.nodes = kube.NewStore(f.leaderStores, kube.Query{Resource: kube.Nodes}, decodeNode)
	f.jobs = kube.NewStore(f.leaderStores, kube.Query{Resource: kube.Jobs}, decodeJob)
	f.revisionsByOwner = kube.NewIndex(f.revisions, func(r *revision) string { return r.owner.Value() })
	f.podsByOwner = kube.NewIndex(f.pods, func(p *pod) string { return p.traits().owner.Value() })
	f.podsByNode = kube.NewIndex(f.pods, func(p *pod) string { return p.node.Value() })
	return f
}

func (f *Feature) decodeCachedDaemonSet(_ kube.Key, obj *jsondoc.Value) (*daemonSet, bool) {
	ds := decodeDaemonSet(obj)
	if ds.placementSize > maxCachedPlacementSize && !f.env.Stores.Filled() {
		ds.placement, ds.trimmed = placement{}, true
	}
	return ds, true
}

func (f *Feature) decodeCachedPod(key kube.Key, obj *jsondoc.Value) (*pod, bool) {
	p, ok := decodePod(key, obj)
	if ok {
		earlier, _ := f.pods.Get(key)
		p.rememberReadiness(earlier)
	}
	return p, ok
}

// Warnings says what is wrong with a DaemonSet's annotations, and how to fix it.
func Warnings(obj *jsondoc.Value) []string { return settingsOf(obj).warnings }

// viewOf reads what the stores know of a DaemonSet. The view's hash is empty if that is not known yet.
func (f *Feature) viewOf(ds *daemonSet, expected expectations) *view {
	v := &view{ds: ds, now: time.Now(), pods: f.podsByOwner.Get(ds.id.Value())}
	v.expected = expected.pending(v.pods, v.now)
	if ds.strategy != "" {
		v.hash, v.nodes = f.hashOf(ds), f.nodes.List()
	}
	return v
}

func (f *Feature) hashOf(ds *daemonSet) string {
	return targetHash(ds, f.revisionsByOwner.Get(ds.id.Value()))
}

// jobFor returns the Job that pulls a revision's images for p, if there is one, and its pods.
func (f *Feature) jobFor(p *pod, hash string) (*job, []*pod) {
	j, ok := f.jobs.Get(kube.Key{Namespace: p.Namespace, Name: jobName(p, hash)})
	if !ok {
		return nil, nil
	}
	return j, f.podsByOwner.Get(j.id.Value())
}
