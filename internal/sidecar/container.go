package sidecar

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

var envPath = jsondoc.Path{"env"}

// An attachment is one of the two ways in which a container uses a volume.
type attachment struct{ list, pathKey string }

var (
	mounts      = attachment{"volumeMounts", "mountPath"}
	devices     = attachment{"volumeDevices", "devicePath"}
	attachments = []attachment{mounts, devices}
)

func (p *SharePolicy) enabled() bool { return p != nil && p.Type == shareEnabled }

// A containerBuilder adapts one sidecar to one pod.
type containerBuilder struct {
	*injection
	set     *Set
	sidecar *sidecar
	doc     *jsondoc.Doc
	// env is what the sidecar has, and copied what it gains from the pod, in order.
	env    variables
	copied []jsondoc.Raw
}

// fit returns a sidecar's container for this pod, whose volumes are complete.
// Most sidecars take nothing from the pod, and go in as they were encoded.
func (in *injection) fit(set *Set, s *sidecar) jsondoc.Raw {
	spec := s.spec
	if len(spec.TransferEnv) == 0 && !spec.ShareVolumePolicy.enabled() && !spec.ShareVolumeDevicePolicy.enabled() &&
		s.sizer == nil && !slices.ContainsFunc(s.volumes, in.lacksVolume) {
		return s.raw
	}
	f := &containerBuilder{injection: in, set: set, sidecar: s, doc: jsondoc.Edit(s.raw.Value())}
	f.env = variablesOf(f.doc.Root())
	f.dropUnbacked()
	for _, transfer := range spec.TransferEnv {
		f.transfer(transfer)
	}
	if spec.ShareVolumePolicy.enabled() {
		f.share(mounts)
	}
	if spec.ShareVolumeDevicePolicy.enabled() {
		f.share(devices)
	}
	f.writeEnv()
	if s.sizer != nil {
		if err := s.sizer.size(f.doc, in.sizingCandidates); err != nil {
			in.refuse(set, field.Forbidden(specPath.Child("containers"),
				fmt.Sprintf("SidecarSet %q cannot size its sidecar %q: %v", s.revision.setName, s.name, err)))
		}
	}
	return f.doc.Raw()
}

// dropUnbacked leaves out the mounts and devices whose volume neither the set nor the pod has.
func (f *containerBuilder) dropUnbacked() {
	for _, kind := range attachments {
		for i, item := range slices.Backward(f.doc.Get(kind.list).Items()) {
			if volume := item.Get("name").Str(); f.lacksVolume(volume) {
				f.doc.Remove(jsondoc.Path{kind.list}.Index(i))
				f.warnf(f.set, "sidecar %q of SidecarSet %q goes without %q: the pod has no volume %q",
					f.sidecar.spec.Name, f.sidecar.revision.setName, item.Get(kind.pathKey).Str(), volume)
			}
		}
	}
}

func (f *containerBuilder) transfer(t TransferEnv) {
	source := t.SourceContainerName
	if from := t.SourceContainerNameFrom; from != nil && from.FieldRef != nil {
		section, key, _ := podspec.MetadataField(from.FieldRef.FieldPath)
		source = f.pod.Get("metadata", section, key).Str()
	}
	containers := f.pod.Get(containersPath...)
	at := containers.IndexOf("name", source)
	if at < 0 {
		return
	}
	names := append([]string{t.EnvName}, t.EnvNames...)
	slices.Sort(names)
	from := variablesOf(containers.Items()[at])
	for _, name := range names {
		f.copyEnv(from, name)
	}
}

// variables holds a container's env by name. Of several, the last is the one in effect.
type variables map[string]*jsondoc.Value

func variablesOf(container *jsondoc.Value) variables {
	found := variables{}
	for _, variable := range container.Get(envPath...).Items() {
		found[variable.Get("name").Str()] = variable
	}
	return found
}

func (v variables) marksSidecar() bool { return v[injectedEnv].Get("value").Is("true") }

// copyEnv copies a container's variable, unless the sidecar has one of that name.
func (f *containerBuilder) copyEnv(from variables, name string) {
	if variable := from[name]; variable != nil && f.env[name] == nil {
		f.env[name] = variable
		f.copied = append(f.copied, variable.Raw())
	}
}

func (f *containerBuilder) writeEnv() {
	own := len(f.doc.Get(envPath...).Items()) - len(f.sidecar.lastEnv)
	for range f.sidecar.lastEnv {
		f.doc.Remove(envPath.Index(own))
	}
	for _, variable := range slices.Concat(f.copied, f.sidecar.lastEnv) {
		f.doc.Append(envPath, variable)
	}
}

// share gives the sidecar the mounts, or the devices, of the pod's own containers.
func (f *containerBuilder) share(kind attachment) {
	taken := map[string]bool{}
	for _, own := range attachments {
		for _, item := range f.doc.Get(own.list).Items() {
			taken[item.Get(own.pathKey).Str()] = true
		}
	}
	for _, container := range f.pod.Get(containersPath...).Items() {
		env := variablesOf(container)
		if env.marksSidecar() {
			continue
		}
		for _, item := range container.Get(kind.list).Items() {
			if path := item.Get(kind.pathKey).Str(); !taken[path] {
				taken[path] = true
				f.doc.Append(jsondoc.Path{kind.list}, item.Raw())
				f.copyReferenced(env, item.Get("subPathExpr").Str())
			}
		}
	}
}

// copyReferenced copies each VAR that expr names as $(VAR).
func (f *containerBuilder) copyReferenced(from variables, expr string) {
	for _, after := range strings.Split(expr, "$(")[1:] {
		if name, _, closed := strings.Cut(after, ")"); closed {
			f.copyEnv(from, name)
		}
	}
}

// sizingCandidates yields the pod's containers and native sidecars, less those that a set names.
func (in *injection) sizingCandidates(yield func(*jsondoc.Value) bool) {
	for _, init := range []bool{false, true} {
		for _, c := range in.pod.Get("spec", listName(init)).Items() {
			if (!init || c.Get("restartPolicy").Is("Always")) && !in.namesSidecar(c.Get("name")) && !yield(c) {
				return
			}
		}
	}
}

func (in *injection) namesSidecar(name *jsondoc.Value) bool {
	return slices.ContainsFunc(in.revisions, func(p ChosenRevision) bool {
		return slices.ContainsFunc(p.sidecars, func(s sidecar) bool { return name.Is(s.name) || name.Is(s.spec.Name) })
	})
}
