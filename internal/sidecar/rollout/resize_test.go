package rollout

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

func sized(image, resources string) string {
	return `containers: [{name: proxy, image: "` + image + `", resources: {` + resources + `}}]`
}

func TestWhatAChangeOfResourcesTakes(t *testing.T) {
	const small, guaranteed = "requests: {cpu: 100m}, limits: {memory: 64Mi}", "requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}"
	appHas := func(resources string) func(*fakePod) {
		return func(p *fakePod) { must(p, fromYAML("{"+resources+"}").Value().Decode(&p.Spec.Containers[1].Resources)) }
	}
	for _, tc := range []struct {
		name, from string
		pod        func(*fakePod)
		to, want   string
	}{
		{"a request", "requests: {cpu: 100m}", nil, sized("proxy:1", "requests: {cpu: 0.2}"), `{"requests":{"cpu":"200m"}}`},
		{"a limit brings its request", small, nil, sized("proxy:2", "requests: {cpu: 100m}, limits: {memory: 1Gi}"), `{"limits":{"memory":"1Gi"},"requests":{"cpu":"100m","memory":"1Gi"}}`},
		{"a LimitRange's value stays", "requests: {cpu: 100m}", func(p *fakePod) {
			p.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("1")}
		}, sized("proxy:1", "requests: {cpu: 200m}"), `{"limits":{"cpu":"1"},"requests":{"cpu":"200m"}}`},
		{"so does the pod's own wish", "requests: {cpu: 100m}", func(p *fakePod) {
			p.Annotations[sidecar.ResourcesAnnotationPrefix+"proxy"] = "requests: {cpu: 100m}"
		}, sized("proxy:1", "requests: {cpu: 200m, memory: 1Mi}"), `{"requests":{"cpu":"100m","memory":"1Mi"}}`},
		{"a policy", "requests: {cpu: 100m}", appHas("requests: {cpu: 2}"),
			`containers: [{name: proxy, image: "proxy:1", resourcesPolicy: {resourcesExpr: {requests: {cpu: cpu/4}}}}]`, `{"requests":{"cpu":"500m"}}`},
		{"a removed limit", small, nil, sized("proxy:1", "requests: {cpu: 100m}"), `a memory request or limit of "proxy" was removed`},
		{"from BestEffort", "", nil, sized("proxy:1", small), "QoS class would change from BestEffort to Burstable"},
		{"from Guaranteed", guaranteed, appHas(guaranteed), sized("proxy:1", strings.Replace(guaranteed, "cpu: 1", "cpu: 500m", 1)), "from Guaranteed to Burstable"},
		{"another resource", "requests: {cpu: 100m}", nil, sized("proxy:1", "requests: {cpu: 200m, ephemeral-storage: 1Gi}"), `resources of "proxy" changed`},
		{"another field too", "requests: {cpu: 100m}", nil, strings.Replace(sized("proxy:1", small), "name:", "args: [x], name:", 1), "args and resources"},
	} {
		p := runningPod("a", desiredFor(sized("proxy:1", tc.from)))
		if tc.pod != nil {
			p.with(tc.pod)
		}
		d := desiredFor(tc.to)
		m := p.match(d)
		got := d.whyRecreate(m)
		if m.change == newResources {
			got = string(jsondoc.Encode(m.resize.containers[0].resources))
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%s: %s, want %s", tc.name, got, tc.want)
		}
	}
	lost := desiredFor(sized("proxy:1", "requests: {cpu: 200m}")).withoutRevisions()
	if m := runningPod("a", desiredFor(sized("proxy:1", "requests: {cpu: 100m}"))).match(lost); m.change != recreate {
		t.Errorf("with its revision lost, a pod needs change %d", m.change)
	}
}

