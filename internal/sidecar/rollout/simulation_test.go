package rollout

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// The simulation drives the planner, the expectations and the back-off through
// random histories of a small cluster, which simcluster_test.go models. It judges
// them by what the model's kubelets really did, not by what the planner believes.

func TestRolloutsKeepTheirBudgetsAndFinish(t *testing.T) {
	const shards = 2
	histories := 10_000
	// The race detector makes them ten times slower, and each runs on one goroutine.
	if info, _ := debug.ReadBuildInfo(); info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		histories = 1000
	}
	for shard := range shards {
		t.Run(fmt.Sprint("shard ", shard), func(t *testing.T) {
			t.Parallel()
			revisions, writes := newSimRevisions(), map[writeKind]int{}
			for seed := shard; seed < histories; seed += shards {
				if err := newSimulation(seed, revisions, writes).run(); err != nil {
					again := newSimulation(seed, revisions, writes)
					again.logf = t.Logf
					t.Fatalf("seed %d: %v", seed, again.run())
				}
			}
			for _, kind := range []writeKind{upgradeWrite, resetWrite, resizeWrite, evictWrite, releaseWrite} {
				if writes[kind] < histories/shards/4 {
					t.Errorf("the histories have only %d writes of kind %s", writes[kind], kind)
				}
			}
		})
	}
}

// The first release charged only the pods that were updated and unavailable.
// The simulation has to notice what is wrong with that, or it proves nothing.
func TestSimulationCatchesABudgetThatEveryEditRefills(t *testing.T) {
	revisions, found := newSimRevisions(), map[error]int{}
	for seed := range 100 {
		sim := newSimulation(seed, revisions, map[writeKind]int{})
		sim.replan = chargeOnlyUpdatedPods
		if err := sim.run(); err != nil {
			found[errors.Unwrap(err)]++
		}
	}
	t.Log(found)
	for _, want := range []error{errMaxUnavailable, errDisruptionBudget, errLeftAlone, errUnfinished} {
		if found[want] == 0 {
			t.Errorf("no history ends with %q", want)
		}
	}
}

// chargeOnlyUpdatedPods replaces a plan's steps with the image upgrades that the first release chose.
func chargeOnlyUpdatedPods(p *plan) {
	room := p.budget.limit - len(p.pods.where(func(m *matchedPod) bool { return m.change == upToDate && !m.available() }))
	queue := p.order(p.pods.where(func(m *matchedPod) bool { return m.change == newImages && m.awaitedSidecar() == nil }), p.pods.matched)
	p.writes = slices.DeleteFunc(p.writes, func(w podWrite) bool { return w.kind != resetWrite })
	for _, m := range queue[:max(0, len(queue)-p.kept)] {
		if m.ready && room <= 0 || p.paused {
			break
		}
		if m.ready {
			room--
		}
		p.writes = append(p.writes, podWrite{kind: upgradeWrite, pod: m, images: p.upgradeImages(m)})
	}
	p.steps, p.evictions = len(p.writes), nil
}

var (
	errMaxUnavailable   = errors.New("maxUnavailable is exceeded")
	errDisruptionBudget = errors.New("a PodDisruptionBudget is exceeded")
	errLeftAlone        = errors.New("a pod was not left alone")
	errUnfinished       = errors.New("the rollout does not finish")
)

type simulation struct {
	*simCluster
	writes map[writeKind]int
	replan func(*plan)
	logf   func(string, ...any) // set to trace a history that failed
	err    error

	// The leader's caches, and the changes that they do not show yet.
	cached       map[types.UID]*pod
	cachedNodes  [simNodes]bool
	cachedBudget *disruptionBudget
	expectations *expectations
}

// A simSet is a SidecarSet, and what the leader keeps of it.
type simSet struct {
	*desired
	index    int
	revision simRevision
	peak     int // the highest that maxUnavailable has been

	state   *planState
	sending *plan // its writes are on their way
	seen    int   // the version of its last write
}

func newSimulation(seed int, revisions *simRevisions, writes map[writeKind]int) *simulation {
	sim := &simulation{simCluster: newSimCluster(rand.New(rand.NewPCG(uint64(seed), 0)), revisions), writes: writes, cached: map[types.UID]*pod{}}
	sim.changeLeader()
	return sim
}

func (sim *simulation) failf(what error, format string, args ...any) {
	if sim.err == nil {
		sim.err = fmt.Errorf("%w: %s", what, fmt.Sprintf(format, args...))
	}
}

