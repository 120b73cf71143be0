package daemonset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/kube"
)

func TestPlanRollout(t *testing.T) {
	for _, tc := range []struct {
		name, budget string
		nodes        []string
		want         string
	}{
		{"within the budget", "2", []string{"", "", ""}, "ab"},
		{"nothing to do", "100%", []string{"current", "same-generation"}, ""},
		{"offline nodes neither block nor lose pods", "1", []string{"offline", "offline unready", "offline current unready", ""}, "d"},
		{"a node that went offline under a new pod keeps its place", "1", []string{"offline started unready", ""}, ""},
		{"even if that pod is deleted", "1", []string{"offline started unready terminating", ""}, ""},
		{"or has another beside it", "1", []string{"offline started unready twin", ""}, ""},
		{"but not if the pod was available", "1", []string{"offline started", ""}, "b"},
		{"or never started", "1", []string{"offline same-generation unready", ""}, "b"},
		{"or the Node is deleted", "1", []string{"gone started unready", ""}, "b"},
		{"a pod whose node is gone", "1", []string{"gone", ""}, "b"},
		{"a pod stuck terminating on an offline node", "1", []string{"offline terminating", ""}, "b"},
		{"a percentage counts offline nodes and rounds up", "25%", []string{"offline", "", "", "", ""}, "bc"},
		{"a percentage counts nodes that lack their pod", "50%", []string{"empty", "", ""}, "b"},
		{"a percentage leaves out nodes that want no pod", "50%", []string{"empty offline", "empty unselected", "", ""}, "c"},
		{"a node without its pod is down", "1", []string{"empty", ""}, ""},
		{"a terminating pod is down", "1", []string{"terminating", ""}, ""},
		{"a terminating pod beside a current one", "1", []string{"terminating twin", ""}, "b"},
		{"several pods are down", "1", []string{"twin", ""}, ""},
		{"a delete that the cache lacks is down", "2", []string{"deleted", "", ""}, "b"},
		{"a delete in doubt is tried again first", "1", []string{"", "young", "unconfirmed"}, "c"},
		{"deletes in doubt may all have happened", "2", []string{"unconfirmed", "unconfirmed", "empty"}, ""},
		{"a delete in doubt is down after a rollback too", "1", []string{"current unconfirmed", ""}, ""},
		{"a refused delete goes last", "1", []string{"refused", ""}, "b"},
		{"a new pod that is not Ready is down", "1", []string{"current unready", ""}, ""},
		{"a young new pod is down", "1", []string{"current young", ""}, ""},
		{"old pods that are not Ready go at once, and are down", "1", []string{"unready", "unready", ""}, "ab"},
		{"young old pods go within the budget", "1", []string{"young", "young", "young"}, "a"},
		{"a young old pod waits if the budget is spent", "1", []string{"young", "current unready"}, ""},
		{"a young old pod holds up available ones", "2", []string{"", "", "young"}, "ca"},
		{"a Ready pod that would not come back stays", "1", []string{"unselected", ""}, "b"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got strings.Builder
			for _, p := range planRollout(scene(tc.budget, tc.nodes...)).replace {
				got.WriteString(p.Name)
			}
			if got.String() != tc.want {
				t.Errorf("deletes %q, want %q", got.String(), tc.want)
			}
		})
	}
}

func TestOTADeletesNothing(t *testing.T) {
	v := scene("100%", "", "unready")
	v.ds.strategy = ota
	if p := planRollout(v); len(p.replace) > 0 {
		t.Errorf("deletes %v", p.replace)
	}
}

func TestPlanWakesWhenMinReadySecondsRunsOut(t *testing.T) {
	if p := planRollout(scene("1", "current young", "")); p.wakeAt.Sub(epoch) != 7*time.Second {
		t.Errorf("wakes in %v, want 7s", p.wakeAt.Sub(epoch))
	}
}

func TestPlanIsCappedAndIgnoresOrder(t *testing.T) {
	v := fleet(1000)
	v.ds.budget = budget{intstr.FromString("100%")}
	first := planRollout(v).replace
	slices.Reverse(v.pods)
	if again := planRollout(v).replace; len(first) != maxWritesPerSync || !slices.Equal(first, again) {
		t.Errorf("deletes %d pods, or others when they come in another order", len(first))
	}
}

