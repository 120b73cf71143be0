package sidecar

import (
	"slices"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

var (
	volumesPath     = jsondoc.Path{"spec", "volumes"}
	pullSecretsPath = jsondoc.Path{"spec", "imagePullSecrets"}
)

// listSidecars gathers the sidecars of all revisions. Init containers are sorted by
// name, and the others stay in the order of their sets.
func (in *injection) listSidecars() {
	in.sidecars = make([]podSidecar, 0, 2*len(in.revisions))
	for i := range in.revisions {
		r := &in.revisions[i]
		sidecars := r.sidecarsFor(in.pod.Root())
		for j := range sidecars {
			s := podSidecar{sidecar: &sidecars[j], from: r}
			// Validation refuses this, but two sets can be admitted at the same moment.
			if first := in.sidecarNamed(s.name, s.init); first != nil {
				in.warnAbout(&s, "is left out, because SidecarSet %q injects one of that name: rename one of the two", first.from.setName)
				continue
			}
			in.sidecars = append(in.sidecars, s)
		}
	}
	slices.SortStableFunc(in.sidecars, func(a, b podSidecar) int {
		if a.stage == initStage && b.stage == initStage {
			return strings.Compare(a.name, b.name)
		}
		return int(a.stage - b.stage)
	})
}

func (in *injection) sidecarNamed(name string, init bool) *podSidecar {
	for i := range in.sidecars {
		if s := &in.sidecars[i]; s.name == name && s.init == init {
			return s
		}
	}
	return nil
}

// addVolumes adds the volumes that the new sidecars use, in order of use. A volume
// that the pod already has wins over the set's.
func (in *injection) addVolumes() {
	own := in.pod.Get(volumesPath...).Items()
	for i := range in.revisions {
		r := &in.revisions[i]
		if r.kept {
			continue
		}
		for _, v := range r.volumes {
			switch at := in.pod.Get(volumesPath...).IndexOf("name", v.name); {
			case at < 0:
				in.pod.Append(volumesPath, v.raw)
			// A set's emptyDir is usually a placeholder for the pod's volume.
			case at < len(own) && v.spec.EmptyDir == nil && !v.equals(own[at]):
				in.warnf(r.set, "sidecar %q of SidecarSet %q gets the pod's volume %q, which differs from the set's: rename one of the two if that is not meant",
					v.firstUser, r.setName, v.name)
			}
		}
	}
}

func (in *injection) addPullSecrets() {
	for _, r := range in.revisions {
		for _, secret := range r.pullSecrets {
			if !r.kept && in.pod.Get(pullSecretsPath...).IndexOf("name", secret.name) < 0 {
				in.pod.Append(pullSecretsPath, secret.raw)
			}
		}
	}
}

// addContainers builds all sidecars before it places any, so that each is built
// from the containers as they were submitted.
func (in *injection) addContainers() {
	for i := range in.sidecars {
		if s := &in.sidecars[i]; !s.from.kept {
			s.built = in.build(s)
		}
	}
	in.place(true)
	in.place(false)

	in.spec = podspec.Pod{Spec: in.pod.Get("spec"), Sidecars: make([]podspec.Container, len(in.sidecars))}
	for i := range in.sidecars {
		s := &in.sidecars[i]
		s.inPod = in.spec.Find(s.name, s.init)
		in.spec.Sidecars[i] = s.inPod
	}
}

// place puts sidecars before and after the own containers of one list. It works
// inwards from both ends, and steps over each kept sidecar that it meets. If the pod
// is [a, c, app] and set b applies only on the second call, the result is [a, b, c, app].
func (in *injection) place(init bool) {
	front, back := 0, 0
	for i := range in.sidecars {
		s := &in.sidecars[i]
		if s.init != init || !s.before {
			continue
		}
		inOrder := in.put(s, front, front)
		if inOrder {
			front++
		}
	}
	for i := range slices.Backward(in.sidecars) {
		s := &in.sidecars[i]
		if s.init != init || s.before {
			continue
		}
		end := len(in.pod.Get("spec", podspec.ListName(init)).Items()) - back
		inOrder := in.put(s, end, end-1)
		if inOrder {
			back++
		}
	}
}

// put inserts a sidecar at insertAt, or replaces the container of its name where
// that stands. It reports whether the sidecar is now where place expects it: it
// was inserted, or it is kept and stands at keptAt.
func (in *injection) put(s *podSidecar, insertAt, keptAt int) bool {
	path := jsondoc.Path{"spec", podspec.ListName(s.init)}
	list := in.pod.Get(path...)
	at := list.IndexOf("name", s.name)
	switch {
	case s.built.Raw == nil:
		return at >= 0 && at == keptAt
	case at < 0:
		in.pod.InsertIndexed(path, insertAt, s.built)
		return true
	case !isInjected(list.Items()[at]):
		in.warnf(s.from.set, "the pod's own container %q is replaced by the sidecar of that name from SidecarSet %q: rename one of the two to keep both",
			s.name, s.from.setName)
	}
	in.pod.Set(path.Index(at), s.built.Raw)
	return false
}

// isInjected reports whether a container carries the mark that every sidecar gets.
func isInjected(container *jsondoc.Value) bool {
	for _, variable := range slices.Backward(container.Get("env").Items()) {
		if variable.Has("name", InjectedEnv) {
			return variable.Has("value", "true")
		}
	}
	return false
}
