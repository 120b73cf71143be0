package sidecar

import (
	"context"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
)

// An injection is the work on one new pod.
type injection struct {
	req       *admission.Request
	pod       *jsondoc.Doc
	record    record
	revisions []ChosenRevision
	faults    field.ErrorList

	// The pod's volumes are kept in two parts, to spare reading back those just added.
	ownVolumes   []*jsondoc.Value
	addedVolumes []string
}

func (in *injection) refuse(fault *field.Error) { in.faults = append(in.faults, fault) }

// A ChosenRevision is the revision that one set contributes.
type ChosenRevision struct {
	*compiledRevision
	// kept means that the pod has it already, so the set changes nothing.
	kept bool
}

// Inject adds the sidecars of every set that applies to a new pod. It makes no
// API call, and changes nothing in a pod that it has just injected.
func (f *Feature) Inject(ctx context.Context, req *admission.Request) error {
	pod := req.Object.Root()
	if isMirror(pod) {
		return nil
	}
	podLabels := labels.Set(pod.Get("metadata", "labels").StringMap())
	sets, err := f.Applying(ctx, req.Namespace, podLabels)
	if len(sets) == 0 {
		return err
	}
	in := &injection{req: req, pod: req.Object}
	if in.record, in.faults = readRecord(pod); len(in.faults) > 0 {
		return admission.Deny(in.faults)
	}
	for _, s := range sets {
		in.revisions = append(in.revisions, f.choose(in, f.choicesOf(ctx, s), podLabels))
	}
	in.assemble()
	in.annotate(time.Now())
	return admission.Deny(in.faults)
}

func (f *Feature) choose(in *injection, o revisionChoices, podLabels labels.Set) ChosenRevision {
	s := o.set
	if o.lost != nil {
		in.req.Warnf("SidecarSet %q: %v", s.Name, o.lost)
	}
	if k := o.alreadyIn(in.pod.Root(), in.record.hashes[s.Name]); k != nil {
		return ChosenRevision{k, true}
	}
	in.record.forget(s.Base())
	// The draw is afresh for each pod, since a workload's replicas arrive identical.
	switch chance, _ := s.pinChance(s.SelectsForUpdate(podLabels).OK); {
	case o.lost != nil:
		f.injected.pinLost.Inc()
	case rand.IntN(100) < chance: //nolint:gosec // no secret depends on it
		f.injected.pinned.Inc()
		return ChosenRevision{compiledRevision: o.pinned}
	default:
		f.injected.latest.Inc()
	}
	return ChosenRevision{compiledRevision: o.latest}
}

// isMirror reports whether the pod only mirrors a file, which the kubelet runs whatever we add.
func isMirror(pod *jsondoc.Value) bool {
	return pod.Get("metadata", "annotations", corev1.MirrorPodAnnotationKey).Present()
}

// revisionChoices are the revisions that a set can give a new pod.
type revisionChoices struct {
	set    *Set
	latest *compiledRevision
	// pinned is nil if there is no pin, or it is lost.
	pinned *compiledRevision
	lost   error
}

func (c *Cache) choicesOf(ctx context.Context, s *Set) revisionChoices {
	o := revisionChoices{set: s, latest: s.latest()}
	pin := s.Spec.InjectionStrategy.Revision
	switch {
	case pin == nil:
	case s.pinsOwnVersion():
		o.pinned = o.latest
	default:
		o.pinned, o.lost = c.pinnedRevision(ctx, s)
	}
	return o
}

// alreadyIn returns the revision that a pod may keep, or nil. A review does not
// say that it is a repeat, and a repeat must neither draw again nor undo what
// other webhooks did to the sidecars.
func (o revisionChoices) alreadyIn(pod *jsondoc.Value, entry HashEntry) *compiledRevision {
	unchanged := o.set.Generation <= 1
	switch {
	case o.pinned != nil && o.pinned.isIn(pod, entry, unchanged):
		return o.pinned
	case (o.pinned == nil || !o.set.pinsAll()) && o.latest.isIn(pod, entry, unchanged):
		return o.latest
	}
	return nil
}
