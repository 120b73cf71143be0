package registry

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
)

// A featureGroup is what one marker switches: some features and their stores.
type featureGroup struct {
	name     string
	env      feature.Env
	features []feature.Feature

	state      atomic.Pointer[installState]
	stopStores func() // nil while they are not watched
	// running is held while controllers run. The stores are not emptied under them,
	// which they would take for everything having been deleted.
	running sync.Mutex
}

// An installState says whether a group is installed. A change replaces it with another.
type installState struct {
	known    bool              // false until the markers have been read
	settings map[string]string // nil if the group is not installed
	left     chan struct{}     // closed when another state takes over
}

func (r *Registry) newGroup(name string) *featureGroup {
	g := &featureGroup{name: name, env: r.core}
	g.env.Stores = r.core.Stores.NewStoreGroup()
	g.env.Log = r.core.Log.With("feature", name)
	g.env.Settings = func() map[string]string { return g.state.Load().settings }
	g.state.Store(&installState{left: make(chan struct{})})
	r.groups = append(r.groups, g)
	return g
}

// installed reports whether the group is on. It fails while that is not known,
// or the group is on and not yet synced.
func (g *featureGroup) installed() (bool, error) {
	switch now := g.state.Load(); {
	case !now.known:
		return false, errMarkersUnknown
	case now.settings != nil && !g.env.Stores.Synced():
		return false, fmt.Errorf("the cache of feature %s is not synced yet", g.name)
	default:
		return now.settings != nil, nil
	}
}

func (g *featureGroup) switchTo(settings map[string]string) {
	on := settings != nil
	if now := g.state.Load(); now.known && on == (now.settings != nil) && maps.Equal(settings, now.settings) {
		return
	}
	if on && g.stopStores == nil {
		g.env.Log.Info("installed")
		g.stopStores = g.env.Stores.Start()
	}
	g.moveTo(settings)
	if !on && g.stopStores != nil {
		g.env.Log.Info("no longer installed")
		g.running.Lock()
		defer g.running.Unlock()
		g.stopStores()
		g.stopStores = nil
	}
}

func (g *featureGroup) moveTo(settings map[string]string) {
	close(g.state.Swap(&installState{known: true, settings: settings, left: make(chan struct{})}).left)
}

// lead runs the controllers whenever the group is on, until ctx ends.
func (g *featureGroup) lead(ctx context.Context) {
	for ctx.Err() == nil {
		now := g.state.Load()
		during, end := context.WithCancel(ctx)
		var controllers sync.WaitGroup
		if now.settings != nil {
			controllers.Go(func() { g.runControllers(during, now) })
		}
		select {
		case <-now.left:
		case <-ctx.Done():
		}
		end()
		controllers.Wait()
	}
}

func (g *featureGroup) runControllers(ctx context.Context, at *installState) {
	g.running.Lock()
	defer g.running.Unlock()
	// The watches may not show the previous leader's last writes yet. Acting without
	// them could restart a second pod under maxUnavailable: 1.
	if g.state.Load() != at || g.env.Stores.Refresh(ctx) != nil {
		return
	}
	var controllers sync.WaitGroup
	for _, f := range g.features {
		controllers.Go(func() { g.runController(ctx, f) })
	}
	controllers.Wait()
}

// runController starts a controller again if it panics.
func (g *featureGroup) runController(ctx context.Context, f feature.Feature) {
	for ctx.Err() == nil {
		attempt, end := context.WithCancel(ctx)
		err := kube.Recover(func() error {
			f.Run(attempt)
			<-attempt.Done() // a controller may leave handlers behind and return
			return nil
		})
		end()
		if err != nil {
			g.env.Log.Error("the controller failed; starting it again", "err", err)
			time.Sleep(time.Second)
		}
	}
}
