package sidecar

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
)

// A ChosenRevision is the revision that one set gives one pod.
type ChosenRevision struct {
	*compiledRevision
	set *Set
	// kept means that the pod already has this revision, so its sidecars are not built again.
	kept bool
	// pinErr says why the set's pin could not be followed.
	pinErr error
}

// ChooseRevisions returns the revision that each set gives a new pod, in the
// order of the sets' names. It reads only the cache.
func (f *Feature) ChooseRevisions(ctx context.Context, namespace string, pod *jsondoc.Value) ([]ChosenRevision, error) {
	if isMirror(pod) {
		return nil, nil
	}
	podLabels := labels.Set(pod.Get("metadata", "labels").StringMap())
	sets, err := f.Applying(ctx, namespace, podLabels)
	if len(sets) == 0 {
		return nil, err
	}
	earlier, _ := readRecord(pod) // Inject refuses a pod whose record cannot be read
	chosen := make([]ChosenRevision, len(sets))
	for i, s := range sets {
		choices := f.choicesOf(ctx, s)
		chosen[i] = ChosenRevision{compiledRevision: choices.alreadyIn(pod, earlier.hashes[s.Name]), set: s, kept: true, pinErr: choices.lost}
		if chosen[i].compiledRevision == nil {
			chosen[i].compiledRevision, chosen[i].kept = f.draw(choices, podLabels), false
		}
	}
	return chosen, nil
}

// draw chooses between the pinned and the latest revision. Under a percentage it
// draws at random for each pod, because the replicas of a workload arrive identical.
func (f *Feature) draw(choices revisionChoices, podLabels labels.Set) *compiledRevision {
	chance, _ := choices.set.pinChance(choices.set.SelectsForUpdate(podLabels).OK)
	switch {
	case choices.lost != nil:
		f.injected.pinLost.Inc()
	case rand.IntN(100) < chance:
		f.injected.pinned.Inc()
		return choices.pinned
	default:
		f.injected.latest.Inc()
	}
	return choices.latest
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

// alreadyIn returns the revision that a pod has and may keep, or nil. The API
// server may send the same pod twice, and does not say so. The second call must
// neither draw again nor undo what other webhooks did to the sidecars.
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

// pinnedRevision returns the stored revision that the set's pin names. An error means that the pin is lost.
func (c *Cache) pinnedRevision(ctx context.Context, s *Set) (*compiledRevision, error) {
	const lost = "new pods get the latest revision, because the pinned %s "
	pin := s.Spec.InjectionStrategy.Revision
	pinned := s.Pinned(c.RevisionsOf(s.Name))
	if pinned == nil {
		pinned = c.awaitPinned(ctx, s)
	}
	if pinned == nil {
		return nil, fmt.Errorf(lost+"is not in namespace %s", pin, c.system)
	}
	k, err := pinned.compiled()
	if err != nil {
		return nil, fmt.Errorf(lost+"cannot be used: %w", pin, err)
	}
	return k, nil
}

// awaitPinned waits for the pinned revision to reach the cache. All pods share
// one deadline for each generation of the set, so a lost pin does not slow each of them.
func (c *Cache) awaitPinned(ctx context.Context, s *Set) (pinned *Revision) {
	s.pinMissed.CompareAndSwap(nil, new(time.Now()))
	ctx, cancel := context.WithDeadline(ctx, s.pinMissed.Load().Add(cacheGrace))
	defer cancel()
	_ = c.Revisions.Until(ctx, func() bool {
		pinned = s.Pinned(c.RevisionsOf(s.Name))
		return pinned != nil
	})
	return pinned
}