func TestAResizeFromStartToEnd(t *testing.T) {
	from, to := desiredFor(sized("proxy:1", "requests: {cpu: 100m}")), desiredFor(sized("proxy:2", "requests: {cpu: 200m}"))
	a, b := runningPod("a", from), runningPod("b", from)
	expect := func(d *desired, want string) {
		t.Helper()
		if got := carryOut(planFor(d, a, b), a, b); got != want {
			t.Fatalf("wrote %q, want %q", got, want)
		}
	}
	expect(to, "prepare a")
	expect(to, "resize a")
	expect(to, "upgrade a")
	expect(to, "")
	a.sync()
	expect(to, "release a")
	if m := a.match(to); m.change != upToDate || m.revision.imagelessHash != to.ImagelessHash || a.images() != "proxy:2 app:1" {
		t.Fatalf("pod a ends with %s and %v", a.images(), a.Annotations)
	}
	// The set goes back between b's resize and its hashes, which are therefore right again.
	expect(to, "prepare b")
	expect(to, "resize b")
	expect(from, "resize b")
	expect(from, "upgrade b")
	if cpu := b.Spec.Containers[0].Resources.Requests.Cpu().String(); cpu != "100m" || b.images() != "proxy:1 app:1" {
		t.Errorf("pod b ends with %s and %s", cpu, b.images())
	}
}

func TestAResizeThatDoesNotFitHoldsUpNoOtherPod(t *testing.T) {
	from, to := desiredFor(sized("proxy:1", "requests: {cpu: 100m}")), desiredFor(sized("proxy:1", "requests: {cpu: 9}"))
	a, b := runningPod("a", from), runningPod("b", from)
	for range 3 {
		carryOut(planFor(to, a, b), a, b)
	}
	a.Status.Conditions = append(a.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Status: "True", Reason: "Infeasible"})
	for _, want := range []string{"release a", "prepare b"} {
		if got := carryOut(planFor(to, a, b), a, b); got != want {
			t.Fatalf("wrote %q, want %q", got, want)
		}
	}
	if p := planFor(to, a); p.progress.ready() || p.pods.updatedReady != 0 || !strings.Contains(p.progress.message, "shop/a: the resize of container \"proxy\" is pending (Infeasible)") {
		t.Errorf("%d pods are ready, and the set says %v", p.pods.updatedReady, p.progress)
	}
}

func TestOnlyAResizeThatRestartsNeedsADisruptionBudget(t *testing.T) {
	const restarting = "resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}], name:"
	spec := func(image, resources string) string {
		return strings.Replace(sized(image, resources), "name:", restarting, 1)
	}
	for to, want := range map[string]string{
		spec("proxy:1", "requests: {cpu: 2, memory: 1Gi}"): "a",
		spec("proxy:1", "requests: {cpu: 1, memory: 2Gi}"): "",
		spec("proxy:2", "requests: {cpu: 2, memory: 1Gi}"): "",
	} {
		d := desiredFor(to)
		s := snapshotOf(d, runningPod("a", desiredFor(spec("proxy:1", "requests: {cpu: 1, memory: 1Gi}"))))
		s.budgetsIn = func(string) []*disruptionBudget { return []*disruptionBudget{{webBudget, webSelector, 0}} }
		if got := stepped(d.plan(s)); got != want {
			t.Errorf("%s: stepped %q, want %q", to, got, want)
		}
	}
}

// The controller before this one could not resize, and left the change undone.
func TestAnInheritedChangeRestartsNoSidecar(t *testing.T) {
	p := runningPod("a", desiredFor(sized("proxy:1", "requests: {cpu: 100m}")))
	for _, stored := range []string{"{observedGeneration: 2, notUpgradablePods: 1, conditions: [{type: Ready}]}", "{observedGeneration: 2}"} {
		for image, want := range map[string]string{"proxy:1": "a", "proxy:2": ""} {
			set := jsondoc.Edit(setJSON(sized(image, "requests: {cpu: 200m}")).Value())
			set.Set(jsondoc.Path{"status"}, fromYAML(stored))
			for range 2 { // the second time with the status that the first one stored
				plan := planFor(desiredFrom(set.Raw()), p)
				if got := stepped(plan); got != want {
					t.Errorf("%s, %s: stepped %q, want %q", stored, image, got, want)
				}
				st := plan.Status
				plan.fillStatus(&st)
				setConditions(&st, 2, plan.progress, epoch)
				set.Set(jsondoc.Path{"status"}, jsondoc.Encode(st))
			}
			set.Set(jsondoc.Path{"metadata", "generation"}, jsondoc.Int(3))
			if got := stepped(planFor(desiredFrom(set.Raw()), p)); got != "a" {
				t.Errorf("%s, %s: after an edit, stepped %q", stored, image, got)
			}
		}
	}
}
