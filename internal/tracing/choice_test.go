package tracing

import (
	"strings"
	"testing"

	"github.com/graft/graft/internal/tenancy"
)

func TestChoose(t *testing.T) {
	namespaces := []string{"", "False", "TRUE", "n"}
	for _, tc := range []struct{ kind, own, want string }{
		{kindDeployment, "", "off off auto n"},
		{kindDeployment, "fAlse", "off off off off"},
		{kindDeployment, "True", "auto auto auto n?"},
		{kindDeployment, "D", "D D D D"},
		{"StatefulSet", "", "off off off off"},
		{"DaemonSet", "", "off off off off"},
		{"StatefulSet", "true", "auto auto auto n?"},
		{"DaemonSet", "d", "d d d d"},
	} {
		var got []string
		outcomes := map[string]bool{}
		for _, namespace := range namespaces {
			c := choose(tc.kind, tc.own, namespace)
			outcome := map[tenancy.Mode]string{tenancy.Off: "off", tenancy.Auto: "auto", tenancy.Named: c.Name, tenancy.Preferred: c.Name + "?"}[c.Mode]
			got, outcomes[outcome] = append(got, outcome), true
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s %q in Namespaces %q: got %v, want %s", tc.kind, tc.own, namespaces, got, tc.want)
		}
		if asksNamespace(tc.kind, tc.own) != (len(outcomes) > 1) {
			t.Errorf("asksNamespace(%s, %q) disagrees with the outcomes %v", tc.kind, tc.own, got)
		}
	}
}

func TestIndexKeepsOneInstanceOfEachKey(t *testing.T) {
	first, edited, other := jaeger(t, "b/main", "{}"), jaeger(t, "b/main", "{}"), jaeger(t, "a/main", "{}")
	before := clusterOf(first, other).instances
	after := before.with(edited)
	if before.get("b/main") != first || after.get("b/main") != edited || len(after.named("main")) != 2 {
		t.Errorf("an edit turned %s into %s", before.sortedByName.summary(), after.sortedByName.summary())
	}
	if left := after.without(first); left.get("b/main") != nil || left.named("main").summary() != "a/main" {
		t.Errorf("a delete left %s", left.sortedByName.summary())
	}
}

func TestResolve(t *testing.T) {
	anyOne, main, mainElseAny := tenancy.Choice{Mode: tenancy.Auto}, tenancy.Choice{Mode: tenancy.Named, Name: "main"}, tenancy.Choice{Mode: tenancy.Preferred, Name: "main"}
	for _, tc := range []struct {
		name               string
		want               tenancy.Choice
		instances, current string // "!" marks one that is being deleted, "^" a restricted one, and "?" a current one that may still arrive
		result             string
	}{
		{"a local name first", main, "a/main shop/main", "a/main", "shop/main"},
		{"namesakes take nothing over", main, "b/main a-b/main a/main", "b/main", "b/main"},
		{"namesakes are ambiguous", main, "a/main b/main", "", "ambiguous"},
		{"namesakes are ambiguous in a Namespace's annotation too", mainElseAny, "a/main b/main shop/x", "", "ambiguous"},
		{"a namesake does not replace a deleted instance", main, "a/main", "shop/main", "none"},
		{"nor a deleted one elsewhere", main, "a/main", "b/main", "none"},
		{"another name is a person's choice", main, "a/main", "shop/other", "a/main"},
		{"a restricted one is not found by name", main, "a/main^", "", "none"},
		{"nor through a forged record", main, "a/main^", "a/main", "none"},
		{"nor automatically", anyOne, "a/main^", "", "none"},
		{"nor does it make a choice ambiguous", main, "a/main^ b/main", "", "b/main"},
		{"a restricted one serves its namespace", anyOne, "shop/main^ a/main", "", "shop/main"},
		{"a local one replaces a deleted one", anyOne, "shop/y", "shop/x", "shop/y"},
		{"but not one that may still arrive", anyOne, "shop/y", "shop/x?", "none"},
		{"nor one that the Namespace names", mainElseAny, "shop/y", "a/main?", "none"},
		{"names match exactly", tenancy.Choice{Mode: tenancy.Named, Name: "Main"}, "shop/main", "", "none"},
		{"a name has no fallback", main, "shop/other", "shop/other", "none"},
		{"the Namespace's name", mainElseAny, "a/main shop/other", "", "a/main"},
		{"the Namespace's name is unknown", mainElseAny, "a/x shop/other", "", "shop/other"},
		{"the only local one", anyOne, "a/x shop/y", "a/x", "shop/y"},
		{"the injected one", anyOne, "shop/x shop/y", "shop/y", "shop/y"},
		{"the injected one elsewhere", anyOne, "a/x b/x", "b/x", "b/x"},
		{"the only one", anyOne, "a/x", "", "a/x"},
		{"the only one does not replace a deleted one", anyOne, "a/x", "gone/x", "none"},
		{"two local", anyOne, "shop/x shop/y", "", "ambiguous"},
		{"two elsewhere", anyOne, "a/x b/y", "", "ambiguous"},
		{"none", anyOne, "", "", "none"},
		{"terminating is not newly injected", main, "shop/main!", "", "none"},
		{"terminating keeps its sidecars", main, "shop/main!", "shop/main", "shop/main"},
		{"terminating is no rival", anyOne, "shop/x! shop/y", "", "shop/y"},
	} {
		var instances []*instance
		for _, key := range strings.Fields(tc.instances) {
			in := jaeger(t, strings.TrimRight(key, "!^"), "{}")
			if strings.HasSuffix(key, "^") {
				in.scope = tenancy.ScopeOf(fromYAML(t, `{metadata: {namespace: `+in.Namespace+`, annotations: {graft.dev/scope: Namespace}}}`).value())
			}
			in.Deleting = strings.HasSuffix(key, "!")
			instances = append(instances, in)
		}
		index := clusterOf(instances...).instances
		current, mayArrive := strings.CutSuffix(tc.current, "?")
		bound := binding{key: current, injected: current != "", deleted: !mayArrive && index.get(current) == nil}
		m, got := index.resolve(tc.want, "shop", bound), "none"
		if m.instance != nil {
			got = m.instance.key()
		} else if m.ambiguous {
			got = "ambiguous"
		}
		if got != tc.result || m.reason == "" {
			t.Errorf("%s: got %s (%q), want %s", tc.name, got, m.reason, tc.result)
		}
	}
}

func TestLongInstanceNames(t *testing.T) {
	name := "a.b" + strings.Repeat("c", 59) + ".d"
	if got, want := labelValue(name), name[:62]; got != want {
		t.Errorf("label = %q, want %q", got, want)
	}
	if got, want := collectorPrefix(name), "dns:///a-b"+strings.Repeat("c", 41)+"-collector-headless."; got != want {
		t.Errorf("address = %q, want %q", got, want)
	}
}
