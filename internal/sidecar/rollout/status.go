package rollout

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

func setCounts(st *sidecar.Status, s *podGroups, missing int) {
	st.MatchedPods, st.UpdatedPods = len(s.matched), s.updated
	st.ReadyPods, st.UpdatedReadyPods = s.ready, s.updatedReady
	st.NotUpgradablePods, st.MissingPods = len(s.notUpgradable), missing+len(s.incomplete)
}

// setConditions sets the conditions, and so declares the generation observed.
func setConditions(st *sidecar.Status, generation int64, p progress, now time.Time) {
	st.ObservedGeneration, st.Conditions = generation, slices.Clone(st.Conditions)
	set := func(conditionType string, holds bool, message string) {
		condition := metav1.Condition{
			Type: conditionType, Status: metav1.ConditionFalse, Reason: p.reason, Message: fmt.Sprintf("%.1024s", message),
			ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now),
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&st.Conditions, condition)
	}
	set(sidecar.ReadyCondition, p.ready(), p.message)
	if p.stalled() {
		set(sidecar.StalledCondition, true, p.message)
	} else {
		set(sidecar.StalledCondition, false, "")
	}
}

// wasComplete reports whether the stored status calls the set's current generation complete.
func wasComplete(set *sidecar.Set) bool {
	ready := set.Status.Condition(sidecar.ReadyCondition)
	return ready.Reason == reasonComplete && ready.ObservedGeneration == set.Generation
}

// statusPatch returns the merge patch that makes st the status of set, or nil if it is.
func statusPatch(set *sidecar.Set, st *sidecar.Status) jsondoc.Raw {
	stored := jsondoc.Raw(set.Status.Raw).Value()
	doc := kube.PatchAt(set.ResourceVersion)
	differs := st.UpdatedReadyPods == 0 && stored.Get("updatedReadyPods").Present()
	doc.Set(jsondoc.Path{"status", "updatedReadyPods"}, jsondoc.Raw("null"))
	for key, value := range jsondoc.Encode(st).Value().Members() {
		differs = differs || !jsondoc.Equal(value, stored.Get(key))
		doc.Set(jsondoc.Path{"status", key}, value.Raw())
	}
	if !differs {
		return nil
	}
	return doc.Raw()
}

// A set's counts are written at once while they change rarely, and once in
// statusInterval while they change all the time.
const (
	statusInterval = 2 * time.Second
	statusBurst    = 4
)

// A throttle is a token bucket for one set's status writes.
type throttle struct{ emptyAt time.Time }

// take spends a token, or returns how long it is until there is one.
func (t *throttle) take(now time.Time) time.Duration {
	if full := now.Add(-statusBurst * statusInterval); t.emptyAt.Before(full) {
		t.emptyAt = full
	}
	if wait := t.emptyAt.Add(statusInterval).Sub(now); wait > 0 {
		return wait
	}
	t.emptyAt = t.emptyAt.Add(statusInterval)
	return 0
}
