package sidecar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
)

func TestConflicts(t *testing.T) {
	const other = `containers: [{name: other, image: i}], `
	w := newWorld(t)
	w.putAllowList(allowAll)
	w.apply("first", `namespace: shop, initContainers: [{name: setup, image: i}], volumes: [{name: v, configMap: {name: c}}], patchPodMetadata: [
		{patchPolicy: Overwrite, annotations: {over: "{}"}}, {patchPolicy: MergePatchJson, annotations: {merge: "{}"}}, {annotations: {retain: "{}"}}]`)
	checkRules(t, w, inSpecFields, []rule{
		{`selector: {matchLabels: {tier: a}}`, `spec.containers[0].name: Invalid value: "shipper": is also injected by SidecarSet "first"`, ""},
		{`selector: {matchLabels: null, matchExpressions: [{key: app, operator: Exists}]}`, "also injected", ""},
		{`selector: {matchLabels: null, matchExpressions: [{key: app, operator: DoesNotExist}]}`, "", ""},
		{`selector: null, namespace: shop`, "also injected", ""},
		{`selector: {matchLabels: {app: db}}`, "", ""},
		{`namespace: lab`, "", ""},
		{other + `initContainers: [{name: setup, image: i}]`, "spec.initContainers[0].name", ""},
		{other + `initContainers: [{name: shipper, image: i}]`, "", "cannot have two"},
		{other + `volumes: [{name: v, configMap: {name: c, defaultMode: 420}}]`, "", ""},
		{other + `volumes: [{name: v, configMap: {name: d}}]`, `spec.volumes[0]: Invalid value: "v"`, ""},
		{other + `patchPodMetadata: [{patchPolicy: Overwrite, annotations: {over: "{}"}}]`, `"over": is also written`, ""},
		{other + `patchPodMetadata: [{patchPolicy: Overwrite, annotations: {merge: "{}"}}]`, `"merge": is also written`, ""},
		{other + `patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {over: "{}"}}]`, `"over": is also written`, ""},
		{other + `patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {merge: "{}"}}]`, "", ""},
		{other + `patchPodMetadata: [{patchPolicy: Overwrite, annotations: {retain: "{}"}}, {annotations: {over: "{}"}}]`, "", ""},
	})

	w.put(w.manifest("log", ""))
	checkRules(t, w, inSpecFields, []rule{{`containers: [{name: shipper, image: "shipper:2"}]`, "", "also injected"}})
	a := w.inject(w.pod(""))
	a.expectWords(t, "", `"shipper" of SidecarSet "log" is left out`)
	a.expect(t, want{"spec containers * name": `[shipper, app]`})
}

var someKeys, someValues = []string{"a", "b", "kubernetes.io/metadata.name"}, []string{"x", "y"}

func randomSelector(r *rand.Rand) *metav1.LabelSelector {
	s := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for range 1 + r.IntN(3) {
		key, values := someKeys[r.IntN(len(someKeys))], someValues[r.IntN(2):]
		switch op := []metav1.LabelSelectorOperator{"", "In", "NotIn", "Exists", "DoesNotExist"}[r.IntN(5)]; op {
		case "":
			s.MatchLabels[key] = values[0]
		case "In", "NotIn":
			s.MatchExpressions = append(s.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: op, Values: values})
		default:
			s.MatchExpressions = append(s.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: op})
		}
	}
	return s
}

// everyLabelSet returns all that selectors over someKeys and someValues can tell apart.
func everyLabelSet() []labels.Set {
	all := []labels.Set{{}}
	for _, key := range someKeys {
		for _, without := range slices.Clone(all) {
			for _, value := range append([]string{"other"}, someValues...) {
				all = append(all, labels.Merge(without, labels.Set{key: value}))
			}
		}
	}
	return all
}

func selectsSome(s *Set, pods []labels.Set) bool {
	return slices.ContainsFunc(pods, func(pod labels.Set) bool { return s.SelectsPod(pod).OK })
}

