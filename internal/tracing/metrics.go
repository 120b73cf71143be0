package tracing

import "github.com/prometheus/client_golang/prometheus"

func newPatchCounter() *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "graft_tracing_patches_total",
		Help: "Patches that the controller has sent to workloads, by what they were for.",
	}, []string{"action"})
}

// gauges are read from the stores at each scrape, and registered only while the controller runs.
func (f *Feature) gauges() []prometheus.Collector {
	workloads := func(state string, marked bool) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name:        "graft_tracing_workloads",
			Help:        "Workloads that have a tracing sidecar (injected), or ask for one and have none of ours (missing).",
			ConstLabels: prometheus.Labels{"state": state},
		}, func() (count float64) {
			f.eachWorkload(func(t target, s workloadSummary, namespace string) {
				if s.marked == marked && s.concerned(t.resource.Kind, namespace) {
					count++
				}
			})
			return count
		})
	}
	invalid := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "graft_tracing_invalid_instances",
		Help: "Jaeger resources from which no sidecar can be made.",
	}, func() float64 {
		return float64(len(f.index.Load().sortedByName.where(func(in *instance) bool { return in.problem != "" })))
	})
	return []prometheus.Collector{workloads("injected", true), workloads("missing", false), invalid}
}
