package rollout

import (
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/sidecar"
)

func TestNextPods(t *testing.T) {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	otherEnv := desiredFor(`containers: [{name: proxy, image: "proxy:1", env: [{name: A}]}]`)
	old := func(name string, labels ...string) *fakePod { return runningPod(name, v1, labels...) }
	down := func(p *fakePod) *fakePod { return p.setReady(false, epoch) }
	damaged := func(p *fakePod) { p.Annotations[sidecar.UpdateStateAnnotation] = "{" }
	type pods = []*fakePod
	for _, tc := range []struct {
		name, strategy string
		pods           pods
		want           string
	}{
		{"one at a time by default", "", pods{old("b"), old("a")}, "a"},
		{"paused", "paused: true", pods{down(old("a"))}, ""},
		{"NotUpdate", "type: NotUpdate", pods{down(old("a"))}, ""},
		{"an unknown type", "type: Rolling", pods{old("a")}, ""},
		{"an unreadable partition holds all", "partition: half", pods{old("a")}, ""},
		{"percentages round up", `maxUnavailable: 34%`, pods{old("a"), old("b"), old("c")}, "a b"},
		{"pods that are not ready are free", "", pods{old("a"), old("b"), down(old("c")), down(old("d"))}, "c d a"},
		{"an updated pod that is not ready costs", "", pods{old("a"), down(runningPod("b", v2)), down(old("c"))}, "c"},
		{"so does one that the kubelet has not restarted", "", pods{old("a"), old("b").upgradeTo(v2)}, ""},
		{"until it has", "", pods{old("a"), old("b").upgradeTo(v2).sync()}, "a"},
		{"an unsettled sidecar is not written again", "", pods{old("a").upgradeTo(desiredFor(cold("proxy:3")))}, ""},
		{"the partition keeps the last", "partition: 2, maxUnavailable: 9", pods{old("a"), old("b"), old("c"), runningPod("d", v2)}, "a"},
		{"the partition binds free pods too", "partition: 1", pods{down(old("a")), down(old("b"))}, "a"},
		{"the selector", "selector: {matchLabels: {canary: x}}", pods{old("a"), old("b", "canary=x")}, "b"},
		{"more than the image differs", "", pods{runningPod("a", otherEnv), old("b")}, "b"},
		{"damaged pods stop nothing", "", pods{old("a").with(damaged), down(runningPod("b", v2)).with(damaged), old("c")}, "c"},
		{
			"the walk stops at the first pod that cannot be paid for", "priorityStrategy: {orderPriority: [{orderedKey: k}]}",
			pods{old("a", "k=3"), old("b", "k=2"), down(old("c", "k=1"))}, "a",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			desired := desiredFor(cold("proxy:2") + ", updateStrategy: {" + tc.strategy + "}")
			if got := namesOf(desired.nextPods(groupsOf(desired, tc.pods...), noneUnconfirmed)); got != tc.want {
				t.Errorf("batch = %q, want %q", got, tc.want)
			}
		})
	}
}

func TestPartitionOf(t *testing.T) {
	for _, tc := range []struct {
		partition     string
		matched, want int
	}{{"3", 2, 3}, {"50%", 5, 3}, {"99%", 5, 4}, {"100%", 5, 5}, {"1%", 1, 1}, {"0%", 5, 0}, {"50%", 0, 0}} {
		if got := partitionOf(intstr.Parse(tc.partition), tc.matched); got != tc.want {
			t.Errorf("partition %s of %d = %d, want %d", tc.partition, tc.matched, got, tc.want)
		}
	}
}

