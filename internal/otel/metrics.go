package otel

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/feature"
)

var (
	podsDesc = prometheus.NewDesc("graft_otel_pods",
		"Live pods that choose the instance, by whether their collector is updated, outdated or missing.", []string{"namespace", "name", "state"}, nil)
	unservedDesc = prometheus.NewDesc("graft_otel_unserved_pods",
		"Live pods with no collector whose annotation leads to no valid instance.", []string{"namespace"}, nil)
	invalidDesc = prometheus.NewDesc("graft_otel_invalid_instances", "Sidecar instances from which no collector can be made.", nil, nil)
)

// metrics is a prometheus.Collector.
type metrics struct {
	// counts is nil except on the leader.
	counts   atomic.Pointer[podCounts]
	restarts prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) *metrics {
	m := &metrics{restarts: prometheus.NewCounter(prometheus.CounterOpts{
		Name: "graft_otel_restarts_total", Help: "Workloads that were restarted to give their pods the current collector.",
	})}
	registry.MustRegister(m, m.restarts)
	return m
}

func (*metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{podsDesc, unservedDesc, invalidDesc} {
		out <- desc
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	s := m.counts.Load()
	if s == nil {
		return
	}
	for key, t := range s.instances {
		for _, state := range []feature.State{feature.Updated, feature.Outdated, feature.Missing} {
			out <- prometheus.MustNewConstMetric(podsDesc, prometheus.GaugeValue, float64(t.pods[state]), key.Namespace, key.Name, string(state))
		}
	}
	for namespace, count := range s.unserved {
		out <- prometheus.MustNewConstMetric(unservedDesc, prometheus.GaugeValue, float64(count), namespace)
	}
	out <- prometheus.MustNewConstMetric(invalidDesc, prometheus.GaugeValue, float64(len(s.invalid)))
}
