package sidecar

import (
	"slices"

	"github.com/graft/graft/internal/jsondoc"
)

var (
	containersPath     = jsondoc.Path{"spec", "containers"}
	initContainersPath = jsondoc.Path{"spec", "initContainers"}
	volumesPath        = jsondoc.Path{"spec", "volumes"}
	pullSecretsPath    = jsondoc.Path{"spec", "imagePullSecrets"}
)

// A placement is a sidecar on its way into one pod.
type placement struct {
	*sidecar
	set *Set
	// fitted is the container for this pod; nil if the pod keeps the one that it has.
	fitted jsondoc.Raw
}

// assemble edits the pod's spec.
func (in *injection) assemble() {
	in.ownVolumes = in.pod.Get(volumesPath...).Items()
	for _, p := range in.revisions {
		if !p.kept {
			in.addVolumes(p.compiledRevision)
			in.addPullSecrets(p.compiledRevision)
		}
	}
	// All are fitted before any is placed, so each sees the containers as submitted.
	inits, others := in.fitAll(true), in.fitAll(false)
	in.place(initContainersPath, inits)
	in.place(containersPath, others)
}

// addVolumes adds those that the revision's sidecars use, in order of use.
func (in *injection) addVolumes(k *compiledRevision) {
	for i := range k.sidecars {
		for _, name := range k.sidecars[i].volumes {
			if at := slices.IndexFunc(k.volumes, func(v named) bool { return v.name == name }); at >= 0 && in.lacksVolume(name) {
				in.pod.Append(volumesPath, k.volumes[at].raw)
				in.addedVolumes = append(in.addedVolumes, name)
			}
		}
	}
}

func (in *injection) lacksVolume(name string) bool {
	return !slices.Contains(in.addedVolumes, name) &&
		!slices.ContainsFunc(in.ownVolumes, func(v *jsondoc.Value) bool { return v.Has("name", name) })
}

func (in *injection) addPullSecrets(k *compiledRevision) {
	for _, secret := range k.pullSecrets {
		if in.pod.Get(pullSecretsPath...).IndexOf("name", secret.name) < 0 {
			in.pod.Append(pullSecretsPath, secret.raw)
		}
	}
}

// fitAll returns the init containers in name order, or the others in that of their sets.
func (in *injection) fitAll(init bool) (all []placement) {
	for _, p := range in.revisions {
		for i := range p.sidecars {
			s := &p.sidecars[i]
			if s.init != init {
				continue
			}
			// Validation refuses this, but two sets can be admitted at the same moment.
			if conflicting := slices.IndexFunc(all, func(other placement) bool { return other.name == s.name }); conflicting >= 0 {
				in.warnf(p.set, "container %q of SidecarSet %q is left out: SidecarSet %q injects one of that name", s.name, p.setName, all[conflicting].revision.setName)
				continue
			}
			next := placement{sidecar: s, set: p.set}
			if !p.kept {
				next.fitted = in.fit(p.set, s)
			}
			all = append(all, next)
			for at := len(all) - 1; init && at > 0 && all[at].name < all[at-1].name; at-- {
				all[at], all[at-1] = all[at-1], all[at]
			}
		}
	}
	return all
}

// place puts sidecars before and after a list's own containers, in the given
// order. It works inwards from both ends, and steps over a kept sidecar that it
// meets, so that the order is the same if a set only applies on reinvocation.
func (in *injection) place(list jsondoc.Path, sidecars []placement) {
	front, back := 0, 0
	for _, s := range sidecars {
		if s.before && in.put(list, s, front, front) {
			front++
		}
	}
	for _, s := range slices.Backward(sidecars) {
		if end := len(in.pod.Get(list...).Items()) - back; !s.before && in.put(list, s, end, end-1) {
			back++
		}
	}
}

// put inserts a sidecar at an index, or replaces its namesake where that stands.
// It reports whether the sidecar took its turn: it is new, or kept at keptAt.
func (in *injection) put(list jsondoc.Path, s placement, insertAt, keptAt int) bool {
	current := in.pod.Get(list...)
	at := current.IndexOf("name", s.name)
	switch {
	case s.fitted == nil:
		return at >= 0 && at == keptAt
	case at < 0:
		in.pod.Insert(list, insertAt, s.fitted)
		return true
	case !variablesOf(current.Items()[at]).marksSidecar():
		in.warnf(s.set, "the pod's own container %q is replaced by the sidecar of that name from SidecarSet %q", s.name, s.revision.setName)
	}
	in.pod.Set(list.Index(at), s.fitted)
	return false
}
