package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/sidecar"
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
type progress struct{ reason, message string }

func (p progress) ready() bool { return p.reason == reasonComplete || p.reason == reasonNotUpdate }

func (p progress) stalled() bool {
	return p.reason == reasonPodStuck || p.reason == reasonWriteFailed || p.reason == reasonInvalid
}

// judgeProgress says whether the rollout has reached what the strategy asks, and
// if not, what it is waiting for.
func (p *plan) judgeProgress() progress {
	if p.err != nil {
		return progress{reasonInvalid, p.err.Error()}
	}
	says := func(reason string, parts ...string) progress {
		tally := fmt.Sprintf("%d of %s updated", p.pods.updated, pods(len(p.pods.matched)))
		return progress{reason, strings.Join(append([]string{tally}, parts...), "; ")}
	}
	due, toRecreate, refused := p.duePods(), p.podsToRecreate(), p.heldBy(heldByRefusal)
	blocking := p.blockingPods(len(due) > 0)
	switch {
	case p.notUpdate && len(refused) > 0:
		return says(reasonWriteFailed, p.describeHolds()...)
	case p.notUpdate && len(toRecreate) == 0:
		return says(reasonNotUpdate, "updateStrategy.type is NotUpdate, so only new pods get changes")
	case p.notUpdate:
	case p.paused && len(due)+len(blocking)+len(toRecreate) > 0:
		return says(reasonPaused, append([]string{"updateStrategy.paused is true"}, p.describeRecreation(toRecreate)...)...)
	case len(due) > 0 && p.budget.limit == 0:
		return progress{reasonInvalid, "spec.updateStrategy.maxUnavailable: 0 lets no ready pod be upgraded; raise it"}
	case len(due)+len(blocking)+len(refused) > 0:
		return says(p.reasonUnderWay(due, blocking), append(p.describeBlocking(blocking), p.describeHolds()...)...)
	}
	if len(toRecreate) > 0 {
		return says(reasonRecreate, p.describeRecreation(toRecreate)...)
	}
	return says(reasonComplete, p.describeLeftAlone()...)
}

// duePods returns the pods that must have a step before the rollout is complete.
func (p *plan) duePods() []*matchedPod {
	due := filter(p.queue, func(m *matchedPod) bool { return !m.hold.leftAlone() })
	beyondPartition := max(0, len(p.pods.candidates)+len(p.pods.waiting)-p.kept)
	return append(due, p.pods.waiting[:min(len(p.pods.waiting), beyondPartition)]...)
}

// podsToRecreate returns the pods that keep the set from being Ready until
// they are replaced. A pod that runs to completion ends by itself.
func (p *plan) podsToRecreate() []*matchedPod {
	g := p.pods
	stranded := filter(g.stranded, func(m *matchedPod) bool { return !m.runsToCompletion && m.lacks == nil })
	if p.notUpdate || len(g.candidates)+len(g.waiting)+len(stranded) <= p.kept {
		stranded = nil
	}
	// No strategy excuses a pod that lacks a container.
	return append(stranded, g.where(func(m *matchedPod) bool {
		return m.lacks != nil && m.parseErr == "" && !m.runsToCompletion && !m.hold.leftAlone()
	})...)
}

// A blockingPod is a pod that the rollout is waiting for.
type blockingPod struct {
	pod      *matchedPod       // nil if it was evicted and has no replacement that the set selects
	eviction *sidecar.Eviction // in that case
	// stallsAt is when the pod has been waited for long enough; never, if it is well.
	stallsAt time.Time
}

