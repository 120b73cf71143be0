package otel

import (
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/tenancy"
)

// A podClass is what the leader keeps of a live pod. It has no name, so that the
// replicas of a workload share one, and are judged together.
type podClass struct {
	namespace string
	// inject is the value of the pod's own annotation.
	inject       string
	hasCollector bool
	record       record
	owner        owner
	// agentPorts are the first ports of the pod's Jaeger agent, which has five.
	agentPorts [6]port
}

type podHandle = unique.Handle[podClass]

// decodePod keeps a pod that asks for no collector too, because its Namespace may ask later.
func (f *Feature) decodePod(key kube.Key, pod *jsondoc.Value) (podHandle, bool) {
	phase := pod.Get("status", "phase")
	if phase.Is(string(corev1.PodSucceeded)) || phase.Is(string(corev1.PodFailed)) ||
		pod.Get("metadata", "deletionTimestamp").Present() || f.exemption(key.Namespace, pod) != "" {
		return podHandle{}, false
	}
	return unique.Make(classOf(key.Namespace, pod)), true
}

func classOf(namespace string, pod *jsondoc.Value) podClass {
	class := podClass{
		namespace:    namespace,
		inject:       tenancy.Annotation(pod, injectAnnotation),
		hasCollector: hasCollector(pod),
		owner:        ownerFrom(kube.ControllerOf(pod)),
	}
	if class.hasCollector {
		class.record = recordOf(pod)
	}
	agentPorts := podspec.Pod{Spec: pod.Get("spec")}.Find(agentName, false).Get("ports").Items()
	for i, item := range agentPorts[:min(len(agentPorts), len(class.agentPorts))] {
		class.agentPorts[i] = portOf(item)
	}
	return class
}

// A podState compares a live pod with what it would get now.
type podState struct {
	// state is Updated, Outdated or Missing. It is empty for a pod that would get no collector from Graft.
	state feature.State
	// instance is the one that the pod would get. It is nil for a Missing pod whose choice leads to none.
	instance *instance
}

func (f *Feature) stateOf(pod podClass) podState {
	// A collector with no record is the pod's own, or the operator's.
	if pod.hasCollector && pod.record.hash == "" {
		return podState{}
	}
	if ns, _ := f.namespaces.Get(kube.Key{Name: pod.namespace}); pod.inject == "" && ns.inject == "" {
		return podState{}
	}
	choice := f.cachedChoice(pod.namespace, pod.inject)
	if choice.Mode == tenancy.Off {
		return podState{}
	}
	switch in, _ := f.resolve(choice, pod.namespace); {
	case in == nil && pod.hasCollector:
		return podState{}
	case in == nil:
		return podState{state: feature.Missing}
	case pod.hasCollector && pod.record.hash == f.hashOf(in):
		return podState{feature.Updated, in}
	case pod.hasCollector:
		return podState{feature.Outdated, in}
	case slices.ContainsFunc(pod.agentPorts[:], func(p port) bool { return slices.Contains(in.ports, p) }):
		return podState{}
	default:
		return podState{feature.Missing, in}
	}
}

// podCounts counts the live pods by their state.
type podCounts struct {
	// instances has an entry for each valid sidecar instance.
	instances map[kube.Key]*instanceCounts
	// unserved counts, by namespace, the pods that ask for a collector, have none, and would get none.
	unserved map[string]int
	invalid  []*instance
	restarts map[restart]bool
}

type instanceCounts struct {
	instance *instance
	pods     map[feature.State]int
}

func (f *Feature) countPods() *podCounts {
	s := &podCounts{instances: map[kube.Key]*instanceCounts{}, unserved: map[string]int{}, restarts: map[restart]bool{}}
	for key, in := range f.instances.All() {
		if in.isUsable() {
			s.instances[key] = &instanceCounts{in, map[feature.State]int{}}
			s.unserved[key.Namespace] = 0
		} else if in.isSidecar() {
			s.invalid = append(s.invalid, in)
		}
	}
	classes := map[podHandle]int{}
	for _, handle := range f.pods.All() {
		classes[handle]++
	}
	for handle, count := range classes {
		pod := handle.Value()
		switch st := f.stateOf(pod); {
		case st.state == "":
		case st.instance == nil:
			s.unserved[pod.namespace] += count
		case s.instances[st.instance.Key()] != nil: // else it has just arrived, and the next sync counts it
			s.instances[st.instance.Key()].pods[st.state] += count
			if willRestart(pod, st) {
				s.restarts[restart{pod.namespace, pod.owner, st.instance.Identity, f.hashOf(st.instance)}] = true
			}
		}
	}
	return s
}

// willRestart reports whether the controller tries to restart the workload of a pod that has an instance.
func willRestart(pod podClass, st podState) bool {
	return st.state != feature.Updated && st.instance.restarts && pod.owner.resource != nil && pod.owner.resource != &kube.Jobs
}
