package sidecar

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/kube"
)

// awaitReferences checks the base set, the allow-list and the pinned revision. Each
// may have been written a moment ago, so it waits for the cache until ctx ends.
func (c *Cache) awaitReferences(ctx context.Context, s *Set) field.ErrorList {
	return slices.Concat(
		waitForNoErrors(ctx, c.Sets, func() field.ErrorList { return c.baseErrors(s) }),
		waitForNoErrors(ctx, c.allowLists, func() field.ErrorList { return c.allowListErrors(s) }),
		waitForNoErrors(ctx, c.Revisions, func() field.ErrorList { return c.pinErrors(s) }),
	)
}

// waitForNoErrors calls look after each change to a store, until it returns no error or ctx ends.
func waitForNoErrors[T any](ctx context.Context, store *kube.Store[T], look func() field.ErrorList) (errs field.ErrorList) {
	_ = store.Until(ctx, func() bool {
		errs = look()
		return len(errs) == 0
	})
	return errs
}

func (c *Cache) baseErrors(s *Set) field.ErrorList {
	if s.Base() == "" || s.Base() == s.Name {
		return nil
	}
	switch base, ok := c.Sets.Get(kube.Key{Name: s.Base()}); {
	case !ok:
		return field.ErrorList{field.Invalid(basePath, s.Base(), "no such SidecarSet: create the base set first")}
	case base.isCanary():
		return field.ErrorList{field.Invalid(basePath, s.Base(), "the base is a canary set itself")}
	}
	return nil
}

func (c *Cache) allowListErrors(s *Set) (errs field.ErrorList) {
	list, _ := c.allowLists.Get(kube.Key{Namespace: c.system, Name: allowListName})
	for i, patch := range s.Template().PatchPodMetadata {
		for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
			if list.allows(s.Labels, key) {
				continue
			}
			detail := fmt.Sprintf("is not allowed for this set: add a rule to %s in ConfigMap %s/%s", allowListKey, c.system, allowListName)
			if list != nil && list.err != nil {
				detail += fmt.Sprintf(", which is damaged (%v)", list.err)
			}
			errs = append(errs, field.Invalid(patchesPath.Index(i).Child("annotations"), key, detail))
		}
	}
	return errs
}

// pinNotYetRestored returns the error for a pin whose revision does not exist at
// all. A new set is accepted despite it, since a restore may bring the set first.
func (c *Cache) pinNotYetRestored(s *Set) *field.Error {
	if !s.pinsStoredRevision() {
		return nil
	}
	pinned, _ := c.findPinned(s)
	_, ofAnotherSet := c.Revisions.Get(kube.Key{Namespace: c.system, Name: s.Spec.InjectionStrategy.Revision.RevisionName})
	if pinned != nil || ofAnotherSet {
		return nil
	}
	return c.noSuchRevision(s)
}

func (c *Cache) noSuchRevision(s *Set) *field.Error {
	path, value := s.Spec.InjectionStrategy.Revision.field()
	return field.Invalid(path, value, fmt.Sprintf(
		"this set has no such revision; list them with: kubectl -n %s get controllerrevisions -l %s=%s -L %s",
		c.system, SetNameLabel, s.Name, CustomVersionLabel))
}

func (c *Cache) pinErrors(s *Set) field.ErrorList {
	if !s.pinsStoredRevision() {
		return nil
	}
	pin := s.Spec.InjectionStrategy.Revision
	path, value := pin.field()
	pinned, deleted := c.findPinned(s)
	if pinned == nil {
		return field.ErrorList{c.noSuchRevision(s)}
	}
	if pin.RevisionName == "" && !deleted {
		// The revision that holds the set's data is about to get the set's version.
		if s.Pinned(slices.DeleteFunc(c.RevisionsOf(s.Name), func(r *Revision) bool { return r.Records(s) })) == nil {
			return field.ErrorList{field.Invalid(specPath.Child("customVersion"), s.CustomVersion(), fmt.Sprintf(
				"would relabel revision %s, the only one that %s %q finds: change the pin too, or pin by revisionName", pinned.Name, path, value))}
		}
	}
	if _, err := pinned.compiled(); err != nil {
		return field.ErrorList{field.Invalid(path, value, "the revision cannot be used: "+err.Error())}
	}
	return nil
}
