package sidecar

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// A Problem is a warning about a pod, or a reason to refuse it. Its message does
// not name the pod, so it is the same for all replicas of a workload.
type Problem struct {
	// Set is the set that caused it, or nil if none did.
	Set     *Set
	Message string
}

// Inject adds the sidecars of the chosen revisions to a new pod. With any errs the
// pod must be refused. Inject does no I/O, and running it on its own output changes nothing.
func Inject(pod *jsondoc.Doc, revisions []ChosenRevision) (warnings, errs []Problem) {
	if len(revisions) == 0 {
		return unusedResourceAnnotations(pod.Root(), nil), nil
	}
	in := &injection{pod: pod, revisions: revisions}
	for _, r := range revisions {
		if r.err != nil {
			in.refusef(r.set, "SidecarSet %q: %v", r.set.Name, r.err)
		}
	}
	in.readRecord()
	if len(in.errs) > 0 {
		return nil, in.errs
	}
	in.listSidecars()
	in.removeEarlierRevisions()
	in.addVolumes()
	in.addPullSecrets()
	in.addContainers()
	in.annotate(time.Now())
	in.adaptContainers()
	in.raisePodRequests()
	in.checkPod()
	return append(in.warnings, unusedResourceAnnotations(pod.Root(), in.sidecars)...), in.errs
}

// An injection is the work on one new pod.
type injection struct {
	pod       *jsondoc.Doc
	revisions []ChosenRevision
	record    record
	// sidecars holds the init containers and then the others, each in the order that they get in the pod.
	sidecars []podSidecar
	// spec is set once the sidecars are in the pod.
	spec podspec.Pod

	warnings, errs []Problem
}

// A podSidecar is one sidecar of one pod.
type podSidecar struct {
	*sidecar
	from *ChosenRevision
	// built is the container to put into the pod, or empty if the pod keeps the one that it has.
	built jsondoc.Indexed
	// inPod is set once the sidecar is in the pod.
	inPod podspec.Container
}

func (in *injection) warnf(set *Set, format string, args ...any) {
	in.warnings = addProblem(in.warnings, Problem{set, fmt.Sprintf(format, args...)})
}

func (in *injection) refusef(set *Set, format string, args ...any) {
	in.errs = addProblem(in.errs, Problem{set, fmt.Sprintf(format, args...)})
}

// warnAbout adds a warning that starts with the sidecar's name. Hot twins share one warning.
func (in *injection) warnAbout(s *podSidecar, format string, args ...any) {
	in.warnf(s.from.set, "sidecar %q of SidecarSet %q %s", s.spec.Name, s.from.setName, fmt.Sprintf(format, args...))
}

func (in *injection) refuseFor(s *podSidecar, format string, args ...any) {
	in.refusef(s.from.set, "spec.%s: sidecar %q of SidecarSet %q %s", podspec.ListName(s.init), s.name, s.from.setName, fmt.Sprintf(format, args...))
}

// addProblem drops repeats, and limits how many Events one pod can cause.
func addProblem(problems []Problem, p Problem) []Problem {
	const maxProblems = 16
	if len(problems) == maxProblems || slices.Contains(problems, p) {
		return problems
	}
	return append(problems, p)
}

// isMirror reports whether the pod only mirrors a file, which the kubelet runs whatever we add.
func isMirror(pod *jsondoc.Value) bool {
	return pod.Get("metadata", "annotations", corev1.MirrorPodAnnotationKey).Present()
}
