package daemonset

import (
	"context"
	"fmt"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

const workers = 4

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
	// lastPlan is nil if the last sync made none, or had something to write.
	lastPlan *plan
	changed  changedNodes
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
	c.addEventHandlers(ctx)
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

// addEventHandlers queues the DaemonSets that the stores' changes concern, until ctx ends.
func (c *controller) addEventHandlers(ctx context.Context) {
	c.nodes.Notify(ctx, c.nodeChanged)
	c.daemonSets.Notify(ctx, c.daemonSetChanged)
	c.pods.Notify(ctx, eitherSide(func(_ kube.Key, p *pod) { c.podChanged(p) }))
	c.jobs.Notify(ctx, eitherSide(func(_ kube.Key, j *job) { c.jobChanged(j) }))
	c.revisions.Notify(ctx, eitherSide(func(key kube.Key, r *revision) {
		c.queue.Add(kube.Key{Namespace: key.Namespace, Name: r.ownerName})
	}))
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
	switch {
	case !change.Existed || !change.Exists || change.Old.generation != change.New.generation:
		c.queue.AddNow(change.Key)
	case change.Old.strategy != change.New.strategy:
		c.enqueue(change.Key, everyNode) // changes are not noted while there is no strategy
	default:
		c.queue.Add(change.Key)
	}
}

func (c *controller) nodeChanged(change kube.Change[*node]) {
	for _, key := range c.affectedBy(change) {
		c.enqueue(key, unique.Make(change.Key.Name))
	}
}

// enqueue queues a DaemonSet, and notes the node that its sync must read again. Its first sync reads every node anyway.
func (c *controller) enqueue(daemonSet kube.Key, changed nodeName) {
	if state := c.syncStates.Get(daemonSet); state != nil {
		state.changed.add(changed)
	}
	c.queue.Add(daemonSet)
}

// affectedBy returns the DaemonSets whose plans a node's change can alter.
func (c *controller) affectedBy(change kube.Change[*node]) (keys []kube.Key) {
	was, now := change.Old, change.New
	if change.Existed && change.Exists && was.equal(now) {
		return nil // a heartbeat
	}
	pods := c.podsByNode.Get(change.Key.Name)
	podsByOwner := make(map[ownerID][]*pod, len(pods))
	for _, p := range pods {
		owner := p.traits().owner
		podsByOwner[owner] = append(podsByOwner[owner], p)
	}
	v := view{now: time.Now()}
	for key, ds := range c.daemonSets.All() {
		v.ds = ds
		if ds.strategy != "" && v.isAffectedBy(was, now, podsByOwner[ds.id]) {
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
	if ds, ok := c.daemonSets.Get(owner); ok && (ds.strategy != "" || p.hasOTAConditions()) {
		c.enqueue(owner, p.node)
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
