// Package podspec is the only copy of what the API server does to a pod: its
// defaults, its validation, the parsing of quantities and the Pod Security checks.
// Features use it to know beforehand whether a pod with their sidecars is valid.
package podspec

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// These are only the defaults that OpenKruise gives a SidecarSet too. They feed
// its hashes, so adding one here would leave every running pod not upgradable.

// DefaultContainer fills in the fields that c leaves out.
func DefaultContainer(c *corev1.Container) {
	Fill(&c.ImagePullPolicy, PullPolicy(c.Image))
	Fill(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	Fill(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		Fill(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, env := range c.Env {
		DefaultEnvSource(env.ValueFrom)
	}
	RoundUp(c.Resources.Limits)
	RoundUp(c.Resources.Requests)
	defaultProbe(c.LivenessProbe)
	defaultProbe(c.ReadinessProbe)
	if c.Lifecycle != nil {
		for _, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				defaultHTTPGet(hook.HTTPGet)
			}
		}
	}
}

// PullPolicy is the imagePullPolicy of a container that states none.
func PullPolicy(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || !hasTag && !hasDigest {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

// RoundUp rounds each amount up to a thousandth, as it is stored.
func RoundUp(list corev1.ResourceList) {
	for name, quantity := range list {
		quantity.RoundUp(resource.Milli)
		list[name] = quantity
	}
}

func defaultProbe(p *corev1.Probe) {
	if p == nil {
		return
	}
	Fill(&p.TimeoutSeconds, 1)
	Fill(&p.PeriodSeconds, 10)
	Fill(&p.SuccessThreshold, 1)
	Fill(&p.FailureThreshold, 3)
	defaultHTTPGet(p.HTTPGet)
}

func defaultHTTPGet(get *corev1.HTTPGetAction) {
	if get != nil {
		Fill(&get.Path, "/")
		Fill(&get.Scheme, corev1.URISchemeHTTP)
	}
}

// DefaultEnvSource fills in the fields that source, which may be nil, leaves out.
func DefaultEnvSource(source *corev1.EnvVarSource) {
	if source != nil {
		defaultFieldRef(source.FieldRef)
	}
}

func defaultFieldRef(ref *corev1.ObjectFieldSelector) {
	if ref != nil {
		Fill(&ref.APIVersion, "v1")
	}
}

// DefaultVolume fills in the fields that v leaves out.
func DefaultVolume(v *corev1.VolumeSource) {
	const mode int32 = 0o644
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.HostPath != nil:
		Fill(&v.HostPath.Type, new(corev1.HostPathUnset))
	case v.ConfigMap != nil:
		Fill(&v.ConfigMap.DefaultMode, new(mode))
	case v.Secret != nil:
		Fill(&v.Secret.DefaultMode, new(mode))
	case v.DownwardAPI != nil:
		Fill(&v.DownwardAPI.DefaultMode, new(mode))
		defaultDownwardFiles(v.DownwardAPI.Items)
	case v.Projected != nil:
		Fill(&v.Projected.DefaultMode, new(mode))
		for _, source := range v.Projected.Sources {
			if source.DownwardAPI != nil {
				defaultDownwardFiles(source.DownwardAPI.Items)
			}
			if source.ServiceAccountToken != nil {
				Fill(&source.ServiceAccountToken.ExpirationSeconds, new(int64(3600)))
			}
		}
	}
}

func defaultDownwardFiles(files []corev1.DownwardAPIVolumeFile) {
	for _, file := range files {
		defaultFieldRef(file.FieldRef)
	}
}

// Fill sets a field that has its zero value.
func Fill[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}
