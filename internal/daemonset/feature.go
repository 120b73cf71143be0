// Package daemonset upgrades DaemonSets whose nodes are often offline.
//
// Kubernetes creates every pod. Under AdvancedRollingUpdate this package
// deletes outdated ones within a budget, and under OTA it only flags them.
// When in doubt it deletes nothing.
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
	revisions  *kube.Store[*revision]
	pods       *kube.Store[*pod]
	nodes      *kube.Store[*node]
	jobs       *kube.Store[*job]

	revisionsByOwner *kube.Index[*revision]
	podsByOwner      *kube.Index[*pod]
}

// New declares the feature's stores.
func New(env feature.Env) *Feature {
	f := &Feature{
		env:     env,
		metrics: newMetrics(env.Metrics),
		daemonSets: kube.NewStore(env.Stores, kube.Query{Resource: kube.DaemonSets},
			func(_ kube.Key, obj *jsondoc.Value) (*daemonSet, bool) { return decodeDaemonSet(obj), true }),
		revisions: kube.NewStore(env.Stores, kube.Query{Resource: kube.ControllerRevisions, LabelSelector: hashLabel}, decodeRevision),
		pods:      kube.NewStore(env.Stores, kube.Query{Resource: kube.Pods}, decodePod),
		nodes:     kube.NewStore(env.Stores, kube.Query{Resource: kube.Nodes}, decodeNode),
		jobs:      kube.NewStore(env.Stores, kube.Query{Resource: kube.Jobs}, decodeJob),
	}
	f.revisionsByOwner = f.revisions.Index(func(r *revision) string { return string(r.owner) })
	f.podsByOwner = f.pods.Index(func(p *pod) string { return string(p.owner) })
	return f
}

// Warnings says what is wrong with a DaemonSet's annotations, and how to fix it.
func Warnings(obj *jsondoc.Value) []string { return settingsOf(obj).warnings }

// look gathers a view from the stores. Its hash is empty if that is not known yet.
func (f *Feature) viewOf(ds *daemonSet, expected expectations) *view {
	v := &view{ds: ds, now: time.Now(), pods: f.podsByOwner.Get(string(ds.UID))}
	v.expected = expected.pending(v.pods, v.now)
	if ds.strategy != "" {
		v.hash, v.nodes = targetHash(ds, f.revisionsByOwner.Get(string(ds.UID))), f.nodes.List()
	}
	return v
}

// jobFor returns the Job that pulls a revision's images for p, if there is one, and its pods.
func (f *Feature) jobFor(p *pod, hash string) (*job, []*pod) {
	j, ok := f.jobs.Get(kube.Key{Namespace: p.Namespace, Name: jobName(p, hash)})
	if !ok {
		return nil, nil
	}
	return j, f.podsByOwner.Get(string(j.UID))
}
