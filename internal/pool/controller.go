package pool

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
)

const (
	appWorkers = 4
	// A rollout over hundreds of pools is a stream of events; this gathers them into few status writes.
	gatherEvents = 200 * time.Millisecond
	// How long a pass waits for the cache to show its writes. Going on without is safe, only wasteful.
	ownWritesWait = 10 * time.Second
)

// A controller keeps every app's workloads right, for one term as leader.
type controller struct {
	*Feature
	overridersOnly bool
	queue          *kube.Queue[api.Ref]

	mu     sync.Mutex
	states map[api.Ref]*syncState
}

func (f *Feature) newController() *controller {
	return &controller{Feature: f, overridersOnly: f.OverridersOnly(), queue: kube.NewQueue[api.Ref](f.env.Log), states: map[api.Ref]*syncState{}}
}

func (f *Feature) runApps(ctx context.Context) {
	c := f.newController()
	defer f.metrics.workloads.Reset()
	for kind, apps := range f.apps {
		apps.Notify(ctx, func(change kube.Change[*api.App]) {
			c.queue.Add(api.Ref{Kind: kind, Namespace: change.Key.Namespace, Name: change.Key.Name})
		})
	}
	for _, workloads := range f.workloads {
		workloads.Notify(ctx, c.workloadChanged)
	}
	f.overriders.Notify(ctx, c.overriderChanged)
	f.pools.Notify(ctx, c.poolChanged)
	c.queue.Run(ctx, appWorkers, c.sync)
}

func (c *controller) workloadChanged(change kube.Change[*workload]) {
	for _, w := range []*workload{change.Old, change.New} {
		switch {
		case w == nil:
		case w.controlled:
			c.queue.AddAfter(w.owner, gatherEvents)
		default:
			c.enqueueWhere(w.adoptableIn)
		}
	}
}

func (w *workload) adoptableIn(app *api.App) bool {
	return app.Namespace == w.Namespace && app.Err == nil && w.adoptableBy(app)
}

func (c *controller) poolChanged(change kube.Change[*api.NodePool]) {
	if change.Existed && change.Exists && change.Old.Digest == change.New.Digest {
		return
	}
	c.enqueueWhere(func(app *api.App) bool { return app.Form != api.FormTopology })
}

func (c *controller) enqueueWhere(concerned func(*api.App) bool) {
	for _, apps := range c.apps {
		for _, app := range apps.List() {
			if concerned(app) {
				c.queue.AddAfter(app.Ref(), gatherEvents)
			}
		}
	}
}

func (c *controller) overriderChanged(change kube.Change[*api.Overrider]) {
	for _, o := range []*api.Overrider{change.Old, change.New} {
		if o != nil && o.Subject.IsApp() {
			c.queue.Add(o.Subject)
		}
	}
	if !change.Exists {
		return
	}
	// The newcomer may be the older of two, so look at all of them.
	for _, o := range c.overridersOf.Get(change.New.Subject.String()) {
		if problem := c.problemWith(o); problem != "" {
			c.env.Events.Warning(o.Identity.ObjectRef(api.Overriders), reasonInvalid, problem)
		}
	}
}

// problemWith says why an overrider can have no effect, or returns "".
func (f *Feature) problemWith(o *api.Overrider) string {
	switch inForce := f.Overrider(o.Subject); {
	case !o.Subject.IsApp():
		return fmt.Sprintf("subject.kind is %q, but must be %s or %s", o.Subject.Kind, api.KindAppSet, api.KindAppDaemon)
	case inForce != nil && inForce.Name != o.Name:
		return fmt.Sprintf("%s already has the overrider %s; move these entries there", o.Subject, inForce.Name)
	case o.Err != nil:
		return fmt.Sprintf("it cannot be read, so its subject's workloads stay as they are: %v", o.Err)
	}
	return ""
}

func (c *controller) sync(ctx context.Context, ref api.Ref) error {
	app, ok := c.apps[ref.Kind].Get(ref.Key())
	if !ok || app.Deleting {
		c.forget(ref)
		return nil
	}
	s := &appSync{controller: c, app: app, overrider: c.Overrider(ref), state: c.recall(app)}
	return s.run(ctx)
}

func (c *controller) recall(app *api.App) *syncState {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := c.states[app.Ref()]
	if m == nil || m.uid != app.UID {
		m = &syncState{uid: app.UID, did: map[verb]bool{}}
		c.states[app.Ref()] = m
	}
	return m
}

func (c *controller) forget(ref api.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.states, ref)
	c.metrics.forget(ref)
}

// awaitOwnWrite gives a store a moment to show a write, so that the next pass does not repeat it.
func awaitOwnWrite[T any](ctx context.Context, store *kube.Store[T], resourceVersion string) {
	if resourceVersion != "" {
		ctx, cancel := context.WithTimeout(ctx, ownWritesWait)
		defer cancel()
		_ = store.WaitForVersion(ctx, resourceVersion)
	}
}
