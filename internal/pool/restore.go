package pool

// A backup tool restores an app, its overrider, its workloads and the NodePools
// one at a time, in any order, with new UIDs and no owner references. The code
// in this file keeps Graft from acting on an object that has not arrived yet.

import (
	"context"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

const (
	// restoreWait is how long a restored app waits for its workloads before Graft
	// creates them. It is short, because a backup may not hold them at all.
	restoreWait = time.Minute
	// maxRestoreTime is how long after an app's creation a restore may still be under way.
	maxRestoreTime = time.Hour
)

// isRestoring reports whether the app has just come from a backup. Graft then
// creates and deletes none of its workloads. One that it created would lack the
// scale of the one in the backup, and would keep that one from being restored.
func (s *appSync) isRestoring() bool {
	return s.app.FromBackup() && s.app.Age(s.started) < restoreWait
}

// isRestored reports whether the app has adopted as many workloads as it had before the backup.
func (s *appSync) isRestored() bool {
	adopted := 0
	for _, pool := range s.pools {
		if w := s.live[pool.Name]; w != nil && w.controlled {
			adopted++
		}
	}
	return adopted >= s.app.Inventory.Pools
}

func (s *appSync) awaitRestoredWorkload(pool string) {
	message := fmt.Sprintf("pool %s: this %s comes from a backup, so Graft waits up to a minute for its workload to be restored too", pool, s.app.Kind)
	s.failures = append(s.failures, failure{verbCreate, message})
}

// A waiting says that a workload stays as it is until something arrives.
type waiting struct {
	reason string
	until  time.Time // zero if there is no limit
}

func (w *waiting) Error() string { return w.reason }

// awaitedOverrider keeps Graft from adopting a workload that was rendered with
// an overrider while there is none. Adopting it would undo the overrides: a
// StatefulSet would be scaled from 3 to 1, and back when the overrider arrives.
func awaitedOverrider(target merge.Target, w *workload, now time.Time) *waiting {
	if w.controlled || target.Overrider != nil {
		return nil
	}
	const fix = "; if it is gone for good, create an overrider with no entries"
	name, likely := merge.MissingOverrider(w.object.Value(), target)
	left := maxRestoreTime - target.App.Age(now)
	switch {
	case name != "":
		return &waiting{reason: fmt.Sprintf("%s was rendered with the overrider %s, and stays as it is until that exists%s", w.Name, name, fix)}
	case likely && left > 0:
		reason := fmt.Sprintf("%s seems to have been rendered with an overrider, and stays as it is for up to an hour until one exists%s", w.Name, fix)
		return &waiting{reason: reason, until: now.Add(left)}
	}
	return nil
}

// isPlaceholder reports whether Graft has just created w for a new app. If a
// workload for the same pool then arrives under another name, that one comes
// from a backup and has the volumes, so it takes w's place.
func isPlaceholder(app *api.App, w *workload, now time.Time) bool {
	return w.controlled && app.Age(now) < maxRestoreTime && w.Created >= app.Created && w.Name == render.DefaultName(app, w.pool)
}

// saveInventory keeps the app's inventory annotation up to date. It returns the
// workload names that the stored annotation holds.
func (s *appSync) saveInventory(ctx context.Context) (remembered map[string]string, _ error) {
	stored := s.app.Inventory
	next := api.Inventory{App: s.app.Name, UID: s.app.UID, Pools: len(s.pools), Names: map[string]string{}}
	maps.Copy(next.Names, stored.Names)
	for pool, w := range s.live {
		if w.controlled && w.Name == render.DefaultName(s.app, pool) {
			delete(next.Names, pool)
		} else if w.controlled && pool != "" {
			next.Names[pool] = w.Name
		}
	}
	// An app that has never had a pool needs no annotation.
	if !s.app.FromBackup() && stored.Pools == next.Pools && maps.Equal(stored.Names, next.Names) {
		return stored.Names, nil
	}
	remembered = stored.Names
	annotation := jsondoc.Encode(next)
	write := func() error {
		patch := kube.PatchAt(s.app.Version)
		patch.Set(api.InventoryPath, jsondoc.String(annotation))
		written, err := s.env.Client.Patch(ctx, s.app.Ref().Resource().At(s.app.Key()), types.MergePatchType, patch.Raw())
		if err == nil {
			remembered = next.Names
			_ = s.apps[s.app.Kind].WaitForVersion(ctx, kube.ResourceVersionOf(written))
		}
		return err
	}
	err := s.runTasks([]*task{{
		object: "/inventory", about: api.InventoryPath.String(), verb: verbUpdate,
		inputs: inputs{goal: api.Digest(annotation)},
		run: func(t *task, _ taskResult) (taskResult, error) {
			result, err := s.send(ctx, t, write)
			if err == nil && result.done() {
				return retrySoon(), nil // the task exists only while the annotation is wrong
			}
			return result, err
		},
	}})
	return remembered, err
}
