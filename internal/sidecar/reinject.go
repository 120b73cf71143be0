package sidecar

import (
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

// An earlierRevision is what a set put into a pod that is now being created again,
// for example from a backup.
type earlierRevision struct {
	containers []string
	// volumes is empty if the revision is gone.
	volumes []volume
}

// earlierRevisions returns what the pod has from the set, and from the base set that it stands in for.
func (c *Cache) earlierRevisions(s *Set, hashes Hashes) (found []earlierRevision) {
	for _, name := range []string{s.Name, s.Base()} {
		if entry, ok := hashes[name]; ok {
			found = append(found, c.earlierRevision(name, entry))
		}
	}
	return found
}

func (c *Cache) earlierRevision(set string, entry HashEntry) (earlier earlierRevision) {
	if stored, ok := c.Revisions.Get(kube.Key{Namespace: c.system, Name: entry.ControllerRevision}); ok && stored.SetName() == set {
		if r, err := stored.compiled(); err == nil {
			for _, s := range r.sidecars {
				earlier.containers = append(earlier.containers, s.name)
			}
			earlier.volumes = r.volumes
			return earlier
		}
	}
	for _, name := range entry.SidecarList {
		first, second := Twins(name) // the entry does not say which sidecars are hot
		earlier.containers = append(earlier.containers, name, first, second)
	}
	return earlier
}

// removeEarlierRevisions takes out what the new revisions would not overwrite, so
// that the pod does not end up with parts of two revisions.
func (in *injection) removeEarlierRevisions() {
	for _, r := range in.revisions {
		for _, earlier := range r.replaces {
			in.removeContainers(earlier.containers)
		}
	}
	for _, r := range in.revisions {
		for _, earlier := range r.replaces {
			in.replaceVolumes(earlier.volumes, r.volumes)
		}
	}
}

func (in *injection) removeContainers(names []string) {
	remove := map[string]bool{}
	for _, name := range names {
		remove[name] = true
	}
	for _, init := range []bool{true, false} {
		in.removeItems(jsondoc.Path{"spec", podspec.ListName(init)}, func(c *jsondoc.Value) bool {
			name := c.Get("name").Str()
			return remove[name] && isInjected(c) && in.sidecarNamed(name, init) == nil
		})
	}
}

// replaceVolumes replaces or removes each of the earlier volumes, unless the pod has changed it or needs it.
func (in *injection) replaceVolumes(earlier, next []volume) {
	for _, old := range earlier {
		list := in.pod.Get(volumesPath...)
		at := list.IndexOf("name", old.name)
		if at < 0 || !old.equals(list.Items()[at]) || in.staysInUse(old.name) {
			continue
		}
		if i := slices.IndexFunc(next, func(v volume) bool { return v.name == old.name }); i >= 0 {
			in.pod.Set(volumesPath.Index(at), next[i].raw)
		} else {
			in.pod.Remove(volumesPath.Index(at))
		}
	}
}

// staysInUse reports whether a container that is not about to be replaced uses the volume.
func (in *injection) staysInUse(volume string) bool {
	for c := range (podspec.Pod{Spec: in.pod.Get("spec")}).Containers {
		if s := in.sidecarNamed(c.Name(), c.Init); s != nil && !s.from.kept {
			continue
		}
		for _, name := range c.Volumes {
			if name.Is(volume) {
				return true
			}
		}
	}
	return false
}
