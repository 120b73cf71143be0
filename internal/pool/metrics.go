package pool

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/pool/api"
)

// The reasons of the feature's events.
const (
	reasonAltered      = "WriteAltered"
	reasonDuplicate    = "DuplicateWorkload"
	reasonWaiting      = "WaitingForOverrider"
	reasonInvalid      = "Invalid"
	reasonRenderFailed = "RenderFailed"
	reasonWriteFailed  = "WriteFailed"
)

type metrics struct {
	writes    *prometheus.CounterVec
	workloads *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	m := &metrics{
		writes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "graft_pool_workload_writes_total",
			Help: "Writes to the workloads of node pools.",
		}, []string{"verb", "result"}),
		workloads: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "graft_pool_workloads",
			Help: "Workloads of one YurtAppSet or YurtAppDaemon that are wanted, ready, updated or failed.",
		}, []string{"kind", "namespace", "name", "state"}),
	}
	if registry != nil {
		registry.MustRegister(m.writes, m.workloads)
	}
	return m
}

func (m *metrics) set(ref api.Ref, state string, count int) {
	m.workloads.WithLabelValues(ref.Kind, ref.Namespace, ref.Name, state).Set(float64(count))
}

func (m *metrics) forget(ref api.Ref) {
	m.workloads.DeletePartialMatch(prometheus.Labels{"kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name})
}
