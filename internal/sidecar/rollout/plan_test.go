package rollout

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

func TestNextPods(t *testing.T) {
	v1, v2, bad := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2")), desiredFor(cold("broken:2"))
	old := func(name string, labels ...string) *fakePod { return runningPod(name, v1, labels...) }
	gateCloses := func(at time.Duration) func(*fakePod) { return func(p *fakePod) { p.setReady(false, epoch.Add(at)) } }
	damaged := func(p *fakePod) { p.Annotations[sidecar.UpdateStateAnnotation] = "{" }
	ofOtherSet := func(p *fakePod) {
		p.Annotations[sidecar.InjectedAnnotation] = "log,mesh"
		p.Annotations[stepsAnnotation] = `{"mesh":{"open":true,"pod":"b","wasReady":true}}`
	}
	appEnds := func(p *fakePod) {
		p.with(inJob).with(unready("app", "", epoch)).status("app").State.Terminated = &corev1.ContainerStateTerminated{}
	}
	older := func(p *fakePod) { p.CreationTimestamp.Time = epoch.Add(-time.Hour) }
	const byK = "priorityStrategy: {orderPriority: [{orderedKey: k}]}"
	type pods = []*fakePod
	for _, tc := range []struct {
		name, strategy string
		pods           pods
		want           string
	}{
		{"one at a time by default", "", pods{old("b"), old("a")}, "a"},
		{"paused", "paused: true", pods{old("a").with(appCrashes)}, ""},
		{"NotUpdate", "type: NotUpdate", pods{old("a").with(appCrashes)}, ""},
		{"an unknown type", "type: Rolling", pods{old("a")}, ""},
		{"an unknown policy", "podUpdatePolicy: Recreate", pods{old("a")}, ""},
		{"an unreadable partition holds all", "partition: half", pods{old("a")}, ""},
		{"percentages round up", `maxUnavailable: 34%`, pods{old("a"), old("b"), old("c")}, "a b"},
		{"the partition keeps the last", "partition: 2, maxUnavailable: 9", pods{old("a"), old("b"), old("c"), runningPod("d", v2)}, "a"},
		{"the partition binds free pods too", "partition: 1", pods{old("a").with(appCrashes), old("b").with(appCrashes)}, "a"},
		{"the selector", "selector: {matchLabels: {canary: x}}", pods{old("a"), old("b", "canary=x")}, "b"},
		{"more than the image differs", "", pods{runningPod("a", desiredFor(withEnv)), old("b")}, "b"},
		{"damaged pods stop nothing", "", pods{old("a").with(damaged), old("b").upgradeTo(v2).with(damaged), old("c")}, "c"},

		{"a pod with an unready container is free", "", pods{old("a"), old("b"), old("c").with(appCrashes), newPod("d", v1)}, "d c a"},
		{"a false Ready condition makes nothing free", "", pods{old("a").with(gateCloses(0)), old("b").with(gateCloses(0))}, "a"},
		{"free steps go on when the room is spent", byK, pods{old("a", "k=3"), old("b", "k=2"), old("c", "k=1").with(appCrashes)}, "c a"},
		{"a pod is charged until the kubelet acts", "", pods{old("a"), old("b").upgradeTo(v2)}, ""},
		{"and until it is released", "", pods{old("a"), old("b").upgradeTo(v2).sync()}, ""},
		{"whatever it is down for", "", pods{old("a"), old("b").upgradeTo(v2).sync().with(onDeadNode)}, ""},
		{"an edit frees nothing", "", pods{old("a"), old("b").upgradeTo(bad).sync()}, "b"},
		{"nor does it for a pod that was created broken", "", pods{old("a"), runningPod("b", bad)}, "b"},
		{"an awaited sidecar is not written again", "", pods{old("a").upgradeTo(desiredFor(cold("proxy:3")))}, ""},
		{"another set's step is charged, and makes ours free", "", pods{old("a"), old("b").with(ofOtherSet)}, "b"},
		{"a free step charges nothing", "", pods{old("a"), old("b").with(appCrashes).upgradeTo(v2), newPod("c", v1).upgradeTo(v2)}, "a"},
		{"an updated pod's own app is not charged", "", pods{old("a"), runningPod("b", v2).with(appCrashes)}, "a"},
		{"its sidecar is, if it cannot run", "", pods{old("a"), runningPod("b", v2).with(appCrashes).with(pullFails)}, ""},
		{"or is unready beside a ready app", "", pods{old("a"), runningPod("b", v2).with(unready("proxy", "", epoch))}, ""},
		{"but not on a dead node", "", pods{old("a"), runningPod("b", v2).with(pullFails).with(onDeadNode)}, "a"},
		{"nor after the app has ended", "", pods{old("a"), runningPod("b", v2).with(pullFails).with(appEnds)}, "a"},
		{"a dead node is passed over", "", pods{old("a").with(onDeadNode), old("b")}, "b"},
		{"so is a Job", "", pods{old("a").with(inJob), old("b")}, "b"},
		{"but they keep their place in the partition", "partition: 1", pods{old("a").with(onDeadNode), old("b")}, ""},

		{"an earlier release's write is charged", "", pods{old("a"), old("b").upgradeTo(v2).with(withoutSteps)}, ""},
		{"so is OpenKruise's", "", pods{old("a"), old("b").upgradeTo(v2).with(byOpenKruise)}, ""},
		{"and their bad image after an edit", "", pods{old("a"), old("b").upgradeTo(bad).sync().with(byOpenKruise).with(inJob)}, ""},
		{"and a pod that fell at their write", "", pods{old("a"), old("b").upgradeTo(v2).sync().with(withoutSteps).with(older).with(gateCloses(time.Minute))}, ""},
		{"but not a new copy of an upgraded pod", "", pods{old("a"), old("b").upgradeTo(v2).sync().with(withoutSteps).with(gateCloses(0))}, "a"},
		{"nor one that fell much later", "", pods{old("a"), old("b").upgradeTo(v2).sync().with(withoutSteps).with(older).with(gateCloses(time.Hour))}, "a"},
		{"nor one that was down before", "", pods{old("a"), old("b").with(onDeadNode).upgradeTo(v2).with(withoutSteps)}, "a"},
		{"nor one that is done", "", pods{old("a"), old("b").upgradeTo(v2).sync().with(withoutSteps)}, "a"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := desiredFor(cold("proxy:2") + ", updateStrategy: {" + tc.strategy + "}")
			if got := stepped(planFor(d, tc.pods...)); got != tc.want {
				t.Errorf("stepped %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAJobsNativeSidecarIsUpgraded(t *testing.T) {
	// Injection has made this set's container native, because it ends with the Job.
	p := runningPod("a", desiredFor(cold("proxy:1"))).with(inJob).with(func(p *fakePod) {
		p.Spec.InitContainers, p.Spec.Containers = p.Spec.Containers[:1], p.Spec.Containers[1:]
		p.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		p.Status.InitContainerStatuses, p.Status.ContainerStatuses = p.Status.ContainerStatuses[:1], p.Status.ContainerStatuses[1:]
	})
	if got := carryOut(planFor(desiredFor(cold("proxy:2")), p), p); got != "upgrade a" || p.images() != "proxy:2 app:1" || len(p.Spec.Containers) != 1 {
		t.Errorf("wrote %q, and the pod has %s", got, p.images())
	}
}

func TestAnUpgradeTakesTwoWrites(t *testing.T) {
	p, v2 := runningPod("a", desiredFor(cold("proxy:1"))), desiredFor(cold("proxy:2"))
	for _, want := range []string{"upgrade a", "release a", ""} {
		if got := carryOut(planFor(v2, p), p); got != want {
			t.Fatalf("wrote %q, want %q", got, want)
		}
		p.sync()
	}
	if got := p.decode().revisions[0]; got.upgradability != canUpgrade || got.step.Open {
		t.Errorf("the pod ends with %+v", got)
	}
}

func TestAStepIsClosedAfterItsSetLetsGoOfThePod(t *testing.T) {
	v2 := desiredFor(hot("proxy:2"))
	for name, d := range map[string]*desired{"relabelled": v2, "deleted": absentSet("log")} {
		p := runningPod("a", desiredFor(hot("proxy:1"))).upgradeTo(v2)
		p.Labels["app"] = "other"
		for _, want := range []string{"", "release a", ""} {
			if got := carryOut(planFor(d, p), p); got != want {
				t.Errorf("%s: wrote %q, want %q", name, got, want)
			}
			p.sync()
		}
	}
}

func TestMinReadySeconds(t *testing.T) {
	const strategy = ", updateStrategy: {minReadySeconds: 10}"
	v1, v2 := desiredFor(cold("proxy:1")+strategy), desiredFor(cold("proxy:2")+strategy)
	p, state := runningPod("a", v1).upgradeTo(v2).sync(), &planState{}
	expect := func(d *desired, second int, want string) {
		t.Helper()
		s := snapshotOf(d, p)
		s.now, s.planState = epoch.Add(time.Duration(second)*time.Second), state
		plan := newExpectations().plan(d, nil, func() *snapshot { return s })
		got := plan.progress.reason + " until " + plan.replanAt.Sub(epoch).String()
		if len(plan.writes) > 0 {
			got = string(plan.writes[0].kind)
		}
		if got != want {
			t.Errorf("at %d s: %s, want %s", second, got, want)
		}
	}
	expect(v2, 100, "Progressing until 1m50s") // the pod's own times do not count
	expect(v2, 109, "Progressing until 1m50s")
	p.status("proxy").RestartCount++
	expect(v2, 110, "Progressing until 2m0s")
	p.setReady(true, epoch.Add(time.Minute))
	expect(v2, 115, "Progressing until 2m5s")
	expect(v1, 116, "upgrade") // going back does not wait
	expect(v2, 117, "Progressing until 2m7s")
	expect(v2, 127, "release")
}

func TestDisruptionBudgets(t *testing.T) {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	db := func(name string) *fakePod { return runningPod(name, v1, "role=db") }
	pdb := func(selector string, allowed, generation int) jsondoc.Raw {
		return fromYAML(fmt.Sprintf("{metadata: {generation: %d}, spec: {selector: %s}, status: {observedGeneration: 1, disruptionsAllowed: %d}}", generation, selector, allowed))
	}
	const dbs = "{matchLabels: {role: db}}"
	type pods = []*fakePod
	three := pods{db("a"), db("b"), runningPod("c", v1)}
	for _, tc := range []struct {
		name, strategy string
		budgets        []jsondoc.Raw
		pods           pods
		want, message  string
	}{
		{"room for one", "", []jsondoc.Raw{pdb(dbs, 1, 1)}, three, "a c", ""},
		{"no room", "", []jsondoc.Raw{pdb(dbs, 0, 1)}, three, "c", "pod shop/a (and 1 more) is held: PodDisruptionBudget shop/quorum allows no disruption"},
		{"a status that is behind", "", []jsondoc.Raw{pdb(dbs, 5, 2)}, three, "c", "shop/quorum"},
		{"every budget counts", "", []jsondoc.Raw{pdb(dbs, 2, 1), pdb("{}", 1, 1)}, three, "a", ""},
		{"no selector selects nothing", "", []jsondoc.Raw{pdb("null", 0, 1)}, three, "a b c", ""},
		{"a huge one may select anything", "", []jsondoc.Raw{pdb("{matchLabels: {k: "+strings.Repeat("v", 9000)+"}}", 0, 1)}, three, "", "shop/quorum"},
		{"ignored", "ignorePodDisruptionBudgets: true", []jsondoc.Raw{pdb(dbs, 0, 1)}, three, "a b c", ""},
		{"an open step uses room", "", []jsondoc.Raw{pdb(dbs, 1, 1)}, pods{db("a"), db("b").upgradeTo(v2)}, "", "waiting for pod shop/b"},
		{"also in a pod of another set", "", []jsondoc.Raw{pdb(dbs, 1, 1)}, pods{db("a"), db("b").upgradeTo(v2).with(func(p *fakePod) { p.Labels["app"] = "other" })}, "", "shop/quorum"},
		{"a pod that is not Ready needs none", "", []jsondoc.Raw{pdb(dbs, 0, 1)}, pods{db("a").setReady(false, epoch)}, "a", ""},
		{"nor one that has paid", "", []jsondoc.Raw{pdb(dbs, 0, 1)}, pods{db("a").upgradeTo(desiredFor(cold("proxy:3"))).sync()}, "a", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := desiredFor(cold("proxy:2") + ", updateStrategy: {maxUnavailable: 9, " + tc.strategy + "}")
			var budgets []*disruptionBudget
			for _, raw := range tc.budgets {
				if b, keep := decodeDisruptionBudget(kube.Key{Namespace: "shop", Name: "quorum"}, raw.Value()); keep {
					budgets = append(budgets, b)
				}
			}
			s := snapshotOf(d, tc.pods...)
			s.budgetsIn = func(string) []*disruptionBudget { return budgets }
			if p := d.plan(s); stepped(p) != tc.want || !strings.Contains(p.progress.message, tc.message) {
				t.Errorf("stepped %q and says %q, want %q and %q", stepped(p), p.progress.message, tc.want, tc.message)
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
			if got := namesOf(planFor(desired, tc.pods...).queue); got != tc.want {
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
		p := planFor(desiredFor(tc.set+", updateStrategy: {partition: 9}"), runningPod("a", desiredFor(tc.injected)))
		if g := p.pods; len(g.matched) != tc.matched || g.notUpgradable != tc.matched || g.incomplete != 1-tc.matched {
			t.Errorf("%s: %d matched, %d not upgradable, %d incomplete", tc.name, len(g.matched), g.notUpgradable, g.incomplete)
		}
		if lacks := tc.name != "a container was removed"; lacks != (p.progress.reason == reasonRecreate) {
			t.Errorf("%s: %v", tc.name, p.progress)
		}
	}
}
