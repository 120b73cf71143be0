package sidecar

import (
	"fmt"
	"strings"
	"testing"
)

func numberedLabels(n int, value string) string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf("l%d: %s", i, value))
	}
	return strings.Join(all, ", ")
}

func TestANamespaceWithTooManyLabels(t *testing.T) {
	const unlessSkipped = `{key: skip, operator: DoesNotExist}`
	for name, given := range map[string]string{"by count": numberedLabels(257, "a"), "by size": numberedLabels(250, strings.Repeat("a", 63))} {
		for _, c := range []struct {
			scope, more, refusal, names string
		}{
			{scope: `namespaceSelector: {matchLabels: {mesh: a}}`, refusal: "more than 256 labels"},
			{scope: `namespaceSelector: {matchExpressions: [` + unlessSkipped + `]}`, refusal: "more than 256 labels"},
			{scope: `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: lab}, matchExpressions: [` + unlessSkipped + `]}`, names: `[app]`},
			{scope: `namespaceSelector: {matchLabels: {mesh: a}}, injectionStrategy: {paused: true}`, names: `[app]`},
			{scope: `namespaceSelector: {matchLabels: {mesh: a}}`, more: ", control-plane: openkruise", names: `[app]`},
			{scope: `namespace: shop`, names: `[shipper, app]`},
			{names: `[shipper, app]`},
		} {
			t.Run(name+" "+c.scope, func(t *testing.T) {
				w := newWorld(t)
				w.putNamespace("shop", given+c.more)
				w.apply("log", c.scope)
				if kept := len(w.Namespaces.List()[0].Labels); kept > 2 {
					t.Errorf("the cache keeps %d labels", kept)
				}
				a := w.inject(w.pod(""))
				a.expectWords(t, c.refusal, "")
				if c.refusal == "" {
					a.expect(t, want{names: c.names})
					return
				}
				missing, err := w.Missing(t.Context(), "shop", w.pod("").Value())
				if rules := w.PodRules(); err != nil || len(missing) != 1 || len(rules) != 1 {
					t.Errorf("the guard lets the pod pass: %d sets missing, %d rules, %v", len(missing), len(rules), err)
				}
			})
		}
	}
}

func TestANamespaceAtTheLimitKeepsItsLabels(t *testing.T) {
	w := newWorld(t)
	w.putNamespace("shop", numberedLabels(256, "a"))
	w.apply("log", `namespaceSelector: {matchLabels: {l255: a}}`)
	w.inject(w.pod("")).expect(t, want{names: `[shipper, app]`})
}
