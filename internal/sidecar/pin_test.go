package sidecar

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	shipper2    = `containers: [{name: shipper, image: "shipper:2"}], `
	canaryLabel = `metadata: {labels: {canary: "true"}}`
	forCanaries = `selector: {matchLabels: {canary: "true"}}`
)

func (a answer) image() string { return a.object.Get("spec", "containers", "0", "image").Str() }

// pinned returns a world whose set has moved on to shipper:2 and pins shipper:1.
func pinned(t testing.TB, policy, strategy string) *world {
	w := newWorld(t)
	first := w.apply("log", "")
	w.apply("log", fmt.Sprintf(`%s injectionStrategy: {revision: {revisionName: %s, policy: %q}}, updateStrategy: {%s}`, shipper2, first, policy, strategy))
	return w
}

func TestWhichRevision(t *testing.T) {
	for _, c := range []struct {
		policy, strategy string
		canary, other    int
	}{
		{"", "", 1, 1},
		{"", forCanaries, 2, 1},
		{"", forCanaries + ", paused: true", 1, 1},
		{"", forCanaries + ", type: NotUpdate", 2, 1},
		{"", "partition: 0%", 1, 1},
		{"Always", forCanaries, 1, 1},
		{"Partial", forCanaries, 2, 1},
		{"Partial", "paused: true", 1, 1},
		{"Partial", "", 2, 2},
		{"Partial", "partition: 100", 2, 2},
		{"Partial", "partition: 0%", 2, 2},
		{"Partial", "partition: 100%", 1, 1},
		{"Partial", forCanaries + ", partition: 100%, type: NotUpdate", 1, 1},
		{"Partial", "type: NotUpdate, selector: {matchExpressions: [{key: a, operator: In}]}", 1, 1},
	} {
		w := pinned(t, c.policy, c.strategy)
		got := w.inject(w.pod(canaryLabel)).image() + " " + w.inject(w.pod("")).image()
		if want := fmt.Sprintf("shipper:%d shipper:%d", c.canary, c.other); got != want {
			t.Errorf("policy %q with {%s}: got %s, want %s", c.policy, c.strategy, got, want)
		}
		if s := w.Sets.List()[0]; s.GivesLatest(labels.Set{"canary": "true"}) != (c.canary == 2) || s.GivesLatest(labels.Set{}) != (c.other == 2) {
			t.Errorf("policy %q with {%s}: GivesLatest disagrees with injection", c.policy, c.strategy)
		}
	}
}

func TestPercentageIsDrawnForEachPodAndThenKept(t *testing.T) {
	w := pinned(t, "Partial", "partition: 25%")
	pod, held := w.pod(""), 0
	for range 1000 {
		a := w.inject(pod)
		if a.image() == "shipper:1" {
			held++
		}
		if again := w.inject(a.object.Raw()); again.patch != nil {
			t.Fatalf("reinvocation gave %s", again.patch)
		}
	}
	// Seven standard deviations each way.
	if held < 150 || held > 350 {
		t.Errorf("%d of 1000 pods were pinned, want about 250", held)
	}
}

func TestPinByVersion(t *testing.T) {
	w := newWorld(t)
	w.apply("log", `customVersion: r1`)
	newest := w.apply("log", shipper2+`customVersion: r1, imagePullSecrets: [{name: s}]`)
	w.apply("log", `containers: [{name: shipper, image: "shipper:3"}], customVersion: r2, injectionStrategy: {revision: {customVersion: r1}}`)
	a := w.inject(w.pod(""))
	a.expect(t, want{"spec containers 0 image": `shipper:2`, "spec imagePullSecrets": `[{name: s}]`})
	if got := a.entry(t, HashAnnotation, "log").ControllerRevision; got != newest {
		t.Errorf("got revision %s, want %s", got, newest)
	}

	// Its own version is the set as it is, though the controller has written neither revision nor status.
	w.put(w.admitSet(merged(t, w.sets["log"], `metadata: {generation: 9},
		spec: {containers: [{name: shipper, image: "shipper:4"}], injectionStrategy: {revision: {customVersion: r2}}}`)).object.Raw())
	a = w.inject(w.pod(""))
	if got := a.entry(t, HashAnnotation, "log").ControllerRevision; a.image() != "shipper:4" || got != w.write(w.sets["log"]) {
		t.Errorf("got %s from revision %s", a.image(), got)
	}
}

