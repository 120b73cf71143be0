package tracing

import (
	"context"
	"sync/atomic"

	"github.com/graft/graft/internal/kube"
)

const workers = 4

// A controller runs on the leader. It updates the workloads whose Namespace or
// instance has changed, repairs those that were written while the webhook was
// down, and writes each instance's status.
type controller struct {
	*Feature
	queue   *kube.Queue[target]
	backoff kube.Backoff[target]
}

// A target names one workload or instance.
type target struct {
	resource kube.Resource
	key      kube.Key
}

func (t target) String() string { return t.resource.Kind + " " + t.key.String() }

// Run runs the controller until ctx ends.
func (f *Feature) Run(ctx context.Context) { f.workloadStores.Follow(ctx, f.run) }

func (f *Feature) run(ctx context.Context) {
	gauges := f.gauges()
	f.env.Metrics.MustRegister(gauges...)
	defer func() {
		for _, gauge := range gauges {
			f.env.Metrics.Unregister(gauge)
		}
	}()
	c := &controller{Feature: f, queue: kube.NewFairQueue(f.env.Log, func(t target) string { return t.key.Namespace })}
	f.watch(ctx, c.queue.AddNow)
	c.queue.Run(ctx, workers, c.sync)
}

func (c *controller) sync(ctx context.Context, t target) error {
	if t.resource == jaegers {
		return c.syncStatus(ctx, t)
	}
	return c.syncWorkload(ctx, t)
}

// watch calls enqueue for each object that may need a write, now and until ctx ends.
func (f *Feature) watch(ctx context.Context, enqueue func(target)) {
	// Notify begins by replaying its store. The workloads are replayed last, so
	// the replays of the other stores need not look for affected workloads.
	var replayed atomic.Bool
	f.namespaces.Notify(ctx, func(c kube.Change[*string]) {
		// A new Namespace with no annotation changes nothing.
		if replayed.Load() && changed(c) && (c.Existed || *c.New != "") {
			f.namespaceChanged(c.Key.Name, enqueue)
		}
	})
	f.instances.Notify(ctx, func(c kube.Change[*instance]) {
		if c.Exists && c.New.status.needsWrite {
			enqueue(target{jaegers, c.Key})
		}
		if c.Existed && c.Exists && c.Old.sameVersion(c.New) {
			return
		}
		if c.Exists {
			f.reportProblems(c.New)
		}
		// The old state matters if the instance is gone, or no longer serves other namespaces.
		for _, in := range []*instance{c.Old, c.New} {
			if in != nil && replayed.Load() {
				f.instanceChanged(in, enqueue)
			}
		}
	})
	replayed.Store(true)
	for resource, store := range f.workloads {
		store.Notify(ctx, func(c kube.Change[*workloadSummary]) {
			if changed(c) && c.New.concerned(resource.Kind, f.cachedNamespace(c.Key.Namespace)) {
				enqueue(target{resource, c.Key})
			}
		})
	}
}

// changed reports whether an entry has arrived, or has another value than it had.
func changed[T comparable](c kube.Change[*T]) bool {
	return c.Exists && (!c.Existed || *c.Old != *c.New)
}

func (f *Feature) namespaceChanged(name string, enqueue func(target)) {
	f.eachWorkload(func(t target, s workloadSummary, namespace string) {
		if kind := t.resource.Kind; t.key.Namespace == name && asksNamespace(kind, s.inject) && s.concerned(kind, namespace) {
			enqueue(t)
		}
	})
}

// instanceChanged skips the workloads that report to another instance and still should.
// It also skips those of other namespaces if the instance does not serve them, so that a
// tenant's edits cannot make the controller read everyone's workloads.
func (f *Feature) instanceChanged(in *instance, enqueue func(target)) {
	instances := f.index.Load()
	f.eachWorkload(func(t target, s workloadSummary, namespace string) {
		if in.is(s.instance) {
			enqueue(t)
			return
		}
		if !s.concerned(t.resource.Kind, namespace) || !in.scope.Serves(t.key.Namespace) {
			return
		}
		want := choose(t.resource.Kind, s.inject, namespace)
		if found := instances.resolve(want, t.key.Namespace, f.bindingOf(s, want)).instance; found == nil || !found.is(s.instance) {
			enqueue(t)
		}
	})
}

// reportProblems tells an instance's owner what is wrong with it. It uses an Event,
// because the status may be jaeger-operator's.
func (f *Feature) reportProblems(in *instance) {
	about := in.ObjectRef(jaegers)
	switch {
	case in.problem != "":
		f.env.Events.Warning(about, "InstanceInvalid", in.problemText())
	case len(in.ignored) > 0:
		f.env.Events.Warning(about, "FieldsIgnored", in.ignoredText())
	}
}
