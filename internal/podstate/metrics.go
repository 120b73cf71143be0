package podstate

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/kube"
)

var (
	objectsDesc = prometheus.NewDesc("graft_podstate_objects",
		"PersistentPodStates, by the reason of their Ready condition.", []string{"reason"}, nil)
	recordsDesc = prometheus.NewDesc("graft_podstate_records", "Records in all PersistentPodStates.", nil, nil)
)

// metrics reads its gauges from the cache at each scrape, so every replica has them and none goes stale.
type metrics struct {
	states  *kube.Store[*state]
	steered prometheus.Counter
}

func newMetrics(registry prometheus.Registerer, states *kube.Store[*state]) *metrics {
	m := &metrics{states: states, steered: prometheus.NewCounter(prometheus.CounterOpts{
		Name: "graft_podstate_pods_steered_total", Help: "New pods that a record applied to.",
	})}
	registry.MustRegister(m, m.steered)
	return m
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	out <- objectsDesc
	out <- recordsDesc
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	if !m.states.Synced() {
		return
	}
	records, byReason := 0, map[string]int{}
	for _, s := range m.states.All() {
		records += s.recordCount
		byReason[s.reason]++
	}
	out <- prometheus.MustNewConstMetric(recordsDesc, prometheus.GaugeValue, float64(records))
	for _, reason := range []string{
		reasonRecording, reasonNoWorkload, reasonDuplicate, reasonUnsupportedKind, reasonKindUnavailable, reasonUnreadable,
		reasonTooLarge, reasonWriteFailed,
	} {
		out <- prometheus.MustNewConstMetric(objectsDesc, prometheus.GaugeValue, float64(byReason[reason]), reason)
	}
}
