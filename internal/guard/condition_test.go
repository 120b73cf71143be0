package guard

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/feature"
)

func selecting(t *testing.T, selector string, namespaces ...string) feature.PodRule {
	t.Helper()
	parsed, err := labels.Parse(selector)
	if err != nil {
		t.Fatal(err)
	}
	return feature.PodRule{Selector: parsed, Namespaces: namespaces, Annotation: "list", Item: "set"}
}

func indexAt(p precision, podRules ...feature.PodRule) map[string]string {
	var rules []rule
	for _, from := range podRules {
		r, _ := ruleFrom(from)
		rules = append(rules, r)
	}
	flat := map[string]string{}
	for key, checks := range indexOf(chooseKeys(rules), 0, p) {
		flat[key] = strings.Join(slices.Sorted(maps.Keys(checks)), ";")
	}
	return flat
}

func TestARuleIsFiledUnderItsRarestFact(t *testing.T) {
	got := indexAt(exact, selecting(t, "env=prod,name=a"), selecting(t, "env=prod,name=b"), selecting(t, "env=prod", "shop"), selecting(t, "!skip"))
	want := map[string]string{
		"name=a":        "!|&0=set env=prod",
		"name=b":        "!|&0=set env=prod",
		"shop:env=prod": "!|&0=set",
		"*":             "!|&0=set !|skip",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEachPrecisionIsWider(t *testing.T) {
	r := selecting(t, "app=web,tier notin (db)", "shop")
	for p, want := range map[precision]map[string]string{
		shortTerms:   {"shop:app=web": "!|&0=set !|tier=db"},
		oneTerm:      {"shop:app=web": "!|&0"},
		keysOnly:     {"shop:app": "!|&0"},
		anyNamespace: {"app": "!|&0"},
		everyPod:     {"*": "!|&0"},
	} {
		if diff := cmp.Diff(want, indexAt(p, r)); diff != "" {
			t.Errorf("precision %d (-want +got):\n%s", p, diff)
		}
	}
}

func TestRulesThatSelectNothingGiveNoCondition(t *testing.T) {
	if got := Compile([]feature.PodRule{{Selector: labels.Nothing()}, {Namespaces: []string{}}}); got != (Condition{}) {
		t.Errorf("got %+v", got)
	}
}

func TestManyRulesFitAndSpareTheOtherFeature(t *testing.T) {
	var namespaces []string
	for i := range 20_000 {
		namespaces = append(namespaces, fmt.Sprint("team-", i))
	}
	for name, ruleAt := range map[string]func(int) feature.PodRule{
		"values":     func(i int) feature.PodRule { return selecting(t, fmt.Sprint("app=service-", i)) },
		"keys":       func(i int) feature.PodRule { return selecting(t, fmt.Sprint("example.com/key-", i)) },
		"negations":  func(i int) feature.PodRule { return selecting(t, fmt.Sprint("!key-", i)) },
		"namespaces": func(i int) feature.PodRule { return selecting(t, "app", namespaces[i]) },
		"one long list": func(i int) feature.PodRule {
			if i == 0 {
				return selecting(t, "", namespaces...)
			}
			return selecting(t, "app")
		},
	} {
		rules := []feature.PodRule{{Namespaces: []string{"shop"}, OwnerGroup: "apps", OwnerKind: "StatefulSet", OwnerName: "db", Annotation: "state", Item: "db"}}
		for i := range 10_000 {
			rules = append(rules, ruleAt(i))
		}
		got := Compile(rules)
		if len(got.Expression) > 100_000 || !got.Widened || !strings.Contains(got.Expression, `'shop:^apps/StatefulSet/db':'!|&1=db'`) {
			t.Errorf("%s: %d bytes, widened %v: %.2000s", name, len(got.Expression), got.Widened, got.Expression)
		}
	}
}

// A condition that moved with the order would be rewritten by every new leader.
func TestOrderOfRulesDoesNotMatter(t *testing.T) {
	var rules []feature.PodRule
	for i := range 200 {
		rules = append(rules, selecting(t, fmt.Sprintf("a=v%d,b in (v%d,w)", i%7, i%11), fmt.Sprint("n", i%3)))
	}
	want := Compile(rules)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rules), func(i, j int) { rules[i], rules[j] = rules[j], rules[i] })
	if got := Compile(rules); got != want {
		t.Errorf("got %s\nwant %s", got.Expression, want.Expression)
	}
}
