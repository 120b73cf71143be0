package podstate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var (
	annotationsPath = jsondoc.Path{"metadata", "annotations"}
	selectorPath    = jsondoc.Path{"spec", "nodeSelector"}
	preferredPath   = jsondoc.Path{"spec", "affinity", "nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution"}
)

// A placement is what a record asks of the next pod of its name.
type placement struct {
	by          string // the name of the PersistentPodState
	required    []pair
	preferred   []corev1.PreferredSchedulingTerm
	annotations []pair
}

type pair struct{ key, value string }

// ApplyPlacement gives a new pod what its record asks for.
func (f *Feature) ApplyPlacement(ctx context.Context, namespace string, pod *jsondoc.Doc, dryRun bool) error {
	pl, err := f.placementOf(ctx, namespace, pod.Root())
	if pl == nil {
		return err
	}
	if !dryRun && !pod.Get(annotationsPath...).Get(injectedAnnotation).Is(pl.by) {
		f.metrics.steered.Inc()
	}
	pl.apply(pod)
	return nil
}

// MissingPlacement returns the name of the PersistentPodState whose record asks
// for something that a new pod lacks, or "" if the pod may start as it is.
func (f *Feature) MissingPlacement(ctx context.Context, namespace string, pod *jsondoc.Value) (string, error) {
	pl, err := f.placementOf(ctx, namespace, pod)
	if pl == nil || pl.satisfiedBy(pod) {
		return "", err
	}
	return pl.by, nil
}

func (f *Feature) placementOf(ctx context.Context, namespace string, pod *jsondoc.Value) (*placement, error) {
	s, err := f.wholeState(ctx, f.stateOf(namespace, pod))
	if s == nil {
		return nil, err
	}
	pl, _ := f.placementFor(s, pod)
	return pl, nil
}

// stateOf returns the active object that targets a pod's workload, or nil.
func (f *Feature) stateOf(namespace string, pod *jsondoc.Value) *state {
	if owner := kube.ControllerOf(pod); owner != nil {
		if !mayBeWorkload(owner) {
			return nil
		}
		return activeState(f.statesByTarget.Get(ownerKey(namespace, owner)))
	}
	name := formerOwnerOf(pod)
	if name == "" {
		return nil
	}
	for _, kind := range builtInKinds {
		if s := activeState(f.statesByTarget.Get(target{kind.GroupKind(), namespace, name}.key())); s != nil {
			return s
		}
	}
	return nil
}

// formerOwnerOf returns the name of the StatefulSet that a pod from a backup belonged
// to, or "". Such a pod has lost its owner reference and its node. The StatefulSet
// adopts it wherever it starts, so it needs its placement as much as a new pod does.
func formerOwnerOf(pod *jsondoc.Value) string {
	name := pod.Get("metadata", "labels", appsv1.StatefulSetPodNameLabel).Str()
	dash := strings.LastIndexByte(name, '-')
	if dash < 0 || !pod.Get("metadata", "name").Is(name) || pod.Get("spec", "nodeName").Present() {
		return ""
	}
	return name[:dash]
}

// placementFor decides what s asks of a pod of its workload. If nothing, it says why.
func (f *Feature) placementFor(s *state, pod *jsondoc.Value) (*placement, string) {
	// The workload may have been created again before the leader has dropped the records.
	if f.deletions.endsRecords(s) {
		return nil, "its records are those of an earlier workload of the same name"
	}
	return s.placementFor(pod.Get("metadata", "name").Str())
}

// placementFor decides what s asks of a new pod of this name. If nothing, it says why.
func (s *state) placementFor(podName string) (*placement, string) {
	r, recorded := s.records[podName]
	switch {
	case s.err != nil:
		return nil, "it cannot be read"
	case !recorded:
		return nil, "it has no record of this pod; one is made once the pod is Ready"
	}
	pl := &placement{by: s.Name, required: recordedPairs(r.Labels, s.spec.Required.keys())}
	for _, p := range s.spec.Preferred {
		if pairs := recordedPairs(r.Labels, p.Preference.keys()); len(pairs) > 0 && p.Weight >= 1 {
			pl.preferred = append(pl.preferred, termOf(p.Weight, pairs))
		}
	}
	if s.restores {
		pl.annotations = recordedPairs(r.Annotations, s.spec.annotationKeys())
	}
	if len(pl.required)+len(pl.preferred)+len(pl.annotations) == 0 {
		return nil, "the record of this pod holds none of the node labels that are listed"
	}
	return pl, ""
}

