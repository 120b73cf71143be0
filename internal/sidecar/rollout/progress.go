package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graft/graft/internal/message"
)

// stallAfter is how long one pod may hold a rollout up, with no error from its
// kubelet, before the rollout counts as stalled.
const stallAfter = 5 * time.Minute

// The reasons of a set's conditions.
const (
	reasonComplete    = "Complete"
	reasonNotUpdate   = "NotUpdate"
	reasonProgressing = "Progressing"
	reasonPaused      = "Paused"
	reasonRecreate    = "RecreationNeeded"
	reasonPodStuck    = "PodStuck"
	reasonWriteFailed = "WriteFailed"
	reasonInvalid     = "Invalid"
)

// progress says where a rollout stands.
type progress struct {
	reason, message string
	stallsAt        time.Time // when it will count as stalled if nothing changes; zero for never
}

func (p progress) ready() bool { return p.reason == reasonComplete || p.reason == reasonNotUpdate }

func (p progress) stalled() bool {
	return p.reason == reasonPodStuck || p.reason == reasonWriteFailed || p.reason == reasonInvalid
}

// An outlook is what judging a rollout takes besides its pods.
type outlook struct {
	now          time.Time
	wasComplete  bool                     // this generation of the set has been Ready
	writeFailure string                   // why the last pass could not write
	whyRecreate  func(*matchedPod) string // what keeps a pod from being upgraded in place
}

// progress judges whether the rollout has reached what the strategy asks, and
// if not, what it is waiting for.
func (d *desired) progress(s *podGroups, o outlook) progress {
	tally := fmt.Sprintf("%d of %s updated", s.updated, pods(len(s.matched)))
	blockingPods, beyondPartition := d.blockingPods(s, o), len(s.candidates)+len(s.waiting)+len(s.notUpgradable) > s.partition
	switch {
	case d.err != nil:
		return progress{reason: reasonInvalid, message: d.err.Error()}
	case o.writeFailure != "":
		return progress{reason: reasonWriteFailed, message: tally + "; " + o.writeFailure}
	case d.notUpdate:
		return progress{reason: reasonNotUpdate, message: tally + "; updateStrategy.type is NotUpdate, so only new pods get changes"}
	case d.paused && (beyondPartition || len(blockingPods) > 0):
		return progress{reason: reasonPaused, message: tally + "; updateStrategy.paused is true"}
	case s.due() > 0 && s.maxUnavailable == 0:
		return progress{reason: reasonInvalid, message: "spec.updateStrategy.maxUnavailable: 0 lets no ready pod be upgraded; raise it"}
	case len(blockingPods) > 0:
		return heldUp(tally, blockingPods, o.now)
	case s.due() > 0:
		return progress{reason: reasonProgressing, message: tally}
	case beyondPartition:
		first := slices.MinFunc(s.notUpgradable, comparePods)
		return progress{reason: reasonRecreate, message: fmt.Sprintf("%s; %d must be recreated, such as %s: %s",
			tally, len(s.notUpgradable), first, o.whyRecreate(first))}
	}
	return progress{reason: reasonComplete, message: strings.Join(append([]string{tally}, s.leftAlone()...), "; ")}
}

// blockingPods returns the pods that the rollout is waiting for.
func (d *desired) blockingPods(s *podGroups, o outlook) []*matchedPod {
	switch {
	case s.due() == 0:
		// The last pods must come up too. But a new pod that is starting, or an app
		// that falters once the rollout is over, is none of the rollout's business.
		return slices.DeleteFunc(slices.Clone(s.unavailable), func(m *matchedPod) bool {
			inFlight := m.injectedRevision.upgraded && (!o.wasComplete || !m.imageApplied || m.unreset)
			return !inFlight && m.failingSidecar() == nil
		})
	case s.budget() == 0:
		return s.unavailable
	case len(s.candidates) <= s.partition:
		return s.waiting
	}
	return nil
}

// heldUp names the worst of the holders: one that is failing, else the one that
// has kept the rollout waiting longest.
func heldUp(tally string, blockingPods []*matchedPod, now time.Time) progress {
	worst := slices.MinFunc(blockingPods, func(a, b *matchedPod) int {
		return cmp.Or(a.stallsAt().Compare(b.stallsAt()), compareNames(a.pod, b.pod))
	})
	p := progress{reason: reasonProgressing, stallsAt: worst.stallsAt()}
	if !now.Before(p.stallsAt) {
		p = progress{reason: reasonPodStuck}
	}
	others := ""
	if len(blockingPods) > 1 {
		others = fmt.Sprintf(" (and %d more)", len(blockingPods)-1)
	}
	p.message = fmt.Sprintf("%s; waiting for pod %s%s: %s", tally, worst, others, worst.whyUnavailable())
	return p
}

// stallsAt returns when an unavailable pod has been waited for long enough.
func (m *matchedPod) stallsAt() time.Time {
	if m.failingSidecar() != nil {
		return time.Time{}
	}
	return time.Unix(max(m.createdAt, m.readyChangedAt, m.injectedRevision.writtenAt.Unix()), 0).Add(stallAfter)
}

// leftAlone accounts for the pods that a complete rollout has not upgraded.
func (s *podGroups) leftAlone() []string {
	var parts []string
	if kept := len(s.candidates) + len(s.waiting) + len(s.notUpgradable); kept > 0 {
		parts = append(parts, fmt.Sprintf("%d kept back by updateStrategy.partition", kept))
	}
	if len(s.unselected) > 0 {
		parts = append(parts, fmt.Sprintf("%d outside updateStrategy.selector", len(s.unselected)))
	}
	if len(s.damaged) > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped for damaged annotations, such as %s", len(s.damaged), slices.MinFunc(s.damaged, compareNames)))
	}
	return parts
}

func pods(n int) string { return message.Count(n, "pod", "pods") }
