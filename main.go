// Command graft is a Kubernetes admission webhook that injects and upgrades
// sidecars, stamps out per-pool workloads, keeps stateful pods in their place
// and rolls DaemonSets past offline nodes.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/graft/graft/handler"
	"github.com/graft/graft/internal/cli"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/guard"
	"github.com/graft/graft/internal/install"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
	"github.com/graft/graft/mutate"
	"github.com/graft/graft/tlsutil"
	"github.com/graft/graft/validate"
)

// version is set by the linker in release builds.
var version string

//go:embed deploy/*.yaml
var deploy embed.FS

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	program := cli.Program{Version: buildVersion(), Deploy: deploy, Serve: serve, In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(program.Run(ctx, os.Args[1:]))
}

// serve wires the program together and runs it until ctx ends. Once it listens,
// nothing that the cluster does makes it return.
func serve(ctx context.Context, config cli.ServerConfig) error {
	admissions, ops, err := listen(config)
	if err != nil {
		return err
	}

	log, namespace := config.Log, config.Namespace
	client := kube.NewClient(config.Cluster.Server, config.Cluster.Client)
	cache := kube.NewCache(client, log)
	election := kube.NewElection(client, kube.Key{Namespace: namespace, Name: "graft"}, log)
	metrics := newMetrics(cache, election)
	core := feature.Env{
		Namespace: namespace, Stores: cache.NewStoreGroup(), Client: client,
		Events: kube.NewRecorder(client, log), Log: log, Metrics: metrics,
	}

	installation := install.Options{URL: config.URL, CertFile: config.TLSCert}
	certFile, keyFile := config.TLSCert, config.TLSKey
	if certFile == "" {
		if installation.CertDir, err = os.MkdirTemp("", "graft-tls-"); err != nil {
			return fmt.Errorf("make a folder for the certificate: %w", err)
		}
		defer func() { _ = os.RemoveAll(installation.CertDir) }()
		certFile, keyFile = filepath.Join(installation.CertDir, "tls.crt"), filepath.Join(installation.CertDir, "tls.key")
	}
	certificate := tlsutil.NewReloader(certFile, keyFile, log, metrics)
	installer := install.New(core, installation)
	features := registry.New(core)
	podGuard := guard.New(core, features.PodRuleSources()...)

	server := handler.New(handler.Config{
		Mutators: mutate.Table(features), Validators: validate.Table(features),
		Certificate: certificate.GetCertificate, ClientCAs: config.ClientCAs, LookUpPath: installer.LookUpPath,
		Ready: func() error {
			if !certificate.Loaded() {
				return errors.New("no certificate is loaded yet")
			}
			return errors.Join(features.Ready(), installer.Ready())
		},
		Healthy:       features.Healthy,
		ShutdownDelay: config.ShutdownDelay, Metrics: metrics, WriteMetrics: features.WriteMetrics, Log: log,
	})

	// Admission goes on after the signal, and so must what it relies on.
	defer core.Stores.Start()()
	defer start(context.WithoutCancel(ctx), certificate.Run, installer.Run, features.Run, core.Events.Run)()
	// The lease, though, is handed over at once.
	defer start(ctx, func(ctx context.Context) {
		election.Run(ctx, func(term context.Context) {
			defer start(term, podGuard.Run, installer.Probe)()
			features.Lead(term)
		})
	})()

	log.Info("serving", "version", buildVersion(), "listen", admissions.Addr().String(), "ops", ops.Addr().String(), "namespace", namespace)
	return server.Serve(ctx, admissions, ops)
}

func listen(config cli.ServerConfig) (admissions, ops net.Listener, err error) {
	if admissions, err = net.Listen("tcp", config.Listen); err != nil {
		return nil, nil, fmt.Errorf("--listen: %w", err)
	}
	if ops, err = net.Listen("tcp", config.OpsListen); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("--ops-listen: %w", err), admissions.Close())
	}
	return admissions, ops, nil
}

func newMetrics(cache *kube.Cache, election *kube.Election) *prometheus.Registry {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		cache,
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "graft_build_info", Help: "Always 1; the label holds the version.",
			ConstLabels: prometheus.Labels{"version": buildVersion()},
		}, func() float64 { return 1 }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "graft_leader", Help: "Whether this replica runs the controllers.",
		}, func() float64 {
			if election.Leading() {
				return 1
			}
			return 0
		}),
	)
	return metrics
}

// start runs each task in the background. The function that it returns ends them and waits.
func start(ctx context.Context, tasks ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
