package rollout

import (
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// A pod is what the cache keeps of each live pod in the cluster. It is read-only.
// There may be 150,000, so whatever replicas have in common is in a shared value.
type pod struct {
	namespace, name string
	uid             types.UID
	labels          kube.LabelSet
	nodeName        unique.Handle[string]
	owner           unique.Handle[owner] // the pod's controller; zero if it has none

	createdAt, readyChangedAt int64 // Unix seconds
	upgradedAt                int64 // when a set last injected or upgraded it
	restarts                  int32 // of the container that restarted most
	stage                     stage

	readyCondition bool
	// containersReady means that the kubelet reports every container ready. The
	// Ready condition can still be false, because of a readiness gate or the node.
	containersReady bool
	// runsToCompletion means that the restartPolicy is Never or OnFailure.
	runsToCompletion bool

	*injection // notInjected, for most pods
}

// An owner is the controller of a pod.
type owner struct {
	namespace string
	sidecar.Owner
}

// A stage says how far a pod has come towards running.
type stage uint8

const (
	unscheduled stage = iota
	pending
	unknown
	running
)

// An injection is what the cache keeps, in addition, of a pod that has sidecars.
type injection struct {
	resourceVersion string
	// ownText fills the gaps in each sharedText of the sharedState.
	ownText string
	// omitted is a digest of the annotations that the sharedState lacks, or 0 if it has all.
	omitted uint64
	*sharedState
}

var notInjected = &injection{sharedState: &sharedState{}}

// An injectedRevision is what a pod's annotations and condition say about one set.
type injectedRevision struct {
	set                 string
	hash, imagelessHash string
	name                string // of the ControllerRevision; may be empty
	upgraded            bool   // in place, at least once
	hasStep             bool   // the last upgrade recorded its step
	upgradability       upgradability
	step                step
}

func (p *pod) String() string { return p.namespace + "/" + p.name }

func (p *pod) key() kube.Key { return kube.Key{Namespace: p.namespace, Name: p.name} }

// node returns "" until the pod is scheduled.
func (p *pod) node() string { return p.nodeName.Value() }

func (p *pod) hasOwner() bool { return p.owner != unique.Handle[owner]{} }

// sets returns the names of the sets injected into p, in order. p may be nil.
func (p *pod) sets() []string {
	if p == nil || len(p.revisions) == 0 {
		return nil
	}
	names := make([]string, len(p.revisions))
	for i := range p.revisions {
		names[i] = p.revisions[i].set
	}
	return names
}

// revisionOf returns nil if the set was not injected into the pod.
func (in *injection) revisionOf(set string) *injectedRevision {
	for i := range in.revisions {
		if in.revisions[i].set == set {
			return &in.revisions[i]
		}
	}
	return nil
}

func (in *injection) lookupAnnotation(key string) (string, bool) {
	if i := slices.IndexFunc(in.annotations, func(a keptAnnotation) bool { return a.key == key }); i >= 0 {
		return in.annotations[i].value.fill(in.ownText), true
	}
	return "", false
}

func (in *injection) annotation(key string) string {
	value, _ := in.lookupAnnotation(key)
	return value
}

func (in *injection) container(name string) *container {
	for i := range in.containers {
		if in.containers[i].name == name {
			return &in.containers[i]
		}
	}
	return nil
}

// containersOf returns the container that runs a sidecar and, if the sidecar is
// hot, its idle twin. Both are nil if the pod does not have it in that form.
func (p *pod) containersOf(want *sidecarSpec) (working, idle *container) {
	if !want.hot {
		working = p.container(want.name)
	} else {
		working, idle = p.container(want.twins[0]), p.container(want.twins[1])
		if working == nil || idle == nil || working.idle == idle.idle {
			return nil, nil
		}
		if working.idle {
			working, idle = idle, working
		}
	}
	if working == nil {
		return nil, nil
	}
	// Injection makes a sidecar native if it must end with the pod's Job.
	madeNative := working.native && p.runsToCompletion
	if working.native != want.native && !madeNative {
		return nil, nil
	}
	return working, idle
}

// appReady reports whether all of the pod's own containers are ready.
func (p *pod) appReady() bool {
	return !slices.ContainsFunc(p.containers, func(c container) bool { return !c.injected && !c.status.ready })
}

// appEnded reports whether the pod's work is over, and only sidecars keep it running.
func (p *pod) appEnded() bool {
	return p.runsToCompletion &&
		!slices.ContainsFunc(p.containers, func(c container) bool { return !c.injected && !c.native && !c.status.terminated })
}

// sidecarsDown reports whether some sidecars are to blame for the pod not being
// ready: one cannot be pulled, keeps crashing, or is unready beside a ready app.
func (p *pod) sidecarsDown(sidecars []*container) bool {
	if p.containersReady || p.appEnded() {
		return false
	}
	return slices.ContainsFunc(sidecars, func(c *container) bool {
		stillFailing := c.write != nil && c.write.Failing && !c.write.replaced(c.status) && !c.status.ready
		return c.failure() != "" || stillFailing || c.status.present && !c.status.ready && p.appReady()
	})
}