func TestOrder(t *testing.T) {
	v1 := desiredFor(cold("proxy:1"))
	old := func(name string, labels ...string) *fakePod { return runningPod(name, v1, labels...) }
	for _, tc := range []struct {
		name, priority string
		pods           []*fakePod
		want           string
	}{
		{"least missed first", "", []*fakePod{
			old("a"),
			old("newer").with(func(p *fakePod) { p.CreationTimestamp.Time = epoch.Add(time.Hour) }),
			old("restarted").with(func(p *fakePod) { p.Status.ContainerStatuses[1].RestartCount = 2 }),
			old("recent").setReady(true, epoch.Add(time.Minute)),
			old("unready").setReady(false, epoch),
			old("unknown").with(func(p *fakePod) { p.Status.Phase = corev1.PodUnknown }),
			newPod("pending", v1),
			newPod("unscheduled", v1).with(func(p *fakePod) { p.Spec.NodeName = "" }),
		}, "unscheduled pending unknown unready recent restarted newer a"},
		{
			"weights add up",
			"weightPriority: [{weight: 50, matchSelector: {matchLabels: {p: x}}}, {weight: 30, matchSelector: {matchLabels: {q: x}}}, {weight: 30, matchSelector: {matchLabels: {r: x}}}]",
			[]*fakePod{old("a"), old("b", "q=x"), old("c", "p=x"), old("d", "q=x", "r=x")}, "d c b a",
		},
		{"order keys", "orderPriority: [{orderedKey: ring}, {orderedKey: zone}]", []*fakePod{
			old("a", "zone=99"), old("b", "ring=x"), old("c", "ring=r-009", "zone=100"), old("d", "ring=1-10"),
			old("e", "ring=99999999999999999999999"), old("f"),
		}, "f e d c b a"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			desired := desiredFor(cold("proxy:2") + ", updateStrategy: {priorityStrategy: {" + tc.priority + "}}")
			if got := namesOf(desired.upgradeOrder(groupsOf(desired, tc.pods...))); got != tc.want {
				t.Errorf("order = %q, want %q", got, tc.want)
			}
		})
	}
}

func TestScatter(t *testing.T) {
	// Each letter is a pod's value of the label; "-" has none.
	for _, tc := range []struct{ name, value, list, updated, want string }{
		{"even", "d", "ddd---", "", "d--d-d"},
		{"few with", "d", "ddd------", "", "d---d---d"},
		{"few without", "d", "ddddd--", "", "dd-dd-d"},
		{"leftovers", "d", "dddd----", "", "d-d-d--d"},
		{"one with", "d", "-d--", "", "-d--"},
		{"one without", "d", "-ddd", "", "-ddd"},
		{"a poorer list keeps the rhythm", "d", "dd---", "d", "-d--d"},
		{"a richer list sets its own", "d", "ddd--", "-", "d-d-d"},
		{"every value, commonest first", "*", "aabbb", "", "abbba"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			v1 := desiredFor(cold("proxy:1"))
			var all []*matchedPod
			for i, value := range tc.list + tc.updated {
				p := newPod(strconv.Itoa(i), v1, "k="+string(value))
				if value == '-' {
					delete(p.Labels, "k")
				}
				all = append(all, p.match(v1))
			}
			var got strings.Builder
			for _, m := range scatter(all[:len(tc.list)], all, []scatterTerm{{"k", tc.value}}) {
				got.WriteString((m.labels.Get("k") + "-")[:1])
			}
			if got.String() != tc.want {
				t.Errorf("scattered = %s, want %s", &got, tc.want)
			}
		})
	}
}

func TestOnlyPodsWithEveryContainerAreMatched(t *testing.T) {
	two := `containers: [{name: proxy, image: "proxy:1"}, {name: extra, image: "extra:1"}]`
	for _, tc := range []struct {
		name, injected, set string
		matched             int
	}{
		{"a container was added", cold("proxy:1"), two, 0},
		{"a container was removed", two, cold("proxy:1"), 1},
		{"cold became hot", cold("proxy:1"), hot("proxy:1"), 0},
		{"a native sidecar was added", cold("proxy:1"), cold("proxy:1") + `, initContainers: [{name: n1, image: i, restartPolicy: Always}]`, 1},
	} {
		s := groupsOf(desiredFor(tc.set), runningPod("a", desiredFor(tc.injected)))
		if len(s.matched) != tc.matched || len(s.notUpgradable) != tc.matched || len(s.incomplete) != 1-tc.matched {
			t.Errorf("%s: %d matched, %d not upgradable, %d incomplete", tc.name, len(s.matched), len(s.notUpgradable), len(s.incomplete))
		}
	}
}

func TestAnUnconfirmedWriteKeepsItsPlace(t *testing.T) {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	a, b := runningPod("a", v1), runningPod("b", v1)
	var l expectations
	l.record(podWrite{kind: upgradeWrite, pod: b.decode()}, "")
	for _, want := range []string{"b", "a"} {
		s := groupsOf(v2, a, b)
		l.reconcile(s.matched)
		if got := namesOf(v2.nextPods(s, l.unconfirmed)); got != want {
			t.Errorf("with b at version %s the batch is %q, want %q", b.ResourceVersion, got, want)
		}
		b.ResourceVersion = "2"
	}
}