func TestExpectations(t *testing.T) {
	p := &pod{Identity: kube.Identity{UID: "u", Version: "1"}}
	l := expectations{}
	l.record(p, unconfirmed, epoch)
	l.record(p, refused, epoch)
	if got := l.pending([]*pod{p}, epoch).outcome(p); got != unconfirmed {
		t.Errorf("a refusal turned a doubt into outcome %d", got)
	}
	if left := l.pending([]*pod{p}, epoch.Add(unconfirmedTimeout)); len(left) > 0 {
		t.Errorf("%v is in doubt for good", left)
	}
	if left := l.pending([]*pod{{Identity: kube.Identity{UID: "u", Version: "2"}}}, epoch); len(left) > 0 {
		t.Errorf("a newer version left %v pending", left)
	}
}

func TestSummary(t *testing.T) {
	p := &plan{total: 44}
	p.nodes.add(nodesByState{updated: make([]string, 41), offline: {"edge-12", "edge-7"}})
	p.nodes.add(nodesByState{offline: {"edge-9"}})
	if got, want := p.summary(5), "41 of 44 nodes updated; waiting for edge-7, edge-9, edge-12 (not ready)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	got := planRollout(scene("1", "current", "empty", "", "", "")).summary(2)
	if want := "1 of 5 nodes updated; waiting for b (no pod); c, d and 1 more (outdated)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgressEvents(t *testing.T) {
	var g progress
	done, begun := planRollout(scene("1", "current")), planRollout(scene("1", ""))
	for i, step := range []struct {
		plan        *plan
		after, wait time.Duration
		speaks      bool
	}{
		{done, 0, 0, false},
		{begun, 0, 0, true},
		{done, time.Second, announceEvery - time.Second, false},
		{done, announceEvery, 0, true},
		{done, time.Hour, 0, false},
	} {
		if text, wait := g.nextEvent(step.plan, epoch.Add(step.after)); (text != "") != step.speaks || wait != step.wait {
			t.Errorf("step %d: said %q and waits %v", i, text, wait)
		}
	}
}

func TestStalled(t *testing.T) {
	var g progress
	limit := stallAfter + 10*time.Second
	for i, step := range []struct {
		nodes []string
		after time.Duration
		want  bool
	}{
		{[]string{"", "", ""}, 0, false},
		{[]string{"current unready", "", ""}, limit - 1, false},
		{[]string{"current unready", "", ""}, limit, true},
		{[]string{"current", "", ""}, limit, false},
		{[]string{"current unready", "", ""}, limit + 1, false},
		{[]string{"current", "", ""}, 2 * limit, true}, // flapping is no progress
		{[]string{"current", "offline", "offline"}, 9 * limit, false},
		{[]string{"current", "", "offline"}, 20 * limit, false},
	} {
		v := scene("1", step.nodes...)
		v.now = epoch.Add(step.after)
		if got, _ := g.stalled(v, planRollout(v)); got != step.want {
			t.Errorf("step %d: stalled is %v", i, got)
		}
	}
}

// fleet is a rollout that is half done, with one node in twenty offline, in no order.
func fleet(size int) *view {
	v := scene("10%")
	v.ds.placement = placementOf(&corev1.PodSpec{NodeSelector: map[string]string{"site": "edge"}})
	random := rand.New(rand.NewPCG(1, 2))
	for _, i := range random.Perm(size) {
		v.nodes = append(v.nodes, &node{name: unique.Make(fmt.Sprint("edge-", i)), ready: i%20 != 0, labels: edgeLabels})
	}
	for _, i := range random.Perm(size) {
		v.pods = append(v.pods, &pod{
			Identity: kube.Identity{UID: types.UID(fmt.Sprint(i)), Version: "1"},
			node:     unique.Make(fmt.Sprint("edge-", i)), sharedTraits: ofRevision([]string{"old", "new"}[i%2], ""),
			ready: true, readyChanged: epoch.Add(-time.Hour),
		})
	}
	return v
}

