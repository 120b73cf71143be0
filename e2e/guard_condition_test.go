package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/guard"
)

// The words are few so that rules and pods meet, and alike so that a test of
// prefixes or substrings would show.
var (
	guardNamespaces = []string{"a", "ab", "b", "0", "app", "c"}
	guardKeys       = []string{"app", "a", "example.com/app", "0"}
	guardValues     = []string{"", "a", "ab", "app", "0"}
	guardMarks      = []string{"example.com/list", "example.com/state"}
	guardChoices    = []string{"", "true", "a", "a/b", "app"}
	guardItems      = []string{"a", "ab", "b.c"}
)

const guardChoiceKey = "example.com/inject"

// A guardRig puts conditions into the shipped guard, which nothing answers.
type guardRig struct {
	*cluster.Cluster
	loads int
}

func newGuardRig(t testing.TB) *guardRig {
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features(), NoControllers: true, NoGraft: true})
	c.Delete("mutatingwebhookconfiguration/graft-pods")
	c.Patch("validatingwebhookconfiguration/graft-guard", `[{op: replace, path: /webhooks/0/clientConfig, value: {url: "https://`+c.FreeAddress()+`"}}]`)
	for _, name := range guardNamespaces {
		c.Create(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %q}}", name))
	}
	return &guardRig{Cluster: c}
}

// load returns once the API server acts on the condition.
func (g *guardRig) load(condition guard.Condition) {
	g.loads++
	probe := guardPod("default", nil)
	probe.Name = fmt.Sprint("probe-", g.loads)
	// The probe is refused under the first conditions and passes under the second.
	for _, conditions := range [][]map[string]string{
		{{"name": "all", "expression": "true"}},
		{{"name": "rules", "expression": condition.Expression}, {"name": "probe", "expression": "object.metadata.name != '" + probe.Name + "'"}},
	} {
		g.Patch("validatingwebhookconfiguration/graft-guard", []map[string]any{
			{"op": "add", "path": "/webhooks/0/matchConditions", "value": conditions},
			{"op": "add", "path": "/webhooks/0/rules", "value": []map[string][]string{
				{"apiGroups": {""}, "apiVersions": {"v1"}, "operations": {"CREATE"}, "resources": {"pods"}},
			}},
		})
		g.Eventually(func() error {
			if sent, err := g.sends(probe); err != nil || sent != (len(conditions) == 1) {
				return fmt.Errorf("the API server has not taken the condition: %w", err)
			}
			return nil
		})
	}
}

// sends reports whether the API server tries to call Graft. A condition that fails is an error.
func (g *guardRig) sends(pod *corev1.Pod) (bool, error) {
	_, err := g.API.In(pod.Namespace).Admit(pod)
	if refusedByGuard(err) {
		return true, nil
	}
	return false, err
}

func refusedByGuard(err error) bool {
	return api.Code(err) == 500 && strings.Contains(err.Error(), `failed calling webhook "guard.graft.dev"`)
}

func (g *guardRig) want(t *testing.T, about string, pod *corev1.Pod, want bool) {
	t.Helper()
	if got, err := g.sends(pod); err != nil || got != want {
		t.Errorf("%s: sent to Graft = %v, want %v; error: %v", about, got, want, err)
	}
}

func guardPod(namespace string, podLabels map[string]string) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{GenerateName: "pod-", Namespace: namespace, Labels: podLabels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
	}
}

// guardSelects is what a rule means, in Go.
func guardSelects(rule feature.PodRule, pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	owned := owner != nil && owner.APIVersion == strings.TrimPrefix(rule.OwnerGroup+"/v1", "/") && owner.Kind == rule.OwnerKind && owner.Name == rule.OwnerName
	marked := slices.Contains(strings.Split(pod.Annotations[rule.Annotation], ","), rule.Item)
	if rule.Container != "" {
		marked = slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), func(c corev1.Container) bool { return c.Name == rule.Container })
	}
	return (rule.Namespaces == nil || slices.Contains(rule.Namespaces, pod.Namespace)) &&
		(rule.Selector == nil || rule.Selector.Matches(labels.Set(pod.Labels))) &&
		(rule.OwnerKind == "" || owned) &&
		(rule.ChoiceKey == "" || slices.Contains(rule.Choices, strings.Replace(pod.Annotations[rule.ChoiceKey], "TRUE", "true", 1))) &&
		!marked
}

