// Package install maintains the parts of an installation that no manifest can
// hold: the CA in its Secret, this replica's serving certificate, and the
// caBundle and path with which each webhook calls Graft. Every replica does this,
// because a replica must be reachable before any has become the leader.
package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
)

const (
	// Shorter than the reloader takes to adopt a pair, so that a supplied CA is
	// published before a certificate that needs it is served.
	syncInterval   = 250 * time.Millisecond
	retryInterval  = time.Second
	requestTimeout = 10 * time.Second
	// The API server learns of a webhook's change through a watch of its own.
	apiServerLag = 200 * time.Millisecond
)

// Options say where Graft is reached and where its certificate comes from.
// Exactly one of CertDir and CertFile is set.
type Options struct {
	// URL, if set, is where the webhooks are pointed instead of at the Service.
	URL string
	// CertDir receives tls.crt and tls.key, issued by Graft's own CA.
	CertDir string
	// CertFile is a serving certificate that someone else supplies.
	CertFile string
}

// A trust decides what the API server must trust to call Graft.
type trust interface {
	// refresh brings the trust up to date. It may fail and still have bundles to give.
	refresh(ctx context.Context) error
	// bundleFor returns the caBundle that w should have.
	bundleFor(config *configuration, w webhook) []byte
	// confirm fails unless bundleFor rests on current knowledge.
	confirm(ctx context.Context) error
	// published is told whether every webhook has its bundle.
	published(everywhere bool)
}

// A Controller repairs the installation whenever it drifts.
type Controller struct {
	env    feature.Env
	url    string
	trust  trust
	stores map[kube.Resource]*kube.Store[*configuration]
	// olderReplicas is nil for a process outside the cluster.
	olderReplicas *kube.Store[*olderReplica]
	paths         knownPaths
	backoff       kube.Backoff[kube.ObjectRef]
	wake          chan struct{}

	// pointedAt is when each configuration was last known to point at url.
	pointedAt map[kube.ObjectRef]time.Time
	audit     *audit
	repairs   prometheus.Counter
	reachable *prometheus.GaugeVec

	readiness atomic.Pointer[readiness]
}

// A readiness is why the installation has never been right, or since when it counts as right.
type readiness struct {
	err   error
	since time.Time
}

// New declares the controller's stores in env's group.
func New(env feature.Env, options Options) *Controller {
	c := &Controller{
		env:       env,
		url:       options.URL,
		stores:    map[kube.Resource]*kube.Store[*configuration]{},
		backoff:   kube.Backoff[kube.ObjectRef]{MaxUndoneDelay: maxRepairDelay},
		wake:      make(chan struct{}, 1),
		pointedAt: map[kube.ObjectRef]time.Time{},
		audit:     newAudit(env),
		repairs: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "graft_webhook_repairs_total",
			Help: "Writes that set the caBundle, path or URL of one of Graft's webhook configurations.",
		}),
		// A vector with no labels, so that only the leader reports it.
		reachable: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "graft_webhook_reachable",
			Help: "Whether the API server reached Graft when the leader last checked with a dry run.",
		}, nil),
	}
	env.Metrics.MustRegister(c.repairs, c.reachable)
	c.readiness.Store(&readiness{err: errors.New("the webhook configurations have not been read yet")})
	for _, resource := range []kube.Resource{kube.MutatingWebhookConfigurations, kube.ValidatingWebhookConfigurations} {
		store := kube.NewStore(env.Stores, kube.Query{Resource: resource}, configurationDecoder(resource))
		store.OnChange(func(kube.Change[*configuration]) {
			c.paths.update(c.configurations, time.Now())
			c.syncSoon()
		})
		c.stores[resource] = store
	}
	if options.URL == "" {
		replicas := kube.Query{Resource: kube.Pods, Namespace: env.Namespace, LabelSelector: "app.kubernetes.io/name=graft"}
		c.olderReplicas = kube.NewStore(env.Stores, replicas, decodeOlderReplica)
	}
	if options.CertDir != "" {
		c.trust = newSelfIssued(env, options, c.syncSoon)
	} else {
		c.trust = &supplied{certFile: options.CertFile}
	}
	return c
}

// Ready returns nil once every webhook has been seen to reach and trust this
// replica, and from then on: a later outage is no reason to stop admitting.
func (c *Controller) Ready() error {
	r := c.readiness.Load()
	if r.err == nil && time.Now().Before(r.since) {
		return errors.New("the API server is picking up the webhook configurations")
	}
	return r.err
}

// Run keeps the installation right until ctx ends. The caller starts the stores.
func (c *Controller) Run(ctx context.Context) {
	for _, store := range c.stores {
		if store.Until(ctx, store.Synced) != nil {
			return
		}
	}
	if c.olderReplicas != nil && c.olderReplicas.Until(ctx, c.olderReplicas.Synced) != nil {
		return
	}
	lastWarning := ""
	for {
		err := c.sync(ctx)
		if c.readiness.Load().err != nil {
			c.readiness.Store(&readiness{err: err, since: time.Now().Add(apiServerLag)})
		}
		pause := syncInterval
		switch {
		case err == nil:
			lastWarning = ""
		case errors.Is(err, errCatchingUp), apierrors.IsConflict(err), ctx.Err() != nil:
			// Losing a race to another replica is routine.
		default:
			pause = retryInterval
			if err.Error() != lastWarning {
				lastWarning = err.Error()
				c.env.Log.Warn("cannot keep the installation right; will try again", "err", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		case <-time.After(pause):
		}
	}
}

func (c *Controller) syncSoon() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *Controller) configurations() (all []*configuration) {
	for _, store := range c.stores {
		all = append(all, store.List()...)
	}
	return all
}

// hasOlderReplicas reports whether the Service may lead to a replica that serves
// only the plain paths, as it does during an upgrade or a rollback.
func (c *Controller) hasOlderReplicas(now time.Time) bool {
	return c.olderReplicas != nil && slices.ContainsFunc(c.olderReplicas.List(), func(r *olderReplica) bool { return r.mayServe(now) })
}

var errCatchingUp = errors.New("the certificate authority is being read")

// sync repairs what is wrong. It returns nil if nothing is left to repair.
func (c *Controller) sync(ctx context.Context) error {
	all := c.configurations()
	c.audit.review(all, time.Now())

	refreshErr := c.trust.refresh(ctx)
	if errors.Is(refreshErr, errCatchingUp) {
		return refreshErr
	}
	repairs := c.plan(all, c.hasOlderReplicas(time.Now()), time.Now())
	c.trust.published(len(repairs) == 0)
	if len(repairs) == 0 {
		return refreshErr
	}
	// The plan's writes are conditional on versions read before this, so a
	// replica with a stale cache cannot undo the work of a fresher one.
	if err := c.trust.confirm(ctx); err != nil {
		if refreshErr != nil {
			return refreshErr
		}
		return err
	}
	errs := []error{refreshErr}
	for _, r := range repairs {
		if err := c.apply(ctx, r); err != nil {
			errs = append(errs, fmt.Errorf("repair %s: %w", r.of, err))
		}
	}
	return errors.Join(errs...)
}
