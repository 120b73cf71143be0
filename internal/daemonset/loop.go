package daemonset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

const (
	workers = 2
	// planLife is how long deletes may follow one look at the cache.
	planLife = 2 * time.Second
	// revisionPatience is how long a missing ControllerRevision is taken for ordinary lag.
	revisionPatience = 30 * time.Second
)

// A loop is one term as leader.
type loop struct {
	*Feature
	queue *kube.Queue[kube.Key]

	mu       sync.Mutex
	memories map[kube.Key]*memory
}

// memory is what one pass over a DaemonSet leaves for the next.
type memory struct {
	progress
	uid          types.UID
	sent         ledger
	hashlessFrom time.Time
}

func newLoop(f *Feature) *loop {
	return &loop{Feature: f, queue: kube.NewQueue[kube.Key](f.env.Log), memories: map[kube.Key]*memory{}}
}

// Run rolls and flags pods until ctx ends.
func (f *Feature) Run(ctx context.Context) {
	l := newLoop(f)
	defer f.metrics.clear()
	l.watch(ctx)
	l.queue.Run(ctx, workers, l.reconcile)
}

func (l *loop) watch(ctx context.Context) {
	l.nodes.Notify(ctx, func(c kube.Change[*node]) {
		if c.Existed && c.Exists && c.Old.equal(c.New) {
			return // a heartbeat
		}
		for key, ds := range l.daemonSets.All() {
			if ds.strategy != "" {
				l.queue.Add(key)
			}
		}
	})
	l.daemonSets.Notify(ctx, func(c kube.Change[*daemonSet]) { l.queue.Add(c.Key) })
	l.pods.Notify(ctx, eitherSide(func(_ kube.Key, p *pod) { l.podChanged(p) }))
	l.jobs.Notify(ctx, eitherSide(func(_ kube.Key, j *job) { l.jobChanged(j) }))
	l.revisions.Notify(ctx, eitherSide(func(key kube.Key, r *revision) {
		l.queue.Add(kube.Key{Namespace: key.Namespace, Name: r.ownerName})
	}))
}

func eitherSide[T any](handle func(kube.Key, T)) func(kube.Change[T]) {
	return func(c kube.Change[T]) {
		if c.Existed {
			handle(c.Key, c.Old)
		}
		if c.Exists {
			handle(c.Key, c.New)
		}
	}
}

func (n *node) equal(other *node) bool {
	return n.ready == other.ready && maps.Equal(n.labels, other.labels) && slices.Equal(n.taints, other.taints)
}

func (l *loop) podChanged(p *pod) {
	owner := kube.Key{Namespace: p.Namespace, Name: p.ownerName}
	if p.ofJob {
		if j, ok := l.jobs.Get(owner); ok {
			l.jobChanged(j)
		}
	} else if ds, ok := l.daemonSets.Get(owner); ok && (ds.strategy != "" || unflag(p) != nil) {
		l.queue.Add(owner)
	}
}

func (l *loop) jobChanged(j *job) {
	if p, ok := l.pods.Get(kube.Key{Namespace: j.Namespace, Name: j.podName}); ok && !p.ofJob {
		l.podChanged(p)
	}
}

// remember returns what is known of a DaemonSet. Only its one worker uses the result.
func (l *loop) remember(ds *daemonSet) *memory {
	l.mu.Lock()
	defer l.mu.Unlock()
	if m := l.memories[ds.Key()]; m == nil || m.uid != ds.UID {
		l.memories[ds.Key()] = &memory{uid: ds.UID}
	}
	return l.memories[ds.Key()]
}

func (l *loop) forget(key kube.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.memories, key)
	l.metrics.drop(key)
}

