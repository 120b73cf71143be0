package tracing

import (
	"context"
	"sync/atomic"

	"github.com/graft/graft/internal/kube"
)

const workers = 4

// Run keeps workloads in step with their Namespaces and instances, and repairs
// those that were written while the webhook was away.
func (f *Feature) Run(ctx context.Context) {
	gauges := f.gauges()
	f.env.Metrics.MustRegister(gauges...)
	defer func() {
		for _, gauge := range gauges {
			f.env.Metrics.Unregister(gauge)
		}
	}()
	queue := kube.NewQueue[target](f.env.Log)
	f.watch(ctx, queue.Add)
	queue.Run(ctx, workers, f.sync)
}

// watch calls enqueue for each workload that may need a change, now and until ctx ends.
func (f *Feature) watch(ctx context.Context, enqueue func(target)) {
	// Notify begins by replaying its store. The workloads' replay covers the others'.
	var replayed atomic.Bool
	f.namespaces.Notify(ctx, func(c kube.Change[*string]) {
		// Most Namespaces arrive with no annotation, which is what a missing one was taken to have.
		if replayed.Load() && changed(c) && (c.Existed || *c.New != "") {
			f.namespaceChanged(c.Key.Name, enqueue)
		}
	})
	f.instances.Notify(ctx, func(c kube.Change[*instance]) {
		if c.Existed && c.Exists && c.Old.sameVersion(c.New) {
			return
		}
		if c.Exists {
			f.report(c.New)
		}
		if replayed.Load() {
			f.instanceChanged(c.Key.String(), enqueue)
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

// instanceChanged spares the workloads that report to another instance and still should.
func (f *Feature) instanceChanged(key string, enqueue func(target)) {
	instances := f.index.Load()
	f.eachWorkload(func(t target, s workloadSummary, namespace string) {
		if !s.concerned(t.resource.Kind, namespace) {
			return
		}
		found := instances.resolve(choose(t.resource.Kind, s.inject, namespace), t.key.Namespace, s.instance).instance
		if found == nil || !found.is(s.instance) || s.instance == key {
			enqueue(t)
		}
	})
}

// report tells an instance's owner what is wrong with it. Its status is the operator's, so it takes an Event.
func (f *Feature) report(in *instance) {
	about := in.ObjectRef(jaegers)
	switch {
	case in.problem != "":
		f.env.Events.Warning(about, "InstanceInvalid", in.problemText())
	case len(in.ignored) > 0:
		f.env.Events.Warning(about, "FieldsIgnored", in.ignoredText())
	}
}
