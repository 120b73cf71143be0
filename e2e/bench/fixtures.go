package main

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// appOf returns the app whose pods the nth SidecarSet selects. The reviews are of the first one's.
func appOf(n int) string {
	if n == 0 {
		return "checkout"
	}
	return fmt.Sprintf("service-%04d", n)
}

// createSet creates the first SidecarSet, and waits until Graft has dealt with it.
func (b *bench) createSet() {
	b.Create(b.review("sidecarset"))
	b.Expect(sampleSet, `{status: {observedGeneration: 1}}`)
	b.ExpectRest(time.Second)
}

// awaitIdle waits until Graft uses next to no CPU.
func (b *bench) awaitIdle() {
	b.Within(patience, func() error {
		before := b.graft.Usage().CPU
		time.Sleep(time.Second)
		if used := b.graft.Usage().CPU - before; used > 30*time.Millisecond {
			return fmt.Errorf("graft still uses %v of CPU in a second", used)
		}
		return nil
	})
}

// share has some workers do count pieces of work, up to the first error.
func share(workers, count int, work func(worker, i int) error) error {
	var (
		next    atomic.Int64
		failure atomic.Pointer[error]
		running sync.WaitGroup
	)
	for worker := range workers {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && failure.Load() == nil; i = int(next.Add(1)) - 1 {
				if err := work(worker, i); err != nil {
					failure.Store(&err)
				}
			}
		})
	}
	running.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// review returns what a real API server sent for a Deployment's pod, "typical" or
// "large", or the "sidecarset" that selects both.
func (b *bench) review(name string) []byte {
	review, err := os.ReadFile(cluster.Path(b.t, "e2e", "testdata", "reviews", name+".json"))
	b.must(err)
	return bytes.TrimSpace(review)
}

// reviewOf returns the typical review, with a pod of this app.
func (b *bench) reviewOf(app string) []byte {
	const label = `"app.kubernetes.io/name":`
	return bytes.Replace(b.review("typical"), []byte(label+`"checkout"`), fmt.Appendf(nil, "%s%q", label, app), 1)
}

// podIn returns the pod of a review.
func (b *bench) podIn(review []byte) api.Object {
	parsed, err := api.Parse(review)
	b.must(err)
	return parsed.Map("request.object")
}
