package rollout

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A world is a rollout among pods that fail, vanish and arrive, seen through a
// cache that lags. Its checks use only what the fake kubelets really did.
type world struct {
	*testing.T
	random *rand.Rand

	from, to *desired
	percent  bool
	limit    int // maxUnavailable
	kept     int // partition

	pods      map[string]*fakePod
	version   int
	disturbed map[string]bool // ready when upgraded, and not yet back
	peak      int             // the highest that maxUnavailable has been

	backlog      []sighting
	cache        map[string]sighting
	seen         int
	expectations *expectations
}

// A sighting is a pod at one version, and the truth about it then.
type sighting struct {
	name                       string
	version                    int
	pod                        *pod // nil if it is gone
	updated, ready, kubeletDue bool
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		T: t, random: rand.New(rand.NewPCG(seed, 0)), expectations: &expectations{},
		pods: map[string]*fakePod{}, disturbed: map[string]bool{}, cache: map[string]sighting{},
	}
	kind := []func(string) string{cold, hot, native}[w.random.IntN(3)]
	w.limit, w.kept = 1+w.random.IntN(3), w.random.IntN(3)
	limit := strconv.Itoa(w.limit)
	if w.percent = w.random.IntN(2) == 0; w.percent {
		w.limit *= 10
		limit += "0%"
	}
	order := []string{"", `scatterStrategy: [{key: ring, value: "*"}]`, "priorityStrategy: {orderPriority: [{orderedKey: ring}]}"}[w.random.IntN(3)]
	w.from = desiredFor(kind("proxy:1"))
	w.to = desiredFor(fmt.Sprintf("%s, updateStrategy: {maxUnavailable: %s, partition: %d, %s}", kind("proxy:2"), limit, w.kept, order))
	for range 4 + w.random.IntN(8) {
		w.publish(w.arrive(w.from).sync())
	}
	w.deliver(len(w.backlog))
	return w
}

func (w *world) arrive(with *desired) *fakePod {
	p := newPod("pod-"+strconv.Itoa(w.version), with, "ring="+strconv.Itoa(w.random.IntN(3)))
	w.pods[p.Name] = p
	return p
}

func (w *world) truth(p *fakePod) sighting {
	s := sighting{name: p.Name, version: w.version, updated: strings.Contains(p.images(), "proxy:2")}
	handingOver := s.updated && strings.Contains(p.images(), "proxy:1")
	s.ready = !handingOver && slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		s.kubeletDue = s.kubeletDue || p.started[c.Name] != c.Image
	}
	return s
}

func (w *world) publish(p *fakePod) {
	w.version++
	p.ResourceVersion = strconv.Itoa(w.version)
	s := w.truth(p)
	if s.pod = p.decode(); s.pod == nil {
		delete(w.pods, p.Name)
	}
	if s.pod == nil || s.ready && !s.kubeletDue {
		delete(w.disturbed, p.Name)
	}
	w.backlog = append(w.backlog, s)
}

func (w *world) deliver(changes int) {
	for _, s := range w.backlog[:changes] {
		if w.cache[s.name], w.seen = s, s.version; s.pod == nil {
			delete(w.cache, s.name)
		}
	}
	w.backlog = w.backlog[changes:]
}

func (w *world) step() {
	names := slices.Sorted(maps.Keys(w.pods))
	if len(names) == 0 {
		return
	}
	p := w.pods[names[w.random.IntN(len(names))]]
	switch roll := w.random.IntN(100); {
	case roll < 30:
		// Having turned ready last, it moves to the head of the queue.
		w.publish(p.sync().setReady(true, epoch.Add(time.Duration(w.version)*time.Second)))
	case roll < 32:
		w.publish(p.setReady(false, epoch))
	case roll < 33:
		p.Status.Phase = corev1.PodFailed
		w.publish(p)
	case roll < 35:
		w.publish(w.arrive([]*desired{w.from, w.to}[roll%2]))
	case roll < 70:
		w.deliver(min(len(w.backlog), w.random.IntN(3)))
	case roll < 72: // a new leader lists afresh and remembers nothing
		w.deliver(len(w.backlog))
		w.expectations = &expectations{}
	default:
		w.pass(true)
	}
}

func (w *world) pass(answersGetLost bool) *podGroups {
	if w.expectations.newest != "" && w.seen < must(strconv.Atoi(w.expectations.newest)) {
		return nil
	}
	var pods []*pod
	allowed := w.limit
	if w.percent {
		allowed = (w.limit*len(w.cache) + 99) / 100
	}
	w.peak = max(w.peak, allowed)
	for _, name := range slices.Sorted(maps.Keys(w.cache)) {
		s := w.cache[name]
		if pods = append(pods, s.pod); s.updated && (!s.ready || s.kubeletDue) {
			allowed--
		}
	}
	s := w.to.groupPods(pods)
	w.expectations.reconcile(s.matched)
	for _, write := range w.to.writes(s, writeInputs{now: epoch, unconfirmed: w.expectations.unconfirmed}) {
		if write.kind == upgradeWrite && w.cache[write.pod.name].ready {
			if allowed--; allowed < 0 {
				w.Fatalf("took ready pod %s beyond the budget", write.pod)
			}
		}
		w.write(write, answersGetLost && w.random.IntN(2) == 0)
	}
	return s
}

func (w *world) write(write podWrite, answerLost bool) {
	p := w.pods[write.pod.name]
	if p == nil || p.ResourceVersion != write.pod.resourceVersion || answerLost && w.random.IntN(5) == 0 {
		w.expectations.record(write, "")
		return
	}
	if write.kind == upgradeWrite && w.truth(p).ready {
		if w.disturbed[p.Name] = true; len(w.disturbed) > w.peak {
			w.Fatalf("%v are all down for the upgrade, but maxUnavailable is %d", w.disturbed, w.peak)
		}
	}
	if w.publish(p.patch(write.patch())); answerLost {
		w.expectations.record(write, "")
	} else {
		w.expectations.record(write, p.ResourceVersion)
	}
}

// finish lets every pod turn ready, and the rollout end.
func (w *world) finish() {
	for range 4 * (len(w.pods) + 1) {
		for _, name := range slices.Sorted(maps.Keys(w.pods)) {
			if s := w.truth(w.pods[name]); s.kubeletDue || !s.ready {
				w.publish(w.pods[name].sync())
			}
		}
		w.deliver(len(w.backlog))
		if s := w.pass(false); len(w.backlog) == 0 && w.to.progress(s, outlook{now: epoch}).ready() {
			return
		}
	}
	w.Fatalf("the rollout does not finish: %s", w.to.progress(w.pass(false), outlook{now: epoch}).message)
}

func TestRolloutKeepsItsBudgetAndFinishes(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range 120 {
				w.step()
			}
			w.finish()
			outdated := 0
			for _, p := range w.pods {
				s := w.truth(p)
				if !s.updated {
					outdated++
				}
				if app := p.Status.ContainerStatuses[len(p.Spec.Containers)-1]; app.RestartCount != 0 || !s.ready || s.kubeletDue {
					t.Errorf("%s ends as %+v, its app restarted %d times", p.Name, s, app.RestartCount)
				}
			}
			if outdated > w.kept {
				t.Errorf("%d pods are outdated, but the partition is %d", outdated, w.kept)
			}
		})
	}
}