// blockingPods returns the pods whose step by this set is not over. While other
// pods are due, it adds those that use up the budget for any reason.
func (p *plan) blockingPods(othersDue bool) (blocking []blockingPod) {
	complete := wasComplete(p.Set)
	replaces := func(m *matchedPod) bool {
		return slices.ContainsFunc(p.evictions, func(e sidecar.Eviction) bool { return e.Charged && e.Replacement == m.uid })
	}
	for _, m := range p.pods.all {
		// A new pod whose sidecar is still starting is none of the rollout's business.
		down := m.charged && m.change == upToDate && p.sidecarsDown(m) && (m.failingSidecar() != nil || m.revision.upgraded && !complete)
		resizing := m.change == upToDate && m.unresizedSidecar() != nil && p.onReadyNode(m)
		own := m.charged && (m.revision.step.Open || replaces(m)) || down || resizing
		if own || othersDue && (m.charged || m.reserved || m.action != "" && m.awaitedSidecar() != nil && !m.hold.leftAlone()) {
			blocking = append(blocking, blockingPod{pod: m, stallsAt: p.stallsAt(m)})
		}
	}
	for _, e := range p.awaitedEvictions {
		if othersDue || slices.ContainsFunc(p.evictions, func(own sidecar.Eviction) bool { return own.UID == e.UID }) {
			blocking = append(blocking, blockingPod{eviction: e, stallsAt: e.Time.Add(stallAfter)})
		}
	}
	return blocking
}

var never = time.Unix(1<<40, 0)

func (p *plan) stallsAt(m *matchedPod) time.Time {
	switch {
	case m.failingSidecar() != nil && m.action == "":
		return time.Time{}
	case m.available() && m.awaitedSidecar() == nil && !m.otherSetIsStarting(), m.reserved:
		return never // it is soaking, or about to be released
	}
	return time.Unix(max(m.createdAt, m.readyChangedAt, m.upgradedAt), 0).Add(stallAfter)
}

// otherSetIsStarting reports whether the kubelet has yet to act on another set's image.
func (m *matchedPod) otherSetIsStarting() bool {
	return slices.ContainsFunc(m.revisions, func(r injectedRevision) bool {
		if !r.step.Open || r.set == m.revision.set {
			return false
		}
		sidecars := m.upgradedBy(r.set)
		return slices.ContainsFunc(sidecars, func(c *container) bool { return !c.applied(sidecars) })
	})
}

// reasonUnderWay tells a rollout that moves from one that needs a person. It is
// stuck only when every pod that it waits for is.
func (p *plan) reasonUnderWay(due []*matchedPod, blocking []blockingPod) string {
	firstTry := func(w podWrite) bool { return w.pod.hold.kind != heldByRefusal }
	if slices.ContainsFunc(p.writes[:p.steps], firstTry) {
		return reasonProgressing
	}
	// A retry of a refused pod takes a place in the budget, but the rollout does not wait for it.
	blocking = slices.DeleteFunc(slices.Clone(blocking), func(b blockingPod) bool { return b.pod != nil && b.pod.hold.kind == heldByRefusal })
	if len(blocking) > 0 {
		last := slices.MaxFunc(blocking, func(a, b blockingPod) int { return a.stallsAt.Compare(b.stallsAt) }).stallsAt
		if !p.now.Before(last) {
			return reasonPodStuck
		}
		if last != never {
			p.replanBy(last)
		}
		return reasonProgressing
	}
	onlyHeldPodsLeft := !slices.ContainsFunc(due, func(m *matchedPod) bool { return m.hold.kind != heldByRefusal && m.hold.kind != heldByBudget })
	if onlyHeldPodsLeft && len(p.heldBy(heldByRefusal)) > 0 {
		return reasonWriteFailed
	}
	return reasonProgressing
}

func (b blockingPod) name() string {
	if b.pod == nil {
		return b.eviction.Namespace + "/" + b.eviction.Name
	}
	return b.pod.String()
}

// describeBlocking names the pod that has kept the rollout waiting longest.
func (p *plan) describeBlocking(blocking []blockingPod) []string {
	// A pod that gets its first step in this plan has not been waited for yet.
	blocking = slices.DeleteFunc(slices.Clone(blocking), func(b blockingPod) bool {
		return b.pod != nil && b.pod.newlyCharged
	})
	if len(blocking) == 0 {
		return nil
	}
	worst := slices.MinFunc(blocking, func(a, b blockingPod) int {
		return cmp.Or(a.stallsAt.Compare(b.stallsAt), cmp.Compare(a.name(), b.name()))
	})
	return []string{fmt.Sprintf("waiting for pod %s%s: %s", worst.name(), andMore(len(blocking)), p.whyBlocking(worst))}
}

