package install

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/feature"
)

// Events expire, so an overlap that lasts is reported again.
const reminderInterval = 10 * time.Minute

// An audit reports problems in the webhook configurations that a person must fix.
type audit struct {
	env        feature.Env
	reportedAt map[overlap]time.Time
	overlaps   *prometheus.GaugeVec
	failOpen   prometheus.Gauge
}

func newAudit(env feature.Env) *audit {
	a := &audit{
		env: env,
		overlaps: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "graft_upstream_webhooks",
			Help: "Webhooks of an upstream system that act on the same objects as Graft.",
		}, []string{"upstream"}),
		failOpen: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "graft_webhooks_switched_open",
			Help: "Webhooks that are meant to fail closed and have been switched to fail open.",
		}),
	}
	env.Metrics.MustRegister(a.overlaps, a.failOpen)
	return a
}

func (a *audit) review(all []*configuration, now time.Time) {
	reportedAt, counts := map[overlap]time.Time{}, map[string]float64{}
	for _, o := range findOverlaps(all) {
		counts[o.upstream.name]++
		reportedAt[o] = a.reportedAt[o]
		if now.Sub(reportedAt[o]) >= reminderInterval {
			reportedAt[o] = now
			a.env.Log.Warn(o.String())
			a.env.Events.Warning(o.in, "UpstreamWebhook", o.String())
		}
	}
	a.reportedAt = reportedAt
	for _, u := range upstreams {
		a.overlaps.WithLabelValues(u.name).Set(counts[u.name])
	}

	switched := 0.0
	for _, c := range all {
		if c.ours && c.failsClosed && slices.ContainsFunc(c.webhooks, func(w webhook) bool { return w.failsOpen }) {
			switched++
		}
	}
	a.failOpen.Set(switched)
}
