package sidecar

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

var hooks = []string{"postStart", "preStop"}

// adaptContainers changes what the pod's settings forbid in its copy of each
// sidecar. It covers kept sidecars too, because a LimitRange or another webhook
// may have changed the pod since the first call.
func (in *injection) adaptContainers() {
	for i := range in.sidecars {
		s := &in.sidecars[i]
		in.setResources(s)
		in.dropRestartOnResize(s)
		in.shortenSleeps(s)
		in.dropStopSignal(s)
		in.dropPortsOfSecondTwin(s)
	}
}

// pathIn returns the path from the pod's root to a field of a sidecar.
func (in *injection) pathIn(s *podSidecar, keys ...string) jsondoc.Path {
	list := jsondoc.Path{"spec", podspec.ListName(s.init)}
	return list.Index(in.pod.Get(list...).IndexOf("name", s.name)).Key(keys...)
}

// dropRestartOnResize is for pods that never restart a container, and for plain init
// containers, in which newer releases of Kubernetes refuse the policy too.
func (in *injection) dropRestartOnResize(s *podSidecar) {
	restartable := s.inPod.Runs() && !in.spec.Spec.Get("restartPolicy").Is(string(corev1.RestartPolicyNever))
	if restartable || !s.inPod.Get("resizePolicy").Present() {
		return
	}
	in.removeItems(in.pathIn(s, "resizePolicy"), func(policy *jsondoc.Value) bool {
		return policy.Has("restartPolicy", string(corev1.RestartContainer))
	})
}

// removeItems writes a list again without some items. One edit for each would take quadratic time.
func (in *injection) removeItems(list jsondoc.Path, remove func(*jsondoc.Value) bool) {
	items, rest := in.pod.Get(list...).Items(), []jsondoc.Raw{}
	for _, item := range items {
		if !remove(item) {
			rest = append(rest, item.Raw())
		}
	}
	if len(rest) < len(items) {
		in.pod.Set(list, jsondoc.Encode(rest))
	}
}

// shortenSleeps keeps each hook's sleep within the pod's grace period.
func (in *injection) shortenSleeps(s *podSidecar) {
	grace := in.spec.GracePeriod()
	for _, hook := range hooks {
		seconds := s.inPod.Get("lifecycle", hook, "sleep", "seconds").Int()
		if seconds <= grace {
			continue
		}
		if grace == 0 {
			in.pod.Remove(in.pathIn(s, "lifecycle", hook)) // older releases refuse a sleep of 0
		} else {
			in.pod.Set(in.pathIn(s, "lifecycle", hook, "sleep", "seconds"), jsondoc.Int(grace))
		}
		in.warnAbout(s, "has its %s sleep cut from %d s to the pod's grace period of %d s: raise terminationGracePeriodSeconds", hook, seconds, grace)
	}
}

func (in *injection) dropStopSignal(s *podSidecar) {
	if s.inPod.Get("lifecycle", "stopSignal").Present() && !in.spec.Spec.Get("os").Present() {
		in.pod.Remove(in.pathIn(s, "lifecycle", "stopSignal"))
		in.warnAbout(s, "goes without its stopSignal, which needs a pod that names its operating system: set spec.os.name")
	}
}

// dropPortsOfSecondTwin is for the host's network, where every declared port is a
// host port and only one container may declare it. The twin can still listen there.
func (in *injection) dropPortsOfSecondTwin(s *podSidecar) {
	ports := s.inPod.Get("ports")
	if !s.secondTwin || s.init || !ports.Present() || !in.spec.Spec.Get("hostNetwork").Bool() {
		return
	}
	// The kubelet looks up a probe's or a hook's port name in the same container.
	handlers := []jsondoc.Path{{"livenessProbe"}, {"readinessProbe"}, {"startupProbe"}, {"lifecycle", "postStart"}, {"lifecycle", "preStop"}}
	for _, handler := range handlers {
		for _, action := range []string{"httpGet", "tcpSocket"} {
			path := handler.Key(action, "port")
			if at := ports.IndexOf("name", s.inPod.Get(path...).Str()); at >= 0 {
				in.pod.Set(in.pathIn(s, path...), ports.Items()[at].Get("containerPort").Raw())
			}
		}
	}
	in.pod.Remove(in.pathIn(s, "ports"))
}