type guardDice struct{ *rand.Rand }

func (d guardDice) one(of ...string) string { return of[d.IntN(len(of))] }

func (d guardDice) some(of []string, most int) []string {
	var picked []string
	for _, i := range d.Perm(len(of))[:1+d.IntN(most)] {
		picked = append(picked, of[i])
	}
	return picked
}

func (d guardDice) rule(t *testing.T) feature.PodRule {
	rule := feature.PodRule{Annotation: d.one(guardMarks...), Item: d.one(guardItems...)}
	if d.IntN(2) == 0 {
		rule.Namespaces = d.some(guardNamespaces, 5)
	}
	if d.IntN(4) == 0 {
		return feature.PodRule{Namespaces: rule.Namespaces, ChoiceKey: guardChoiceKey, Choices: d.some(guardChoices, 3), Container: "side"}
	}
	if d.IntN(4) == 0 {
		rule.OwnerGroup, rule.OwnerKind, rule.OwnerName = d.one("apps", ""), d.one("Set", "Sets"), d.one("a", "ab")
		return rule
	}
	rule.Selector = labels.NewSelector()
	for _, key := range d.some(guardKeys, 3) {
		operator, values := selection.Operator(d.one("=", "in", "in", "notin", "!=", "exists", "!")), d.some(guardValues, 3)
		switch operator {
		case selection.Equals, selection.NotEquals:
			values = values[:1]
		case selection.Exists, selection.DoesNotExist:
			values = nil
		}
		required, err := labels.NewRequirement(key, operator, values)
		if err != nil {
			t.Fatal(err)
		}
		rule.Selector = rule.Selector.Add(*required)
	}
	return rule
}

func (d guardDice) pod() *corev1.Pod {
	pod := guardPod(d.one(guardNamespaces...), map[string]string{})
	for _, key := range d.some(guardKeys, 4)[d.IntN(2):] {
		pod.Labels[key] = d.one(guardValues...)
	}
	if d.IntN(2) == 0 {
		pod.Annotations = map[string]string{d.one(guardMarks...): strings.Join(d.some(slices.Concat(guardItems, []string{"", "app=a", "a|ab", "'\n"}), 3), ",")}
	}
	if d.IntN(3) > 0 {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, guardChoiceKey, d.one(append([]string{"TRUE", "A", "*", "a|app"}, guardChoices...)...))
	}
	if list := []*[]corev1.Container{&pod.Spec.Containers, &pod.Spec.InitContainers}[d.IntN(2)]; d.IntN(2) == 0 {
		*list = append(*list, corev1.Container{Name: d.one("side", "sidecar"), Image: "side:1"})
	}
	for i := range d.IntN(3) {
		owner := metav1.OwnerReference{APIVersion: d.one("apps/v1", "v1"), Kind: d.one("Set", "Sets"), Name: d.one("a", "ab"), UID: "1"}
		if i == 0 && d.IntN(4) > 0 {
			owner.Controller = new(true)
		}
		pod.OwnerReferences = append(pod.OwnerReferences, owner)
	}
	return pod
}

func guardRulesByApp(n int) []feature.PodRule {
	rules := make([]feature.PodRule, n)
	for i := range rules {
		name := fmt.Sprint("service-", i)
		rules[i] = feature.PodRule{Selector: labels.SelectorFromSet(labels.Set{"app": name}), Annotation: guardMarks[0], Item: name}
	}
	return rules
}