func (sim *simulation) run() error {
	for i := 0; i < 50 && sim.err == nil; i++ {
		sim.now = sim.now.Add(500 * time.Millisecond)
		sim.event(i)
	}
	if sim.err == nil {
		sim.finish()
	}
	return sim.err
}

func (sim *simulation) event(i int) {
	set := pick(sim.random, sim.sets)
	switch roll := sim.random.IntN(100); {
	case roll < 8 || i == 0:
		sim.edit(set)
	case roll < 40:
		sim.sync(set, true)
		if roll < 30 {
			sim.send(set, true)
		}
	case roll < 62:
		for _, p := range sim.pods {
			if sim.random.IntN(3) > 0 {
				sim.runKubelet(p)
			}
		}
	case roll < 80:
		sim.deliver(sim.random.IntN(len(sim.backlog) + 2))
	case roll < 85:
		sim.updateBudget()
		sim.cachedBudget, sim.cachedNodes = sim.budget, sim.nodeUp
	case roll < 90:
		sim.replacePods()
	case roll < 92:
		sim.changeLeader()
	case len(sim.pods) > 0:
		sim.mishap(pick(sim.random, sim.pods))
	}
}

// edit gives a set a good or a bad image, and now and then another size, variable or strategy.
func (sim *simulation) edit(set *simSet) {
	sim.send(set, false)
	revision, strategy := set.revision, set.strategy
	switch sim.random.IntN(8) {
	case 0:
		revision.size = 1 - revision.size
	case 1:
		revision.size, revision.image = 1-revision.size, pick(sim.random, simImages)
	case 2:
		revision.env, revision.image = 1-revision.env, pick(sim.random, simImages)
	case 3:
		strategy.paused, strategy.partition = sim.random.IntN(3) == 0, intstr.FromInt(sim.random.IntN(3))
	default:
		revision.image = pick(sim.random, simImages)
	}
	sim.apply(set, revision, strategy)
	set.state.backoff.goal = goalOf(set.Set)
}

func (sim *simulation) deliver(changes int) {
	changes = min(changes, len(sim.backlog))
	for _, change := range sim.backlog[:changes] {
		sim.cached[change.uid] = change.pod
		if change.pod == nil {
			delete(sim.cached, change.uid)
		}
	}
	sim.backlog = sim.backlog[changes:]
}

func (sim *simulation) refreshCaches() {
	sim.deliver(len(sim.backlog))
	sim.updateBudget()
	sim.cachedBudget, sim.cachedNodes = sim.budget, sim.nodeUp
}

// changeLeader starts a leader that lists everything again and remembers nothing.
func (sim *simulation) changeLeader() {
	for _, set := range sim.sets {
		if set.sending != nil { // the old leader dies halfway through its writes
			set.sending.writes = set.sending.writes[:sim.random.IntN(len(set.sending.writes)+1)]
			sim.send(set, false)
		}
	}
	sim.refreshCaches()
	sim.expectations = newExpectations()
	for _, set := range sim.sets {
		set.state, set.seen = &planState{}, 0
		set.state.backoff.goal = goalOf(set.Set)
		sim.expectations.setEvictions(set.Name, set.Status.Evictions)
	}
}

// sync plans a set as the controller does, and returns the plan, or nil if the set has to wait.
func (sim *simulation) sync(set *simSet, faults bool) *plan {
	sim.send(set, faults)
	if set.seen > sim.version-len(sim.backlog) {
		return nil
	}
	set.state.wantedPods = nil
	if len(set.Status.Evictions) > 0 && (!faults || sim.random.IntN(2) == 0) {
		set.state.wantedPods = map[types.UID]int{"web": sim.wanted["web"], "db": sim.wanted["db"]}
	}
	unchanged := func(e *expectation) bool {
		return sim.cached[e.pod.uid] == e.pod || e.evicts && sim.cached[e.pod.uid] != nil
	}
	p := sim.expectations.plan(set.desired, unchanged, func() *snapshot { return sim.snapshot(set) })
	if sim.replan != nil {
		sim.replan(p)
	}
	if faults && sim.random.IntN(12) == 0 { // the status cannot be written
		sim.expectations.cancel(set.Name)
		return p
	}
	set.Status.Evictions, set.sending = p.evictions, p
	if sim.logf != nil {
		sim.logf("%s: set %s has room for %d of %d and says %v; evictions: %s", sim.now.Sub(epoch), set.Name, p.budget.room, p.budget.limit, p.progress, jsondoc.Encode(p.evictions))
	}
	sim.checkPlan(set, p)
	return p
}

