package pool

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

const (
	appWorkers = 4
	// batchDelay gathers the events of a rollout over hundreds of pools into few status writes.
	batchDelay = 200 * time.Millisecond
)

// A controller syncs every app's workloads, for one term as leader.
type controller struct {
	*Feature
	queue    *kube.Queue[api.Ref]
	states   kube.StateMap[api.Ref, syncState]
	listings listings

	// refused times the retries of an app's refused writes. They share one
	// back-off, because a quota or a policy refuses every pool alike.
	refused kube.Backoff[api.Ref]
	// repeated delays a write that another writer keeps undoing.
	repeated kube.Backoff[writeKey]
}

// A writeKey names an object that the controller writes for an app.
type writeKey struct {
	app    api.Ref
	object string // a pool's name, or a text with a slash for any other object
}

func (f *Feature) newController() *controller {
	return &controller{Feature: f, queue: kube.NewFairQueue(f.env.Log, func(ref api.Ref) string { return ref.Namespace })}
}

func (f *Feature) runApps(ctx context.Context) {
	c := f.newController()
	defer f.metrics.workloads.Reset()
	for kind, apps := range f.apps {
		apps.Notify(ctx, func(change kube.Change[*api.App]) { c.appChanged(kind, change) })
	}
	for _, workloads := range f.workloads {
		workloads.Notify(ctx, c.workloadChanged)
	}
	f.overriders.Notify(ctx, c.overriderChanged)
	f.pools.Notify(ctx, c.poolChanged)
	c.queue.Run(ctx, appWorkers, c.sync)
}

func (c *controller) appChanged(kind string, change kube.Change[*api.App]) {
	ref := api.Ref{Kind: kind, Namespace: change.Key.Namespace, Name: change.Key.Name}
	if change.Existed && change.Exists && change.Old.UID == change.New.UID && change.Old.Generation == change.New.Generation {
		c.queue.Add(ref)
		return
	}
	c.listings.expire(ref.Namespace)
	c.queue.AddNow(ref)
}

func (c *controller) workloadChanged(change kube.Change[*workload]) {
	if !change.Exists {
		c.listings.expire(change.Key.Namespace) // the workload may only have lost its label
	}
	for _, w := range []*workload{change.Old, change.New} {
		switch {
		case w == nil:
		case w.controlled:
			c.queue.AddAfter(w.owner, batchDelay)
		default:
			c.enqueueWhere(func(app *api.App) bool {
				return app.Namespace == w.Namespace && (app.Partial || w.adoptableBy(app))
			})
		}
	}
}

func (c *controller) poolChanged(change kube.Change[*api.NodePool]) {
	if change.Existed && change.Exists && change.Old.Digest == change.New.Digest {
		return
	}
	c.listings.expireAll()
	c.enqueueWhere(func(app *api.App) bool {
		picks := func(pool *api.NodePool) bool { return pool != nil && render.Picks(&app.Pools, render.PoolOf(pool)).OK }
		return app.Partial || picks(change.Old) || picks(change.New)
	})
}

func (c *controller) enqueueWhere(affected func(*api.App) bool) {
	for _, apps := range c.apps {
		for _, app := range apps.List() {
			if affected(app) {
				c.queue.AddAfter(app.Ref(), batchDelay)
			}
		}
	}
}

func (c *controller) overriderChanged(change kube.Change[*api.Overrider]) {
	c.listings.expire(change.Key.Namespace)
	for _, o := range []*api.Overrider{change.Old, change.New} {
		if o != nil && o.Subject.IsApp() {
			c.queue.AddNow(o.Subject)
		}
	}
	if !change.Exists {
		return
	}
	// The overrider that just arrived may be the older of two, so check all of them.
	for _, o := range c.overridersOf.Get(change.New.Subject.String()) {
		if problem := c.problemWith(o); problem != "" {
			c.env.Events.Warning(o.ObjectRef(api.Overriders), reasonInvalid, problem)
		}
	}
}

// problemWith says why an overrider can have no effect, or returns "".
func (f *Feature) problemWith(o *api.Overrider) string {
	inForce := f.cachedOverrider(o.Subject)
	switch {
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
	app, _ := c.apps[ref.Kind].Get(ref.Key())
	if app != nil && app.Partial {
		var err error
		if app, err = c.CurrentApp(ctx, ref); err != nil {
			return err
		}
	}
	if app == nil || app.Deleting {
		c.states.Forget(ref)
		c.metrics.forget(ref)
		return nil
	}
	overrider, err := c.Overrider(ctx, ref)
	if err != nil {
		return err
	}
	err = c.newSync(app, overrider).run(ctx)
	if errors.Is(err, errOutOfTime) {
		c.queue.AddNow(ref)
		return nil
	}
	return err
}

// writeWithBackoff calls write, unless the same goal was refused or undone too
// recently. If the returned hold has a wait, the goal is not reached yet: the
// caller reports the reason and tries again after the wait.
func writeWithBackoff[K comparable](backoff *kube.Backoff[K], key K, goal string, write func() error) (kube.Hold, error) {
	if hold := backoff.Check(key, goal, time.Now()); hold.Wait > 0 {
		return hold, nil
	}
	err := write()
	wait := backoff.Record(key, goal, err, time.Now())
	if kube.IsRefused(err) {
		return kube.Hold{Wait: wait, Reason: err}, nil
	}
	return kube.Hold{}, err
}
