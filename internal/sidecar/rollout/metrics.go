package rollout

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/sidecar"
)

const setLabel = "sidecarset"

type metrics struct {
	pods, held, missing, stalled, complete *prometheus.GaugeVec
	writes                                 *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, append(labels, setLabel))
	}
	m := &metrics{
		pods:     gauge("graft_sidecarset_pods", "Pods of a SidecarSet that are matched, updated, ready, not_upgradable, to_recreate or damaged.", "state"),
		held:     gauge("graft_sidecarset_held_pods", "Outdated pods that a SidecarSet passes over, by what holds them.", "reason"),
		missing:  gauge("graft_sidecarset_missing_pods", "Pods that a SidecarSet selects but that lack its sidecars."),
		stalled:  gauge("graft_sidecarset_rollout_stalled", "1 while a SidecarSet's Stalled condition is true."),
		complete: gauge("graft_sidecarset_rollout_complete", "1 while a SidecarSet's Ready condition is true."),
		writes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "graft_sidecarset_pod_writes_total", Help: "Writes that rollouts sent to pods, by purpose and result.",
		}, []string{"purpose", "result"}),
	}
	registry.MustRegister(m.pods, m.held, m.missing, m.stalled, m.complete, m.writes)
	return m
}

func (m *metrics) gauges() []*prometheus.GaugeVec {
	return []*prometheus.GaugeVec{m.pods, m.held, m.missing, m.stalled, m.complete}
}

// observe sets a set's gauges. p is nil if its pods were not planned.
func (m *metrics) observe(set string, st *sidecar.Status, now progress, p *plan) {
	counts := map[string]int{
		"matched": st.MatchedPods, "updated": st.UpdatedPods, "ready": st.ReadyPods, "not_upgradable": st.NotUpgradablePods,
		"damaged": 0, "to_recreate": 0,
	}
	held := map[holdKind]int{}
	if p != nil {
		counts["damaged"] = len(p.pods.damaged)
		counts["to_recreate"] = len(filter(p.podsToRecreate(), func(m *matchedPod) bool { return m.action != evictWrite }))
	}
	if p != nil && p.rolling() {
		for _, pod := range p.pods.all {
			held[pod.hold.kind]++
		}
	}
	for state, n := range counts {
		m.pods.WithLabelValues(state, set).Set(float64(n))
	}
	for _, kind := range []holdKind{heldByBudget, heldByRefusal, heldByNode} {
		m.held.WithLabelValues(string(kind), set).Set(float64(held[kind]))
	}
	m.missing.WithLabelValues(set).Set(float64(st.MissingPods))
	m.stalled.WithLabelValues(set).Set(oneIf(now.stalled()))
	m.complete.WithLabelValues(set).Set(oneIf(now.ready()))
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (m *metrics) forget(set string) {
	for _, gauge := range m.gauges() {
		gauge.DeletePartialMatch(prometheus.Labels{setLabel: set})
	}
}

func (m *metrics) forgetAll() {
	for _, gauge := range m.gauges() {
		gauge.Reset()
	}
}
