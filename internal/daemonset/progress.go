package daemonset

import (
	"fmt"
	"strings"
	"time"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/message"
)

const (
	// stallAfter is how long, beyond minReadySeconds, a rollout may have work on ready nodes and not advance.
	stallAfter = 10 * time.Minute
	// announceEvery spaces the progress events of one DaemonSet.
	announceEvery = 2 * time.Second
	// namesInEvent is how many nodes of each state an event names.
	namesInEvent = 5
)

// nodeStateNames holds each state as a metric's label, in words, and for graft status.
var nodeStateNames = [numNodeStates]struct {
	label, why string
	item       feature.State
}{
	updated:       {"updated", "updated", feature.Updated},
	cutOff:        {"cut_off", "went offline before the new pod was available", feature.Failed},
	offline:       {"not_ready", "not ready", feature.Held},
	noPod:         {"no_pod", "no pod", feature.Missing},
	severalPods:   {"several_pods", "several pods", feature.Updating},
	starting:      {"starting", "new pod not available", feature.Updating},
	failing:       {"failing", "old pod not Ready", feature.Outdated},
	unschedulable: {"unschedulable", "a new pod would not be placed there", feature.Held},
	outdated:      {"outdated", "outdated", feature.Outdated},
}

// summary says how far the rollout is and what it waits for.
func (p *plan) summary(maxNames int) string {
	var waits []string
	for s := updated + 1; s < numNodeStates; s++ {
		if len(p.nodes[s]) > 0 {
			waits = append(waits, fmt.Sprintf("%s (%s)", message.List(p.nodes[s], ", ", maxNames), nodeStateNames[s].why))
		}
	}
	text := fmt.Sprintf("%d of %d nodes updated", len(p.nodes[updated]), p.total)
	if len(waits) > 0 {
		text += "; waiting for " + strings.Join(waits, "; ")
	}
	return text
}

// unfinished counts the ready nodes that the rollout has yet to update.
func (p *plan) unfinished() int {
	return p.total - len(p.nodes[updated]) - len(p.nodes[offline]) - len(p.nodes[cutOff])
}

// progress follows a rollout from sync to sync.
type progress struct {
	announced   string
	announcedAt time.Time

	hash       string
	mostDone   int // the most nodes seen updated since work began, so that a pod that flaps is no progress
	advancedAt time.Time
}

// nextEvent returns the summary if an event is due, or else how long one must wait; 0 if there is nothing to say.
func (g *progress) nextEvent(p *plan, now time.Time) (text string, wait time.Duration) {
	text = p.summary(namesInEvent)
	if g.announced == "" && len(p.nodes[updated]) == p.total {
		g.announced = text // a new leader does not announce what was finished long ago
	}
	if text == g.announced {
		return "", 0
	}
	if wait = g.announcedAt.Add(announceEvery).Sub(now); wait > 0 {
		return "", wait
	}
	g.announced, g.announcedAt = text, now
	return text, 0
}

// stalled reports whether the rollout has stood still for too long and, if it
// has work but is not stalled yet, when it would be. Waiting for offline nodes
// is not stalling, nor is waiting for users under the OTA strategy.
func (g *progress) stalled(v *view, p *plan) (stalled bool, in time.Duration) {
	if v.ds.strategy != rolling || p.unfinished() == 0 {
		g.advancedAt = time.Time{}
		return false, 0
	}
	if done := len(p.nodes[updated]); g.advancedAt.IsZero() || g.hash != v.hash || done > g.mostDone {
		g.hash, g.mostDone, g.advancedAt = v.hash, done, v.now
	}
	in = g.advancedAt.Add(stallAfter + v.ds.minReady).Sub(v.now)
	return in <= 0, max(in, 0)
}
