package podstate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/graft/graft/internal/jsondoc"
)

func TestRecording(t *testing.T) {
	const (
		inWest  = "{nodeName: b, nodeTopologyLabels: {zone: west}}"
		was     = "podStates: {db-0: " + inWest + "}"
		kept    = "{db-0: " + inWest + "}"
		moved   = "{db-0: " + inEast + "}"
		forever = ", persistentPodStateRetentionPolicy: WhenDeleted"
		going   = `deletionTimestamp: "2030-01-01T00:00:00Z"`
	)
	one, none, running := setYAML("", "replicas: 1"), setYAML("", "replicas: 0"), podYAML("db-0", "", "nodeName: a", readyStatus)
	for _, tc := range []struct {
		name, spec, status string
		cluster            []string
		want               string
	}{
		{"only listed keys that exist", ", preferredPersistentTopology: [{weight: 1, preference: {nodeTopologyKeys: [rack, row]}}], persistentPodAnnotations: [{key: ip}, {key: unset}]",
			"", []string{one, podYAML("db-0", "annotations: {ip: x, other: z}", "nodeName: a", readyStatus)},
			"{db-0: {nodeName: a, nodeTopologyLabels: {zone: east, rack: r7}, annotations: {ip: x}}}"},
		{"a pod that moved", "", was, []string{one, running}, moved},
		{"not Ready", "", was, []string{one, podYAML("db-0", "", "nodeName: a", "")}, kept},
		{"terminating", "", was, []string{one, podYAML("db-0", going, "nodeName: a", readyStatus)}, kept},
		{"its node is gone", "", was, []string{one, podYAML("db-0", "", "nodeName: z", readyStatus)}, kept},
		{"owned by another of the name", "", was, []string{one, strings.Replace(running, "uid: sts", "uid: x", 1)}, kept},
		{"scaled away", "", was, []string{none}, ""},
		{"scaled away but live", "", was, []string{none, podYAML("db-0", "", "", "")}, kept},
		{"scaled away and failed", "", was, []string{none, podYAML("db-0", "", "", "phase: Failed")}, ""},
		{"scaled away, WhenDeleted", forever, was, []string{none}, kept},
		{"a misspelt policy", ", persistentPodStateRetentionPolicy: whendeleted", was, []string{none}, ""},
		{"no ordinal", "", "podStates: {db-main: {}, '7': {}}", []string{none}, "{db-main: {}, '7': {}}"},
		{"below the start ordinal", "", "podStates: {db-0: {}, db-5: {}}", []string{setYAML("", "replicas: 1, ordinals: {start: 5}")}, "{db-5: {}}"},
		{"reserved", "", "podStates: {db-0: {}, db-2: {}, db-4: {}}", []string{setYAML("", "replicas: 1, reserveOrdinals: [0, '1-3']")}, "{db-4: {}}"},
		{"unreadable reservations", "", was, []string{setYAML("", "replicas: 0, reserveOrdinals: [all]")}, kept},
		{"no replicas field", "", was, []string{setYAML("", "")}, kept},
		{"the workload is absent", "", was, nil, kept},
		{"the workload is being deleted", "", was, []string{setYAML(going, "replicas: 0"), running}, kept},
		{"the workload has a new UID", "", "workloadUID: earlier, " + was, []string{one}, kept},
		{"a pod in another namespace names the workload", "", was, []string{one, strings.Replace(running, "shop", "other", 1)}, kept},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := serving(t, append(tc.cluster, nodeA, stateYAML("db", "", needsZone+tc.spec, tc.status))...)
			wantJSON(t, s.synced().Get("status", "podStates").Raw(), tc.want)
		})
	}
}

