// Package handler is Graft's HTTP side: the HTTPS server that answers
// AdmissionReviews, and the plain one for health and metrics.
package handler

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/admission"
)

const (
	maxHeaderBytes = 16 << 10
	// The webhooks time out after 5 s, so nobody is waiting for a slower request.
	readTimeout = 10 * time.Second
	// This counts from the end of the headers, so it includes the time to read the body.
	writeTimeout = 2 * readTimeout
	// The API server keeps idle connections for 90 s. Closing first would race its next POST.
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 10 * time.Second
)

// Config is what a Server needs. ClientCAs, LookUpPath, Healthy, ShutdownDelay and WriteMetrics may be left out.
type Config struct {
	Mutators, Validators admission.Table

	Certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// ClientCAs, if set, admits only clients with a certificate from one of them.
	ClientCAs *x509.CertPool
	// LookUpPath returns the resources of the webhook that has this path, or false if
	// none has. A caller on loopback or with a client certificate may also use the plain paths.
	LookUpPath func(ctx context.Context, path string) (resources []string, ok bool)

	// Ready says why the server should get no traffic yet. After its first nil it
	// is not asked again: a replica with a stale cache is better than none.
	Ready func() error
	// Healthy reports whether the caches seem current. While they do not, each answer
	// closes its connection, so that the API server's next call may reach another replica.
	Healthy func() bool
	// ShutdownDelay is how long to go on serving after turning unready, while
	// the news reaches the API server.
	ShutdownDelay time.Duration

	Metrics *prometheus.Registry
	// WriteMetrics writes more series, in the text format, after those of Metrics.
	WriteMetrics func(io.Writer)
	Log          *slog.Logger
}

// A Server serves admission on one listener, and health and metrics on another.
type Server struct {
	config                         Config
	wasReady, wasHealthy, draining atomic.Bool
}

// New returns a server for one call of Serve.
func New(config Config) *Server { return &Server{config: config} }

// Serve serves until ctx ends or a listener fails. When ctx ends it turns
// unready, serves on for the shutdown delay, and waits for requests under way.
func (s *Server) Serve(ctx context.Context, admissions, ops net.Listener) error {
	secure, plain := s.httpServer(s.admissionRoutes()), s.httpServer(s.opsRoutes())
	secure.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: s.config.Certificate}
	if s.config.ClientCAs != nil {
		secure.TLSConfig.ClientCAs, secure.TLSConfig.ClientAuth = s.config.ClientCAs, tls.RequireAndVerifyClientCert
	}

	stopped := make(chan error, 2)
	go func() { stopped <- secure.ServeTLS(admissions, "", "") }()
	go func() { stopped <- plain.Serve(ops) }()

	var err error
	select {
	case err = <-stopped:
	case <-ctx.Done():
		s.config.Log.Info("shutting down", "delay", s.config.ShutdownDelay)
		s.draining.Store(true)
		time.Sleep(s.config.ShutdownDelay)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if secure.Shutdown(ctx) != nil {
		s.config.Log.Warn("closing connections that did not finish in time")
	}
	return errors.Join(err, secure.Close(), plain.Close())
}

func (s *Server) httpServer(routes http.Handler) *http.Server {
	return &http.Server{
		Handler:        routes,
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    readTimeout, // of the handshake and the headers too
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		// Mostly failed handshakes, which anyone can cause and the API server reports better.
		ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelDebug),
	}
}

func (s *Server) ready() error {
	if s.draining.Load() {
		return errors.New("shutting down")
	}
	if !s.wasReady.Load() {
		if err := s.config.Ready(); err != nil {
			return err
		}
		s.wasReady.Store(true)
	}
	return nil
}
