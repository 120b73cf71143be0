package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/graft/graft/handler"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/guard"
	"github.com/graft/graft/internal/install"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
	"github.com/graft/graft/mutate"
	"github.com/graft/graft/tlsutil"
	"github.com/graft/graft/validate"
)

// serve wires the program together and runs it until ctx ends. Once it listens,
// nothing that the cluster does makes it return.
func serve(ctx context.Context, args []string, std streams) error {
	opts, err := parseServeOptions(args, std.out)
	if err != nil {
		return err
	}
	config, namespace, err := opts.cluster()
	if err != nil {
		return err
	}
	clientCAs, err := opts.clientCAs()
	if err != nil {
		return err
	}
	admissions, ops, err := listen(opts)
	if err != nil {
		return err
	}

	paceGC()
	log := opts.logger(std.err)
	client := kube.NewClient(config.Server, config.Client)
	cache := kube.NewCache(client, log)
	election := kube.NewElection(client, kube.Key{Namespace: namespace, Name: "graft"}, log)
	metrics := newRegistry(cache, election)
	core := feature.Env{
		Namespace: namespace, Stores: cache.NewStoreGroup(), Client: client,
		Events: kube.NewRecorder(client, log), Log: log, Metrics: metrics,
	}

	installation := install.Options{URL: opts.url, CertFile: opts.tlsCert}
	certFile, keyFile := opts.tlsCert, opts.tlsKey
	if certFile == "" {
		if installation.CertDir, err = os.MkdirTemp("", "graft-tls-"); err != nil {
			return fmt.Errorf("make a folder for the certificate: %w", err)
		}
		defer func() { _ = os.RemoveAll(installation.CertDir) }()
		certFile, keyFile = filepath.Join(installation.CertDir, "tls.crt"), filepath.Join(installation.CertDir, "tls.key")
	}
	certificate := tlsutil.NewReloader(certFile, keyFile, log, metrics)
	keeper := install.New(core, installation)
	features := registry.New(core)
	podGuard := guard.New(core, features.PodRuleSources()...)

	server := handler.New(handler.Config{
		Mutators: mutate.Table(features), Validators: validate.Table(features),
		Certificate: certificate.GetCertificate, ClientCAs: clientCAs,
		Ready: func() error {
			if !certificate.Loaded() {
				return errors.New("no certificate is loaded yet")
			}
			return errors.Join(features.Ready(), keeper.Ready())
		},
		ShutdownDelay: opts.shutdownDelay, Metrics: metrics, Log: log,
	})

	// Admission goes on after the signal, and so must what it relies on.
	defer core.Stores.Start()()
	defer start(context.WithoutCancel(ctx), certificate.Run, keeper.Run, features.Run, core.Events.Run)()
	// The lease, though, is handed over at once.
	defer start(ctx, func(ctx context.Context) {
		election.Run(ctx, func(term context.Context) {
			defer start(term, podGuard.Run)()
			features.Lead(term)
		})
	})()

	log.Info("serving", "version", buildVersion(), "listen", admissions.Addr().String(), "ops", ops.Addr().String(), "namespace", namespace)
	return server.Serve(ctx, admissions, ops)
}

func listen(opts serveOptions) (admissions, ops net.Listener, err error) {
	if admissions, err = net.Listen("tcp", opts.listen); err != nil {
		return nil, nil, fmt.Errorf("--listen: %w", err)
	}
	if ops, err = net.Listen("tcp", opts.opsListen); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("--ops-listen: %w", err), admissions.Close())
	}
	return admissions, ops, nil
}

func newRegistry(cache *kube.Cache, election *kube.Election) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		cache,
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "graft_build_info", Help: "Always 1; the label holds the version.",
			ConstLabels: prometheus.Labels{"version": buildVersion()},
		}, func() float64 { return 1 }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "graft_leader", Help: "Whether this replica runs the loops.",
		}, func() float64 {
			if election.Leading() {
				return 1
			}
			return 0
		}),
	)
	return registry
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
