package sidecar

import (
	"context"

	"github.com/graft/graft/internal/kube"
)

// Run puts back pinned revisions that are deleted, and records an Event for each
// stored object that injection cannot use.
func (f *Feature) Run(ctx context.Context) {
	queue := kube.NewQueue[string](f.env.Log)
	f.Sets.Notify(ctx, func(change kube.Change[*Set]) {
		if change.Exists && specChanged(change) {
			queue.Add(change.Key.Name)
		}
	})
	f.Revisions.Notify(ctx, func(change kube.Change[*Revision]) {
		if change.Existed {
			// A deleted set takes its revisions with it, and its own cache may be the slower one.
			queue.AddAfter(change.Old.SetName(), cacheGrace)
		}
	})
	f.allowLists.Notify(ctx, func(change kube.Change[*allowList]) {
		if change.Exists && change.New.err != nil {
			f.env.Events.Warning(kube.ObjectRef{Resource: kube.ConfigMaps, Key: change.Key, UID: change.New.uid},
				"InvalidAllowList", allowListKey+": "+change.New.err.Error())
		}
	})
	queue.Run(ctx, 1, f.sync)
}

// specChanged tells a change that matters to injection from one of status or metadata.
func specChanged(change kube.Change[*Set]) bool {
	return !change.Existed || !change.Exists || change.Old.UID != change.New.UID || change.Old.Generation != change.New.Generation
}

func (f *Feature) sync(ctx context.Context, name string) error {
	s, ok := f.Sets.Get(kube.Key{Name: name})
	if !ok || s.DeletionTimestamp != nil {
		return nil
	}
	if s.Err != nil {
		f.env.Events.Warning(s.objectRef(), "InvalidSidecarSet", "no pod is injected until this is fixed: "+s.Err.Error())
		return nil
	}
	if _, lost := f.pinOf(ctx, s); lost != nil {
		f.env.Events.Warning(s.objectRef(), "PinLost", "The pods that the pin holds are refused, because "+lost.Error())
	}
	return f.restorePinned(ctx, s)
}
