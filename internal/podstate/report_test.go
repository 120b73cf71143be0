package podstate

import (
	"maps"
	"testing"

	"github.com/graft/graft/internal/feature"
)

func TestReports(t *testing.T) {
	reports := filled(t,
		stateYAML("s", "", needsZone, "conditions: [{reason: TooLarge, message: why}], podStates: {db-0: "+inEast+", db-1: "+inEast+", db-2: "+inEast+"}"),
		podYAML("db-0", "", "nodeName: a", readyStatus), podYAML("db-1", "", "", ""), podYAML("db-3", "", "", "")).Reports()
	if len(reports) != 1 || reports[0].Attention != "why" {
		t.Fatalf("got %+v", reports)
	}
	got := map[string]feature.State{}
	for _, item := range reports[0].Items() {
		got[item.Name] = item.State
	}
	if want := (map[string]feature.State{"db-0": feature.Updated, "db-1": feature.Updating, "db-2": feature.Held, "db-3": feature.Missing}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
