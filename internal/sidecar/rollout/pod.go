package rollout

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// A pod is what is kept of each live pod in the cluster. It is read-only.
type pod struct {
	namespace, name string
	labels          labelSet
	*injection      // nil, for most pods: no set was injected
}

// An injection is what a rollout needs to know of an injected pod.
type injection struct {
	uid, resourceVersion string
	annotations          []annotation
	revisions            []injectedRevision // one for each injected set, by name
	containers           []container        // native sidecars, then regular containers
	parseErr             string             // why an annotation cannot be read
	upgradableMessage    string             // of the SidecarSetUpgradable condition

	phase                     corev1.PodPhase
	createdAt, readyChangedAt int64 // Unix seconds
	restarts                  int64 // of the container that restarted most
	scheduled, readyCondition bool
}

type annotation struct{ key, value string }

// A injectedRevision is what a pod's annotations and condition say about one set.
type injectedRevision struct {
	set                 string
	hash, imagelessHash string
	revision            string
	writtenAt           time.Time
	upgraded            bool // in place, at least once
	upgradability       upgradability
}

// A upgradability is a set's entry in the SidecarSetUpgradable condition.
type upgradability uint8

const (
	notReported upgradability = iota
	canUpgrade
	cannotUpgrade
)

func (p *pod) String() string { return p.namespace + "/" + p.name }

func (p *pod) key() kube.Key { return kube.Key{Namespace: p.namespace, Name: p.name} }

func (p *pod) running() bool { return p.phase == corev1.PodRunning }

// sets returns the names of the sets injected into p, in order.
func (p *pod) sets() []string {
	if p == nil || p.injection == nil {
		return nil
	}
	names := make([]string, len(p.revisions))
	for i := range p.revisions {
		names[i] = p.revisions[i].set
	}
	return names
}

// revisionOf returns nil if the set was not injected into p.
func (p *pod) revisionOf(set string) *injectedRevision {
	if p.injection == nil {
		return nil
	}
	for i := range p.revisions {
		if p.revisions[i].set == set {
			return &p.revisions[i]
		}
	}
	return nil
}

func (in *injection) lookupAnnotation(key string) (string, bool) {
	if i := slices.IndexFunc(in.annotations, func(a annotation) bool { return a.key == key }); i >= 0 {
		return in.annotations[i].value, true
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
func (in *injection) containersOf(want sidecarSpec) (working, idle *container) {
	if !want.hot {
		working = in.container(want.name)
	} else {
		first, second := sidecar.Twins(want.name)
		working, idle = in.container(first), in.container(second)
		if working == nil || idle == nil || working.idle == idle.idle {
			return nil, nil
		}
		if working.idle {
			working, idle = idle, working
		}
	}
	if working == nil || working.native != want.native {
		return nil, nil
	}
	return working, idle
}
