package handler

import (
	"io"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// admissionRoutes is what the API server calls, over HTTPS.
func (s *Server) admissionRoutes() http.Handler {
	limits, metrics := newLimiter(), newMetrics(s.config.Metrics)
	routes := chi.NewRouter()
	routes.Use(s.shedConnections)
	for _, h := range []*webhook{{name: "mutate", table: s.config.Mutators, mutates: true}, {name: "validate", table: s.config.Validators}} {
		h.plainPath, h.lookUpPath = "/"+h.name, s.config.LookUpPath
		h.limits, h.metrics, h.log = limits, metrics, s.config.Log
		routes.Method(http.MethodPost, h.plainPath, h)
		routes.Method(http.MethodPost, "/{secret}"+h.plainPath, h)
	}
	routes.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this port serves POST /mutate and POST /validate; health and metrics are on the other", http.StatusNotFound)
	})
	routes.MethodNotAllowed(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "the method must be POST, with an AdmissionReview", http.StatusMethodNotAllowed)
	})
	return routes
}

// shedConnections makes the API server open a new connection for its next call,
// while another replica would serve it better.
func (s *Server) shedConnections(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if s.draining.Load() || s.config.Healthy != nil && !s.config.Healthy() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, req)
	})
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
	routes.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(s.config.Metrics, promhttp.HandlerOpts{DisableCompression: true}))
	return routes
}
