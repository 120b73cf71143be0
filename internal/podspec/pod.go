package podspec

import (
	"bytes"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
)

// A Pod is the spec of a pod, or of a pod template, with its sidecars in place.
// Its methods read the JSON directly, so a rule costs little in a pod that lacks
// the fields which the rule is about.
type Pod struct {
	Spec *jsondoc.Value
	// Sidecars are the containers in Spec that Graft put there. The others are the pod's own.
	Sidecars []Container
}

// A Container is one item of a pod's containers or, if Init is set, of its initContainers.
type Container struct {
	*jsondoc.Value
	Init bool
}

// Name returns the container's name.
func (c Container) Name() string { return c.Get("name").Str() }

// Runs reports whether the container runs for as long as the pod does. A plain init container does not.
func (c Container) Runs() bool { return !c.Init || c.Get("restartPolicy").Is("Always") }

// ListName returns the field of a pod's spec that holds init containers, or the others.
func ListName(init bool) string {
	if init {
		return "initContainers"
	}
	return "containers"
}

// Find returns the container of a name in one of the two lists. Its Value is nil if there is none.
func (p Pod) Find(name string, init bool) Container {
	list := p.Spec.Get(ListName(init))
	if at := list.IndexOf("name", name); at >= 0 {
		return Container{list.Items()[at], init}
	}
	return Container{}
}

// Containers yields the pod's containers and then its init containers.
func (p Pod) Containers(yield func(Container) bool) {
	for _, init := range []bool{false, true} {
		for _, item := range p.Spec.Get(ListName(init)).Items() {
			if !yield(Container{item, init}) {
				return
			}
		}
	}
}

// OwnContainers is Containers without the sidecars.
func (p Pod) OwnContainers(yield func(Container) bool) {
	for c := range p.Containers {
		if !slices.Contains(p.Sidecars, c) && !yield(c) {
			return
		}
	}
}

// App returns the first of the pod's own containers that is no init container.
// Its Value is nil if there is none.
func (p Pod) App() Container {
	for c := range p.OwnContainers {
		if !c.Init {
			return c
		}
	}
	return Container{}
}

// A VolumeUse is one of the ways in which a container can name a volume.
type VolumeUse string

// The values are the names of the fields.
const (
	UseMount   VolumeUse = "volumeMounts"
	UseDevice  VolumeUse = "volumeDevices"
	UseEnvFile VolumeUse = "fileKeyRef"
)

// Volumes yields the name of each volume that the container uses, as a JSON string.
func (c Container) Volumes(yield func(VolumeUse, *jsondoc.Value) bool) {
	for _, use := range []VolumeUse{UseMount, UseDevice} {
		for _, item := range c.Get(string(use)).Items() {
			if !yield(use, item.Get("name")) {
				return
			}
		}
	}
	if !bytes.Contains(c.Get("env").Raw(), []byte(UseEnvFile)) {
		return // much cheaper than opening every variable
	}
	for _, variable := range c.Get("env").Items() {
		if name := variable.Get("valueFrom", string(UseEnvFile), "volumeName"); name.Present() && !yield(UseEnvFile, name) {
			return
		}
	}
}
