package tracing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/podspec"
)

// incompatibility says why the workload or its pods would be invalid with this sidecar, or returns "".
func (s sidecar) incompatibility(w *workload, owned record) string {
	if w.pod().HostNetwork {
		if clash := portClash(s.container, w.apps(), hostPort); clash != "" {
			return "with hostNetwork every pod would be invalid, as " + clash
		}
	}
	for _, mount := range s.container.VolumeMounts {
		if !s.provides(w, owned, mount.Name) {
			return fmt.Sprintf("the agent mounts the volume %s, which is missing; add it to the pod or to spec.agent.volumes", quote(mount.Name))
		}
	}
	return cmp.Or(s.securityClash(w), s.exceedsPod(w))
}

// securityClash checks the agent's security context against the settings of the pod that restrict it.
func (s sidecar) securityClash(w *workload) string {
	const fix = "; change spec.agent.sidecarSecurityContext, or choose another instance"
	pod, own := w.pod(), *cmp.Or(s.container.SecurityContext, &corev1.SecurityContext{})
	portable := corev1.SecurityContext{WindowsOptions: own.WindowsOptions, RunAsNonRoot: own.RunAsNonRoot}
	switch {
	case pod.OS.Name == corev1.Windows && own != portable:
		return "the pod is for Windows, and the agent has settings for Linux" + fix
	case pod.OS.Name == corev1.Linux && own.WindowsOptions != nil:
		return "the pod is for Linux, and the agent has windowsOptions" + fix
	case own.ProcMount != nil && *own.ProcMount == corev1.UnmaskedProcMount && (pod.HostUsers == nil || *pod.HostUsers):
		return "the agent's procMount is Unmasked, which needs a pod with hostUsers: false" + fix
	case pod.isHostProcess(&own) != pod.isHostProcess(w.apps()[0].SecurityContext):
		return "all of a pod's containers must agree on windowsOptions.hostProcess" + fix
	}
	return ""
}

// isHostProcess reports whether a container of the pod with this context, which may be nil, is a host process.
func (p *podSpec) isHostProcess(container *corev1.SecurityContext) bool {
	for _, s := range []*corev1.SecurityContext{container, &p.Security} {
		if s != nil && s.WindowsOptions != nil && s.WindowsOptions.HostProcess != nil {
			return *s.WindowsOptions.HostProcess
		}
	}
	return false
}

// provides reports whether the pod will have the volume once the sidecar is in.
func (s sidecar) provides(w *workload, owned record, name string) bool {
	for _, claim := range w.Spec.Claims {
		if claim.Metadata.Name == name {
			return true
		}
	}
	if findVolume(s.volumes, name) != nil {
		return true
	}
	have := findVolume(w.pod().Volumes, name)
	return have != nil && (!owned.hasVolume(*have) || w.appsMount(name))
}

// exceedsPod checks the agent against resources that are set for the pod as a whole.
func (s sidecar) exceedsPod(w *workload) string {
	pod, own := w.pod().Resources, s.container.Resources
	for _, name := range slices.Sorted(maps.Keys(pod.Limits)) {
		if limit := own.Limits[name]; limit.Cmp(pod.Limits[name]) > 0 {
			return fmt.Sprintf("the agent's %s limit exceeds the pod's; raise spec.template.spec.resources", quote(string(name)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pod.Requests)) {
		total := own.Requests[name].DeepCopy()
		for _, c := range w.runningContainers() {
			total.Add(c.Resources.Requests[name])
		}
		if total.Cmp(pod.Requests[name]) > 0 {
			return fmt.Sprintf("with the agent, %s requests exceed the pod's; raise spec.template.spec.resources", quote(string(name)))
		}
	}
	return ""
}

// portWarning returns a warning about ports that leave the pods valid, or "".
func (s sidecar) portWarning(w *workload) string {
	if clash := portClash(s.container, w.runningContainers(), containerPort); clash != "" {
		return clash
	}
	if w.pod().HostNetwork {
		return "with hostNetwork the ports of " + agentName + " become host ports, so a node runs only one such pod"
	}
	return ""
}

// runningContainers returns the containers that run beside the agent: apps and native sidecars.
func (w *workload) runningContainers() []corev1.Container {
	running := w.apps()
	for _, c := range w.pod().InitContainers {
		if podspec.IsNativeSidecar(&c) {
			running = append(running, c)
		}
	}
	return running
}

// containerPort and hostPort are the two senses in which ports can be the same.
func containerPort(p corev1.ContainerPort) corev1.ContainerPort {
	return corev1.ContainerPort{ContainerPort: p.ContainerPort, Protocol: cmp.Or(p.Protocol, corev1.ProtocolTCP)}
}

func hostPort(p corev1.ContainerPort) corev1.ContainerPort {
	port := containerPort(p)
	port.HostIP = p.HostIP
	return port
}

// portClash describes the first of the agent's ports that is taken, or returns "".
func portClash(agent corev1.Container, others []corev1.Container, identity func(corev1.ContainerPort) corev1.ContainerPort) string {
	holders := map[corev1.ContainerPort]string{}
	for _, c := range others {
		for _, p := range c.Ports {
			holders[identity(p)] = c.Name
		}
	}
	for _, p := range agent.Ports {
		port := identity(p)
		if holder, taken := holders[port]; taken {
			return fmt.Sprintf("port %d/%s of %s clashes with container %s; move it in spec.agent.options",
				port.ContainerPort, port.Protocol, agentName, quote(holder))
		}
		holders[port] = agentName
	}
	return ""
}
