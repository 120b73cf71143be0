package daemonset

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

const (
	workers = 4
	// nodeDelay, times the number of nodes, is how long a node's change waits for others
	// to share its sync, which reads every node. With 1,000 nodes that is 2 seconds, so
	// a site of 50 that loses its link costs each DaemonSet a sync or two, and not 50.
	nodeDelay = 2 * time.Millisecond
)

// A controller runs on the leader, and syncs one DaemonSet at a time.
type controller struct {
	*Feature
	queue      *kube.Queue[kube.Key]
	syncStates kube.StateMap[kube.Key, syncState]
	backoff    kube.Backoff[writeKey]
}

// syncState is what one sync of a DaemonSet leaves for the next.
type syncState struct {
	progress
	expected        expectations
	noRevisionSince time.Time
}

// A writeKey names one kind of write on one node. It does not name the pod, so
// that the back-off also holds if every pod that replaces it is outdated too.
type writeKey struct {
	daemonSet   types.UID
	node, write string
}

func newController(f *Feature) *controller {
	return &controller{Feature: f, queue: kube.NewFairQueue(f.env.Log, func(key kube.Key) string { return key.Namespace })}
}

// runUntilIdle syncs DaemonSets until ctx ends or there is nothing left to do.
func (c *controller) runUntilIdle(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer c.metrics.clear()
	c.nodes.Notify(ctx, c.nodeChanged)
	c.daemonSets.Notify(ctx, c.daemonSetChanged)
	c.pods.Notify(ctx, eitherSide(func(_ kube.Key, p *pod) { c.podChanged(p) }))
	c.jobs.Notify(ctx, eitherSide(func(_ kube.Key, j *job) { c.jobChanged(j) }))
	c.revisions.Notify(ctx, eitherSide(func(key kube.Key, r *revision) {
		c.queue.Add(kube.Key{Namespace: key.Namespace, Name: r.ownerName})
	}))
	if c.isIdle() {
		return // the last DaemonSet went while the stores were being listed
	}
	c.queue.Run(ctx, workers, func(ctx context.Context, key kube.Key) error {
		err := c.sync(ctx, key)
		if c.isIdle() {
			stop()
		}
		return err
	})
}

func eitherSide[T any](handle func(kube.Key, T)) func(kube.Change[T]) {
	return func(change kube.Change[T]) {
		if change.Existed {
			handle(change.Key, change.Old)
		}
		if change.Exists {
			handle(change.Key, change.New)
		}
	}
}

func (c *controller) daemonSetChanged(change kube.Change[*daemonSet]) {
	if change.Existed && change.Exists && change.Old.generation == change.New.generation {
		c.queue.Add(change.Key)
	} else {
		c.queue.AddNow(change.Key)
	}
}

func (c *controller) nodeChanged(change kube.Change[*node]) {
	for _, key := range c.affectedBy(change) {
		c.enqueueForNode(key)
	}
}

func (c *controller) enqueueForNode(daemonSet kube.Key) {
	c.queue.AddAfter(daemonSet, time.Duration(c.nodes.Len())*nodeDelay)
}

// affectedBy returns the DaemonSets whose plans a node's change can alter. Only
// those are synced, because a sync reads every node.
func (c *controller) affectedBy(change kube.Change[*node]) (keys []kube.Key) {
	was, now := change.Old, change.New
	if change.Existed && change.Exists && was.equal(now) {
		return nil // a heartbeat
	}
	type owner struct {
		namespace string
		uid       types.UID
	}
	pods := c.podsByNode.Get(change.Key.Name)
	podsByOwner := make(map[owner][]*pod, len(pods))
	for _, p := range pods {
		o := owner{p.Namespace, p.traits().owner}
		podsByOwner[o] = append(podsByOwner[o], p)
	}
	v := view{now: time.Now()}
	for key, ds := range c.daemonSets.All() {
		v.ds = ds
		if ds.strategy != "" && v.isAffectedBy(was, now, podsByOwner[owner{ds.Namespace, ds.UID}]) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (c *controller) podChanged(p *pod) {
	owner := p.ownerKey()
	if p.ofJob {
		if j, ok := c.jobs.Get(owner); ok {
			c.jobChanged(j)
		}
		return
	}
	if ds, ok := c.daemonSets.Get(owner); !ok || ds.strategy == "" && !p.hasOTAConditions() {
		return
	}
	// When a node goes offline, Kubernetes marks each of its pods as well.
	if n, ok := c.nodes.Get(kube.Key{Name: p.node.Value()}); ok && !n.ready {
		c.enqueueForNode(owner)
	} else {
		c.queue.Add(owner)
	}
}

func (c *controller) jobChanged(j *job) {
	if p, ok := c.pods.Get(kube.Key{Namespace: j.Namespace, Name: j.podName}); ok && !p.ofJob {
		c.podChanged(p)
	}
}

// A write is one request for one pod, as the back-off sees it.
type write struct {
	key  writeKey
	goal string
	// reason and action make the Warning event if the write fails or is held back.
	reason, action string
	pod            *pod
}

// isDue reports whether w may be sent now. If not, it says why in an event and queues ds for later.
func (c *controller) isDue(ds *daemonSet, w write) bool {
	hold := c.backoff.Check(w.key, w.goal, time.Now())
	if hold.Wait > 0 {
		c.warn(ds, w, hold.Reason)
		c.queue.AddAfter(ds.Key(), hold.Wait)
	}
	return hold.Wait == 0
}

// recordResult notes how a write ended. It returns only the errors that the queue should retry.
func (c *controller) recordResult(ctx context.Context, ds *daemonSet, w write, err error) error {
	wait := c.backoff.Record(w.key, w.goal, err, time.Now())
	if err == nil || kube.IsStale(err) || ctx.Err() != nil {
		return nil
	}
	c.warn(ds, w, err)
	if kube.IsRefused(err) {
		c.queue.AddAfter(ds.Key(), wait)
		return nil
	}
	return fmt.Errorf("%s %s: %w", w.action, w.pod, err)
}

func (c *controller) warn(ds *daemonSet, w write, err error) {
	c.env.Events.Warning(ds.ref(), w.reason, fmt.Sprintf("Cannot %s %s: %v", w.action, w.pod, err))
}
