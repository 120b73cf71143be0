package handler

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/admission"
)

// An outcome is how a request ended.
type outcome string

const (
	allowed   outcome = "allowed"
	patched   outcome = "patched"
	denied    outcome = "denied"
	malformed outcome = "malformed" // HTTP 4xx
	failed    outcome = "error"     // HTTP 5xx
)

type metrics struct {
	admissions *prometheus.CounterVec
	durations  *prometheus.HistogramVec
	// Nearly every request is to mutate a new pod, so its series are looked up only once.
	podAdmissions map[outcome]prometheus.Counter
	podDurations  prometheus.Observer
}

func newMetrics(registry prometheus.Registerer) *metrics {
	m := &metrics{
		admissions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "graft_admissions_total",
			Help: "Admission requests by outcome: allowed, patched, denied, malformed (HTTP 4xx) or error (HTTP 5xx).",
		}, []string{"webhook", "kind", "operation", "outcome"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "graft_admission_duration_seconds",
			Help:    "Time from the arrival of a request's headers to its answer.",
			Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 5},
		}, []string{"webhook", "kind", "operation"}),
	}
	registry.MustRegister(m.admissions, m.durations)
	// A series that starts at zero lets a rate see its first error.
	m.podAdmissions = map[outcome]prometheus.Counter{}
	for _, result := range []outcome{allowed, patched, denied, failed} {
		m.podAdmissions[result] = m.admissions.WithLabelValues("mutate", "Pod", string(admissionv1.Create), string(result))
	}
	m.podDurations = m.durations.WithLabelValues("mutate", "Pod", string(admissionv1.Create))
	return m
}

// unrouted stands for every route that is not in the table, so that callers cannot make new series.
var unrouted = admission.Route{Kind: schema.GroupVersionKind{Kind: "other"}, Operation: "other"}

func (m *metrics) observe(webhook string, route admission.Route, result outcome, took time.Duration) {
	kind, operation := route.Kind.Kind, string(route.Operation)
	if counter := m.podAdmissions[result]; counter != nil && webhook == "mutate" && kind == "Pod" && route.Operation == admissionv1.Create {
		counter.Inc()
		m.podDurations.Observe(took.Seconds())
		return
	}
	m.admissions.WithLabelValues(webhook, kind, operation, string(result)).Inc()
	m.durations.WithLabelValues(webhook, kind, operation).Observe(took.Seconds())
}
