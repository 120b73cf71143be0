package daemonset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/kube"
)

// A world is a simulated cluster with one DaemonSet, and a cache that lags it.
// Its objects are never edited, only replaced, so a snapshot is a copy of two maps.
type world struct {
	t      *testing.T
	random *rand.Rand
	now    time.Time
	serial int

	ds         *daemonSet
	allowed    func() int // the budget, worked out apart from the planner
	hash       string
	generation int
	truth      snapshot
	history    []snapshot
	// Pods and nodes have separate watches, each somewhere in the history.
	podsSeen, nodesSeen int
	expected            expectations
	// harmed holds, for each node, the length of the history when chance last changed it.
	harmed  map[string]int
	deletes int
}

// A snapshot holds each node, and its pod if it has one, by the node's name.
type snapshot struct {
	nodes map[string]*node
	pods  map[string]*pod
}

var versions = []string{"good-1", "good-2", "good-3", "broken", "refused"}

func newWorld(t *testing.T, seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 0))
	w := &world{t: t, random: random, now: epoch, harmed: map[string]int{}, truth: snapshot{map[string]*node{}, map[string]*pod{}}}
	w.ds = &daemonSet{settings: settings{strategy: rolling}, minReady: time.Duration(random.IntN(3)) * 2 * time.Second}
	size := 2 + random.IntN(14)
	if amount := 1 + random.IntN(4); random.IntN(2) == 0 {
		w.ds.budget, w.allowed = budget{intstr.FromInt(amount)}, func() int { return amount }
	} else {
		w.ds.budget, w.allowed = budget{intstr.FromString(fmt.Sprint(amount*10, "%"))}, func() int { return (amount*size + 9) / 10 }
	}
	w.publish("good-1")
	for i := range size {
		name := fmt.Sprint("n", i)
		w.truth.nodes[name] = &node{name: unique.Make(name), ready: true}
		for range 3 {
			w.tend(name)
		}
	}
	w.save()
	return w
}

func (w *world) save() {
	w.history = append(w.history, snapshot{maps.Clone(w.truth.nodes), maps.Clone(w.truth.pods)})
}

func (w *world) publish(hash string) {
	w.generation++
	w.hash, w.ds.templateGeneration = hash, strconv.Itoa(w.generation)
}

func (w *world) edit(name string, change func(*pod)) {
	p := *w.truth.pods[name]
	change(&p)
	w.serial++
	p.Version = strconv.Itoa(w.serial)
	w.truth.pods[name] = &p
}

// tend takes the next step of the DaemonSet controller or the kubelet on one node.
func (w *world) tend(name string) {
	switch p := w.truth.pods[name]; {
	case !w.truth.nodes[name].ready:
	case p == nil && w.hash != "refused":
		w.serial++
		w.truth.pods[name] = &pod{
			Identity: kube.Identity{Name: fmt.Sprint("p", w.serial), UID: types.UID(strconv.Itoa(w.serial)), Version: strconv.Itoa(w.serial)},
			node:     unique.Make(name), sharedTraits: ofRevision(w.hash, w.ds.templateGeneration),
		}
	case p == nil:
	case p.Deleting:
		delete(w.truth.pods, name)
	case !p.started:
		w.edit(name, func(p *pod) { p.started = true })
	case !p.ready && p.traits().hash != "broken":
		w.edit(name, func(p *pod) { p.ready, p.readyChanged = true, w.now })
	}
}

func (w *world) setReady(name string, ready bool) {
	w.truth.nodes[name], w.harmed[name] = &node{name: unique.Make(name), ready: ready}, len(w.history)
}

