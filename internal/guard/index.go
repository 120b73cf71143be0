package guard

import (
	"slices"
	"strings"
)

const (
	// A rule for this many namespaces or fewer is indexed under each of them.
	maxScopes = 4
	// A term with more facts than this is the first thing to go when space is short.
	longTerm = 100
)

// A precision is how much of its rules an index keeps. Each selects more pods
// than the one before it, in less space.
type precision int

const (
	exact precision = iota
	shortTerms
	// oneTerm also takes the annotation, whatever it lists, to show that Graft has acted.
	oneTerm
	keysOnly
	anyNamespace
	everyPod
)

// An indexedRule is a rule split into the key under which the index finds it, and
// the terms that are then left to check.
type indexedRule struct {
	// scopes are "NAMESPACE:" prefixes, or just "" for any namespace.
	scopes []string
	key    term
	rest   []term
	item   string
}

// chooseKeys picks for each rule the term that the fewest others share, so that a
// pod's facts lead to few rules, however many there are.
func chooseKeys(rules []rule) []indexedRule {
	indexed := make([]indexedRule, len(rules))
	shared := map[string]int{}
	for i, r := range rules {
		f := indexedRule{scopes: []string{""}, rest: slices.Clone(r.terms), item: r.item}
		if len(r.namespaces) > maxScopes {
			f.rest = append(f.rest, namespaceTerm(r.namespaces))
		} else if len(r.namespaces) > 0 {
			f.scopes = nil
			for _, namespace := range r.namespaces {
				f.scopes = append(f.scopes, namespace+":")
			}
		}
		for _, t := range f.rest {
			for _, key := range f.keysFor(t) {
				shared[key]++
			}
		}
		indexed[i] = f
	}
	for i := range indexed {
		indexed[i].chooseKey(shared)
	}
	return indexed
}

func (f *indexedRule) chooseKey(shared map[string]int) {
	best, lowest := -1, 0
	for i, t := range f.rest {
		if t.negated {
			continue
		}
		// Each fact costs an entry, and each rule that shares one costs a check.
		cost := 0
		for _, key := range f.keysFor(t) {
			cost = max(cost, len(t.facts)+shared[key])
		}
		if best < 0 || cost < lowest {
			best, lowest = i, cost
		}
	}
	if best < 0 {
		f.key = term{facts: []string{anyPod}, broader: anyPod}
		return
	}
	f.key = f.rest[best]
	f.rest = slices.Delete(f.rest, best, best+1)
}

func (f *indexedRule) keysFor(t term) []string {
	if t.negated {
		return nil
	}
	var keys []string
	for _, scope := range f.scopes {
		keys = append(keys, prefixed(scope, t.facts)...)
	}
	return keys
}

func (f indexedRule) at(p precision) indexedRule {
	if p >= shortTerms {
		f.rest = slices.DeleteFunc(slices.Clone(f.rest), func(t term) bool { return len(t.facts) > longTerm })
	}
	if p >= oneTerm {
		f.rest, f.item = nil, ""
	}
	if p >= keysOnly || p >= shortTerms && len(f.key.facts) > longTerm {
		f.key.facts = []string{f.key.broader}
	}
	if p >= anyNamespace {
		f.scopes = []string{""}
	}
	if p >= everyPod {
		f.key.facts = []string{anyPod}
	}
	return f
}

// An index maps a fact, with or without a scope, to the checks that remain for
// each rule indexed under it. A check is its terms, joined by spaces.
type index map[string]map[string]bool

// indexOf indexes the rules that share the annotation with this number.
func indexOf(rules []indexedRule, annotation int, p precision) index {
	x := index{}
	for _, r := range rules {
		r = r.at(p)
		check := []string{unmarked(annotation, r.item).String()}
		for _, t := range r.rest {
			check = append(check, t.String())
		}
		joined := strings.Join(check, " ")
		for _, key := range r.keysFor(r.key) {
			x.add(key, joined)
		}
	}
	return x
}

func (x index) add(key, check string) {
	if x[key] == nil {
		x[key] = map[string]bool{}
	}
	x[key][check] = true
}

// size is the length of the index as a CEL literal.
func (x index) size() int {
	size := 0
	for key, checks := range x {
		size += len(key) + len(`'':'',`) - len(";")
		for check := range checks {
			size += len(check) + len(";")
		}
	}
	return size
}
