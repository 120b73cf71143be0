package guard

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/graft/graft/internal/feature"
)

// The condition reduces a pod to a list of facts, each a short string:
//
//	app=web, app                 it has this label value; it has this label
//	@shop                        its namespace
//	^apps/StatefulSet/db         its controller
//	^apps/StatefulSet            its controller's kind
//	~main, ~, ~*                 its choice annotation has this value; is empty or absent; is not
//	&0=proxy, &0                 mark number 0 lists this item; it has that mark
//	*                            it is a pod
const (
	anyPod          = "*"
	namespacePrefix = "@"
	ownerPrefix     = "^"
	markPrefix      = "&"
	choicePrefix    = "~"
	anyChoice       = "~*"
)

// A term holds for a pod that has one of its facts or, if negated, none of them.
type term struct {
	facts   []string
	negated bool
	// broader is a fact that each of facts implies.
	broader string
}

// A rule holds for a pod if all its terms do.
type rule struct {
	// namespaces is nil for all of them.
	namespaces []string
	terms      []term
	// labelKeys are the labels that the terms are about.
	labelKeys []string
	// item is the annotation's item that shows Graft has acted; "" is any.
	item string
}

// ruleFrom keeps the conditions that can be written as plain facts. Leaving one
// out only widens the rule, and so users' text never needs escaping. It returns
// false for a rule that selects no pod.
func ruleFrom(from feature.PodRule) (rule, bool) {
	var r rule
	if from.Namespaces != nil && len(from.Namespaces) == 0 {
		return r, false
	}
	if plain(from.Namespaces...) {
		r.namespaces = slices.Sorted(slices.Values(from.Namespaces))
	}
	if plain(from.Item) {
		r.item = from.Item
	}
	if from.OwnerKind != "" && plain(from.OwnerGroup, from.OwnerKind, from.OwnerName) {
		kind := ownerPrefix + from.OwnerGroup + "/" + from.OwnerKind
		r.terms = append(r.terms, term{facts: []string{kind + "/" + from.OwnerName}, broader: kind})
	}
	if from.ChoiceKey != "" && plain(from.Choices...) {
		t := term{facts: prefixed(choicePrefix, from.Choices), broader: anyChoice}
		if slices.Contains(from.Choices, "") {
			t.broader = anyPod
		}
		r.terms = append(r.terms, t)
	}
	if from.Selector == nil {
		return r, true
	}
	requirements, selectable := from.Selector.Requirements()
	for _, required := range requirements {
		if t, ok := termFrom(required); ok {
			r.terms, r.labelKeys = append(r.terms, t), append(r.labelKeys, required.Key())
		}
	}
	return r, selectable
}

func termFrom(required labels.Requirement) (term, bool) {
	key, values := required.Key(), required.Values().List()
	if !plain(key) || !plain(values...) {
		return term{}, false
	}
	switch required.Operator() {
	case selection.In, selection.Equals, selection.DoubleEquals:
		return term{facts: prefixed(key+"=", values), broader: key}, true
	case selection.NotIn, selection.NotEquals:
		return term{facts: prefixed(key+"=", values), negated: true}, true
	case selection.DoesNotExist:
		return term{facts: []string{key}, negated: true}, true
	default:
		return term{facts: []string{key}, broader: key}, true
	}
}

func namespaceTerm(namespaces []string) term {
	return term{facts: prefixed(namespacePrefix, namespaces), broader: anyPod}
}

// unmarked is the term that holds until Graft has acted on the pod.
func unmarked(annotation int, item string) term {
	fact := markPrefix + strconv.Itoa(annotation)
	if item != "" {
		fact += "=" + item
	}
	return term{facts: []string{fact}, negated: true}
}

// String writes the term for the condition, where "!" is a fact that no pod has.
func (t term) String() string {
	if t.negated {
		return "!|" + strings.Join(t.facts, "|")
	}
	return strings.Join(t.facts, "|")
}

func prefixed(prefix string, texts []string) []string {
	facts := make([]string, len(texts))
	for i, text := range texts {
		facts[i] = prefix + text
	}
	return facts
}

// The longest label key has 317 characters.
const maxText = 320

// plain reports whether the texts hold only what Kubernetes allows in names and
// labels, none of which means anything to CEL or to the condition.
func plain(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool {
		return len(text) > maxText || strings.ContainsFunc(text, func(c rune) bool {
			return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("-_./", c)
		})
	})
}