func (w *world) stir() {
	name := fmt.Sprint("n", w.random.IntN(len(w.truth.nodes)))
	switch roll := w.random.IntN(100); {
	case roll < 6:
		w.setReady(name, !w.truth.nodes[name].ready)
	case roll < 9 && w.truth.pods[name] != nil:
		w.edit(name, func(p *pod) { p.ready = false })
		w.harmed[name] = len(w.history)
	case roll < 12:
		w.publish(versions[w.random.IntN(len(versions))]) // often a rollback
	case roll < 13:
		w.podsSeen, w.nodesSeen, w.expected = len(w.history)-1, len(w.history)-1, nil // a new leader lists afresh
	case roll < 60:
		w.tend(name)
	case roll < 70:
		w.podsSeen += w.random.IntN(len(w.history) - w.podsSeen)
	case roll < 80:
		w.nodesSeen += w.random.IntN(len(w.history) - w.nodesSeen)
	default:
		w.sync(true)
	}
	w.now = w.now.Add(200 * time.Millisecond)
	w.save()
}

func (w *world) sync(faulty bool) {
	v := &view{
		ds: w.ds, hash: w.hash, now: w.now,
		pods:  slices.Collect(maps.Values(w.history[w.podsSeen].pods)),
		nodes: slices.Collect(maps.Values(w.history[w.nodesSeen].nodes)),
	}
	w.expected = w.expected.pending(v.pods, w.now)
	v.expected = w.expected
	for _, p := range planRollout(v).replace {
		if !w.history[w.nodesSeen].nodes[p.node.Value()].ready || p.traits().hash == w.hash {
			w.t.Fatalf("picked %s, which is current or offline", p)
		}
		switch roll := w.random.IntN(10); {
		case faulty && roll == 0:
			w.expected.record(p, refused, w.now)
		case faulty && roll == 1:
			w.expected.record(p, unconfirmed, w.now) // the request was lost
		case faulty && roll == 2:
			w.remove(p)
			w.expected.record(p, unconfirmed, w.now) // the answer was lost
		default:
			w.remove(p)
			w.expected.record(p, deleted, w.now)
		}
	}
}

// remove is the API server's delete, and the place where the budget is checked against the truth.
func (w *world) remove(asked *pod) {
	p := w.truth.pods[asked.node.Value()]
	if p == nil || p.UID != asked.UID || p.Version != asked.Version {
		return
	}
	w.edit(p.node.Value(), func(p *pod) { p.Deleting = true })
	if w.deletes++; !p.ready {
		return
	}
	var down []string
	for name, n := range w.truth.nodes {
		// No planner can answer for a crash or a flap that has not reached its cache. Its own deletes are never excused.
		known := w.harmed[name] <= min(w.podsSeen, w.nodesSeen)
		q := w.truth.pods[name]
		serving := q != nil && q.ready && !q.Deleting
		cutOff := !n.ready && known && q != nil && q.started && q.traits().hash == "broken" && q.traits().generation == w.ds.templateGeneration
		if cutOff || n.ready && !serving && (known || (q == nil || q.Deleting) && w.history[w.nodesSeen].nodes[name].ready) {
			down = append(down, name)
		}
	}
	if len(down) > w.allowed() {
		w.t.Fatalf("deleting the Ready %s left %v down, with a budget of %d", p, down, w.allowed())
	}
}

// settle brings every node back and publishes a good version, then runs without faults.
func (w *world) settle() {
	w.publish(versions[w.random.IntN(3)])
	names := slices.Sorted(maps.Keys(w.truth.nodes))
	for _, name := range names {
		w.setReady(name, true)
	}
	for range 10 * len(names) {
		w.save()
		w.podsSeen, w.nodesSeen, w.now = len(w.history)-1, len(w.history)-1, w.now.Add(time.Minute)
		w.sync(false)
		for _, name := range names {
			w.tend(name)
		}
	}
}

func TestRolloutKeepsItsBudgetAndFinishes(t *testing.T) {
	const seeds = 500
	deletes := 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range 600 {
				w.stir()
			}
			deletes += w.deletes
			w.settle()
			for name := range w.truth.nodes {
				if p := w.truth.pods[name]; p == nil || p.traits().hash != w.hash || !p.ready || p.Deleting {
					t.Fatalf("node %s ends with %#v, not a Ready pod of %s", name, p, w.hash)
				}
			}
		})
	}
	if t.Logf("%d deletes amid faults", deletes); deletes < 5*seeds {
		t.Error("that is too few to show anything")
	}
}