func (sim *simulation) snapshot(set *simSet) *snapshot {
	all := slices.SortedFunc(maps.Values(sim.cached), func(a, b *pod) int { return strings.Compare(a.name, b.name) })
	s := &snapshot{
		now: sim.now, planState: set.state,
		nodeReady:  func(name string) bool { return sim.cachedNodes[name[0]-'0'] },
		inScope:    func(string) bool { return true },
		budgetsIn:  func(string) []*disruptionBudget { return []*disruptionBudget{sim.cachedBudget} },
		getsLatest: func(*pod) bool { return true },
		podsOf: func(of owner) []*pod {
			return slices.DeleteFunc(slices.Clone(all), func(p *pod) bool { return !p.hasOwner() || p.owner.Value().UID != of.UID })
		},
	}
	for _, p := range all {
		if p.openStep().Open {
			s.stepping = append(s.stepping, p)
		}
		if set.selects(p) && (p.revisionOf(set.Name) != nil || set.evicts) {
			s.selected = append(s.selected, p)
		}
	}
	return s
}

// send delivers a set's writes to the API server. With faults, requests and answers get lost.
func (sim *simulation) send(set *simSet, faults bool) {
	p := set.sending
	if p == nil {
		return
	}
	set.sending = nil
	for i := range p.writes {
		w, version, err := &p.writes[i], "", errLost
		fault := 10
		if faults {
			fault = sim.random.IntN(10)
		}
		if fault != 0 {
			version, err = sim.write(set, p, w)
		}
		if w.kind == resizeWrite && meansCannotResize(err) {
			next := p.cannotResize(w.pod)
			version, err = sim.write(set, p, &next)
		}
		if err == nil {
			sim.writes[w.kind]++
		}
		if fault == 1 {
			version, err = "", errLost
		}
		if sim.logf != nil {
			sim.logf("    %s: %s %s %+v: %v; down: %v", set.Name, w.kind, w.pod.name, w.step, err, slices.Sorted(maps.Keys(sim.disturbed)))
		}
		if version != "" {
			set.seen = sim.version
		}
		sim.expectations.record(w, version, err, sim.now)
		set.state.backoff.record(w, err, sim.now)
	}
	sim.expectations.cancel(set.Name)
	sim.checkCluster()
}

var errLost = errors.New("connection reset")

// checkPlan judges each step against the truth at the time that it is planned.
func (sim *simulation) checkPlan(set *simSet, p *plan) {
	selected := 0
	for _, cached := range sim.cached {
		if set.selects(cached) {
			selected++
		}
	}
	limit := scaled(set.maxUnavailable, selected+len(p.evictions))
	set.peak = max(set.peak, limit)
	down := map[types.UID]*pod{}
	for uid, d := range sim.disturbed {
		down[uid] = d.pod
	}
	for i, w := range p.writes[:p.steps] {
		m := w.pod
		sim.checkLeftAlone(set, &p.writes[i])
		// A pod that Graft has paid for may be stepped again until it is released.
		paidFor := down[m.uid] != nil || m.openStep().Open || slices.ContainsFunc(p.allEvictions(), func(e *sidecar.Eviction) bool {
			return e.Charged && e.Replacement == m.uid
		})
		if !m.containersReady || paidFor || sim.find(m.uid) == nil || !restartsInFact(&p.writes[i]) {
			continue
		}
		down[m.uid] = m.pod
		if n := countIf(down, set.selects); n > limit {
			sim.failf(errMaxUnavailable, "set %s takes %s as pod %d of %d", set.Name, m, n, limit)
		}
		// Graft cannot know of a failure that the budget's status does not show yet.
		if web(m.pod) && m.readyCondition && sim.cachedBudget.allowed == sim.allowedDisruptions() && len(sim.backlog) == 0 {
			stillReady := func(d *pod) bool { return web(d) && sim.find(d.uid) != nil && sim.find(d.uid).readyCondition }
			if n := countIf(down, stillReady); n > sim.cachedBudget.allowed {
				sim.failf(errDisruptionBudget, "set %s takes %s as pod %d of %d", set.Name, m, n, sim.cachedBudget.allowed)
			}
		}
	}
}

