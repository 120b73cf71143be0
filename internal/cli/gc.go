package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceGC sets, after each collection, how far the heap may grow before the next,
// unless GOGC does. Go's default of doubling collects a small heap every few
// hundred admissions, and lets a large one or a flood take twice what it needs.
func paceGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercentFor(live[0].Value.Uint64()))
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceGC() }, struct{}{})
}

// gcPercentFor allows twice the live heap on top of it, but no more than 16 MiB
// or, of a heap too large for that to be enough, 25%.
func gcPercentFor(live uint64) int {
	const mostGarbage = 16 << 20
	return int(max(25, min(200, 100*mostGarbage/max(live, 1))))
}
