package daemonset

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/kube"
)

type metrics struct {
	nodes, stalled, misconfigured *prometheus.GaugeVec
	deletes                       *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		opts := prometheus.GaugeOpts{Name: "graft_daemonset_" + name, Help: help}
		return prometheus.NewGaugeVec(opts, append([]string{"namespace", "daemonset"}, labels...))
	}
	m := &metrics{
		nodes:         gauge("nodes", "The DaemonSet's nodes, by where they stand in its rollout.", "state"),
		stalled:       gauge("rollout_stalled", "1 if the rollout has work on ready nodes and has stopped advancing."),
		misconfigured: gauge("misconfigured", "1 if an annotation of the DaemonSet is mistaken; otherwise absent."),
		deletes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "graft_daemonset_pod_deletes_total", Help: "Deletes of outdated DaemonSet pods.",
		}, []string{"result"}),
	}
	registry.MustRegister(m.nodes, m.stalled, m.misconfigured, m.deletes)
	return m
}

func (m *metrics) showSettings(ds *daemonSet) {
	if len(ds.warnings) > 0 {
		m.misconfigured.WithLabelValues(ds.Namespace, ds.Name).Set(1)
	} else {
		m.misconfigured.DeleteLabelValues(ds.Namespace, ds.Name)
	}
	if ds.strategy == "" {
		m.dropRollout(ds.Key())
	}
}

func (m *metrics) showPlan(ds *daemonSet, p *plan) {
	for s, names := range p.nodes {
		m.nodes.WithLabelValues(ds.Namespace, ds.Name, nodeStateNames[s].label).Set(float64(len(names)))
	}
}

func (m *metrics) showStalled(ds *daemonSet, stalled bool) {
	value := 0.0
	if stalled {
		value = 1
	}
	m.stalled.WithLabelValues(ds.Namespace, ds.Name).Set(value)
}

func (m *metrics) dropRollout(key kube.Key) {
	m.stalled.DeleteLabelValues(key.Namespace, key.Name)
	for _, words := range nodeStateNames {
		m.nodes.DeleteLabelValues(key.Namespace, key.Name, words.label)
	}
}

func (m *metrics) drop(key kube.Key) {
	m.dropRollout(key)
	m.misconfigured.DeleteLabelValues(key.Namespace, key.Name)
}

func (m *metrics) clear() {
	m.nodes.Reset()
	m.stalled.Reset()
	m.misconfigured.Reset()
}
