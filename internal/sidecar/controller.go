package sidecar

import (
	"context"

	"github.com/graft/graft/internal/kube"
)

// Run records an Event for each stored object that injection cannot use. A
// review's warning reaches only its caller, which for a pod is mostly a controller.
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
	queue.Run(ctx, 1, f.report)
}

// specChanged tells a change that matters to injection from one of status or metadata.
func specChanged(change kube.Change[*Set]) bool {
	return !change.Existed || !change.Exists || change.Old.UID != change.New.UID || change.Old.Generation != change.New.Generation
}

func (f *Feature) report(ctx context.Context, name string) error {
	key := kube.Key{Name: name}
	s, ok := f.Sets.Get(key)
	if !ok || s.DeletionTimestamp != nil {
		return nil
	}
	about := kube.ObjectRef{Resource: Resource, Key: key, UID: s.UID}
	if s.Err != nil {
		f.env.Events.Warning(about, "InvalidSidecarSet", "no pod is injected until this is mended: "+s.Err.Error())
	} else if s.Spec.InjectionStrategy.Revision != nil {
		if lost := f.choicesOf(ctx, s).lost; lost != nil {
			f.env.Events.Warning(about, "PinLost", lost.Error())
		}
	}
	return nil
}
