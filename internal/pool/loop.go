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
	subjectWorkers = 4
	// A rollout over hundreds of pools is a stream of events; this gathers them into few status writes.
	gatherEvents = 200 * time.Millisecond
	// How long a pass waits for the cache to show its writes. Going on without is safe, only wasteful.
	ownWritesWait = 10 * time.Second
)

// A loop keeps every subject's workloads right, for one term as leader.
type loop struct {
	*Feature
	beside bool
	queue  *kube.Queue[api.Ref]

	mu       sync.Mutex
	memories map[api.Ref]*memory
}

func (f *Feature) newLoop() *loop {
	return &loop{Feature: f, beside: f.Beside(), queue: kube.NewQueue[api.Ref](f.env.Log), memories: map[api.Ref]*memory{}}
}

func (f *Feature) runSubjects(ctx context.Context) {
	l := f.newLoop()
	defer f.metrics.workloads.Reset()
	for kind, subjects := range f.subjects {
		subjects.Notify(ctx, func(c kube.Change[*api.Subject]) {
			l.queue.Add(api.Ref{Kind: kind, Namespace: c.Key.Namespace, Name: c.Key.Name})
		})
	}
	for _, workloads := range f.workloads {
		workloads.Notify(ctx, l.workloadChanged)
	}
	f.overriders.Notify(ctx, l.overriderChanged)
	f.pools.Notify(ctx, l.poolChanged)
	l.queue.Run(ctx, subjectWorkers, l.sync)
}

func (l *loop) workloadChanged(c kube.Change[*workload]) {
	for _, w := range []*workload{c.Old, c.New} {
		switch {
		case w == nil:
		case w.controlled:
			l.queue.AddAfter(w.owner, gatherEvents)
		default:
			l.enqueueWhere(w.adoptableIn)
		}
	}
}

func (w *workload) adoptableIn(s *api.Subject) bool {
	return s.Namespace == w.Namespace && s.Err == nil && w.adoptableBy(s)
}

func (l *loop) poolChanged(c kube.Change[*api.NodePool]) {
	if c.Existed && c.Exists && c.Old.Digest == c.New.Digest {
		return
	}
	l.enqueueWhere(func(s *api.Subject) bool { return s.Form != api.FormTopology })
}

func (l *loop) enqueueWhere(concerned func(*api.Subject) bool) {
	for _, subjects := range l.subjects {
		for _, s := range subjects.List() {
			if concerned(s) {
				l.queue.AddAfter(s.Ref(), gatherEvents)
			}
		}
	}
}

func (l *loop) overriderChanged(c kube.Change[*api.Overrider]) {
	for _, o := range []*api.Overrider{c.Old, c.New} {
		if o != nil && o.Subject.IsSubject() {
			l.queue.Add(o.Subject)
		}
	}
	if !c.Exists {
		return
	}
	// The newcomer may be the older of two, so look at all of them.
	for _, o := range l.overridersOf.Get(c.New.Subject.String()) {
		if problem := l.problemWith(o); problem != "" {
			l.env.Events.Warning(o.Identity.ObjectRef(api.Overriders), reasonInvalid, problem)
		}
	}
}

// problemWith says why an overrider can have no effect, or returns "".
func (f *Feature) problemWith(o *api.Overrider) string {
	switch inForce := f.Overrider(o.Subject); {
	case !o.Subject.IsSubject():
		return fmt.Sprintf("subject.kind is %q, but must be %s or %s", o.Subject.Kind, api.KindAppSet, api.KindAppDaemon)
	case inForce != nil && inForce.Name != o.Name:
		return fmt.Sprintf("%s already has the overrider %s; move these entries there", o.Subject, inForce.Name)
	case o.Err != nil:
		return fmt.Sprintf("it cannot be read, so its subject's workloads stay as they are: %v", o.Err)
	}
	return ""
}

func (l *loop) sync(ctx context.Context, ref api.Ref) error {
	s, ok := l.subjects[ref.Kind].Get(ref.Key())
	if !ok || s.Deleting {
		l.forget(ref)
		return nil
	}
	p := &pass{loop: l, subject: s, overrider: l.Overrider(ref), memory: l.recall(s)}
	return p.run(ctx)
}

func (l *loop) recall(s *api.Subject) *memory {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.memories[s.Ref()]
	if m == nil || m.uid != s.UID {
		m = &memory{uid: s.UID, did: map[verb]bool{}}
		l.memories[s.Ref()] = m
	}
	return m
}

func (l *loop) forget(ref api.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.memories, ref)
	l.metrics.forget(ref)
}

// awaitOwnWrite gives a store a moment to show a write, so that the next pass does not repeat it.
func awaitOwnWrite[T any](ctx context.Context, store *kube.Store[T], resourceVersion string) {
	if resourceVersion != "" {
		ctx, cancel := context.WithTimeout(ctx, ownWritesWait)
		defer cancel()
		_ = store.WaitForVersion(ctx, resourceVersion)
	}
}