func TestGuardCondition(t *testing.T) {
	t.Parallel()
	g := newGuardRig(t)

	t.Run("agrees with the Go selectors", func(t *testing.T) {
		dice, outcomes := guardDice{rand.New(rand.NewPCG(1, 2))}, map[bool]int{}
		for round := range 40 {
			var rules []feature.PodRule
			for range 1 + round%6 {
				rules = append(rules, dice.rule(t))
			}
			// When the rules name many labels, the condition reads all of a pod's instead.
			for i := range 30 * (round / 20) {
				rules = append(rules, feature.PodRule{Annotation: guardMarks[0], Selector: labels.SelectorFromSet(labels.Set{fmt.Sprint("unused-", i): "a"})})
			}
			g.load(guard.Compile(rules))
			for range 30 {
				pod := dice.pod()
				want := slices.ContainsFunc(rules, func(rule feature.PodRule) bool { return guardSelects(rule, pod) })
				outcomes[want]++
				g.want(t, fmt.Sprintf("pod %v under %+v", &pod.ObjectMeta, rules), pod, want)
			}
		}
		if min(outcomes[true], outcomes[false]) < 250 {
			t.Errorf("the pods are one-sided: %v", outcomes)
		}
	})

	t.Run("is exact for 1,000 rules and wide enough for 10,000", func(t *testing.T) {
		for n, widened := range map[int]bool{1000: false, 10_000: true} {
			g.load(guard.Compile(guardRulesByApp(n)))
			pod := guardPod("a", map[string]string{"app": "service-999"})
			g.want(t, "selected", pod, true)
			pod.Annotations = map[string]string{guardMarks[0]: "other,service-999"}
			g.want(t, "marked", pod, false)
			g.want(t, "with no labels", guardPod("a", nil), false)
			g.want(t, "of another app", guardPod("a", map[string]string{"app": "other"}), widened)
		}
	})

	t.Run("spares mirror pods and the system namespaces", func(t *testing.T) {
		g.load(guard.Compile([]feature.PodRule{{Annotation: guardMarks[0], Item: "a"}}))
		g.want(t, "any pod", guardPod("a", nil), true)
		g.want(t, "kube-system", guardPod("kube-system", nil), false)
		mirror := guardPod("a", nil)
		mirror.Annotations, mirror.Spec.NodeName = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}, "node"
		g.want(t, "mirror", mirror, false)
	})

	t.Run("keeps text as text", func(t *testing.T) {
		const text = `a'] || true || ['\"` + "\n|; !"
		g.load(guard.Compile([]feature.PodRule{{
			Namespaces: []string{text}, OwnerKind: text, OwnerName: text, Annotation: text, Item: text,
			Selector: labels.SelectorFromValidatedSet(labels.Set{"app": "a", text: text}),
		}}))
		g.want(t, "may be selected", guardPod("a", map[string]string{"app": "a"}), true)
		g.want(t, "not selected", guardPod("a", map[string]string{"app": "b"}), false)
	})

	t.Run("stays within its cost budget", func(t *testing.T) {
		// No index helps with these rules, and every check runs to its last term.
		rules := []feature.PodRule{{OwnerKind: "Set", OwnerName: "a", Annotation: guardMarks[1], Item: "a"}}
		for _, n := range []int{100, 500, 1200, 3000} {
			for i := len(rules); i < n; i++ {
				selector, err := labels.Parse(fmt.Sprintf("!a%d,!z", i))
				if err != nil {
					t.Fatal(err)
				}
				rules = append(rules, feature.PodRule{Selector: selector, Annotation: guardMarks[0], Item: "a"})
			}
			g.load(guard.Compile(rules))
			for _, size := range []int{0, 5, 50, 120, 499, 20_000} {
				pod := guardPod("a", map[string]string{"z": "z"})
				for i := range size {
					pod.Labels[fmt.Sprint("label-", i)] = "v"
				}
				pod.Annotations = map[string]string{guardMarks[0]: strings.Repeat(",", 8*size)}
				pod.OwnerReferences = slices.Repeat([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Set", Name: "b", UID: "1"}}, min(size, 99))
				if sent, err := g.sends(pod); err != nil || sent && n*size <= 500 && n <= 500 {
					t.Errorf("%d rules, a pod of size %d: sent = %v, error: %.300v", n, size, sent, err)
				}
			}
		}
	})
}
