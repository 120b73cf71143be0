package sidecar

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// An attachment is one of the two ways in which a container puts a volume at a path.
type attachment struct{ list, pathKey string }

var (
	mounts  = attachment{"volumeMounts", "mountPath"}
	devices = attachment{"volumeDevices", "devicePath"}
)

func (a attachment) cleanPath(item *jsondoc.Value) string {
	return path.Clean(item.Get(a.pathKey).Str())
}

func (p *SharePolicy) enabled() bool { return p != nil && p.Type == shareEnabled }

// A containerBuilder gives one sidecar the variables, mounts and devices that it takes from one pod.
type containerBuilder struct {
	*injection
	sidecar *podSidecar
	doc     *jsondoc.Doc

	// has holds the sidecar's variables, and copied those of them that came from the pod, in order.
	has    map[string]*jsondoc.Value
	copied []*jsondoc.Value
	// paths holds the paths of the sidecar's mounts and devices, and attached says how it has each volume.
	paths    map[string]bool
	attached map[string]attachment
}

// build returns a sidecar's container for this pod. Most sidecars take nothing
// from the pod, and go in as they were encoded.
func (in *injection) build(s *podSidecar) jsondoc.Indexed {
	spec := s.spec
	if len(spec.TransferEnv) == 0 && !spec.ShareVolumePolicy.enabled() && !spec.ShareVolumeDevicePolicy.enabled() {
		return s.Indexed
	}
	b := &containerBuilder{
		injection: in, sidecar: s, doc: jsondoc.Edit(s.Raw.Value()),
		has: map[string]*jsondoc.Value{}, paths: map[string]bool{}, attached: map[string]attachment{},
	}
	for _, variable := range b.doc.Get("env").Items() {
		b.has[variable.Get("name").Str()] = variable
	}
	for _, kind := range []attachment{mounts, devices} {
		for _, item := range b.doc.Get(kind.list).Items() {
			b.noteAttached(kind, item)
		}
	}
	for _, transfer := range spec.TransferEnv {
		b.transfer(transfer)
	}
	if spec.ShareVolumePolicy.enabled() {
		b.share(mounts)
	}
	if spec.ShareVolumeDevicePolicy.enabled() {
		b.share(devices)
	}
	b.writeEnv()
	return jsondoc.Indexed{Raw: b.doc.Raw()}
}

func (b *containerBuilder) transfer(t TransferEnv) {
	name := t.SourceContainerName
	if from := t.SourceContainerNameFrom; from != nil && from.FieldRef != nil {
		section, key, _ := podspec.MetadataField(from.FieldRef.FieldPath)
		name = b.pod.Get("metadata", section, key).Str()
	}
	source := environmentOf(podspec.Pod{Spec: b.pod.Get("spec")}.Find(name, false).Value)
	names := append([]string{t.EnvName}, t.EnvNames...)
	slices.Sort(names)
	for _, name := range names {
		b.copyVariable(source, name, len(source.variables))
	}
}

// share gives the sidecar the mounts, or the devices, of the pod's own containers.
func (b *containerBuilder) share(kind attachment) {
	for _, container := range b.pod.Get("spec", "containers").Items() {
		if isInjected(container) {
			continue
		}
		source := environmentOf(container)
		for _, item := range container.Get(kind.list).Items() {
			// A volume can be mounted many times, but a device must be its only use in the container.
			as, attached := b.attached[item.Get("name").Str()]
			if b.paths[kind.cleanPath(item)] || attached && (as == devices || kind == devices) {
				continue
			}
			b.attach(kind, item, source)
		}
	}
}

// attach copies one mount or device, with the variables that its subPathExpr needs.
func (b *containerBuilder) attach(kind attachment, item *jsondoc.Value, source *environment) {
	expr, at := item.Get("subPathExpr").Str(), item.Get(kind.pathKey).Str()
	switch obstacles := b.obstaclesTo(source, expr, len(source.variables)); {
	case obstacles.fromEnvFrom != "":
		b.warnAbout(b.sidecar, "does not get the mount %q, because its subPathExpr needs the variable %s from envFrom: define that in env",
			at, obstacles.fromEnvFrom)
		return
	case obstacles.redefined != "":
		b.warnAbout(b.sidecar, "may see another directory at %q than the app does, because it has another value for %s: rename one of the two variables",
			at, obstacles.redefined)
	}
	for name := range references(expr) {
		b.copyVariable(source, name, len(source.variables))
	}
	// Only a privileged container may propagate its mounts back to the host.
	if item.Get("mountPropagation").Is(string(corev1.MountPropagationBidirectional)) && !podspec.IsPrivileged(b.sidecar.spec.SecurityContext) {
		item = item.Clone()
		jsondoc.Edit(item).Set(jsondoc.Path{"mountPropagation"}, jsondoc.String(corev1.MountPropagationHostToContainer))
	}
	b.doc.Append(jsondoc.Path{kind.list}, item.Raw())
	b.noteAttached(kind, item)
}

func (b *containerBuilder) noteAttached(kind attachment, item *jsondoc.Value) {
	b.paths[kind.cleanPath(item)] = true
	b.attached[item.Get("name").Str()] = kind
}
