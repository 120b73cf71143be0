package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// inertPath is a PATH in which no program can be found, whatever the image
// holds: the container runtime provides /dev/null, and it is not a directory.
const inertPath = "/dev/null"

// MakeInert changes a container so that the kubelet pulls its image and then
// cannot start anything in it.
func MakeInert(c *corev1.Container) {
	c.Command = []string{"true"}
	c.Env = []corev1.EnvVar{{Name: "PATH", Value: inertPath}}
}

// Inert reports whether no container of a pod can ever start, as after
// MakeInert. Such a pod only pulls images, so it is given no sidecars.
//
// The test is of what the pod can do, and not of a label or an owner, which
// anyone could copy. A tenant who imitates such a pod runs nothing in it.
func Inert(pod *jsondoc.Value) bool {
	spec := pod.Get("spec")
	containers := spec.Get("containers").Items()
	if len(containers) == 0 || slices.ContainsFunc(containers, canStart) {
		return false
	}
	// A writable volume could be mounted over /dev, and Windows has no /dev/null.
	isOther := func(volume *jsondoc.Value) bool { return !volume.Get("image").Present() }
	return len(spec.Get("initContainers").Items()) == 0 && !slices.ContainsFunc(spec.Get("volumes").Items(), isOther) &&
		!spec.Get("os", "name").Is(string(corev1.Windows))
}

func canStart(container *jsondoc.Value) bool {
	if !container.Get("command", "0").Is("true") {
		return true
	}
	// Other webhooks may add variables. Of several with one name, the last counts.
	for _, variable := range slices.Backward(container.Get("env").Items()) {
		if variable.Has("name", "PATH") {
			return !variable.Get("value").Is(inertPath)
		}
	}
	return true
}