// BenchmarkPlan shows linear growth as a level ns/node.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{500, 1000, 2500, 5000} {
		b.Run(fmt.Sprint("nodes=", size), func(b *testing.B) {
			v := fleet(size)
			b.ReportAllocs()
			for b.Loop() {
				if p := planRollout(v); len(p.replace) != min(size/10, maxWritesPerSync) || p.summary(namesInEvent) == "" {
					b.Fatalf("deletes %d pods", len(p.replace))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/node")
		})
	}
}

func TestCutOff(t *testing.T) {
	condition := func(kind, status string, second int) string {
		return fmt.Sprintf("{type: %s, status: %q, lastTransitionTime: %q}", kind, status, epoch.Add(time.Duration(second)*time.Second).Format(time.RFC3339))
	}
	ready, lost := condition("Ready", "True", 0)+","+condition("ContainersReady", "True", 0), condition("ContainersReady", "True", 0)+","+condition("Ready", "False", 90)
	never := condition("Ready", "False", 55) + "," + condition("ContainersReady", "False", 55)
	// The node is marked not ready at second 50, and the test looks an hour later.
	for name, tc := range map[string]struct {
		minReady   int
		generation string
		versions   []string // the pod's conditions, as the cache sees them in turn
		want       bool
	}{
		"never Ready": {0, "2", []string{never}, true},
		"never Ready, but the template has changed": {0, "3", []string{never}, false},
		"Ready, with no minReadySeconds":            {0, "2", []string{lost}, false},
		"Ready for long enough":                     {50, "2", []string{lost}, false},
		"Ready for too short a time":                {60, "2", []string{lost}, true},
		"too short, and still shown as Ready":       {60, "2", []string{ready}, true},
		"available until a clean shutdown":          {50, "2", []string{ready, never, never}, false},
		"too short before a clean shutdown":         {60, "2", []string{ready, never}, true},
	} {
		f := filled(t, nil)
		for _, conditions := range tc.versions {
			f.env.Stores.Put(parse(t, strings.NewReplacer(`conditions: [{type: Ready, status: "True"}]`, "phase: Running, conditions: ["+conditions+"]",
				"labels: {", "labels: {pod-template-generation: '2', ").Replace(podYAML("a", "new"))))
		}
		v := &view{ds: &daemonSet{templateGeneration: tc.generation, minReady: time.Duration(tc.minReady) * time.Second}, now: epoch.Add(time.Hour)}
		if got := v.isCutOff(f.pods.List()[0], &node{readyChanged: epoch.Add(50 * time.Second)}); got != tc.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestANodeChangeIsSkippedOnlyIfThePlanStaysTheSame(t *testing.T) {
	skipped := 0
	nodeWords := []string{"", "offline", "unselected", "offline unselected", "gone"}
	for _, podWords := range []string{"", "empty", "unready", "current", "started", "started young", "started unready", "started terminating", "started twin"} {
		for _, from := range nodeWords {
			for _, to := range nodeWords {
				was, now := scene("1", podWords+" "+from), scene("1", podWords+" "+to)
				if was.isAffectedBy(append(was.nodes, nil)[0], append(now.nodes, nil)[0], was.pods) {
					continue
				}
				if from != to {
					skipped++
				}
				if a, b := planRollout(was), planRollout(now); a.summary(1) != b.summary(1) || a.down != b.down {
					t.Errorf("%q, from %q to %q: the plan goes from %q to %q", podWords, from, to, a.summary(1), b.summary(1))
				}
			}
		}
	}
	if skipped < 30 {
		t.Errorf("only %d changes were skipped", skipped)
	}
}

func TestReport(t *testing.T) {
	for _, tc := range []struct {
		nodes         []string
		states        string
		done, stalled bool
	}{
		{[]string{"current", "offline"}, "updated held", true, false},
		{[]string{"current young", "", "empty"}, "updating outdated missing", false, false},
		{[]string{"current unready", ""}, "updating outdated", false, true},
		{[]string{"offline started unready", "current"}, "failed updated", false, true},
	} {
		v := scene("1", tc.nodes...)
		var states []string
		for _, item := range v.items() {
			states = append(states, string(item.State))
		}
		if r := v.rollout(); strings.Join(states, " ") != tc.states || r.Done != tc.done || r.Stalled != tc.stalled {
			t.Errorf("%q: got %v and %+v", tc.nodes, states, r)
		}
	}
}
