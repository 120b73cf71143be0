package kube

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/graft/graft/internal/jsondoc"
)

// The election asks the API server something every 2 seconds, on every replica.
const maxAnswerAge = 6 * time.Second

// A StoreGroup is a set of stores that start and stop together, such as one
// feature's. Declare all of them with NewStore before the group is used.
type StoreGroup struct {
	cache  *Cache
	stores []sink
	filled atomic.Bool
	// onDemand holds the groups that Fill and Put cover too.
	onDemand []*StoreGroup
}

// NewStoreGroup returns an empty group.
func (c *Cache) NewStoreGroup() *StoreGroup { return &StoreGroup{cache: c} }

// NewStoreGroup returns an empty group on the same cache, for stores that are needed
// only at times. It is independent of g: whoever makes it runs it.
func (g *StoreGroup) NewStoreGroup() *StoreGroup { return g.cache.NewStoreGroup() }

// Start keeps the stores current until stop is called, which empties them and
// leaves them unsynced. After that the group can be started again. Neither may
// be called from a store's handler.
func (g *StoreGroup) Start() (stop func()) {
	g.cache.restart(g.stores, attach)
	return func() { g.cache.restart(g.stores, detach) }
}

// Synced reports whether every store has been listed in full.
func (g *StoreGroup) Synced() bool { return g.unsynced() == nil }

// Healthy reports whether nothing suggests that the stores are behind: no list or
// watch is failing, and the API server has answered lately. It makes no request,
// so it notices a silent failure only after some seconds. CatchUp is certain.
func (g *StoreGroup) Healthy() bool {
	var watching *reflector
	for _, store := range g.stores {
		if watching = store.state().reflector.Load(); watching == nil {
			return g.Filled()
		}
		if watching.failing.Load() {
			return false
		}
	}
	if watching == nil {
		return true
	}
	answered := watching.client.lastAnswer.Load()
	return answered != nil && time.Since(*answered) < maxAnswerAge
}

func (g *StoreGroup) unsynced() sink {
	for _, store := range g.stores {
		if !store.state().Synced() {
			return store
		}
	}
	return nil
}

// AwaitSync waits until the group is synced. Its error names a resource that is not.
func (g *StoreGroup) AwaitSync(ctx context.Context) error {
	return g.awaitAll(ctx, (*storeState).Synced)
}

// Refresh lists every store of a started group again, and waits for that. They
// then hold every write made before the call, such as a previous leader's.
func (g *StoreGroup) Refresh(ctx context.Context) error {
	g.cache.refreshing.Add(1)
	defer g.cache.refreshing.Add(-1)
	g.cache.restart(g.stores, func(r *reflector, store sink) {
		r.version = ""
		store.state().fresh.Store(false)
	})
	return g.awaitAll(ctx, func(state *storeState) bool { return state.fresh.Load() })
}

func (g *StoreGroup) awaitAll(ctx context.Context, done func(*storeState) bool) error {
	for _, store := range g.stores {
		if err := store.state().await(ctx, func() bool { return done(store.state()) }); err != nil {
			return fmt.Errorf("%s have not been listed yet: %w", store.query().Resource, err)
		}
	}
	return nil
}

// A Lister calls each for every object that a query selects.
type Lister func(query Query, each func(obj *jsondoc.Value)) error

// Fill is the alternative to Start for a command that looks once: it fills the
// stores from list and marks them synced. Nothing waits on a filled store,
// since nothing more will arrive.
func (g *StoreGroup) Fill(list Lister) error { return FillAll(list, g) }

// Filled reports whether Fill has been called. It holds from the start of Fill, so a decoder may ask.
func (g *StoreGroup) Filled() bool { return g.filled.Load() }

// Put shows a filled group one object, as if it had just been written.
func (g *StoreGroup) Put(obj *jsondoc.Value) {
	for _, store := range g.stores {
		if query := store.query(); query.covers(obj) {
			store.apply(obj, !query.selects(obj))
		}
	}
	for _, child := range g.onDemand {
		child.Put(obj)
	}
}
