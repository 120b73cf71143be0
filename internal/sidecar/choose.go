package sidecar

import (
	"context"
	"math/rand/v2"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// A ChosenRevision is the revision that one set gives one pod.
type ChosenRevision struct {
	*compiledRevision
	set *Set
	// kept means that the pod already has this revision, so its sidecars are not built again.
	kept bool
	// replaces is what a pod that is created again has from earlier injections.
	replaces []earlierRevision
	// err is set, in place of a revision, if the pod must be refused: its pinned
	// revision is lost, for example.
	err error
}

// ChooseRevisions returns the revision that each set gives a new pod, in the
// order of the sets' names. It reads only the cache.
func (f *Feature) ChooseRevisions(ctx context.Context, namespace string, pod *jsondoc.Value) ([]ChosenRevision, error) {
	if isMirror(pod) {
		return nil, nil
	}
	podLabels := labels.Set(pod.Get("metadata", "labels").StringMap())
	if undecided := f.undecided(namespace, podLabels); len(undecided) > 0 && !podspec.Inert(pod) {
		return []ChosenRevision{{set: undecided[0], err: errTooManyLabels}}, nil
	}
	sets, err := f.Applying(ctx, namespace, podLabels)
	if len(sets) == 0 || podspec.Inert(pod) {
		return nil, err
	}
	earlier, _ := readRecord(pod) // Inject refuses a pod whose record cannot be read
	chosen := make([]ChosenRevision, len(sets))
	for i, s := range sets {
		choices := f.choicesOf(ctx, s)
		chosen[i] = ChosenRevision{compiledRevision: choices.alreadyIn(pod, earlier.hashes[s.Name]), set: s, kept: true}
		if chosen[i].compiledRevision == nil {
			chosen[i].kept = false
			chosen[i].compiledRevision, chosen[i].err = f.draw(choices, podLabels)
			chosen[i].replaces = f.earlierRevisions(s, earlier.hashes)
		}
	}
	return chosen, nil
}

// draw chooses between the pinned and the latest revision. Under a percentage it
// draws at random for each pod, because the replicas of a workload arrive identical.
// If the pin is lost, it fails for every pod that the pin could hold. Drawing
// first would not do: a controller would retry until each pod drew the latest.
func (f *Feature) draw(choices revisionChoices, podLabels labels.Set) (*compiledRevision, error) {
	chance, _ := choices.set.pinChance(choices.set.SelectsForUpdate(podLabels).OK)
	switch {
	case chance > 0 && choices.lost != nil:
		f.injected.pinLost.Inc()
		return nil, choices.lost
	case rand.IntN(100) < chance:
		f.injected.pinned.Inc()
		return choices.pinned, nil
	default:
		f.injected.latest.Inc()
		return choices.latest, nil
	}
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
	o.pinned, o.lost = c.pinOf(ctx, s)
	return o
}

// pinOf returns the revision that a set pins, or nil. An error means that the pin is lost.
func (c *Cache) pinOf(ctx context.Context, s *Set) (*compiledRevision, error) {
	switch {
	case s.Spec.InjectionStrategy.Revision == nil:
		return nil, nil
	case s.pinsOwnVersion():
		return s.latest(), nil
	default:
		return c.pinnedRevision(ctx, s)
	}
}

// alreadyIn returns the revision that a pod has and may keep, or nil. The API
// server may send the same pod twice, and does not say so. The second call must
// neither draw again nor undo what other webhooks did to the sidecars.
func (o revisionChoices) alreadyIn(pod *jsondoc.Value, entry HashEntry) *compiledRevision {
	unchanged := o.set.Generation <= 1
	switch {
	case o.pinned != nil && o.pinned.isIn(pod, entry, unchanged):
		return o.pinned
	case !o.set.pinsAll() && o.latest.isIn(pod, entry, unchanged):
		return o.latest
	}
	return nil
}
