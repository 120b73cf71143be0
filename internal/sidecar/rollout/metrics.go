package rollout

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/sidecar"
)

type gauge struct{ name, help string }

var (
	podsGauge     = gauge{"graft_sidecarset_pods", "Pods of a SidecarSet that are matched, updated, ready, not_upgradable, to_recreate or damaged."}
	heldGauge     = gauge{"graft_sidecarset_held_pods", "Outdated pods that a SidecarSet passes over, by what holds them."}
	missingGauge  = gauge{"graft_sidecarset_missing_pods", "Pods that a SidecarSet selects but that lack its sidecars."}
	stalledGauge  = gauge{"graft_sidecarset_rollout_stalled", "1 while a SidecarSet's Stalled condition is true."}
	completeGauge = gauge{"graft_sidecarset_rollout_complete", "1 while a SidecarSet's Ready condition is true."}
)

// setSeries lists the series that every set has, gauge by gauge, and how each follows from its last sync.
var setSeries = [...]struct {
	gauge
	labels string // a format for the set's name
	value  func(o observation) int
}{
	{podsGauge, `sidecarset=%q,state="matched"`, func(o observation) int { return o.status.MatchedPods }},
	{podsGauge, `sidecarset=%q,state="updated"`, func(o observation) int { return o.status.UpdatedPods }},
	{podsGauge, `sidecarset=%q,state="ready"`, func(o observation) int { return o.status.ReadyPods }},
	{podsGauge, `sidecarset=%q,state="not_upgradable"`, func(o observation) int { return o.status.NotUpgradablePods }},
	{podsGauge, `sidecarset=%q,state="damaged"`, func(o observation) int { return o.damaged }},
	{podsGauge, `sidecarset=%q,state="to_recreate"`, func(o observation) int { return o.toRecreate }},
	{heldGauge, heldByBudget.labels(), func(o observation) int { return o.held[heldByBudget] }},
	{heldGauge, heldByRefusal.labels(), func(o observation) int { return o.held[heldByRefusal] }},
	{heldGauge, heldByNode.labels(), func(o observation) int { return o.held[heldByNode] }},
	{missingGauge, `sidecarset=%q`, func(o observation) int { return o.status.MissingPods }},
	{stalledGauge, `sidecarset=%q`, func(o observation) int { return oneIf(o.progress.stalled()) }},
	{completeGauge, `sidecarset=%q`, func(o observation) int { return oneIf(o.progress.ready()) }},
}

func (k holdKind) labels() string { return `reason="` + string(k) + `",sidecarset=%q` }

// An observation is what one sync found.
type observation struct {
	status              *sidecar.Status
	progress            progress
	damaged, toRecreate int
	held                map[holdKind]int
}

type seriesValues [len(setSeries)]int32

type metrics struct {
	writes *prometheus.CounterVec

	mu    sync.Mutex
	bySet map[string]*seriesValues
}

func newMetrics(registry prometheus.Registerer) *metrics {
	m := &metrics{
		bySet: map[string]*seriesValues{},
		writes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "graft_sidecarset_pod_writes_total", Help: "Writes that rollouts sent to pods, by purpose and result.",
		}, []string{"purpose", "result"}),
	}
	registry.MustRegister(m.writes)
	return m
}

// WriteMetrics writes the series of each set in Prometheus' text format. They bypass the
// registry, which holds every series at once during a scrape: 30 MiB for 10,000 sets.
// A set's name is a DNS name, so it needs no escaping.
func (f *Feature) WriteMetrics(out io.Writer) {
	f.metrics.mu.Lock()
	bySet := maps.Clone(f.metrics.bySet)
	f.metrics.mu.Unlock()
	if len(bySet) == 0 {
		return
	}
	sets := slices.Sorted(maps.Keys(bySet))
	for i, series := range setSeries {
		if i == 0 || series.gauge != setSeries[i-1].gauge {
			fmt.Fprintf(out, "# HELP %[1]s %[2]s\n# TYPE %[1]s gauge\n", series.name, series.help)
		}
		line := series.name + "{" + series.labels + "} %d\n"
		for _, set := range sets {
			fmt.Fprintf(out, line, set, bySet[set][i])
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
	values := new(seriesValues)
	for i, series := range setSeries {
		values[i] = int32(series.value(o))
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