func TestCanMeetAgreesWithTryingEveryPod(t *testing.T) {
	r, w, pods := rand.New(rand.NewPCG(1, 2)), newWorld(t), everyLabelSet()
	var sets []*Set
	for len(sets) < 60 {
		s := Decode(merged(t, w.manifest("log", "spec: {selector: null}"), fmt.Sprintf("spec: {selector: %s}", jsondoc.Encode(randomSelector(r)))))
		if selectsSome(s, pods) {
			sets = append(sets, s)
		}
	}
	for _, a := range sets {
		for _, b := range sets {
			met := slices.ContainsFunc(pods, func(pod labels.Set) bool { return a.SelectsPod(pod).OK && b.SelectsPod(pod).OK })
			if canMeet(a, b) != met {
				t.Fatalf("%s and %s: want %v", a.scope(), b.scope(), met)
			}
		}
	}
}

func TestIndexAgreesWithAskingEverySet(t *testing.T) {
	r, w, pods := rand.New(rand.NewPCG(3, 4)), newWorld(t), everyLabelSet()
	w.putNamespace("x", "a: x")
	w.putNamespace(`"y"`, "b: x")
	matches := 0
	for range 400 {
		spec := Settings{Selector: randomSelector(r), NamespaceSelector: randomSelector(r)}
		if drop := r.IntN(3); drop == 0 {
			spec.Selector = nil
		} else if drop == 1 {
			spec.NamespaceSelector = nil
		}
		w.put(merged(t, w.manifest(fmt.Sprint("set-", r.IntN(30)), "spec: {selector: null}"), fmt.Sprintf("spec: %s", jsondoc.Encode(spec))))

		pod, namespace := pods[r.IntN(len(pods))], someValues[r.IntN(2)]
		have, _ := w.namespaceLabels(t.Context(), namespace, nil)
		want := slices.DeleteFunc(w.sortedSets(), func(s *Set) bool { return !s.SelectsPod(pod).OK || !s.SelectsNamespace(have).OK })
		if got, err := w.Selecting(t.Context(), namespace, pod); err != nil || !slices.Equal(got, want) {
			t.Fatalf("pod %v in %s: got %d sets (%v), want %d", pod, namespace, len(got), err, len(want))
		}
		matches += len(want)

		for _, s := range want {
			near := w.index.neighbours(s)
			if slices.ContainsFunc(w.Sets.List(), func(other *Set) bool {
				return canMeet(s, other) && selectsSome(other, pods) && !slices.Contains(near, other)
			}) {
				t.Fatalf("the neighbours of a set for %s lack one that it can meet", s.scope())
			}
		}
	}
	for _, s := range w.Sets.List() {
		w.index.replace(s, nil)
	}
	if matches < 400 || len(w.index.buckets)+len(w.index.filed) > 0 {
		t.Errorf("%d matches; the emptied index holds %v", matches, w.index.buckets)
	}
}

func TestIndexSpreadsSetsThatShareALabel(t *testing.T) {
	w := newWorld(t)
	for i := range 50 {
		w.put(w.manifest(fmt.Sprint("by-team-", i), fmt.Sprintf("spec: {selector: {matchLabels: {team: t%d}}}", i)))
		w.put(w.manifest(fmt.Sprint("by-namespace-", i), fmt.Sprintf("spec: {namespace: n%d}", i)))
	}
	for f, byAnswer := range w.index.buckets {
		for answer, sets := range byAnswer {
			if len(sets) > 1 {
				t.Errorf("%d sets are filed under %v %q", len(sets), f, answer)
			}
		}
	}
	if n := len(w.index.neighbours(Decode(w.manifest("new", "spec: {selector: {matchLabels: {team: t7}}, namespace: n7}")))); n > 3 {
		t.Errorf("a new set is held against %d others, want its team's, its namespace's and the one filed under app", n)
	}
}
