package sidecar

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/podspec"
)

// awaitConflicts calls conflicts until it finds nothing new or ctx ends. The cache may
// still hold a conflicting set that was deleted a moment ago.
func (c *Cache) awaitConflicts(ctx context.Context, s *Set, inherited field.ErrorList) (found *check) {
	waitForNoErrors(ctx, c.Sets, func() field.ErrorList {
		found = c.conflicts(s)
		fresh, _ := splitInherited(found.errs, inherited)
		return fresh
	})
	return found
}

// conflicts compares a set's containers, volumes and annotations with those of every set that could select the same pod.
func (c *Cache) conflicts(s *Set) *check {
	found := &check{}
	if len(s.pods)+len(s.namespaces) == 0 {
		return found
	}
	conflicting := slices.DeleteFunc(c.index.neighbours(s), func(other *Set) bool {
		return other.Name == s.Name || other.Name == s.Base() || other.Base() == s.Name || !canMeet(s, other)
	})
	slices.SortFunc(conflicting, byName)
	for _, other := range slices.Compact(conflicting) {
		found.checkContainersAgainst(s, other)
		found.checkVolumesAgainst(s, other)
		found.checkPatchesAgainst(s, other)
	}
	return found
}

// canMeet reports whether some pod could be selected by both sets.
func canMeet(a, b *Set) bool {
	// Most pairs differ in a plain label, which is far cheaper to see.
	if a.Spec.Selector != nil && b.Spec.Selector != nil && labels.Conflicts(a.Spec.Selector.MatchLabels, b.Spec.Selector.MatchLabels) {
		return false
	}
	return a.pods.overlaps(b.pods) && a.namespaces.overlaps(b.namespaces)
}

// overlaps reports whether some labels satisfy both selectors. It tries each
// key on its own. For "app in (a, b)" and "app != a" it tries a, b, some other
// value and no label, and finds that b satisfies both.
func (s selector) overlaps(other selector) bool {
	both := slices.Concat(s, other)
	for i := range s {
		key := s[i].Key()
		onKey := slices.DeleteFunc(slices.Clone(both), func(r labels.Requirement) bool { return r.Key() != key })
		if !onKey.satisfiable(key) {
			return false
		}
	}
	return true
}

func (s selector) satisfiable(key string) bool {
	values := []string{"no selector can name this value"}
	for i := range s {
		values = append(values, s[i].ValuesUnsorted()...)
	}
	state := labels.Set{}
	return s.unmet(state) == nil || slices.ContainsFunc(values, func(value string) bool {
		state[key] = value
		return s.unmet(state) == nil
	})
}

func (c *check) checkContainersAgainst(s, other *Set) {
	for at, mine := range s.Template().each() {
		for otherAt, theirs := range other.Template().each() {
			if mine.Name == theirs.Name && at.init == otherAt.init {
				c.invalid(at.path().Child("name"), mine.Name, fmt.Sprintf("is also injected by SidecarSet %q: rename one, or narrow a selector", other.Name))
				continue
			}
			for _, name := range mine.namesInPod(at) {
				if slices.Contains(theirs.namesInPod(otherAt), name) {
					c.warnf(at.path().Child("name"), "SidecarSet %q also injects a container %q, and a pod that both select cannot have two", other.Name, name)
				}
			}
		}
	}
}

func (c *check) checkVolumesAgainst(s, other *Set) {
	for i, mine := range s.Template().Volumes {
		for _, theirs := range other.Template().Volumes {
			if mine.Name == theirs.Name && !podspec.SameVolume(mine, theirs) {
				c.invalid(specPath.Child("volumes").Index(i), mine.Name,
					fmt.Sprintf("differs from the volume of that name in SidecarSet %q: make them equal, or rename one", other.Name))
			}
		}
	}
}

func (c *check) checkPatchesAgainst(s, other *Set) {
	for i, mine := range s.Template().PatchPodMetadata {
		for _, theirs := range other.Template().PatchPodMetadata {
			if !overrules(mine.PatchPolicy, theirs.PatchPolicy) && !overrules(theirs.PatchPolicy, mine.PatchPolicy) {
				continue
			}
			for _, key := range slices.Sorted(maps.Keys(mine.Annotations)) {
				if _, both := theirs.Annotations[key]; both {
					c.invalid(patchesPath.Index(i).Child("annotations"), key, fmt.Sprintf(
						"is also written by SidecarSet %q, with %s: use MergePatchJson in both, or Retain in one", other.Name, theirs.PatchPolicy))
				}
			}
		}
	}
}

func overrules(policy, other string) bool {
	return policy == Overwrite && (other == Overwrite || other == MergePatchJSON)
}
