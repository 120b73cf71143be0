package podstate

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/graft/graft/internal/kube"
)

const workers = 4

// A controller runs on the leader. It syncs one workload at a time, together
// with the objects that target it and the one that is generated for it.
type controller struct {
	*Feature
	queue         *kube.Queue[target]
	backoff       kube.Backoff[writeKey]
	podReads      kube.StateMap[kube.Key, map[string]podRead]
	followedSince sync.Map // schema.GroupKind to time.Time

	// podsInUse is held for reading while pods are being recorded, so that their stores are not emptied meanwhile.
	podsInUse sync.RWMutex
	hasPods   bool
}

// A writeKey names one part of one object. Each part backs off by itself.
type writeKey struct {
	object kube.ObjectRef
	part   string
}

func newController(f *Feature) *controller {
	return &controller{Feature: f, queue: kube.NewFairQueue(f.env.Log, func(t target) string { return t.namespace })}
}

// Run records pods and generates objects until ctx ends.
func (f *Feature) Run(ctx context.Context) {
	c := newController(f)
	c.states.Notify(ctx, c.stateChanged)
	c.watchWorkloads(ctx, c.statefulSets)
	var running sync.WaitGroup
	running.Go(func() { c.followKinds(ctx) })
	running.Go(func() { c.followPods(ctx) })
	c.queue.Run(ctx, workers, c.sync)
	running.Wait()
}

// followPods runs the stores of pods and nodes whenever there is a PersistentPodState, until ctx ends.
func (c *controller) followPods(ctx context.Context) {
	for c.states.Until(ctx, func() bool { return c.states.Len() > 0 }) == nil && ctx.Err() == nil {
		c.leaderStores.Follow(ctx, func(ctx context.Context) {
			ctx, stop := context.WithCancel(ctx)
			defer stop()
			c.setHasPods(true)
			defer c.setHasPods(false)
			c.pods.Notify(ctx, c.podChanged)
			c.nodes.Notify(ctx, c.nodeChanged)
			for _, s := range c.states.All() {
				c.queue.Add(s.target()) // record has passed over it so far
			}
			_ = c.states.Until(ctx, func() bool { return c.states.Len() == 0 }) // or ctx has ended
		})
	}
}

func (c *controller) setHasPods(has bool) {
	c.podsInUse.Lock()
	defer c.podsInUse.Unlock()
	c.hasPods = has
}

func (c *controller) stateChanged(change kube.Change[*state]) {
	if !change.Exists {
		c.podReads.Forget(change.Key)
	}
	for _, s := range []*state{change.Old, change.New} {
		if s != nil {
			c.queue.Add(s.target())
		}
	}
	// The object may be generated for a workload of its own name, or be in the way of one that would be.
	for _, kind := range c.supportedKinds() {
		c.queue.Add(target{kind.GroupKind(), change.Key.Namespace, change.Key.Name})
	}
}

func (c *controller) podChanged(change kube.Change[*pod]) {
	if change.Existed && change.Exists && *change.Old == *change.New {
		return
	}
	for _, p := range []*pod{change.Old, change.New} {
		if p != nil {
			c.queue.Add(p.owner.Value().target)
		}
	}
}

func (c *controller) nodeChanged(change kube.Change[*kube.LabelSet]) {
	if !change.Exists || change.Existed && *change.Old == *change.New {
		return
	}
	for _, p := range c.podsByNode.Get(change.Key.Name) {
		c.queue.Add(p.owner.Value().target)
	}
}

func (c *controller) watchWorkloads(ctx context.Context, s *source) {
	s.store.Notify(ctx, func(change kube.Change[*workload]) {
		c.queue.Add(target{s.resource.GVK().GroupKind(), change.Key.Namespace, change.Key.Name})
	})
}

// write calls send, unless the same write has lately been refused or undone. In
// both cases it queues t for later and returns the reason as held. err is any other failure.
func (c *controller) write(t target, key writeKey, goal string, send func() error) (held, err error) {
	if hold := c.backoff.Check(key, goal, time.Now()); hold.Wait > 0 {
		c.queue.AddAfter(t, hold.Wait)
		return hold.Reason, nil
	}
	err = send()
	wait := c.backoff.Record(key, goal, err, time.Now())
	if kube.IsRefused(err) {
		c.queue.AddAfter(t, wait)
		return err, nil
	} else if err != nil {
		return nil, fmt.Errorf("write the %s of %s: %w", key.part, key.object.Key, err)
	}
	return nil, nil
}
