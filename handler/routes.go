package handler

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// admissionRoutes is what the API server calls, over HTTPS: /mutate and /validate,
// with or without a secret before that. A router would add 2% to each admission.
func (s *Server) admissionRoutes() http.Handler {
	limits, metrics := newLimiter(), newMetrics(s.config.Metrics)
	webhooks := []*webhook{{name: "mutate", table: s.config.Mutators, mutates: true}, {name: "validate", table: s.config.Validators}}
	for _, h := range webhooks {
		h.plainPath, h.lookUpPath = "/"+h.name, s.config.LookUpPath
		h.limits, h.metrics, h.log = limits, metrics, s.config.Log
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if s.shedsConnections() {
			w.Header().Set("Connection", "close")
		}
		at := slices.IndexFunc(webhooks, func(h *webhook) bool {
			secret, ok := strings.CutSuffix(req.URL.Path, h.plainPath)
			return ok && strings.Count(secret, "/") <= 1
		})
		switch {
		case at < 0:
			http.Error(w, "this port serves POST /mutate and POST /validate; health and metrics are on the other", http.StatusNotFound)
		case req.Method != http.MethodPost:
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "the method must be POST, with an AdmissionReview", http.StatusMethodNotAllowed)
		default:
			webhooks[at].ServeHTTP(w, req)
		}
	})
}

// shedsConnections reports whether the API server should open a new connection for its
// next call, since another replica would serve it better. Healthy visits every store,
// so a good answer stands for a tenth of a second.
func (s *Server) shedsConnections() bool {
	if s.draining.Load() {
		return true
	}
	if s.config.Healthy == nil || s.wasHealthy.Load() {
		return false
	}
	if !s.config.Healthy() {
		return true
	}
	s.wasHealthy.Store(true)
	time.AfterFunc(100*time.Millisecond, func() { s.wasHealthy.Store(false) })
	return false
}

// opsRoutes is what the kubelet, Prometheus and people call, over HTTP.
func (s *Server) opsRoutes() http.Handler {
	routes := chi.NewRouter()
	routes.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	routes.Get("/readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := s.ready(); err != nil {
			http.Error(w, "not ready: "+err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	// A compressor takes more memory than the text that it would save.
	registered := promhttp.HandlerFor(s.config.Metrics, promhttp.HandlerOpts{DisableCompression: true})
	routes.Get("/metrics", func(w http.ResponseWriter, req *http.Request) {
		req.Header.Del("Accept") // so that both parts are in the text format, which every scraper reads
		registered.ServeHTTP(w, req)
		if s.config.WriteMetrics != nil {
			s.config.WriteMetrics(w)
		}
	})
	return routes
}
