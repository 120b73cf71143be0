package tenancy

import (
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

func instance(scope string) *jsondoc.Value {
	if scope == "" {
		return jsondoc.Raw(`{"metadata":{"namespace":"shop"}}`).Value()
	}
	return jsondoc.Raw(`{"metadata":{"namespace":"shop","annotations":{"graft.dev/scope":"` + scope + `"}}}`).Value()
}

func TestRestrict(t *testing.T) {
	for _, tc := range []struct {
		name          string
		new, old      *jsondoc.Value
		usedElsewhere bool
		servesOthers  bool
		warns         bool
	}{
		{"a new instance", instance(""), nil, true, false, false},
		{"a replacement that drops the annotation", instance(""), instance("Namespace"), true, false, false},
		{"one that only its own namespace uses", instance(""), instance(""), false, false, true},
		{"one that other namespaces use is left to the policy", instance(""), instance(""), true, true, false},
		{"another value is left to the policy", instance("Cluster"), nil, false, true, false},
	} {
		doc := jsondoc.Edit(tc.new)
		warning := Restrict(doc, tc.old, tc.usedElsewhere)
		scope := ScopeOf(doc.Root())
		if !scope.Serves("shop") || scope.Serves("bank") != tc.servesOthers || (warning != "") != tc.warns {
			t.Errorf("%s: got %s and the warning %q", tc.name, doc.Raw(), warning)
		}
	}
}

func TestChoose(t *testing.T) {
	for own, want := range map[string]string{"": "off off auto n", "fAlse": "off off off off", "True": "auto auto auto n?", "D": "D D D D"} {
		var got []string
		outcomes := map[string]bool{}
		for _, namespace := range []string{"", "False", "TRUE", "n"} {
			c := Choose("inject", "Pod", own, namespace)
			outcome := map[Mode]string{Off: "off", Auto: "auto", Named: c.Name, Preferred: c.Name + "?"}[c.Mode]
			got, outcomes[outcome] = append(got, outcome), true
		}
		if strings.Join(got, " ") != want || DependsOnNamespace(own) != (len(outcomes) > 1) {
			t.Errorf("%q: got %v, want %s; DependsOnNamespace is %v", own, got, want, DependsOnNamespace(own))
		}
	}
}

func TestAnnotationIsBounded(t *testing.T) {
	longest := strings.Repeat("n", 63) + "/" + strings.Repeat("a", 253)
	if got := Annotation(instance(longest), ScopeAnnotation); got != longest {
		t.Errorf("the longest reference was cut to %d bytes", len(got))
	}
	if got := Annotation(instance(longest+strings.Repeat("a", 100_000)), ScopeAnnotation); got != longest+"a" {
		t.Errorf("a huge value was kept as %d bytes", len(got))
	}
}