// Later releases must read this.
func TestStoredStatusIsPinned(t *testing.T) {
	s := decodeState(parse(t, stateYAML("s", "", needsZone, "workloadUID: sts")))
	f := filled(t, nodeA, setYAML("", "replicas: 1"), podYAML("db-0", "", "nodeName: a", readyStatus))
	statusAt := func(now time.Time) status {
		w := f.cachedWorkload(s.target())
		return s.statusWith(nextRecords(&s.spec, nil, w, f.podsOf(w), f.nodeLabels), recording(s.target()), now)
	}
	wantJSON(t, statusChange(status{}, statusAt(epoch)), `{
		observedGeneration: 1, workloadUID: sts, podStates: {db-0: `+inEast+`},
		conditions: [{type: Ready, status: "True", reason: Recording, message: recording the pods of StatefulSet db,
			lastTransitionTime: "2030-01-01T00:00:00Z"}]}`)
	s.status = statusAt(epoch)
	wantJSON(t, statusChange(s.status, statusAt(epoch.Add(time.Hour))), "")
}

func TestStatusPatchGivesTheNextStatus(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	someOf := func(keys ...string) map[string]string {
		picked := map[string]string{}
		for range random.IntN(3) {
			picked[keys[random.IntN(len(keys))]] = []string{"", "x", `"null"`}[random.IntN(3)]
		}
		return picked
	}
	randomStatus := func() status {
		s := status{ObservedGeneration: random.Int64N(2), PodStates: map[string]record{}}
		for name, node := range someOf("db-0", "db-1", "db-2") {
			s.PodStates[name] = record{node, someOf("a/b", "zone"), someOf("~", "ip")}
		}
		return s
	}
	for range 2000 {
		s, next := &state{status: randomStatus()}, randomStatus()
		got := jsondoc.Encode(s.status)
		if patch := statusChange(s.status, next); patch != nil {
			var err error
			if got, err = jsonpatch.MergePatch(got, patch); err != nil {
				t.Fatal(err)
			}
		}
		wantJSON(t, got, string(jsondoc.Encode(next)))
	}
}

func TestWantedOrdinalsAgreeWithCounting(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		start, replicas := random.Int64N(6), random.Int64N(6)
		var reserved []*span
		for range random.IntN(4) {
			first := random.Int64N(12)
			reserved = append(reserved, &span{first, first + random.Int64N(4)})
		}
		w := &workload{sized: true, wanted: wantedOrdinals(start, replicas, reserved)}
		for ordinal, left := int64(0), replicas; ordinal < 30; ordinal++ {
			wanted := ordinal >= start && left > 0 && !slices.ContainsFunc(reserved, func(s *span) bool { return s.first <= ordinal && ordinal <= s.last })
			if wanted {
				left--
			}
			if w.scaledAway(fmt.Sprint("db-", ordinal)) == wanted {
				t.Fatalf("%d from %d without %v: wrong about %d", replicas, start, reserved, ordinal)
			}
		}
	}
}

func FuzzSpan(f *testing.F) {
	for _, text := range []string{"3", "1-3", "3-1", "-1", "0-2147483647", " 1 - 2 "} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, ok := parseSpan(text); ok {
			if wanted := wantedOrdinals(s.first, 1, []*span{&s}); s.first < 0 || !slices.Equal(wanted, []span{{s.last + 1, s.last + 1}}) {
				t.Errorf("%q reads as %v and leaves %v", text, s, wanted)
			}
		}
	})
}

func TestTemplateConflicts(t *testing.T) {
	terms := func(text string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + text + "]}}}"
	}
	const west = "{matchExpressions: [{key: zone, operator: In, values: [west]}]}"
	s := decodeState(parse(t, stateYAML("s", "", needsZone, "podStates: {db-0: "+inEast+", db-9: "+inEast+"}")))
	for template, want := range map[string]int{
		"":                           0,
		"nodeSelector: {zone: east}": 0,
		"nodeSelector: {zone: west}": 1,
		terms(west):                  1,
		terms(west + ", {matchExpressions: [{key: rack, operator: Exists}]}"): 0,
	} {
		w := decodeWorkload("apps/v1", "StatefulSet", parse(t, setYAML("", "replicas: 1, template: {spec: {"+template+"}}")))
		if got := templateConflicts(s, s.status.PodStates, w); len(got) != want || want > 0 && !strings.Contains(got[0], "db-0 stays pinned to zone=east") {
			t.Errorf("{%s}: got %q", template, got)
		}
	}
}
