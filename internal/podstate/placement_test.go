package podstate

import (
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
)

func applyPlacement(t testing.TB, f *Feature, pod *jsondoc.Doc) {
	if err := f.ApplyPlacement(t.Context(), "shop", pod, false); err != nil {
		t.Fatal(err)
	}
}

func TestApplyPlacement(t *testing.T) {
	const (
		record   = "podStates: {db-0: {nodeName: a, nodeTopologyLabels: {zone: east, a/b: c}, annotations: {ip: x, role: leader, unlisted: z}}}"
		mark     = "kruise.io/injected-persistent-pod-state: s"
		marked   = "annotations: {" + mark + "}"
		restores = "annotations: {graft.dev/restore-annotations: 'true'}"
		listed   = "persistentPodAnnotations: [{key: ip}, {key: role}]"
		east     = "{key: zone, operator: In, values: [east]}"
	)
	prefers := func(entries string) string { return "preferredPersistentTopology: [" + entries + "]" }
	terms := func(text string) string {
		return "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [" + text + "]}}"
	}
	term := func(weight int, expressions string) string {
		return fmt.Sprintf("{weight: %d, preference: {matchExpressions: [%s]}}", weight, expressions)
	}
	bare, pinned := podYAML("db-0", "", "", ""), podYAML("db-0", marked, "nodeSelector: {zone: east}", "")
	restored := strings.NewReplacer(ownedByDB, "labels: {statefulset.kubernetes.io/pod-name: db-0}").Replace
	for _, tc := range []struct {
		name      string
		cluster   []string
		pod, want string // no want: unchanged
	}{
		{"the record beats the template", []string{stateYAML("s", "", "requiredPersistentTopology: {nodeTopologyKeys: [zone, a/b, absent]}", record)},
			podYAML("db-0", "", "nodeSelector: {zone: west, disk: ssd}", ""), podYAML("db-0", marked, "nodeSelector: {zone: east, disk: ssd, a/b: c}", "")},
		{"terms follow the template's, even an equal one",
			[]string{stateYAML("s", "", prefers("{weight: 5, preference: {keys: [zone]}}, {weight: 9, preference: {keys: [zone, absent, a/b]}}"), record)},
			podYAML("db-0", "", terms(term(5, east)), ""),
			podYAML("db-0", marked, terms(term(5, east)+","+term(5, east)+","+term(9, east+", {key: a/b, operator: In, values: [c]}")), "")},
		{"stored weights out of range, and no recorded key", []string{stateYAML("s", "", prefers(
			"{weight: 200, preference: {keys: [zone]}}, {weight: 0, preference: {keys: [zone]}}, {weight: -4, preference: {keys: [zone]}},"+
				"{weight: 5, preference: {keys: [absent]}}"), record)}, bare, podYAML("db-0", marked, terms(term(100, east)), "")},
		{"annotations are opt-in", []string{stateYAML("s", "", listed, record)}, bare, ""},
		{"annotations that the pod lacks", []string{stateYAML("s", restores, listed, record)},
			podYAML("db-0", "annotations: {role: ''}", "", ""), podYAML("db-0", "annotations: {role: '', ip: x, "+mark+"}", "", "")},
		{"no node labels", []string{stateYAML("s", "", needsZone, "podStates: {db-0: {nodeName: a}}")}, bare, ""},
		{"no record", []string{stateYAML("s", "", needsZone, record)}, podYAML("db-1", "", "", ""), ""},
		{"the version is ignored", []string{strings.Replace(stateYAML("s", "", needsZone, record), "apps/v1", "apps/v1beta2", 1)}, bare, pinned},
		{"the group is not", []string{strings.Replace(stateYAML("s", "", needsZone, record), "apps/v1", storedVersion, 1)}, bare, ""},
		{"an owner that is not the controller", []string{stateYAML("s", "", needsZone, record)}, strings.Replace(bare, "true", "false", 1), ""},
		{"being deleted", []string{stateYAML("s", "deletionTimestamp: x", needsZone, record)}, bare, ""},
		{"records that were restored", []string{stateYAML("s", "", needsZone, "workloadUID: x, "+record), setYAML("", "")}, bare, pinned},
		{"a pod that was restored", []string{stateYAML("s", "", needsZone, record)}, restored(bare), restored(pinned)},
		{"one that was restored onto its node", []string{stateYAML("s", "", needsZone, record)}, restored(podYAML("db-0", "", "nodeName: b", "")), ""},
		{"unreadable", []string{stateYAML("s", "", needsZone+", persistentPodAnnotations: 3", record)}, bare, ""},
		{"the older of two", []string{stateYAML("a", "creationTimestamp: '2'", needsZone, ""), stateYAML("s", "creationTimestamp: '1'", needsZone, record)}, bare, pinned},
		{"the first by name", []string{stateYAML("t", "", needsZone, ""), stateYAML("s", "", needsZone, record)}, bare, pinned},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f, doc := filled(t, tc.cluster...), jsondoc.Edit(parse(t, tc.pod))
			if by, err := f.MissingPlacement(t.Context(), "shop", doc.Root()); err != nil || (by == "s") != (tc.want != "") {
				t.Errorf("the guard answers %q, %v for the bare pod", by, err)
			}
			applyPlacement(t, f, doc)
			if tc.want == "" {
				wantJSON(t, doc.Patch(), "")
				return
			}
			patch, err := jsonpatch.DecodePatch(doc.Patch())
			if err != nil {
				t.Fatal(err)
			}
			patched, err := patch.Apply(parse(t, tc.pod).Raw())
			if err != nil {
				t.Fatal(err)
			}
			wantJSON(t, patched, tc.want)
			again := jsondoc.Edit(parse(t, tc.want))
			applyPlacement(t, f, again)
			if by, _ := f.MissingPlacement(t.Context(), "shop", again.Root()); again.Changed() || by != "" {
				t.Errorf("a second call patches %s, and the guard answers %q", again.Patch(), by)
			}
		})
	}
}