func (sim *simulation) checkLeftAlone(set *simSet, w *podWrite) {
	m := w.pod
	regular := slices.ContainsFunc(w.images, func(c imageChange) bool { return c.image != "" && !c.container.native })
	switch {
	case set.paused:
		sim.failf(errLeftAlone, "%s of %s while the set is paused", w.kind, m)
	case m.node() != "" && !sim.cachedNodes[m.node()[0]-'0']:
		sim.failf(errLeftAlone, "%s of %s on a dead node", w.kind, m)
	case m.runsToCompletion && (regular || w.kind == evictWrite):
		sim.failf(errLeftAlone, "%s of %s, which runs to completion", w.kind, m)
	case w.kind == evictWrite && (!set.evicts || !m.hasOwner()):
		sim.failf(errLeftAlone, "%s is evicted", m)
	}
}

// checkCluster judges the pods that are down by Graft's doing, whatever any record says.
func (sim *simulation) checkCluster() {
	limit, webDown := 0, 0
	for _, set := range sim.sets {
		limit += set.peak
	}
	for _, d := range sim.disturbed {
		if web(d.pod) && d.wasReady {
			webDown++
		}
	}
	if len(sim.disturbed) > limit {
		sim.failf(errMaxUnavailable, "%v are down, but all sets together allow %d", slices.Sorted(maps.Keys(sim.disturbed)), limit)
	}
	if webDown > sim.webMaxUnavailable {
		sim.failf(errDisruptionBudget, "%d pods of web are down, but its budget allows %d", webDown, sim.webMaxUnavailable)
	}
}

func countIf(pods map[types.UID]*pod, test func(*pod) bool) (n int) {
	for _, p := range pods {
		if test(p) {
			n++
		}
	}
	return n
}

// finish gives every set a good image, and repairs the pods that Graft is
// waiting for. All other pods stay sick, refused or on their dead node.
func (sim *simulation) finish() {
	for _, set := range sim.sets {
		sim.send(set, false)
	}
	sim.webMaxUnavailable = 9
	for _, set := range sim.sets {
		revision, strategy := set.revision, set.strategy
		revision.image, strategy.paused, strategy.partition = finalImage, false, intstr.FromInt(0)
		sim.apply(set, revision, strategy)
		set.state.backoff.goal = goalOf(set.Set)
	}
	sim.repairChargedPods()
	var last []progress
	for range 200 {
		version, next := sim.version, time.Time{}
		sim.replacePods()
		for _, p := range sim.pods {
			sim.runKubelet(p)
			sim.runKubelet(p)
		}
		last = last[:0]
		for _, set := range sim.sets {
			sim.refreshCaches()
			p := sim.sync(set, false)
			sim.send(set, false)
			last = append(last, p.progress)
			if p.progress.reason == reasonProgressing && len(p.writes) > 0 {
				next = sim.now
			} else if p.progress.reason != reasonWriteFailed && !p.replanAt.IsZero() && (next.IsZero() || p.replanAt.Before(next)) {
				next = p.replanAt
			}
		}
		switch idle := sim.version == version; {
		case sim.err != nil:
			return
		case idle && sim.unfinished() == "":
			return
		case idle && next.After(sim.now):
			sim.now = next
		default:
			sim.now = sim.now.Add(time.Second)
		}
	}
	sim.failf(errUnfinished, "%s; the sets say %q", sim.unfinished(), last)
}

// unfinished names a pod that could have been upgraded and was not, or is still charged.
func (sim *simulation) unfinished() string {
	for _, p := range sim.pods {
		if p.openStep().Open {
			return p.name + " is still charged"
		}
		for _, set := range sim.sets {
			working, _ := p.containersOf(&set.sidecars[0])
			if sim.upgradable(set, p) && (working == nil || !strings.HasSuffix(working.image, finalImage) || p.revisionOf(set.Name).hash != set.Hash) {
				return fmt.Sprintf("set %s has not upgraded %s", set.Name, p.name)
			}
		}
	}
	return ""
}

func (sim *simulation) upgradable(set *simSet, p *simPod) bool {
	if !set.selects(p.pod) || p.refused || p.node() != "" && !sim.nodeUp[p.node()[0]-'0'] {
		return false
	}
	has := p.has[set.index]
	inPlace := has.image != "" && has.env == set.revision.env && (has.size == set.revision.size || !p.cannotResize)
	if p.runsToCompletion {
		return inPlace && set.sidecars[0].native
	}
	return inPlace || set.evicts && p.hasOwner()
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

var webBudget = kube.Key{Namespace: "shop", Name: "web"}
