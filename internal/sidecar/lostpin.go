package sidecar

import (
	"context"
	"fmt"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// rememberDeletedPins makes every replica keep a pinned revision that is
// deleted. Pods go on getting it, and whichever replica leads can put it back.
func (c *Cache) rememberDeletedPins() {
	c.Revisions.OnChange(func(change kube.Change[*Revision]) {
		if change.Exists {
			// A revision that is back needs no copy.
			if old := c.deletedPin(change.New.SetName()); old != nil && old.Name == change.New.Name {
				c.deletedPins.Forget(old.SetName())
			}
			return
		}
		s, ok := c.Sets.Get(kube.Key{Name: change.Old.SetName()})
		if ok && s.Pinned(append(c.RevisionsOf(s.Name), change.Old)) == change.Old {
			c.deletedPins.For(s.Name, s.UID).Store(change.Old)
		}
	})
	c.Sets.OnChange(func(change kube.Change[*Set]) {
		if !change.Exists {
			c.deletedPins.Forget(change.Key.Name)
		}
	})
}

func (c *Cache) deletedPin(set string) *Revision {
	if state := c.deletedPins.Get(set); state != nil {
		return state.Load()
	}
	return nil
}

// findPinned returns the revision that the set's pin names, or nil, and whether it has been deleted.
func (c *Cache) findPinned(s *Set) (pinned *Revision, deleted bool) {
	revisions, remembered := c.RevisionsOf(s.Name), c.deletedPin(s.Name)
	if remembered != nil {
		revisions = append(revisions, remembered)
	}
	pinned = s.Pinned(revisions)
	return pinned, pinned != nil && pinned == remembered
}

// pinnedRevision returns the revision that the set's pin names. An error means that the pin is lost.
func (c *Cache) pinnedRevision(ctx context.Context, s *Set) (*compiledRevision, error) {
	const fix = "restore it, or change spec.injectionStrategy.revision"
	pin := s.Spec.InjectionStrategy.Revision
	pinned, _ := c.findPinned(s)
	if pinned == nil {
		pinned = c.awaitPinned(ctx, s)
	}
	if pinned == nil {
		return nil, fmt.Errorf("the pinned %s is not in namespace %s: %s", pin, c.system, fix)
	}
	compiled, err := pinned.compiled()
	if err != nil {
		return nil, fmt.Errorf("the pinned %s cannot be used (%w): %s", pin, err, fix)
	}
	return compiled, nil
}

// awaitPinned waits for the pinned revision to reach the cache. All pods share
// one deadline for each generation of the set, so a lost pin does not slow each of them.
func (c *Cache) awaitPinned(ctx context.Context, s *Set) (pinned *Revision) {
	s.pinMissed.CompareAndSwap(nil, new(time.Now()))
	ctx, cancel := context.WithDeadline(ctx, s.pinMissed.Load().Add(cacheGrace))
	defer cancel()
	_ = c.Revisions.Until(ctx, func() bool {
		pinned, _ = c.findPinned(s)
		return pinned != nil
	})
	return pinned
}

// restorePinned creates the set's pinned revision again if it has been deleted.
func (f *Feature) restorePinned(ctx context.Context, s *Set) error {
	pinned, deleted := f.findPinned(s)
	if !deleted {
		return nil
	}
	_, err := f.env.Client.Create(ctx, kube.ControllerRevisions.In(f.system), jsondoc.Encode(appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name: pinned.Name, Labels: maps.Collect(pinned.Labels.All()), Annotations: pinned.HashAnnotations(),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(s, Resource.GVK())},
		},
		Data:     runtime.RawExtension{Raw: pinned.Data()},
		Revision: pinned.Number,
	}))
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("restore the pinned revision %s: %w", pinned.Name, err)
	}
	f.env.Events.Warning(s.objectRef(), "PinRestored", fmt.Sprintf("Revision %s was deleted while it was pinned, so Graft has created it again", pinned.Name))
	return nil
}

func (s *Set) objectRef() kube.ObjectRef {
	return kube.ObjectRef{Resource: Resource, Key: kube.Key{Name: s.Name}, UID: s.UID}
}