func recordedPairs(recorded map[string]string, keys []string) []pair {
	var pairs []pair
	for _, key := range keys {
		if value, ok := recorded[key]; ok {
			pairs = append(pairs, pair{key, value})
		}
	}
	return pairs
}

// termOf clamps the weight. Above 100 the API server would refuse the pod at every try.
func termOf(weight int64, pairs []pair) corev1.PreferredSchedulingTerm {
	term := corev1.PreferredSchedulingTerm{Weight: maxWeight}
	if weight >= 0 && weight < maxWeight {
		term.Weight = int32(weight)
	}
	for _, p := range pairs {
		term.Preference.MatchExpressions = append(term.Preference.MatchExpressions,
			corev1.NodeSelectorRequirement{Key: p.key, Operator: corev1.NodeSelectorOpIn, Values: []string{p.value}})
	}
	return term
}

// apply edits a pod. On its own output it changes nothing.
func (pl *placement) apply(pod *jsondoc.Doc) {
	steered := pod.Get(annotationsPath...).Get(injectedAnnotation).Is(pl.by)
	for _, p := range pl.required {
		pod.Set(selectorPath.Key(p.key), jsondoc.String(p.value))
	}
	for _, term := range pl.preferred {
		// On the first call an equal term is the template's own, and ours adds to its weight.
		if encoded := jsondoc.Encode(term); !steered || !hasItem(pod.Get(preferredPath...), encoded) {
			pod.Append(preferredPath, encoded)
		}
	}
	steered = len(pl.required)+len(pl.preferred) > 0
	for _, p := range pl.annotations {
		if !pod.Get(annotationsPath...).Get(p.key).Present() {
			pod.Set(annotationsPath.Key(p.key), jsondoc.String(p.value))
			steered = true
		}
	}
	if steered {
		pod.Set(annotationsPath.Key(injectedAnnotation), jsondoc.String(pl.by))
	}
}

func hasItem(list *jsondoc.Value, item jsondoc.Raw) bool {
	want := item.Value()
	return slices.ContainsFunc(list.Items(), func(have *jsondoc.Value) bool { return jsondoc.Equal(have, want) })
}

// satisfiedBy reports whether a pod has all that apply would give it, except for injectedAnnotation.
func (pl *placement) satisfiedBy(pod *jsondoc.Value) bool {
	return !slices.ContainsFunc(pl.required, func(p pair) bool { return !pod.Get(selectorPath...).Get(p.key).Is(p.value) }) &&
		!slices.ContainsFunc(pl.annotations, func(p pair) bool { return !pod.Get(annotationsPath...).Get(p.key).Present() }) &&
		!slices.ContainsFunc(pl.preferred, func(term corev1.PreferredSchedulingTerm) bool {
			return !hasItem(pod.Get(preferredPath...), jsondoc.Encode(term))
		})
}

// describe lists what the placement asks for, in words. It leaves out annotations' values.
func (pl *placement) describe() []string {
	var lines []string
	for _, p := range pl.required {
		lines = append(lines, fmt.Sprintf("requires a node with %s=%s", p.key, p.value))
	}
	for _, term := range pl.preferred {
		var labels []string
		for _, r := range term.Preference.MatchExpressions {
			labels = append(labels, r.Key+"="+r.Values[0])
		}
		lines = append(lines, fmt.Sprintf("prefers a node with %s (weight %d)", strings.Join(labels, ", "), term.Weight))
	}
	for _, p := range pl.annotations {
		lines = append(lines, "restores the annotation "+p.key)
	}
	return lines
}
