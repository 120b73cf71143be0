package rollout

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/sidecar"
)

const setLabel = "sidecarset"

type metrics struct {
	pods, missing, stalled, complete *prometheus.GaugeVec
	writes                           *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, append(labels, setLabel))
	}
	m := &metrics{
		pods:     gauge("graft_sidecarset_pods", "Pods of a SidecarSet that are matched, updated, ready, not_upgradable or damaged.", "state"),
		missing:  gauge("graft_sidecarset_missing_pods", "Pods that a SidecarSet selects but that lack its sidecars."),
		stalled:  gauge("graft_sidecarset_rollout_stalled", "1 while a SidecarSet's Stalled condition is true."),
		complete: gauge("graft_sidecarset_rollout_complete", "1 while a SidecarSet's Ready condition is true."),
		writes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "graft_sidecarset_pod_writes_total", Help: "Patches that rollouts sent to pods, by purpose and result.",
		}, []string{"purpose", "result"}),
	}
	registry.MustRegister(m.pods, m.missing, m.stalled, m.complete, m.writes)
	return m
}

func (m *metrics) gauges() []*prometheus.GaugeVec {
	return []*prometheus.GaugeVec{m.pods, m.missing, m.stalled, m.complete}
}

func (m *metrics) observe(set string, st *sidecar.Status, p progress, damaged int) {
	for state, n := range map[string]int{
		"matched": st.MatchedPods, "updated": st.UpdatedPods, "ready": st.ReadyPods,
		"not_upgradable": st.NotUpgradablePods, "damaged": damaged,
	} {
		m.pods.WithLabelValues(state, set).Set(float64(n))
	}
	m.missing.WithLabelValues(set).Set(float64(st.MissingPods))
	m.stalled.WithLabelValues(set).Set(oneIf(p.stalled()))
	m.complete.WithLabelValues(set).Set(oneIf(p.ready()))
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
