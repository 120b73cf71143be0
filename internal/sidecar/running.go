package sidecar

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
)

const workingSuffix = " (working)"

// A Running is one set's sidecars in a running pod. It comes from the pod alone,
// so it also serves a user who may not read SidecarSets.
type Running struct {
	Set string
	// Revision is empty if the pod's annotations name none.
	Revision string
	// Containers lists each sidecar's image: "log=log:2". A hot sidecar has both
	// twins: "proxy-1=empty:1 (idle), proxy-2=proxy:7 (working)".
	Containers string
}

// RunningIn returns the sets that a pod was injected with.
func RunningIn(pod *jsondoc.Value) []Running {
	annotations, spec := pod.Get("metadata", "annotations"), pod.Get("spec")
	injected := ParseInjected(annotations.Get(InjectedAnnotation).Str())
	if len(injected) == 0 {
		return nil
	}
	// A damaged annotation reads as empty, and the other parts are still worth showing.
	hashes, _ := ParseHashes(annotations.Get(HashAnnotation).Str())
	working, _ := ParseWorkingTwins(annotations.Get(WorkingTwinsAnnotation).Str())

	var all []Running
	for _, set := range injected {
		var containers []string
		for _, container := range slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items()) {
			name := container.Get("name").Str()
			if role, ok := roleOf(name, hashes[set].SidecarList, working); ok {
				containers = append(containers, fmt.Sprintf("%s=%s%s", name, container.Get("image").Str(), role))
			}
		}
		all = append(all, Running{Set: set, Revision: hashes[set].ControllerRevision, Containers: strings.Join(containers, ", ")})
	}
	return all
}

// twinsIn returns a set's Running.Containers if they include twins, whose images
// swap with each upgrade and so cannot be told from the revision.
func twinsIn(pod *jsondoc.Value, set string) string {
	for _, running := range RunningIn(pod) {
		if running.Set == set && strings.Contains(running.Containers, workingSuffix) {
			return running.Containers
		}
	}
	return ""
}

// roleOf reports whether a container is one of the sidecars, and returns a suffix if it is a twin.
func roleOf(container string, sidecars []string, working WorkingTwins) (suffix string, ok bool) {
	for _, name := range sidecars {
		switch first, second := Twins(name); {
		case container == name:
			return "", true
		case container == working[name]:
			return workingSuffix, true
		case working[name] != "" && (container == first || container == second):
			return " (idle)", true
		}
	}
	return "", false
}