func TestUnconcernedPodsCostNextToNothing(t *testing.T) {
	f := filled(t, stateYAML("s", "", needsZone, "podStates: {db-0: "+inEast+"}"))
	for owner, limit := range map[string]float64{"ReplicaSet, name: web": 0, "StatefulSet, name: another-with-a-long-name": 1} {
		doc := jsondoc.Edit(parse(t, strings.Replace(podYAML("db-0", "", "", ""), "StatefulSet, name: db", owner, 1)))
		if got := testing.AllocsPerRun(100, func() { applyPlacement(t, f, doc) }); got > limit {
			t.Errorf("the pod of a %s costs %v allocations", owner, got)
		}
	}
}

func BenchmarkApplyPlacement(b *testing.B) {
	objects := []string{stateYAML("s", "", needsZone, "podStates: {db-0: "+inEast+"}")}
	for i := range 1000 {
		objects = append(objects, strings.Replace(stateYAML(fmt.Sprint("s", i), "", needsZone, ""), "name: db", fmt.Sprint("name: db", i), 1))
	}
	f := filled(b, objects...)
	for _, owner := range []string{"ReplicaSet, name: web", "StatefulSet, name: other", "StatefulSet, name: db"} {
		b.Run(strings.Replace(owner, ", name: ", "=", 1), func(b *testing.B) {
			doc := jsondoc.Edit(parse(b, strings.Replace(podYAML("db-0", "", "", ""), "StatefulSet, name: db", owner, 1)))
			raw := doc.Raw()
			b.ReportAllocs()
			for b.Loop() {
				pod, _ := jsondoc.Parse(raw)
				doc.Reset(pod)
				applyPlacement(b, f, doc)
				if doc.Changed() != strings.HasSuffix(owner, "db") {
					b.Fatalf("the patch is %s", doc.Patch())
				}
			}
		})
	}
}

func TestPodRulesNameTheObjectInCharge(t *testing.T) {
	got := filled(t, stateYAML("t", "", needsZone, ""), stateYAML("s", "", needsZone, "")).PodRules()
	want := []feature.PodRule{{
		Namespaces: []string{"shop"}, OwnerGroup: "apps", OwnerKind: "StatefulSet", OwnerName: "db", Annotation: injectedAnnotation, Item: "s",
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
