package rollout

import (
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

func TestSurplus(t *testing.T) {
	var history []*sidecar.Revision
	for i, name := range strings.Fields("a b c d e") {
		revision := &sidecar.Revision{Number: int64(i + 1)}
		revision.Name, revision.Labels = name, kube.LabelSetOf(jsondoc.Encode(map[string]string{sidecar.CustomVersionLabel: "v" + name}).Value())
		history = append(history, revision)
	}
	for _, tc := range []struct{ spec, inUse, want string }{
		{"revisionHistoryLimit: 5", "", ""},
		{"revisionHistoryLimit: 3", "", "a b"},
		{"revisionHistoryLimit: 3", "a", "b c"},
		{"revisionHistoryLimit: 0", "", "a b c d"},
		{"revisionHistoryLimit: 1, injectionStrategy: {revision: {revisionName: b}}", "d", "a c"},
		{"revisionHistoryLimit: 1, injectionStrategy: {revision: {customVersion: vc}}", "", "a b d"},
	} {
		var names []string
		for _, r := range surplus(desiredFor(cold("i")+", "+tc.spec).Set, history, "e", map[string]bool{tc.inUse: true}) {
			names = append(names, r.Name)
		}
		if got := strings.Join(names, " "); got != tc.want {
			t.Errorf("%s, with %q in use: deletes %q, want %q", tc.spec, tc.inUse, got, tc.want)
		}
	}
}

func TestHistoryLeavesOutADeletedSetsRevisions(t *testing.T) {
	predecessor := desiredFor(cold("proxy:1"))
	predecessor.UID = "earlier"
	left := predecessor.NewRevision("graft-system", 0, 1).Name
	l := newController(featureWith(revisionJSON(predecessor), revisionJSON(desiredFor(cold("proxy:2")))))
	for spec, want := range map[string]int{"": 1, "injectionStrategy: {revision: {revisionName: " + left + "}}": 2} {
		if got := len(l.history(desiredFor(cold("proxy:2") + ", " + spec).Set)); got != want {
			t.Errorf("%q: %d revisions, want %d", spec, got, want)
		}
	}
}
