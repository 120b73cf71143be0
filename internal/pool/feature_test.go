package pool

import (
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func TestTheServerKeepsLittleOfALargeObject(t *testing.T) {
	const count, size = 20, 200_000
	large := strings.Repeat("x", size)
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools of encoding/json
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for name, object := range map[string]string{
		"an app's template":     strings.Replace(till, "till:1", "LARGE", 1),
		"an app's status":       edited(till, "{status: {note: LARGE}}"),
		"an app's inventory":    withInventory(till, `{"app":"NAME","names":{"north":"LARGE"}}`),
		"an overrider":          strings.Replace(local, "till:2", "LARGE", 1),
		"a workload's spec":     strings.Replace(stamped("north"), "till:1", "LARGE", 1),
		"a workload's owner":    strings.Replace(stamped("north"), "name: till,", "name: LARGE,", 1),
		"that owner's UID":      strings.Replace(stamped("north"), "uid: u1", "uid: LARGE", 1),
		"a workload's status":   edited(stamped("north"), "{status: {conditions: [{type: Available, status: LARGE}]}}"),
		"the labels of orphans": edited(orphaned(stamped("north")), "{metadata: {labels: {many: LARGE}}}"),
	} {
		log := slog.New(slog.DiscardHandler)
		stores := kube.NewCache(nil, log).NewStoreGroup()
		f := New(feature.Env{Stores: stores, Log: log})
		before := heap()
		for i := range count {
			text := strings.NewReplacer("NAME", fmt.Sprint("n", i), "LARGE", large).Replace(edited(object, "{metadata: {name: NAME}}"))
			stores.Put(jsondoc.Raw(text).Value())
		}
		if kept := (heap() - before) / count; kept > size/10 {
			t.Errorf("%s: each object costs %d bytes", name, kept)
		}
		runtime.KeepAlive(f)
	}
}
