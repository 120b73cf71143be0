package sidecar

import (
	"math"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// A selectorIndex finds the few sets that may select a pod without looking at
// the others. Each usable set is filed under one of its requirements. A set that
// selects app=web and tier=front may be filed under app=web alone, and is then
// tested only against the pods that have that label.
type selectorIndex struct {
	mu      sync.RWMutex
	buckets map[facet]map[string][]*Set
	filed   map[*Set]demand
}

// A facet is a question about a pod with at most one answer, such as "what is its label app?".
type facet struct {
	kind facetKind
	key  string
}

type facetKind uint8

const (
	anyPod facetKind = iota
	hasLabel
	labelValue
	namespaceName
)

// yes is the answer to anyPod and hasLabel.
const yes = ""

// A demand lists the answers to one facet that a set accepts.
type demand struct {
	facet
	answers []string
}

func newSelectorIndex() *selectorIndex {
	return &selectorIndex{buckets: map[facet]map[string][]*Set{}, filed: map[*Set]demand{}}
}

// replace swaps one version of a set for the next. Either may be nil.
func (x *selectorIndex) replace(old, next *Set) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(old)
	if next == nil || next.Err != nil {
		return
	}
	d := x.leastCrowded(next.demands())
	x.filed[next] = d
	if x.buckets[d.facet] == nil {
		x.buckets[d.facet] = map[string][]*Set{}
	}
	for _, answer := range d.answers {
		x.buckets[d.facet][answer] = append(x.buckets[d.facet][answer], next)
	}
}

func (x *selectorIndex) remove(old *Set) {
	d := x.filed[old]
	delete(x.filed, old)
	byAnswer := x.buckets[d.facet]
	for _, answer := range d.answers {
		if byAnswer[answer] = slices.DeleteFunc(byAnswer[answer], func(s *Set) bool { return s == old }); len(byAnswer[answer]) == 0 {
			delete(byAnswer, answer)
		}
	}
	if len(byAnswer) == 0 {
		delete(x.buckets, d.facet)
	}
}

// leastCrowded returns the demand under which the fewest sets are filed. Otherwise
// 1,000 sets that share team=a and differ in app could end up in one bucket.
func (x *selectorIndex) leastCrowded(demands []demand) demand {
	best, fewest := demand{facet{kind: anyPod}, []string{yes}}, math.MaxInt
	for _, d := range demands {
		crowd := 0
		for _, answer := range d.answers {
			crowd += len(x.buckets[d.facet][answer])
		}
		if crowd < fewest {
			best, fewest = d, crowd
		}
	}
	return best
}

// demands returns those of the set's requirements under which it can be filed.
func (s *Set) demands() (demands []demand) {
	for i := range s.pods {
		if r := &s.pods[i]; listsValues(r) {
			demands = append(demands, demand{facet{labelValue, r.Key()}, r.Values().List()})
		} else if r.Operator() == selection.Exists {
			demands = append(demands, demand{facet{hasLabel, r.Key()}, []string{yes}})
		}
	}
	for i := range s.namespaces {
		if r := &s.namespaces[i]; listsValues(r) && r.Key() == corev1.LabelMetadataName {
			demands = append(demands, demand{facet{kind: namespaceName}, r.Values().List()})
		}
	}
	return demands
}

func listsValues(r *labels.Requirement) bool {
	return r.Operator() == selection.In || r.Operator() == selection.Equals
}

// candidates returns, in no order, the sets whose pod selector matches. The caller
// still has to check their namespace selectors.
func (x *selectorIndex) candidates(namespace string, pod labels.Set) (found []*Set) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	look := func(f facet, answer string) {
		for _, s := range x.buckets[f][answer] {
			if s.SelectsPod(pod).OK {
				found = append(found, s)
			}
		}
	}
	look(facet{kind: anyPod}, yes)
	look(facet{kind: namespaceName}, namespace)
	// Loop over the facets or over the pod's labels, whichever are fewer.
	if len(x.buckets) <= len(pod) {
		for f := range x.buckets {
			if value, has := pod[f.key]; has && f.kind == labelValue {
				look(f, value)
			} else if has && f.kind == hasLabel {
				look(f, yes)
			}
		}
		return found
	}
	for key, value := range pod {
		look(facet{labelValue, key}, value)
		look(facet{hasLabel, key}, yes)
	}
	return found
}

// neighbours returns the sets that might select a pod which s selects, in no order and
// perhaps repeated. If s needs app=web, it leaves out those filed under app=db.
func (x *selectorIndex) neighbours(s *Set) (found []*Set) {
	demands := s.demands()
	x.mu.RLock()
	defer x.mu.RUnlock()
	for f, byAnswer := range x.buckets {
		if at := slices.IndexFunc(demands, func(d demand) bool { return d.facet == f }); at >= 0 {
			for _, answer := range demands[at].answers {
				found = append(found, byAnswer[answer]...)
			}
			continue
		}
		for _, sets := range byAnswer {
			found = append(found, sets...)
		}
	}
	return found
}
