package podspec

import corev1 "k8s.io/api/core/v1"

// GracePeriod returns the seconds that the pod has to stop, which no hook may sleep beyond.
func (p Pod) GracePeriod() int64 {
	if given := p.Spec.Get("terminationGracePeriodSeconds"); given.Present() {
		return max(given.Int(), 0)
	}
	return corev1.DefaultTerminationGracePeriodSeconds
}

// CheckLifecycle is CheckSidecar for a sidecar's lifecycle, for a caller that does not adapt it to the pod.
func (p Pod) CheckLifecycle(c Container) []string {
	var found problems
	for _, hook := range []string{"postStart", "preStop"} {
		if seconds := c.Get("lifecycle", hook, "sleep", "seconds").Int(); seconds > 0 && seconds > p.GracePeriod() {
			found.addf("has a %s sleep of %d s, beyond the pod's grace period of %d s: raise terminationGracePeriodSeconds", hook, seconds, p.GracePeriod())
		}
	}
	if c.Get("lifecycle", "stopSignal").Present() && !p.Spec.Get("os").Present() {
		found.addf("has a stopSignal, which needs a pod that names its operating system: set spec.os.name")
	}
	return found
}
