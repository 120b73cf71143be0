package kube

import (
	"context"
	"time"
)

const (
	// Follow waits for other callers until no Refresh has been under way for
	// quietChecks checks in a row, and for at most maxChecks.
	checkInterval          = 50 * time.Millisecond
	quietChecks, maxChecks = 3, 100
)

// NewOnDemandGroup returns a group for the stores that only a controller and the
// commands read, such as those of pods. Fill and Put on g cover them, but Start does
// not: the controller calls Follow once a rule needs them.
func (g *StoreGroup) NewOnDemandGroup() *StoreGroup {
	child := g.NewStoreGroup()
	g.onDemand = append(g.onDemand, child)
	return child
}

// Follow lists the group's stores, calls work, and keeps them current until work
// returns. Then it empties them. If ctx ends before they are listed, work is not called.
//
// A new leader's controllers each start after their own Refresh. Follow waits a moment
// for those, so that all controllers share one list of pods.
func (g *StoreGroup) Follow(ctx context.Context, work func(context.Context)) {
	g.cache.startTogether(ctx, g.stores)
	defer g.cache.restart(g.stores, detach)
	if g.AwaitSync(ctx) == nil {
		work(ctx)
	}
}

// startTogether starts the given stores, along with those of concurrent calls.
func (c *Cache) startTogether(ctx context.Context, stores []sink) {
	c.demands.Lock()
	c.demanded = append(c.demanded, stores...)
	c.demands.Unlock()

	c.awaitRefreshes(ctx)

	c.demands.Lock()
	defer c.demands.Unlock()
	c.restart(c.demanded, attach)
	c.demanded = nil
}

func (c *Cache) awaitRefreshes(ctx context.Context) {
	for checks, quiet := 0, 0; checks < maxChecks && quiet < quietChecks && ctx.Err() == nil; checks++ {
		sleep(ctx, checkInterval)
		quiet++
		if c.refreshing.Load() > 0 {
			quiet = 0
		}
	}
}
