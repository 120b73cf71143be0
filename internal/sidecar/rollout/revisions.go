package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// deletionTimeout is how long a sync waits for the cache to drop a deleted revision.
const deletionTimeout = 5 * time.Second

// A latest names the revision that records a set as it is.
type latest struct {
	name       string
	collisions int32
}

// syncLatestRevision makes sure that a revision holds the set's current template,
// and is the set's own, its highest-numbered, and labelled with its version.
// Even with an error, it names the revision that it was about to write.
func (c *controller) syncLatestRevision(ctx context.Context, set *sidecar.Set) (latest, error) {
	history, collisions := c.history(set), set.Status.CollisionCount
	for _, revision := range slices.Backward(history) {
		if revision.Records(set) {
			return latest{revision.Name, collisions}, c.promote(ctx, set, revision, history)
		}
	}
	for ; ; collisions++ {
		fresh := set.NewRevision(c.env.Namespace, collisions, nextNumber(history))
		stored, err := c.env.Client.Create(ctx, kube.ControllerRevisions.In(c.env.Namespace), jsondoc.Encode(fresh))
		if !apierrors.IsAlreadyExists(err) {
			return latest{fresh.Name, collisions}, c.awaitRevision(ctx, stored, err)
		}
		// The cache lags, a deleted set left it behind, or the name is taken by other data.
		if stored, err = c.env.Client.Get(ctx, c.revisionRef(fresh.Name)); err != nil {
			return latest{fresh.Name, collisions}, err
		}
		if taken := sidecar.DecodeRevision(stored); taken.Records(set) {
			return latest{fresh.Name, collisions}, c.promote(ctx, set, taken, history)
		}
	}
}

func (c *controller) history(set *sidecar.Set) []*sidecar.Revision {
	return sidecar.History(set, c.sidecar.RevisionsOf(set.Name))
}

func nextNumber(history []*sidecar.Revision) int64 {
	if len(history) == 0 {
		return 1
	}
	return history[len(history)-1].Number + 1
}

// promote makes an existing revision the latest, unless it is so in every respect.
func (c *controller) promote(ctx context.Context, set *sidecar.Set, revision *sidecar.Revision, history []*sidecar.Revision) error {
	newest := len(history) > 0 && history[len(history)-1].Name == revision.Name
	version := set.CustomVersion()
	if len(validation.IsValidLabelValue(version)) > 0 {
		version = "" // only a set stored without admission has such a one
	}
	if newest && revision.Owner == set.UID && revision.Labels.Get(sidecar.CustomVersionLabel) == version {
		return nil
	}
	number := revision.Number
	if !newest {
		number = nextNumber(history)
	}
	return c.updateRevision(ctx, revision, func(stored *appsv1.ControllerRevision) {
		adopt(set, stored)
		stored.Revision = number
		metav1.SetMetaDataLabel(&stored.ObjectMeta, sidecar.SetNameLabel, set.Name)
		delete(stored.Labels, sidecar.CustomVersionLabel)
		if version != "" {
			stored.Labels[sidecar.CustomVersionLabel] = version
		}
	})
}

// adopt makes set the controller of revision, in place of any other.
func adopt(set *sidecar.Set, revision *appsv1.ControllerRevision) {
	others := slices.DeleteFunc(revision.OwnerReferences, func(o metav1.OwnerReference) bool {
		return o.Controller != nil && *o.Controller || o.UID == set.UID
	})
	revision.OwnerReferences = slices.Concat(others, []metav1.OwnerReference{*metav1.NewControllerRef(set, sidecar.Resource.GVK())})
}

// syncHistory adopts the revisions that were orphaned or copied in, and deletes those beyond the limit.
func (c *controller) syncHistory(ctx context.Context, set *sidecar.Set, latest string, inUse map[string]bool) error {
	history := c.history(set)
	doomed := surplus(set, history, latest, inUse)
	for _, revision := range history {
		var err error
		switch {
		case slices.Contains(doomed, revision):
			err = c.env.Client.Delete(ctx, c.revisionRef(revision.Name), revision.Exactly())
			if err == nil {
				err = c.awaitDeletion(ctx, revision)
			}
		case revision.Owner != set.UID:
			err = c.updateRevision(ctx, revision, func(stored *appsv1.ControllerRevision) { adopt(set, stored) })
		}
		if err != nil {
			return fmt.Errorf("updating revision %s: %w", revision.Name, err)
		}
	}
	return nil
}

// surplus returns the oldest revisions beyond the limit that nothing needs.
func surplus(set *sidecar.Set, history []*sidecar.Revision, latest string, inUse map[string]bool) []*sidecar.Revision {
	history = slices.DeleteFunc(slices.Clone(history), func(r *sidecar.Revision) bool { return r.Deleting })
	excess := len(history) - max(1, int(*set.Spec.RevisionHistoryLimit))
	if excess <= 0 {
		return nil
	}
	needed := map[string]bool{latest: true}
	if pinned := set.Pinned(history); pinned != nil {
		needed[pinned.Name] = true
	}
	unneeded := slices.DeleteFunc(history, func(r *sidecar.Revision) bool { return needed[r.Name] || inUse[r.Name] })
	return unneeded[:min(excess, len(unneeded))]
}

func (c *controller) revisionRef(name string) kube.Ref {
	return kube.ControllerRevisions.At(kube.Key{Namespace: c.env.Namespace, Name: name})
}

// updateRevision fails with a conflict if the revision has changed since it was cached.
func (c *controller) updateRevision(ctx context.Context, cached *sidecar.Revision, edit func(*appsv1.ControllerRevision)) error {
	stored, err := c.env.Client.UpdateRevision(ctx, kube.Key{Namespace: c.env.Namespace, Name: cached.Name}, func(revision *appsv1.ControllerRevision) {
		revision.ResourceVersion = cached.Version
		edit(revision)
	})
	return c.awaitRevision(ctx, stored, err)
}

// awaitRevision takes a write's outcome and waits until the cache shows it, or
// the next revision could be given the same number.
func (c *controller) awaitRevision(ctx context.Context, stored *jsondoc.Value, err error) error {
	if err != nil {
		return err
	}
	return c.sidecar.Revisions.WaitForVersion(ctx, kube.ResourceVersionOf(stored))
}

func (c *controller) awaitDeletion(ctx context.Context, revision *sidecar.Revision) error {
	ctx, cancel := context.WithTimeout(ctx, deletionTimeout)
	defer cancel()
	return c.sidecar.Revisions.Until(ctx, func() bool {
		cached, _ := c.sidecar.Revisions.Get(revision.Key())
		return cached != revision
	})
}
