package rollout

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/sidecar"
)

// A snapshot is all that a set's plan depends on, besides the set.
type snapshot struct {
	now time.Time
	// selected are the pods that the set selects and was injected into. The pods
	// that it selects and was not injected into are counted in barePods, and are
	// among selected too if the set evicts or a person asks about them.
	selected []*pod
	barePods int
	// deselected are the pods that the set no longer selects, but left with an open step.
	deselected []*pod
	// stepping are the pods of the whole cluster that have an open step.
	stepping []*pod

	nodeReady  func(name string) bool
	inScope    func(namespace string) bool
	budgetsIn  func(namespace string) []*disruptionBudget
	podsOf     func(owner) []*pod
	getsLatest func(*pod) bool // whether a pod like it would be injected with the latest revision
	// conflicting is that of the annotator.
	conflicting func(*pod) []*desired

	// expected holds the steps, of any set, that the cache does not show yet.
	expected map[types.UID]expectation
	// otherEvictions are those of the other sets.
	otherEvictions []sidecar.Eviction
	// ordered asks for the queue in upgrade order even if no pod can go now.
	ordered bool

	*planState
}

// A planState is what the leader carries from one plan of a set to the next. A
// new leader, or a command, starts with an empty one.
type planState struct {
	backoff writeBackoff
	soaks   map[types.UID]soak
	// wantedPods says how many pods the owners of evicted pods want, if that was just read.
	wantedPods map[types.UID]int
	// evictsAfter gives every replica of Graft time to see the set's generation,
	// so that none injects the previous one into a replacement.
	evictsAfter time.Time
	// rightAnnotations holds the digests of omitted annotations that were read and need no change.
	rightAnnotations map[uint64]bool
}

// A plan is what to do about one set now, and why.
type plan struct {
	*desired
	*snapshot
	annotator annotator

	pods   *podGroups
	budget *budget
	total  int // what percentages are taken of
	kept   int // updateStrategy.partition, in pods
	// queue holds the candidates that the partition lets through, and then the pods to reset.
	queue []*matchedPod

	// writes is what to send, most urgent first. No pod gets two, since each is
	// good only for the pod as it was seen. The first steps of them are steps.
	writes []podWrite
	steps  int

	// evictions is what status.evictions must hold before any write is sent.
	evictions []sidecar.Eviction
	// awaitedEvictions are the charged evictions, of any set, that no selected pod stands for.
	awaitedEvictions []*sidecar.Eviction
	// circular holds the owners whose last replacement did not get the latest revision.
	circular map[types.UID]bool

	nextSoaks map[types.UID]soak
	progress  progress
	// replanAt is when the plan changes even if nothing else does; zero for never.
	replanAt time.Time
}

// plan decides everything about the set's pods. It does no I/O, and changes nothing in s.
func (d *desired) plan(s *snapshot) *plan {
	p := &plan{desired: d, snapshot: s, annotator: annotator{desired: d, conflicting: s.conflicting}}
	p.followEvictions()
	p.pods = p.groupPods()
	p.total = len(p.pods.rolled) + p.evictedAndGone()
	p.kept = partitionOf(d.partition, p.total)
	p.budget = p.newBudget()
	p.queue = p.upgradeOrder()
	for _, m := range p.nextPods() {
		p.addStep(m)
	}
	p.steps = len(p.writes)
	p.addOtherWrites()
	p.progress = p.judgeProgress()
	return p
}

// upgradeOrder returns the pods whose turn may come, each with its hold.
func (p *plan) upgradeOrder() []*matchedPod {
	queue := p.pods.candidates
	// Sorting is most of the work for a large set, and changes nothing while the budget is spent.
	if p.ordered || p.kept > 0 && p.kept < len(queue) || p.budget.room > 0 && p.rolling() {
		queue = p.order(queue, p.pods.rolled)
		// A pod whose step has begun keeps its turn, or the partition would let one too many through.
		begun := func(m *matchedPod) bool { return p.expected[m.uid].set == p.Name || m.revision.step.Resizing }
		queue = append(filter(queue, begun), slices.DeleteFunc(queue, begun)...)
	}
	cut := max(0, len(queue)-p.kept)
	for _, m := range queue[cut:] {
		m.hold.kind = heldByPartition
	}
	queue = slices.Clip(queue[:cut])
	for _, m := range p.pods.all {
		queued := m.action != "" && m.hold.kind != heldByPartition
		if m.canReset() && m.parseErr == "" && !queued {
			m.action = resetWrite
			queue = append(queue, m)
		}
	}
	for _, m := range queue {
		m.hold = p.holdOf(m)
	}
	return queue
}

// nextPods returns the pods to step now. It passes over those that are held, and
// those that the budget has no room for.
func (p *plan) nextPods() (next []*matchedPod) {
	if !p.rolling() {
		return nil
	}
	// Free steps come first, because one can use up room: a pod whose sidecar is
	// down stays charged through an edit of the set. Retries come last, so that
	// many refused pods cannot keep the others waiting.
	round := func(m *matchedPod) int {
		switch {
		case m.hold.retryDue && !m.reserved:
			return 2
		case m.free() || m.reserved:
			return 0
		}
		return 1
	}
	evictions := len(p.evictions)
	queue := filter(p.queue, func(m *matchedPod) bool { return m.hold.kind == notHeld || m.hold.retryDue })
	slices.SortStableFunc(queue, func(a, b *matchedPod) int { return cmp.Compare(round(a), round(b)) })
	for _, m := range queue {
		if m.action == evictWrite && evictions >= maxEvictionsFor(m) || !p.budget.take(m) {
			continue
		}
		if p.sidecarsDown(m) {
			p.budget.chargePod(m)
		}
		if m.action == evictWrite {
			evictions++
		}
		next = append(next, m)
	}
	return next
}

func (p *plan) onReadyNode(m *matchedPod) bool { return m.node() == "" || p.nodeReady(m.node()) }

// replanBy notes a time at which the plan changes.
func (p *plan) replanBy(t time.Time) {
	if t.After(p.now) && (p.replanAt.IsZero() || t.Before(p.replanAt)) {
		p.replanAt = t
	}
}

// A soak is the time for which a charged pod has been well, on Graft's own clock.
type soak struct {
	since time.Time
	// of changes whenever the pod has stopped being well in between.
	of struct{ restarts, readyChangedAt, upgradedAt int64 }
}

// recovered reports whether a charged pod has been well for minReadySeconds.
func (p *plan) recovered(m *matchedPod, wasReady bool) bool {
	if !m.well(wasReady) {
		return false
	}
	if p.minReady <= 0 || m.appEnded() {
		return true
	}
	s := soak{since: p.now}
	s.of.upgradedAt = m.upgradedAt
	for _, c := range m.sidecars {
		s.of.restarts += c.status.restarts
	}
	if wasReady {
		s.of.readyChangedAt = m.readyChangedAt
	}
	if earlier, found := p.soaks[m.uid]; found && earlier.of == s.of {
		s = earlier
	}
	if p.nextSoaks == nil {
		p.nextSoaks = map[types.UID]soak{}
	}
	p.nextSoaks[m.uid] = s
	ends := s.since.Add(p.minReady)
	p.replanBy(ends)
	return !p.now.Before(ends)
}
