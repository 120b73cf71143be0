package rollout

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// maxRefusedPods is how many of them the status names.
const maxRefusedPods = 20

// fillStatus sets all that the plan knows, except the conditions.
func (p *plan) fillStatus(st *sidecar.Status) {
	g := p.pods
	st.MatchedPods, st.UpdatedPods = len(g.matched), g.updated
	st.ReadyPods, st.UpdatedReadyPods = g.ready, g.updatedReady
	st.NotUpgradablePods, st.MissingPods = g.notUpgradable, p.barePods+g.incomplete
	st.Evictions, st.RefusedPods, st.ResizeRestartsFrom = p.evictions, nil, 0
	refused := sorted(p.heldBy(heldByRefusal))
	for _, m := range refused[:min(len(refused), maxRefusedPods)] {
		st.RefusedPods = append(st.RefusedPods, sidecar.RefusedPod{Namespace: m.namespace, Name: m.name, Message: m.hold.detail})
	}
	if st.NotUpgradablePods > 0 {
		st.ResizeRestartsFrom = 1
		if p.inheritedChange() {
			st.ResizeRestartsFrom = p.Generation + 1
		}
	}
}

// inheritedChange reports whether the set's generation was last handled by a
// controller that could not resize: OpenKruise, or an earlier release of Graft.
// That controller left a change of resources and images undone, and replacing it
// must not restart any sidecar.
func (d *desired) inheritedChange() bool {
	st := &d.Status
	if st.ResizeRestartsFrom > 0 {
		return st.ResizeRestartsFrom > 1 && st.ResizeRestartsFrom == d.Generation+1
	}
	byOpenKruise := len(st.Conditions) == 0
	return st.ObservedGeneration > 0 && st.ObservedGeneration == d.Generation && (st.NotUpgradablePods > 0 || byOpenKruise)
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
	wanted := jsondoc.Encode(st)
	if !set.Status.Incomplete && bytes.Equal(wanted, jsondoc.Encode(set.Status)) {
		return nil
	}
	doc := kube.PatchAt(set.ResourceVersion)
	for _, optional := range []string{"updatedReadyPods", "refusedPods", "evictions", "resizeRestartsFrom"} {
		doc.Set(jsondoc.Path{"status", optional}, jsondoc.Raw("null"))
	}
	for key, value := range wanted.Value().Members() {
		doc.Set(jsondoc.Path{"status", key}, value.Raw())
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