func (p *plan) whyBlocking(b blockingPod) string {
	m := b.pod
	switch {
	case m == nil && b.eviction.Replacement != "":
		return "it was evicted, and its replacement is not ready"
	case m == nil:
		return fmt.Sprintf("it was evicted, and %s %s has not replaced it", b.eviction.Owner.Kind, b.eviction.Owner.Name)
	case m.reserved:
		return "a write to it is not confirmed yet"
	}
	if why := m.whyUnavailable(); why != "" {
		return why
	}
	if _, soaking := p.nextSoaks[m.uid]; soaking {
		return fmt.Sprintf("it has to stay ready for %v (updateStrategy.minReadySeconds)", p.minReady)
	}
	for i := range m.revisions {
		if r := &m.revisions[i]; r.step.Open && r.set != p.Name {
			return "SidecarSet " + r.set + " is upgrading it"
		}
	}
	return "its upgrade is ending"
}

func andMore(n int) string {
	if n <= 1 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", n-1)
}

// describeHolds names one pod for each hold that a person may have to lift.
func (p *plan) describeHolds() (parts []string) {
	describe := func(kind holdKind, format string) {
		if held := p.heldBy(kind); len(held) > 0 {
			first := slices.MinFunc(held, comparePods)
			parts = append(parts, fmt.Sprintf(format, first, andMore(len(held)), first.hold.detail))
		}
	}
	describe(heldByBudget, "pod %s%s is held: %s")
	describe(heldByRefusal, "cannot write to pod %s%s: %s")
	return parts
}

func (p *plan) describeRecreation(toRecreate []*matchedPod) []string {
	if len(toRecreate) == 0 {
		return nil
	}
	first := slices.MinFunc(toRecreate, comparePods)
	// A missing container matters most.
	if lacking := filter(toRecreate, func(m *matchedPod) bool { return m.lacks != nil }); len(lacking) > 0 {
		first = slices.MinFunc(lacking, comparePods)
	}
	return []string{fmt.Sprintf("%d must be recreated, such as %s: %s", len(toRecreate), first, p.whyStranded(first))}
}

// whyStranded says why a pod must be recreated and, if the set evicts, why it does not evict this one.
func (p *plan) whyStranded(m *matchedPod) string {
	why := p.whyRecreate(m)
	if p.evicts && p.whyNotEvict(m) != "" {
		why += "; it is not evicted because " + p.whyNotEvict(m)
	}
	return why
}

// describeLeftAlone accounts for the pods that a complete rollout has not brought up to date and ready.
func (p *plan) describeLeftAlone() (parts []string) {
	add := func(pods []*matchedPod, what string, example bool) {
		switch {
		case len(pods) > 0 && example:
			parts = append(parts, fmt.Sprintf("%d %s, such as %s", len(pods), what, slices.MinFunc(pods, comparePods)))
		case len(pods) > 0:
			parts = append(parts, fmt.Sprintf("%d %s", len(pods), what))
		}
	}
	g := p.pods
	kept := filter(g.stranded, func(m *matchedPod) bool { return !m.runsToCompletion })
	add(slices.Concat(p.heldBy(heldByPartition), g.waiting, kept), "kept back by updateStrategy.partition", false)
	add(g.unselected, "outside updateStrategy.selector", false)
	add(p.heldBy(heldByNode), "on a node that is not ready", true)
	add(p.jobPods(), "left to run to completion", true)
	add(g.where(func(m *matchedPod) bool { return m.change == upToDate && !m.available() }), "updated but not ready", true)
	add(g.damaged, "skipped for damaged annotations", true)
	return parts
}

// jobPods returns the outdated pods that are left alone because they run to completion.
func (p *plan) jobPods() []*matchedPod {
	return append(p.heldBy(heldByJob), filter(p.pods.stranded, func(m *matchedPod) bool { return m.runsToCompletion })...)
}

func pods(n int) string { return message.Count(n, "pod", "pods") }
