package rollout

import (
	"maps"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

// An annotator applies a set's patchPodMetadata to running pods, for one pass.
type annotator struct {
	*desired
	conflicting func(*pod) []*desired
	// right holds the values already found to need no change; replicas repeat them.
	right map[annotation]bool
}

func (d *desired) newAnnotator(conflicting func(*pod) []*desired) *annotator {
	return &annotator{d, conflicting, map[annotation]bool{}}
}

// onUpgrade applies every policy, as injection did.
func (a *annotator) onUpgrade(e *edit) {
	for _, patch := range a.Spec.PatchPodMetadata {
		for key := range patch.Annotations {
			a.settle(e, key, &patch)
		}
	}
}

// refresh returns the edit that an updated pod needs, or nil. Retain is left out:
// it would bring back an annotation that someone has removed.
func (a *annotator) refresh(m *matchedPod) *edit {
	if !m.updated || !a.rolling() {
		return nil
	}
	var e *edit
	for _, patch := range a.Spec.PatchPodMetadata {
		if !enforced(&patch) {
			continue
		}
		for key := range patch.Annotations {
			if value, present := m.lookupAnnotation(key); present && a.isRight(&patch, annotation{key, value}) {
				continue
			}
			if e == nil {
				e = editOf(m.pod)
			}
			a.settle(e, key, &patch)
		}
	}
	if e == nil || len(e.changes) == 0 {
		return nil
	}
	return e
}

func enforced(patch *sidecar.MetadataPatch) bool {
	return patch.PatchPolicy == sidecar.Overwrite || patch.PatchPolicy == sidecar.MergePatchJSON
}

func (a *annotator) isRight(patch *sidecar.MetadataPatch, have annotation) bool {
	right, known := a.right[have]
	if !known {
		right = patched(patch, have.key, have.value, true) == have.value
		a.right[have] = right
	}
	return right
}

// settle applies patch to one key, and then the patches of the sets that come
// later, as injection does. Two sets that disagree would otherwise take turns forever.
func (a *annotator) settle(e *edit, key string, patch *sidecar.MetadataPatch) {
	was, present := e.current(key)
	value := patched(patch, key, was, present)
	for _, other := range a.conflicting(e.pod) {
		for _, later := range other.Spec.PatchPodMetadata {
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

// unmergeable returns the key of an annotation of p that t must merge into but
// that is not JSON, or "".
func (d *desired) unmergeable(p *pod) string {
	for _, patch := range d.Spec.PatchPodMetadata {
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
