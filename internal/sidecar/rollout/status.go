package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

// The types of a set's conditions.
const (
	readyCondition   = "Ready"
	stalledCondition = "Stalled"
)

// status is a set's status as it is stored.
type status struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	MatchedPods        int                `json:"matchedPods"`
	UpdatedPods        int                `json:"updatedPods"`
	ReadyPods          int                `json:"readyPods"`
	UpdatedReadyPods   int                `json:"updatedReadyPods,omitempty"`
	NotUpgradablePods  int                `json:"notUpgradablePods"`
	MissingPods        int                `json:"missingPods"`
	LatestRevision     string             `json:"latestRevision,omitempty"`
	CollisionCount     int32              `json:"collisionCount"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
}

// statusOf returns what can be read of a set's stored status.
func statusOf(set *sidecar.Set) status {
	var stored status
	_ = json.Unmarshal(set.Status.Raw, &stored) // whatever is unreadable is written anew
	return stored
}

func (st *status) count(s *podGroups, missing int) {
	st.MatchedPods, st.UpdatedPods = len(s.matched), s.updated
	st.ReadyPods, st.UpdatedReadyPods = s.ready, s.updatedReady
	st.NotUpgradablePods, st.MissingPods = len(s.notUpgradable), missing+len(s.incomplete)
}

// conclude sets the conditions, and so declares the generation observed.
func (st *status) conclude(generation int64, p progress, now time.Time) {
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
	set(readyCondition, p.ready(), p.message)
	if p.stalled() {
		set(stalledCondition, true, p.message)
	} else {
		set(stalledCondition, false, "")
	}
}

// ready returns the Ready condition, which is empty if there is none.
func (st *status) ready() metav1.Condition {
	if condition := meta.FindStatusCondition(st.Conditions, readyCondition); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

func (st *status) completeAt(generation int64) bool {
	ready := st.ready()
	return ready.Reason == reasonComplete && ready.ObservedGeneration == generation
}

// patchFor returns the merge patch that makes st the status of set, or nil if it is.
func (st *status) patchFor(set *sidecar.Set) jsondoc.Raw {
	stored := jsondoc.Raw(set.Status.Raw).Value()
	doc := patchAt(set.ResourceVersion)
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
