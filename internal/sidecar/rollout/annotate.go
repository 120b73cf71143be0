package rollout

import (
	"maps"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

// An annotator applies a set's patchPodMetadata to running pods, for one plan.
type annotator struct {
	*desired
	// conflicting returns the sets that also keep a pod's annotations, and come after this one.
	conflicting func(*pod) []*desired
	// right remembers which values need no change, since replicas repeat them.
	right map[annotation]bool
}

type annotation struct{ key, value string }

// onUpgrade applies every policy, as injection did.
func (a *annotator) onUpgrade(e *edit) {
	for _, patch := range a.template.PatchPodMetadata {
		for key := range patch.Annotations {
			a.apply(e, key, &patch)
		}
	}
}

// refresh returns the edit that an updated pod needs, or nil. It leaves out
// Retain, which would bring back an annotation that someone has removed. It also
// leaves out keys that the cache may have omitted.
func (a *annotator) refresh(p *pod) *edit {
	var e *edit
	for _, patch := range a.template.PatchPodMetadata {
		if !enforced(&patch) {
			continue
		}
		for key := range patch.Annotations {
			value, present := p.lookupAnnotation(key)
			if present && a.isRight(&patch, annotation{key, value}) || !present && p.omitted != 0 {
				continue
			}
			if e == nil {
				e = editOf(p)
			}
			a.apply(e, key, &patch)
		}
	}
	if e == nil || len(e.changes) == 0 {
		return nil
	}
	return e
}

// needsOmitted reports whether the set patches a key that the cache may have omitted from p.
func (d *desired) needsOmitted(p *pod) bool {
	if p.omitted == 0 {
		return false
	}
	for _, patch := range d.template.PatchPodMetadata {
		for key := range patch.Annotations {
			if _, kept := p.lookupAnnotation(key); !kept {
				return true
			}
		}
	}
	return false
}

// withAllAnnotations returns a copy of p with the annotations of obj, the whole pod.
func (p *pod) withAllAnnotations(obj *jsondoc.Value) *pod {
	whole, in, s := *p, *p.injection, *p.sharedState
	whole.injection, in.sharedState, s.annotations, in.omitted = &in, &s, nil, 0
	for key, value := range obj.Get("metadata", "annotations").Members() {
		s.annotations = append(s.annotations, keptAnnotation{key, withoutGaps(value.Str())})
	}
	return &whole
}

func enforced(patch *sidecar.MetadataPatch) bool {
	return patch.PatchPolicy == sidecar.Overwrite || patch.PatchPolicy == sidecar.MergePatchJSON
}

func (a *annotator) isRight(patch *sidecar.MetadataPatch, have annotation) bool {
	if a.right == nil {
		a.right = map[annotation]bool{}
	}
	right, known := a.right[have]
	if !known {
		right = patched(patch, have.key, have.value, true) == have.value
		a.right[have] = right
	}
	return right
}

// apply applies patch to one key, and then the patches of the sets that come
// later, as injection does. Two sets that disagree would otherwise take turns forever.
func (a *annotator) apply(e *edit, key string, patch *sidecar.MetadataPatch) {
	was, present := e.current(key)
	value := patched(patch, key, was, present)
	for _, other := range a.conflicting(e.pod) {
		for _, later := range other.template.PatchPodMetadata {
			if _, patches := later.Annotations[key]; patches {
				value = patched(&later, key, value, true)
			}
		}
	}
	if !present || patch.PatchPolicy != sidecar.MergePatchJSON || !sameJSON(was, value) {
		e.annotate(key, value)
	}
}

// patched returns an annotation's value after a patch. One that cannot be merged
// into stays as it is, and so does a copy of the patch, nulls and all.
func patched(patch *sidecar.MetadataPatch, key, current string, present bool) string {
	value, err := patch.Apply(key, current, present)
	if err != nil || present && current == patch.Annotations[key] {
		return current
	}
	return value
}

func sameJSON(a, b string) bool {
	first, errA := jsondoc.Parse([]byte(a))
	second, errB := jsondoc.Parse([]byte(b))
	return errA == nil && errB == nil && jsondoc.Equal(first, second)
}

// unmergeable returns the key of an annotation of p that the set must merge into but
// that is not JSON, or "".
func (d *desired) unmergeable(p *pod) string {
	for _, patch := range d.template.PatchPodMetadata {
		if patch.PatchPolicy != sidecar.MergePatchJSON {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
			if value := p.annotation(key); value != "" && value != patch.Annotations[key] {
				if _, err := jsondoc.Parse([]byte(value)); err != nil {
					return key
				}
			}
		}
	}
	return ""
}
