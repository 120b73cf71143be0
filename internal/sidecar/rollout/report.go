package rollout

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/sidecar"
)

// ReportedResources implements feature.Reporter.
func (f *Feature) ReportedResources() []kube.Resource { return []kube.Resource{sidecar.Resource} }

// Reports implements feature.Reporter. Only a report's Items reads pods; the rest
// comes from the set's stored status.
func (f *Feature) Reports() (reports []feature.Report) {
	for _, set := range f.sidecar.Sets.List() {
		report := feature.Report{
			Resource: sidecar.Resource, Key: kube.Key{Name: set.Name}, Rollout: rolloutOf(set),
			Items: func() []feature.Item { return f.items(set) },
		}
		switch st := &set.Status; {
		case report.Rollout.Stalled, len(st.RefusedPods) > 0:
			report.Attention = report.Rollout.Message
		case st.MissingPods > 0 && report.Rollout.Done:
			report.Attention = message.Count(st.MissingPods, "pod lacks", "pods lack") + " the sidecars"
		}
		reports = append(reports, report)
	}
	return reports
}

func rolloutOf(set *sidecar.Set) *feature.Rollout {
	st := &set.Status
	r := &feature.Rollout{Updated: st.UpdatedReadyPods, Total: st.MatchedPods}
	ready := st.Condition(sidecar.ReadyCondition)
	if ready.Type == "" || ready.ObservedGeneration != set.Generation {
		r.Message = fmt.Sprintf("Graft has not seen generation %d yet", set.Generation)
		return r
	}
	r.Done, r.Message = ready.Status == metav1.ConditionTrue, ready.Message
	r.Stalled = st.Condition(sidecar.StalledCondition).Status == metav1.ConditionTrue || ready.Reason == reasonRecreate
	return r
}

func (f *Feature) items(set *sidecar.Set) []feature.Item {
	if set.Err != nil {
		return nil
	}
	p := f.preview(f.desiredOf(set), nil)
	items := make([]feature.Item, len(p.pods.all))
	for i, m := range p.pods.all {
		items[i] = feature.Item{Kind: "pod", Namespace: m.namespace, Name: m.name, Revision: f.revisionName(m.revision)}
		items[i].State, items[i].Reason = p.stateOf(m)
	}
	return items
}

// stateOf says how a selected pod compares with the set, and what happens to it next.
func (p *plan) stateOf(m *matchedPod) (feature.State, string) {
	if m.parseErr != "" && m.injected() {
		return feature.Failed, "skipped: " + m.parseErr
	}
	if m.change == upToDate && (m.action == "" || m.action == resetWrite) && m.hold.kind != heldByRefusal {
		return p.stateOfUpdated(m)
	}
	state, reason := p.stateOfOutdated(m)
	switch {
	case !m.counted():
		state = feature.Missing
	case m.charged && m.failingSidecar() != nil:
		state = feature.Failed
	}
	if m.openStep().Open && m.whyUnavailable() != "" {
		reason += "; it counts against maxUnavailable: " + m.whyUnavailable()
	}
	return state, reason
}

func (p *plan) stateOfUpdated(m *matchedPod) (feature.State, string) {
	state := feature.Updating
	if m.failingSidecar() != nil {
		state = feature.Failed
	}
	switch {
	case m.charged:
		return state, "up to date, but counts against maxUnavailable: " + p.whyBlocking(blockingPod{pod: m})
	case !m.available():
		return state, "up to date, but not ready: " + m.whyUnavailable()
	}
	return feature.Updated, ""
}

func (p *plan) stateOfOutdated(m *matchedPod) (feature.State, string) {
	selected := p.SelectsForUpdate(m.labels)
	switch {
	case m.hold.kind == heldByRefusal:
		return feature.Failed, "the write is refused, and will be tried again: " + m.hold.detail
	case !m.injected() && m.action == "" && !p.evicts:
		return feature.Missing, "the set selects this pod but was not injected into it; only a new pod gets the sidecars"
	case m.change == recreate && m.action == "" && (selected.OK || !p.evicts):
		return feature.Held, "must be recreated: " + p.whyStranded(m)
	case p.notUpdate:
		return feature.Held, "not upgraded: updateStrategy.type is NotUpdate"
	case p.err != nil:
		return feature.Held, "not upgraded: " + p.err.Error()
	case !selected.OK:
		return feature.Held, "kept back by updateStrategy.selector: " + selected.String()
	case m.hold.kind == heldByPartition:
		return feature.Held, fmt.Sprintf("kept back by updateStrategy.partition, as one of the last %d", p.kept)
	case m.hold.kind == heldByJob:
		return feature.Held, "left alone: " + m.hold.detail
	case p.paused:
		return feature.Held, "not upgraded while updateStrategy.paused is true"
	case m.hold.kind == heldByNode || m.hold.kind == heldByBudget:
		return feature.Held, "passed over for now: " + m.hold.detail
	}
	next := "will be upgraded in place"
	switch m.action {
	case resizeWrite:
		next = "will be resized in place"
	case evictWrite:
		next = "will be evicted (" + p.whyRecreate(m) + ")"
	}
	switch {
	case slices.Contains(p.pods.waiting, m):
		return feature.Outdated, next + " after an earlier write"
	case m.written:
		return feature.Outdated, next + " in the next batch"
	}
	return feature.Outdated, next
}