func (l *loop) reconcile(ctx context.Context, key kube.Key) error {
	ds, ok := l.daemonSets.Get(key)
	if !ok || ds.Deleting {
		l.forget(key)
		return nil
	}
	for _, mistake := range ds.mistakes {
		l.env.Events.Warning(ds.subject(), "InvalidAnnotation", mistake)
	}
	l.metrics.showSettings(ds)
	m := l.remember(ds)
	v := l.look(ds, m.sent)
	m.sent = v.sent
	err := l.keepConditions(ctx, v)
	switch {
	case ds.strategy == "":
		m.progress, m.hashlessFrom = progress{}, time.Time{}
	case v.hash == "":
		l.awaitRevision(v, m)
	default:
		m.hashlessFrom = time.Time{}
		p := planRollout(v)
		l.report(v, p, m)
		if len(p.replace) > 0 {
			err = errors.Join(err, l.roll(ctx, ds, m))
		}
	}
	return err
}

func (l *loop) awaitRevision(v *view, m *memory) {
	if m.hashlessFrom.IsZero() {
		m.hashlessFrom = v.now
	}
	if left := m.hashlessFrom.Add(revisionPatience).Sub(v.now); left > 0 {
		l.queue.AddAfter(v.ds.Key(), left)
		return
	}
	l.env.Events.Warning(v.ds.subject(), "RolloutStalled", noRevision)
	l.metrics.showStalled(v.ds, true)
}

func (l *loop) report(v *view, p *plan, m *memory) {
	news, newsIn := m.news(p, v.now)
	stalled, stalledIn := m.stalled(v, p)
	if news != "" {
		l.env.Events.Normal(v.ds.subject(), "RolloutProgress", news)
	}
	if stalled {
		l.env.Events.Warning(v.ds.subject(), "RolloutStalled", p.summary(namesInEvent))
	}
	l.metrics.showPlan(v.ds, p)
	l.metrics.showStalled(v.ds, stalled)
	for _, delay := range []time.Duration{p.wake, newsIn, stalledIn} {
		if delay > 0 {
			l.queue.AddAfter(v.ds.Key(), delay)
		}
	}
}

// roll deletes pods, once the API server has confirmed that the cached
// DaemonSet is the present one: a rollback or a smaller budget counts at once.
func (l *loop) roll(ctx context.Context, ds *daemonSet, m *memory) error {
	obj, err := l.env.Client.Get(ctx, kube.DaemonSets.At(ds.Key()))
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("confirm the DaemonSet: %w", err)
	}
	live := decodeDaemonSet(obj)
	if live.Deleting || live.UID != ds.UID || live.generation != ds.generation || live.strategy != ds.strategy || live.budget != ds.budget {
		return nil // the cache is about to change, which starts another pass
	}
	v := l.look(ds, m.sent)
	if m.sent = v.sent; v.hash == "" {
		return nil
	}
	var errs []error
	for _, p := range planRollout(v).replace {
		if time.Since(v.now) > planLife {
			l.queue.Add(ds.Key())
			break
		}
		if errs = append(errs, l.replace(ctx, v, p)); v.sent.outcome(p) == inDoubt {
			break
		}
	}
	return errors.Join(errs...)
}

func (l *loop) replace(ctx context.Context, v *view, p *pod) error {
	err := l.env.Client.Delete(ctx, kube.Pods.At(p.Key()), p.Exactly())
	v.sent.note(p, outcomeOfDelete(err), time.Now())
	switch {
	case err == nil:
		l.metrics.deletes.WithLabelValues("success").Inc()
		l.env.Events.Normal(v.ds.subject(), "SuccessfulDelete", fmt.Sprintf("Deleted outdated %s", p))
	case !kube.IsStale(err) && ctx.Err() == nil:
		l.metrics.deletes.WithLabelValues("failure").Inc()
		l.env.Events.Warning(v.ds.subject(), "FailedDelete", fmt.Sprintf("Cannot delete outdated %s: %v", p, err))
		return fmt.Errorf("delete %s: %w", p, err)
	}
	return nil
}

func (ds *daemonSet) subject() kube.ObjectRef { return ds.ObjectRef(kube.DaemonSets) }
