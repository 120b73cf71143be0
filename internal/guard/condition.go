package guard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graft/graft/internal/feature"
)

// CEL takes 100,000 characters, and the index leaves room for what surrounds it.
const maxIndexSize = 96_000

// A Condition is a CEL expression that holds for every pod that a rule selects
// and that Graft has not acted on.
type Condition struct {
	// Expression is empty if no pod is selected.
	Expression string
	// Widened is set if the rules did not fit, so that it holds for other pods too.
	Widened bool
}

// A mark is the annotation or the container that shows that Graft has acted on a pod.
type mark struct{ annotation, container string }

// A group is the rules that leave one mark on pods, which is to say one
// feature's. It is widened alone, so a feature with many rules does not widen another's.
type group struct {
	rules     []indexedRule
	precision precision
	index     index
}

// Compile returns the condition for rules. It does not depend on their order.
func Compile(podRules []feature.PodRule) Condition {
	byMark, choiceKeys, owners := map[mark][]rule{}, map[string]bool{}, false
	labelKeys := map[string]bool{}
	for _, from := range podRules {
		if r, selects := ruleFrom(from); selects {
			m := mark{from.Annotation, from.Container}
			byMark[m] = append(byMark[m], r)
			choiceKeys[from.ChoiceKey] = true
			owners = owners || from.OwnerKind != ""
			for _, key := range r.labelKeys {
				labelKeys[key] = true
			}
		}
	}
	if len(byMark) == 0 {
		return Condition{}
	}
	delete(choiceKeys, "")
	marks := slices.SortedFunc(maps.Keys(byMark), func(a, b mark) int {
		return cmp.Or(cmp.Compare(a.container, b.container), cmp.Compare(a.annotation, b.annotation))
	})
	groups := make([]*group, len(marks))
	for i, m := range marks {
		rules := chooseKeys(byMark[m])
		groups[i] = &group{rules: rules, index: indexOf(rules, i, exact)}
	}
	widened := fit(groups)
	text := expression(merge(groups), marks, slices.Sorted(maps.Keys(labelKeys)), slices.Sorted(maps.Keys(choiceKeys)), owners)
	return Condition{Expression: text, Widened: widened}
}

// fit widens the largest group until all fit, and reports whether it had to.
func fit(groups []*group) (widened bool) {
	for {
		total := 0
		for _, g := range groups {
			total += g.index.size()
		}
		largest := slices.MaxFunc(groups, func(a, b *group) int { return cmp.Compare(a.index.size(), b.index.size()) })
		if total <= maxIndexSize || largest.precision == everyPod {
			return widened
		}
		largest.precision++
		largest.index = indexOf(largest.rules, slices.Index(groups, largest), largest.precision)
		widened = true
	}
}

func merge(groups []*group) index {
	merged := index{}
	for _, g := range groups {
		for key, checks := range g.index {
			for check := range checks {
				merged.add(key, check)
			}
		}
	}
	return merged
}

// The API server's CEL has no variables, so [value].exists(name, …) names one.
//
// An expression that runs out of its cost budget refuses the pod even while
// Graft is up. So each size test below gives up in good time, and sends an
// oversized pod to Graft instead.
const conditionFormat = `[object.metadata.?labels.orValue({})].exists(labels,
[object.metadata.?annotations.orValue({})].exists(notes,
!('kubernetes.io/config.mirror' in notes) && (size(labels) > 500%[1]s ||
[['*', '@' + request.namespace]%[2]s].exists(keys,
[%[3]s].exists(index,
[(%[4]s).join(';')].exists(found, found != '' &&
[keys%[5]s].exists(facts, size(found) * (size(facts) + 20) > 600000 ||
found.split(';').exists(check, check.split(' ').all(term,
sets.intersects(term.split('|'), facts) != term.startsWith('!'))))))))))`

const (
	labelFacts       = ` + labels.map(k, k) + labels.map(k, k + '=' + labels[k])`
	labelFactsFormat = ` + (%[1]q in labels ? [%[1]q, '%[1]s=' + labels[%[1]q]] : [])`

	tooManyOwners = ` || size(object.metadata.?ownerReferences.orValue([])) > 100`
	ownerFacts    = ` + object.metadata.?ownerReferences.orValue([]).map(o,
o.?controller.orValue(false) && size(o.apiVersion) + size(o.kind) + size(o.name) < 1000,
'^' + (o.apiVersion.contains('/') ? o.apiVersion.split('/')[0] : '') + '/' + o.kind%s)`

	longMarkFormat  = ` || size(notes[?%[1]q].orValue('')) > 4096`
	markFactsFormat = ` + (%[1]q in notes ? ['&%[2]d'] + notes[%[1]q].split(',').map(item, '&%[2]d=' + item) : [])`

	tooManyContainers    = ` || size(object.spec.?containers.orValue([])) + size(object.spec.?initContainers.orValue([])) > 1000`
	containerFactsFormat = ` + ((object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(c,
c.name == %[1]q) ? ['&%[2]d'] : [])`
	choiceFactsFormat = ` + (notes[?%[1]q].orValue('') == '' ? ['~'] :
['~*', '~' + (notes[%[1]q].lowerAscii() == 'true' ? 'true' : notes[%[1]q])])`

	lookUp       = `keys.map(key, key in index, index[key])`
	scopedLookUp = `keys.map(key, request.namespace + ':' + key in index, index[request.namespace + ':' + key])`
)

// factsOfLabels reads only the labels that the rules name, if those are few. The API
// server evaluates the condition for every new pod, and each fact costs it a lookup.
func factsOfLabels(keys []string) string {
	const maxSize = 1000
	var facts strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&facts, labelFactsFormat, key)
		if facts.Len() > maxSize {
			return labelFacts
		}
	}
	return facts.String()
}

func expression(x index, marks []mark, labelKeys, choiceKeys []string, owners bool) string {
	oversized, moreKeys, markFacts := "", factsOfLabels(labelKeys), ""
	if owners {
		oversized = tooManyOwners
		moreKeys += fmt.Sprintf(ownerFacts, "") + fmt.Sprintf(ownerFacts, " + '/' + o.name")
	}
	for _, key := range choiceKeys {
		oversized += fmt.Sprintf(longMarkFormat, key)
		moreKeys += fmt.Sprintf(choiceFactsFormat, key)
	}
	for i, m := range marks {
		if m.container != "" {
			oversized += tooManyContainers
			markFacts += fmt.Sprintf(containerFactsFormat, m.container, i)
			continue
		}
		oversized += fmt.Sprintf(longMarkFormat, m.annotation)
		markFacts += fmt.Sprintf(markFactsFormat, m.annotation, i)
	}
	var entries []string
	lookUps := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(x)) {
		entries = append(entries, "'"+key+"':'"+strings.Join(slices.Sorted(maps.Keys(x[key])), ";")+"'")
		if strings.Contains(key, ":") {
			lookUps[scopedLookUp] = true
		} else {
			lookUps[lookUp] = true
		}
	}
	literal := "{" + strings.Join(entries, ",") + "}"
	return fmt.Sprintf(conditionFormat, oversized, moreKeys, literal, strings.Join(slices.Sorted(maps.Keys(lookUps)), " + "), markFacts)
}