func TestLostPinRefusesOnlyThePodsThatItHolds(t *testing.T) {
	for revision, reason := range map[string]string{"gone": `"gone" is not in namespace graft-system`, "damaged": "cannot be used (spec.containers"} {
		for strategy, canaryIsHeld := range map[string]bool{
			forCanaries: false, forCanaries + ", paused: true": true, forCanaries + ", partition: 1%": true,
		} {
			w := newWorld(t)
			w.put(toJSON(t, `{apiVersion: apps/v1, kind: ControllerRevision, data: {spec: {containers: 1}},
				metadata: {name: damaged, namespace: graft-system, labels: {`+SetNameLabel+`: log}}}`))
			w.put(w.manifest("log", `spec: {`+shipper2+`updateStrategy: {`+strategy+`},
				injectionStrategy: {revision: {revisionName: `+revision+`, policy: Partial}}}`))
			w.inject(w.pod("")).expectWords(t, reason, "")
			if a := w.inject(w.pod(canaryLabel)); canaryIsHeld {
				a.expectWords(t, reason, "")
			} else if a.image() != "shipper:2" {
				t.Errorf("with {%s} the canary got %s", strategy, a.image())
			}
		}
	}
}

func TestDeletedPinIsRemembered(t *testing.T) {
	w := pinned(t, "Always", "")
	set := w.Sets.List()[0]
	// Without the set's label, a revision leaves the store as a deleted one does.
	w.put(toJSON(t, `{apiVersion: apps/v1, kind: ControllerRevision, metadata: {namespace: graft-system, name: `+
		set.Spec.InjectionStrategy.Revision.RevisionName+`}}`))
	if _, deleted := w.findPinned(set); !deleted {
		t.Error("the revision does not count as deleted")
	}
	if got := w.inject(w.pod("")).image(); got != "shipper:1" {
		t.Errorf("got %s", got)
	}
}

func TestLostPinIsAwaitedOncePerGeneration(t *testing.T) {
	w := newWorld(t)
	w.put(w.manifest("log", `spec: {injectionStrategy: {revision: {revisionName: gone}}}`))
	w.inject(w.pod(""))
	w.put(merged(t, w.sets["log"], `status: {matchedPods: 1}`))
	if w.Sets.List()[0].pinMissed.Load() == nil {
		t.Error("a change of status restarted the wait")
	}
	w.put(merged(t, w.sets["log"], `metadata: {generation: 2}`))
	if w.Sets.List()[0].pinMissed.Load() != nil {
		t.Error("a new generation gets no wait")
	}
}

func TestReinvocation(t *testing.T) {
	edited := func(a answer) jsondoc.Raw {
		doc := jsondoc.Edit(a.object.Clone())
		doc.Set(jsondoc.Path{"spec", "containers", "0", "workingDir"}, jsondoc.String("/by-another-webhook"))
		return doc.Raw()
	}
	t.Run("keeps the revision and others' edits when a label arrives", func(t *testing.T) {
		w := pinned(t, "", forCanaries)
		if again := w.inject(merged(t, edited(w.inject(w.pod(""))), canaryLabel)); again.patch != nil {
			t.Errorf("got %s", again.patch)
		}
	})
	t.Run("keeps them when the first revision is written meanwhile", func(t *testing.T) {
		w := newWorld(t)
		w.put(w.manifest("log", ""))
		first := w.inject(w.pod(""))
		w.apply("log", "")
		if again := w.inject(edited(first)); first.entry(t, HashAnnotation, "log").ControllerRevision != "" || again.patch != nil {
			t.Errorf("got %s", again.patch)
		}
	})
	t.Run("bars the latest under Always and paused", func(t *testing.T) {
		w := pinned(t, "", forCanaries)
		canary := w.inject(w.pod(canaryLabel))
		for _, other := range []*world{pinned(t, "Always", ""), pinned(t, "Partial", "paused: true")} {
			if got := other.inject(canary.object.Raw()).image(); canary.image() != "shipper:2" || got != "shipper:1" {
				t.Errorf("got %s", got)
			}
		}
	})
	t.Run("renews a copy of an older pod, even if no hash changed", func(t *testing.T) {
		w := newWorld(t)
		w.apply("log", `initContainers: [{name: setup, image: "setup:1"}]`)
		older := edited(w.inject(w.pod("")))
		w.apply("log", `initContainers: [{name: setup, image: "setup:2"}]`)
		w.inject(older).expect(t, want{"spec initContainers * image": `[setup:2]`, "spec containers 0 workingDir": `null`})
	})
	t.Run("restores a sidecar that was taken out", func(t *testing.T) {
		w := newWorld(t)
		w.apply("log", "")
		w.inject(merged(t, w.inject(w.pod("")).object.Raw(), `spec: {containers: [{name: app}]}`)).expect(t, want{names: `[shipper, app]`})
	})
	t.Run("puts a set that applies late in name order", func(t *testing.T) {
		w := newWorld(t)
		for _, name := range []string{"a", "b", "c"} {
			selector := map[string]string{"b": forCanaries}[name]
			w.apply(name, fmt.Sprintf(`containers: [{name: %s1, image: i}, {name: %[1]s2, image: i, podInjectPolicy: AfterAppContainer}], %s`, name, selector))
		}
		w.inject(merged(t, edited(w.inject(w.pod(""))), canaryLabel)).expect(t, want{
			names: `[a1, b1, c1, app, a2, b2, c2]`, "spec containers 0 workingDir": `/by-another-webhook`, injectedList: `a,b,c`,
		})
	})
}
