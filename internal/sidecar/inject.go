package sidecar

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

// A Problem is a warning about a pod, or a reason to refuse it.
type Problem struct {
	// Set is the set that caused it, or nil if none did.
	Set     *Set
	Message string
}

// An injection is the work on one new pod.
type injection struct {
	pod       *jsondoc.Doc
	record    record
	revisions []ChosenRevision

	warnings, errs []Problem

	// The pod's volumes are kept in two parts, to spare reading back those just added.
	ownVolumes   []*jsondoc.Value
	addedVolumes []string
}

func (in *injection) warnf(set *Set, format string, args ...any) {
	in.warnings = append(in.warnings, Problem{set, fmt.Sprintf(format, args...)})
}

func (in *injection) refuse(set *Set, err *field.Error) {
	in.errs = append(in.errs, Problem{set, err.Error()})
}

// Inject adds the sidecars of the chosen revisions to a new pod. With any errs the
// pod must be refused. Inject does no I/O, and running it on its own output changes nothing.
func Inject(pod *jsondoc.Doc, revisions []ChosenRevision) (warnings, errs []Problem) {
	if len(revisions) == 0 {
		return nil, nil
	}
	in := &injection{pod: pod, revisions: revisions}
	var parseErrs field.ErrorList
	in.record, parseErrs = readRecord(pod.Root())
	for _, err := range parseErrs {
		in.refuse(revisions[0].set, err)
	}
	for _, r := range revisions {
		if r.pinErr != nil {
			in.errs = append(in.errs, Problem{r.set, fmt.Sprintf("SidecarSet %q: %v", r.set.Name, r.pinErr)})
		}
	}
	if len(in.errs) > 0 {
		return nil, in.errs
	}
	for _, r := range revisions {
		if !r.kept {
			in.record.forget(r.set.Base())
		}
	}
	in.assemble()
	in.annotate(time.Now())
	return in.warnings, in.errs
}

// isMirror reports whether the pod only mirrors a file, which the kubelet runs whatever we add.
func isMirror(pod *jsondoc.Value) bool {
	return pod.Get("metadata", "annotations", corev1.MirrorPodAnnotationKey).Present()
}
