package install

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/tlsutil"
)

const (
	// clockSkew is how far the user's clock may be ahead of the leader's.
	clockSkew = 30 * time.Second
	// expiryWarning is how long before a CA expires that it needs attention.
	expiryWarning = 14 * 24 * time.Hour
)

// A Check is one line of Graft's own health in graft status.
type Check struct {
	Name    string `json:"name"`
	Result  Result `json:"result"`
	Message string `json:"message"`
}

// A Result is the outcome of a Check.
type Result string

// The results. Unknown means that the user may not read what the check needs.
const (
	Passed  Result = "ok"
	Failed  Result = "problem"
	Unknown Result = "unknown"
)

// Health checks the installation in a namespace from outside, as graft status does.
func Health(ctx context.Context, client *kube.Client, namespace string) ([]Check, error) {
	var all []*configuration
	var listErr error
	for _, resource := range []kube.Resource{kube.MutatingWebhookConfigurations, kube.ValidatingWebhookConfigurations} {
		decode := configurationDecoder(resource)
		_, err := client.List(ctx, kube.Query{Resource: resource}, func(obj *jsondoc.Value) {
			if c, keep := decode(kube.KeyOf(obj), obj); keep {
				all = append(all, c)
			}
		})
		listErr = cmp.Or(listErr, err)
	}
	ours := slices.DeleteFunc(slices.Clone(all), func(c *configuration) bool { return !c.ours })
	key, now := kube.Key{Namespace: namespace, Name: "graft"}, time.Now()
	deployment, deploymentErr := client.Get(ctx, kube.Deployments.At(key))
	lease, leaseErr := client.Get(ctx, kube.Leases.At(key))

	var checks []Check
	for _, c := range []struct {
		name, reads string
		err         error
		check       func() (Result, string)
	}{
		{"Replicas", "Deployment " + key.String(), deploymentErr, func() (Result, string) { return checkReplicas(deployment, ours, namespace) }},
		{"Leader", "Lease " + key.String(), leaseErr, func() (Result, string) { return CheckLeader(lease, now) }},
		{"Webhooks", "webhook configurations", listErr, func() (Result, string) { return checkWebhooks(ours) }},
		{"Certificate", "webhook configurations", listErr, func() (Result, string) { return checkCertificate(ours, now) }},
		{"Failing open", "webhook configurations", listErr, func() (Result, string) { return checkFailingOpen(ours) }},
		{"Upstream", "webhook configurations", listErr, func() (Result, string) { return checkUpstream(all) }},
	} {
		switch {
		case apierrors.IsForbidden(c.err):
			checks = append(checks, Check{c.name, Unknown, "not allowed to read " + c.reads})
		case c.err != nil && !apierrors.IsNotFound(c.err):
			return nil, fmt.Errorf("read %s: %w", c.reads, c.err)
		default:
			result, text := c.check()
			checks = append(checks, Check{c.name, result, text})
		}
	}
	return checks, nil
}

func checkReplicas(deployment *jsondoc.Value, ours []*configuration, namespace string) (Result, string) {
	for _, c := range ours {
		// Only the host is shown, because the path is a secret.
		if target, err := url.Parse(c.webhooks[0].url); err == nil && target.Host != "" {
			return Passed, "outside the cluster, at " + target.Host
		}
	}
	if !deployment.Present() {
		return Failed, "there is no Deployment graft in " + namespace
	}
	ready, wanted := deployment.Get("status", "readyReplicas").Int(), deployment.Get("spec", "replicas").Int()
	text := fmt.Sprintf("%d of %d ready in %s, with image %s", ready, wanted, namespace,
		deployment.Get("spec", "template", "spec", "containers", "0", "image").Str())
	if ready == 0 || ready < wanted {
		return Failed, text
	}
	return Passed, text
}

// CheckLeader says whether a replica holds Graft's Lease. lease is nil if there is none.
func CheckLeader(lease *jsondoc.Value, now time.Time) (Result, string) {
	spec := lease.Get("spec")
	holder := spec.Get("holderIdentity").Str()
	if holder == "" {
		return Failed, "no replica leads, so no controller runs"
	}
	renewed, _ := time.Parse(time.RFC3339, spec.Get("renewTime").Str()) // the API server has validated it
	if now.Sub(renewed) > time.Duration(spec.Get("leaseDurationSeconds").Int())*time.Second+clockSkew {
		return Failed, fmt.Sprintf("%s has not renewed the Lease since %s, so no controller runs", holder, renewed.UTC().Format(time.RFC3339))
	}
	return Passed, holder
}

func checkWebhooks(ours []*configuration) (Result, string) {
	for _, name := range []string{"graft-pods", "graft-guard"} {
		if !slices.ContainsFunc(ours, func(c *configuration) bool { return c.Key.Name == name }) {
			return Failed, name + " is missing; apply deploy/03-webhooks.yaml"
		}
	}
	if names := namesWith(ours, func(_ *configuration, w webhook) bool { return len(w.caBundle) == 0 }); names != "" {
		return Failed, "no caBundle in " + names + ", so the API server cannot call Graft"
	}
	if slices.ContainsFunc(ours, func(c *configuration) bool { return c.unreachable }) {
		return Failed, fmt.Sprintf("the API server cannot reach Graft; the annotation %s on %s has its error", UnreachableAnnotation, ProbeName)
	}
	return Passed, message.Count(len(ours), "configuration", "configurations")
}

// checkCertificate looks at the caBundles, so that the user needs no right to read Secrets.
func checkCertificate(ours []*configuration, now time.Time) (Result, string) {
	var expiries []time.Time
	for _, c := range ours {
		if certs, err := tlsutil.ParseCertificates(c.webhooks[0].caBundle); err == nil && len(certs) > 0 {
			expiries = append(expiries, slices.MaxFunc(certs, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter)
		}
	}
	if len(expiries) == 0 {
		return Failed, "no webhook trusts a CA"
	}
	expiry := slices.MinFunc(expiries, time.Time.Compare)
	if expiry.Sub(now) < expiryWarning {
		return Failed, "the CA is valid only until " + expiry.UTC().Format(time.RFC3339)
	}
	return Passed, "the CA is valid until " + expiry.UTC().Format(time.DateOnly)
}

func checkFailingOpen(ours []*configuration) (Result, string) {
	if names := namesWith(ours, func(c *configuration, w webhook) bool { return c.failsClosed && w.failsOpen }); names != "" {
		return Failed, names + ": pods and rules go unchecked while Graft is down"
	}
	return Passed, "no"
}

func checkUpstream(all []*configuration) (Result, string) {
	var found []string
	for _, o := range findOverlaps(all) {
		found = append(found, o.String())
	}
	if len(found) > 0 {
		return Failed, message.List(found, "; ", 1)
	}
	return Passed, "no overlap with OpenKruise, OpenYurt or jaeger-operator"
}

// namesWith lists the configurations that have a webhook for which test holds.
func namesWith(all []*configuration, test func(*configuration, webhook) bool) string {
	var names []string
	for _, c := range all {
		if slices.ContainsFunc(c.webhooks, func(w webhook) bool { return test(c, w) }) {
			names = append(names, c.Key.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
