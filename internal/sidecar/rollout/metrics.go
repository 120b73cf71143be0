package rollout

import (
	"maps"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/sidecar"
)

// setSeries lists the series that every set has, and how each follows from its last sync.
var setSeries = [...]struct {
	desc   *prometheus.Desc
	labels []string
	value  func(o observation) int
}{
	{podsDesc, []string{"matched"}, func(o observation) int { return o.status.MatchedPods }},
	{podsDesc, []string{"updated"}, func(o observation) int { return o.status.UpdatedPods }},
	{podsDesc, []string{"ready"}, func(o observation) int { return o.status.ReadyPods }},
	{podsDesc, []string{"not_upgradable"}, func(o observation) int { return o.status.NotUpgradablePods }},
	{podsDesc, []string{"damaged"}, func(o observation) int { return o.damaged }},
	{podsDesc, []string{"to_recreate"}, func(o observation) int { return o.toRecreate }},
	{heldDesc, []string{string(heldByBudget)}, func(o observation) int { return o.held[heldByBudget] }},
	{heldDesc, []string{string(heldByRefusal)}, func(o observation) int { return o.held[heldByRefusal] }},
	{heldDesc, []string{string(heldByNode)}, func(o observation) int { return o.held[heldByNode] }},
	{missingDesc, nil, func(o observation) int { return o.status.MissingPods }},
	{stalledDesc, nil, func(o observation) int { return oneIf(o.progress.stalled()) }},
	{completeDesc, nil, func(o observation) int { return oneIf(o.progress.ready()) }},
}

var (
	podsDesc     = setDesc("graft_sidecarset_pods", "Pods of a SidecarSet that are matched, updated, ready, not_upgradable, to_recreate or damaged.", "state")
	heldDesc     = setDesc("graft_sidecarset_held_pods", "Outdated pods that a SidecarSet passes over, by what holds them.", "reason")
	missingDesc  = setDesc("graft_sidecarset_missing_pods", "Pods that a SidecarSet selects but that lack its sidecars.")
	stalledDesc  = setDesc("graft_sidecarset_rollout_stalled", "1 while a SidecarSet's Stalled condition is true.")
	completeDesc = setDesc("graft_sidecarset_rollout_complete", "1 while a SidecarSet's Ready condition is true.")
)

func setDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"sidecarset"}, labels...), nil)
}

// An observation is what one sync found.
type observation struct {
	status              *sidecar.Status
	progress            progress
	damaged, toRecreate int
	held                map[holdKind]int
}

// metrics keeps only the numbers of each set. Gauges would take 5 KB for each.
type metrics struct {
	writes *prometheus.CounterVec

	mu    sync.Mutex
	bySet map[string][len(setSeries)]int
}

func newMetrics(registry prometheus.Registerer) *metrics {
	m := &metrics{
		bySet: map[string][len(setSeries)]int{},
		writes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "graft_sidecarset_pod_writes_total", Help: "Writes that rollouts sent to pods, by purpose and result.",
		}, []string{"purpose", "result"}),
	}
	registry.MustRegister(m, m.writes)
	return m
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, series := range setSeries {
		out <- series.desc
	}
}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.mu.Lock()
	bySet := maps.Clone(m.bySet)
	m.mu.Unlock()
	for set, values := range bySet {
		for i, series := range setSeries {
			out <- prometheus.MustNewConstMetric(series.desc, prometheus.GaugeValue, float64(values[i]), append([]string{set}, series.labels...)...)
		}
	}
}

// observe records a set's numbers. p is nil if its pods were not planned.
func (m *metrics) observe(set string, st *sidecar.Status, now progress, p *plan) {
	o := observation{status: st, progress: now, held: map[holdKind]int{}}
	if p != nil {
		o.damaged = len(p.pods.damaged)
		o.toRecreate = len(filter(p.podsToRecreate(), func(m *matchedPod) bool { return m.action != evictWrite }))
	}
	if p != nil && p.rolling() {
		for _, pod := range p.pods.all {
			o.held[pod.hold.kind]++
		}
	}
	var values [len(setSeries)]int
	for i, series := range setSeries {
		values[i] = series.value(o)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bySet[set] = values
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (m *metrics) forget(set string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.bySet, set)
}

func (m *metrics) forgetAll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.bySet)
}
