package podstate

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

// deletions remembers the objects whose workload this replica saw being deleted
// with its pods. Nothing else ends all of an object's records. A workload that is
// merely absent, or has a new UID, may be on its way back from a backup, or may
// have been deleted with --cascade=orphan while Graft was not watching.
type deletions struct {
	workloads sync.Map // the UID of a PersistentPodState to that of its deleted workload
}

// endsRecords reports whether the workload that s recorded has been deleted with its pods.
func (d *deletions) endsRecords(s *state) bool {
	uid, seen := d.workloads.Load(s.UID)
	return seen && uid.(types.UID) == s.status.WorkloadUID
}

// workloadChanged judges a deletion by its first event. Later ones would mislead:
// the garbage collector removes the orphan finalizer before the workload goes.
func (f *Feature) workloadChanged(change kube.Change[*workload]) {
	if change.Listed || !change.Existed || change.Old.Deleting {
		return
	}
	if change.Exists && (!change.New.Deleting || change.New.orphaning) {
		return
	}
	for _, s := range f.statesByTarget.Get(change.Old.target().key()) {
		if !f.deletions.endsRecords(s) {
			f.deletions.workloads.Store(s.UID, change.Old.UID)
		}
	}
}

// stateChanged forgets a deletion once the records have ended, so that a person can put them back.
func (d *deletions) stateChanged(change kube.Change[*state]) {
	if !change.Existed {
		return
	}
	replaced := !change.Exists || change.New.UID != change.Old.UID
	if replaced || d.endsRecords(change.Old) && !d.endsRecords(change.New) {
		d.workloads.Delete(change.Old.UID)
	}
}
