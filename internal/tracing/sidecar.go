package tracing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// A sidecar is the container for one workload, with what it needs of the pod.
type sidecar struct {
	// instance is the key of the instance that it reports to.
	instance  string
	container corev1.Container
	// image is the one that the instance asks for. The container's may have been rewritten.
	image       string
	volumes     []corev1.Volume
	pullSecrets []string
	// restored is that of the record.
	restored bool
}

// podAfter returns the pod that the workload would make after edits that give it the named sidecar.
func podAfter(w *workload, edits []edit, name string) podspec.Pod {
	doc := jsondoc.Edit(w.raw.Value())
	apply(edits, doc)
	pod := podspec.Pod{Spec: podspec.TemplateOf(doc.Root()).Get("spec")}
	pod.Sidecars = []podspec.Container{pod.Find(name, false)}
	return pod
}

// incompatibility says why the API server would refuse the pod because of its sidecar, or returns "".
func incompatibility(pod podspec.Pod) string {
	c := pod.Sidecars[0]
	if problems := pod.CheckSidecar(c); len(problems) > 0 {
		problem := c.Name() + " " + problems[0]
		if strings.Contains(problem, "host port") {
			// The agent declares no host port, so its owner would not know where one came from.
			problem += " (under hostNetwork every port is a host port; spec.agent.options moves the agent's)"
		}
		return problem
	}
	// Unlike a SidecarSet, tracing does not raise pod-level requests: removal could not restore them.
	raised := pod.RequestsToRaise()
	for _, name := range slices.Sorted(maps.Keys(raised)) {
		if total := raised[name]; c.Get("resources", "requests", name).Present() || c.Get("resources", "limits", name).Present() {
			return fmt.Sprintf("with %s, the %s requests exceed the pod's: raise spec.template.spec.resources.requests to %s", c.Name(), name, &total)
		}
	}
	return ""
}

// portWarning describes a problem with ports that leaves the pods valid, or returns "".
func (s sidecar) portWarning(w *workload) string {
	type port struct {
		number   int32
		protocol corev1.Protocol
	}
	holders := map[port]string{}
	for _, c := range append(w.runningContainers(), s.container) {
		for _, p := range c.Ports {
			key := port{p.ContainerPort, cmp.Or(p.Protocol, corev1.ProtocolTCP)}
			if holder, taken := holders[key]; taken && c.Name == s.container.Name {
				return fmt.Sprintf("port %d/%s of %s clashes with container %s; move it in spec.agent.options", key.number, key.protocol, c.Name, quote(holder))
			}
			holders[key] = c.Name
		}
	}
	if w.pod().HostNetwork {
		return "with hostNetwork the ports of " + s.container.Name + " become host ports, so a node runs only one such pod"
	}
	return ""
}

// sameContainer compares two containers as the API server would store them, so
// that the defaults it fills in are no difference, and a hand edit is one.
func sameContainer(a, b corev1.Container, hostNetwork bool) bool {
	return equality.Semantic.DeepEqual(defaultedContainer(a, hostNetwork), defaultedContainer(b, hostNetwork))
}

func defaultedContainer(original corev1.Container, hostNetwork bool) *corev1.Container {
	c := original.DeepCopy()
	podspec.DefaultContainer(c)
	if hostNetwork { // before 1.28, the server did this to templates too
		for i := range c.Ports {
			podspec.Fill(&c.Ports[i].HostPort, c.Ports[i].ContainerPort)
		}
	}
	return c
}
