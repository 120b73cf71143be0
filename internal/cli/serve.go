package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/lmittmann/tint"

	"github.com/graft/graft/internal/kube/kubeconfig"
)

const serveHelp = `Run the webhook and, on the elected replica, its controllers.

Usage: graft serve [flags]

In a cluster it needs no flags. Outside one, after "kubectl apply -f deploy/":

  graft serve --kubeconfig FILE --url https://127.0.0.1:8443`

const defaultNamespace = "graft-system"

// A ServerConfig is the flags of serve, checked, with the files that they name read.
type ServerConfig struct {
	Listen, OpsListen string
	// TLSCert and TLSKey are empty if Graft issues its own certificate.
	TLSCert, TLSKey string
	// ClientCAs is nil unless clients must show a certificate.
	ClientCAs      *x509.CertPool
	Cluster        *kubeconfig.Config
	URL, Namespace string
	ShutdownDelay  time.Duration
	Log            *slog.Logger
}

func serve(ctx context.Context, args []string, p *Program) error {
	opts, err := parseServeOptions(args, p.Out)
	if err != nil {
		return err
	}
	cluster, namespace, err := opts.cluster()
	if err != nil {
		return err
	}
	clientCAs, err := opts.clientCAs()
	if err != nil {
		return err
	}
	paceGC()
	return p.Serve(ctx, ServerConfig{
		Listen: opts.listen, OpsListen: opts.opsListen,
		TLSCert: opts.tlsCert, TLSKey: opts.tlsKey, ClientCAs: clientCAs,
		Cluster: cluster, URL: opts.url, Namespace: namespace,
		ShutdownDelay: opts.shutdownDelay, Log: opts.logger(p.Err),
	})
}

type serveOptions struct {
	listen, opsListen          string
	tlsCert, tlsKey, clientCA  string
	kubeconfig, url, namespace string
	logLevel                   slog.Level
	logFormat                  string
	shutdownDelay              time.Duration
}

func parseServeOptions(args []string, out io.Writer) (serveOptions, error) {
	var o serveOptions
	flags := flag.NewFlagSet("serve", flag.ContinueOnError)
	flags.StringVar(&o.listen, "listen", ":8443", "`ADDRESS` for HTTPS: POST /mutate and POST /validate")
	flags.StringVar(&o.opsListen, "ops-listen", ":8080", "`ADDRESS` for HTTP: /healthz, /readyz and /metrics")
	flags.StringVar(&o.tlsCert, "tls-cert", "", "`FILE` with the serving certificate, reloaded when it changes; without it Graft issues its own")
	flags.StringVar(&o.tlsKey, "tls-key", "", "`FILE` with the key of --tls-cert")
	flags.StringVar(&o.clientCA, "client-ca", "", "`FILE` of CA certificates; admit only clients with a certificate from one of them")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "`FILE` with credentials, to run outside a cluster")
	flags.StringVar(&o.url, "url", "", "point the installed webhooks at this https `URL` instead of the Service")
	flags.StringVar(&o.namespace, "namespace", "", "`NAME` of Graft's namespace (default its pod's, else "+defaultNamespace+")")
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "least `LEVEL` to log: debug, info, warn or error")
	flags.StringVar(&o.logFormat, "log-format", "text", "`FORMAT` of the log: text or json")
	flags.DurationVar(&o.shutdownDelay, "shutdown-delay", 5*time.Second, "`TIME` to go on serving after SIGTERM, while traffic moves away")
	extra, err := parseFlags(flags, args, serveHelp, out)
	if err != nil {
		return o, err
	}
	o.url = strings.TrimSuffix(o.url, "/")
	if err := o.check(extra); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

func (o serveOptions) check(extra []string) error {
	target, err := url.Parse(o.url)
	switch {
	case len(extra) > 0:
		return fmt.Errorf("serve takes only flags, not %q", extra[0])
	case (o.tlsCert == "") != (o.tlsKey == ""):
		return errors.New("--tls-cert and --tls-key go together: give both or neither")
	case o.logFormat != "text" && o.logFormat != "json":
		return fmt.Errorf("--log-format must be text or json, not %q", o.logFormat)
	case o.shutdownDelay < 0:
		return errors.New("--shutdown-delay must not be negative")
	case o.url != "" && (err != nil || target.Scheme != "https" || target.Hostname() == "" || target.Path != "" || target.RawQuery != ""):
		return fmt.Errorf("--url must look like https://127.0.0.1:8443, not %q", o.url)
	}
	return nil
}

func (o serveOptions) logger(out io.Writer) *slog.Logger {
	if o.logFormat == "json" {
		return slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: o.logLevel}))
	}
	return slog.New(tint.NewTextHandler(out, &tint.Options{Level: o.logLevel, TimeFormat: time.DateTime, NoColor: !wantsColor(out)}))
}

// cluster returns the credentials and Graft's namespace. It never falls back on
// KUBECONFIG: a server that takes over a cluster's webhooks should be told which.
func (o serveOptions) cluster() (*kubeconfig.Config, string, error) {
	if o.kubeconfig != "" {
		config, err := kubeconfig.Load(kubeconfig.Options{Path: o.kubeconfig})
		return config, cmp.Or(o.namespace, defaultNamespace), err
	}
	config, err := kubeconfig.InCluster()
	if err != nil {
		return nil, "", err
	}
	return config, cmp.Or(o.namespace, config.Namespace, defaultNamespace), nil
}

// clientCAs returns nil if every client is admitted.
func (o serveOptions) clientCAs() (*x509.CertPool, error) {
	if o.clientCA == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(o.clientCA)
	if err != nil {
		return nil, fmt.Errorf("--client-ca: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--client-ca: %s holds no PEM certificate", o.clientCA)
	}
	return pool, nil
}
