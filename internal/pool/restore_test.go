package pool

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

func createdAgo(object string, age time.Duration) string {
	return edited(object, `{metadata: {creationTimestamp: "`+time.Now().Add(-age).UTC().Format(time.RFC3339)+`"}}`)
}

func orphaned(workload string) string { return edited(workload, `{metadata: {ownerReferences: null}}`) }

func TestAnOrphanWaitsForItsOverrider(t *testing.T) {
	overridden := rendered(t, local)
	unnamed := strings.Replace(overridden, `\"overrider\":\"local\",`, "", 1) // as an earlier release recorded it
	newImage := strings.Replace(till, "till:1", "till:3", 1)
	for name, c := range map[string]struct {
		app, overrider, workload string
		waits                    bool
	}{
		"the overrider is missing":           {createdAgo(newImage, 2*time.Hour), "", orphaned(overridden), true},
		"the overrider has arrived":          {till, local, orphaned(overridden), false},
		"the overrider was deleted":          {till, "", overridden, false},
		"there never was one":                {newImage, "", orphaned(rendered(t, "")), false},
		"an older record":                    {createdAgo(till, time.Minute), "", orphaned(unnamed), true},
		"an older record, after a long wait": {createdAgo(till, 2*time.Hour), "", orphaned(unnamed), false},
	} {
		t.Run(name, func(t *testing.T) {
			next := holding(t, nil).plan(northTarget(c.app, c.overrider), decodeWorkload(parse(c.workload)), time.Now())
			if (next.wait != nil) != c.waits || (next.write == nil) != c.waits {
				t.Errorf("got the wait %v and the write %s", next.wait, next.write)
			}
		})
	}
	// An upgrade must not write every overridden workload only to add the overrider's name.
	if next := holding(t, nil).plan(northTarget(till, local), decodeWorkload(parse(unnamed)), time.Now()); next.write != nil || unnamed == overridden {
		t.Errorf("an older record is rewritten as %s", next.write)
	}
}

func TestAssign(t *testing.T) {
	own := createdAgo(rendered(t, ""), time.Minute)
	restored := createdAgo(stamped("north"), 0)
	for name, c := range map[string]struct {
		appAge    time.Duration
		workloads []string
		wantOwn   bool
	}{
		"a restored workload replaces a new app's own": {2 * time.Minute, []string{own, orphaned(restored)}, false},
		"and still does once it is adopted":            {2 * time.Minute, []string{restored, own}, false},
		"an established app keeps its own":             {2 * time.Hour, []string{orphaned(restored), own}, true},
		"of two that it owns, it keeps the older":      {2 * time.Hour, []string{restored, own}, true},
		"it keeps one that it adopted":                 {time.Second, []string{own, orphaned(restored)}, true},
		"a workload in another namespace is not its":   {2 * time.Minute, []string{own, strings.Replace(restored, "shop", "other", 1)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			app := api.DecodeApp(api.KindAppSet, parse(createdAgo(till, c.appAge)))
			got := holding(t, nil, c.workloads...).workloadsOf(app)["north"].Name
			if (got == render.DefaultName(app, "north")) != c.wantOwn {
				t.Errorf("the pool gets %s", got)
			}
		})
	}
}

func withInventory(app, inventory string) string {
	return edited(app, `{metadata: {annotations: {graft.dev/pool-workloads: '`+inventory+`'}}}`)
}

// Clusters and backups hold this annotation, so its format must not change.
const storedInventory = `{"app":"till","uid":"u1","pools":1,"names":{"north":"till-north-x7"}}`

func TestStoredInventory(t *testing.T) {
	server := newFakeServer(t, map[string]answer{"GET till": {http.StatusOK, till}, "GET till-north-x7": {http.StatusOK, stamped("north")},
		"PATCH till-north-x7": {http.StatusOK, stamped("north")}})
	server.sync(till, northPool, stamped("north"))
	if got := jsondoc.Raw(server.bodies["PATCH till"]).Value().Get(api.InventoryPath...).Str(); got != storedInventory {
		t.Errorf("the inventory is written as %s", got)
	}
	created, _ := merge.New(northTarget(withInventory(till, storedInventory), ""))
	if name := created.Value().Get("metadata", "name").Str(); name != "till-north-x7" {
		t.Errorf("the workload comes back as %s", name)
	}
	created, _ = merge.New(northTarget(withInventory(strings.Replace(till, "name: till", "name: copy", 1), storedInventory), ""))
	if name := created.Value().Get("metadata", "name").Str(); !strings.HasPrefix(name, "copy-north-") {
		t.Errorf("the workload of a copy is named %s", name)
	}
}

func TestATakenOverWorkloadStaysUntilItsNameIsSaved(t *testing.T) {
	server := newFakeServer(t, map[string]answer{"GET till": {http.StatusOK, till}, "GET north": poolGone, "PATCH till": {http.StatusForbidden, `{kind: Status, code: 403}`}})
	server.sync(till, stamped("north"))
	if server.counts["DELETE"] > 0 {
		t.Error("the workload was deleted, and its name is lost")
	}
}

func TestARestoredAppWaitsForItsWorkloads(t *testing.T) {
	restored := withInventory(till, strings.Replace(storedInventory, "u1", "u0", 1))
	for age, writes := range map[time.Duration]int{time.Second: 0, 2 * restoreWait: 1} {
		app := createdAgo(restored, age)
		server := newFakeServer(t, map[string]answer{"GET till": {http.StatusOK, app}})
		server.sync(app, northPool, stamped("hq"))
		if server.counts["POST"] != writes || server.counts["DELETE"] != writes {
			t.Errorf("after %v Graft sent %v, want %d creates and deletes", age, server.counts, writes)
		}
	}
}
