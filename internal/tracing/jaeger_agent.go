package tracing

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/kube"
)

const collectorFlag = "reporter.grpc.host-port"

// agentPorts lists the agent's ports in order, each with the options that
// move it. The admin port is the last.
var agentPorts = []struct {
	name     string
	number   int32
	protocol corev1.Protocol
	options  []string
}{
	{"zk-compact-trft", 5775, corev1.ProtocolUDP, []string{"processor.zipkin-compact.server-host-port"}},
	{"config-rest", 5778, corev1.ProtocolTCP, []string{"http-server.host-port"}},
	{"jg-compact-trft", 6831, corev1.ProtocolUDP, []string{"processor.jaeger-compact.server-host-port"}},
	{"jg-binary-trft", 6832, corev1.ProtocolUDP, []string{"processor.jaeger-binary.server-host-port"}},
	{"admin-http", 14271, corev1.ProtocolTCP, []string{"admin.http.host-port", "admin-http-port"}},
}

// render builds the sidecar that reports to an instance, for a workload tagged as name.
// Any change to its result restarts users' pods.
func (a *agentSpec) render(instance kube.Key, w *workload, name, defaultImage string) sidecar {
	apps := w.apps()
	container := corev1.Container{
		Name:            agentName,
		Image:           cmp.Or(a.Image, defaultImage, lastAgentImage),
		Args:            a.args(instance, agentTags(apps, w.Metadata.Namespace, name)),
		Env:             []corev1.EnvVar{fieldVar("POD_NAME", "metadata.name"), fieldVar("HOST_IP", "status.hostIP")},
		Ports:           a.Options.ports(),
		Resources:       corev1.ResourceRequirements{Limits: a.Resources.Limits, Requests: a.Resources.Requests},
		SecurityContext: a.SecurityContext,
		VolumeMounts:    a.VolumeMounts,
	}
	if admin := container.Ports[len(container.Ports)-1].ContainerPort; !declaresPort(apps, admin) {
		check := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/", Port: intstr.FromInt32(admin)}}
		container.LivenessProbe = &corev1.Probe{ProbeHandler: check, InitialDelaySeconds: 5, PeriodSeconds: 15, FailureThreshold: 5}
		container.ReadinessProbe = &corev1.Probe{ProbeHandler: check, InitialDelaySeconds: 1}
	}
	return sidecar{
		instance: instance.String(), container: container, image: container.Image,
		volumes: a.Volumes, pullSecrets: namesOf(a.PullSecrets, secretName),
	}
}

func (a *agentSpec) args(instance kube.Key, tags string) []string {
	defaults := options{
		collectorFlag: {collectorPrefix(instance.Name) + instance.Namespace + collectorSuffix},
		"agent.tags":  {tags},
	}
	if a.Options.hasPrefix("reporter.grpc.tls.") {
		defaults["reporter.grpc.tls.enabled"] = []string{"true"}
	}
	return a.Options.args(defaults)
}

func agentTags(apps []corev1.Container, namespace, name string) string {
	tags := "cluster=undefined,"
	if len(apps) == 1 {
		tags += "container.name=" + apps[0].Name + ","
	}
	return tags + "deployment.name=" + name + ",host.ip=${HOST_IP:},pod.name=${POD_NAME:},pod.namespace=" + namespace
}

func (o options) ports() []corev1.ContainerPort {
	ports := make([]corev1.ContainerPort, len(agentPorts))
	for i, p := range agentPorts {
		ports[i] = corev1.ContainerPort{Name: p.name, ContainerPort: p.number, Protocol: p.protocol}
		for _, option := range p.options {
			if number, ok := o.port(option); ok {
				ports[i].ContainerPort = number
				break
			}
		}
	}
	return ports
}

func declaresPort(containers []corev1.Container, number int32) bool {
	return slices.ContainsFunc(containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == number })
	})
}

func fieldVar(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}
