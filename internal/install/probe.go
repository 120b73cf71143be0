package install

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	// ProbeName is the name of the ValidatingWebhookConfiguration that the probe passes through.
	ProbeName = "graft-probe"
	// UnreachableAnnotation is on that configuration while the API server cannot
	// reach Graft. Its value is the API server's error.
	UnreachableAnnotation = "graft.dev/unreachable"

	probeInterval      = 30 * time.Second
	probeRetryInterval = 3 * time.Second
	// A new leader is not among the Service's endpoints for its first seconds.
	probeFailures = 4

	probeLease = `{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{"name":"graft-probe","labels":{"graft.dev/probe":"true"}}}`
)

// Probe checks that the API server can reach Graft, until ctx ends. Only the
// leader calls it. The pod webhook fails open, so a firewall in front of Graft
// would otherwise go unnoticed. The check is a dry run of creating a Lease that
// only the probe's own webhook selects.
func (c *Controller) Probe(ctx context.Context) {
	defer c.reachable.Reset()
	for failures := 0; ; {
		pause := probeRetryInterval
		config, installed := c.stores[kube.ValidatingWebhookConfigurations].Get(kube.Key{Name: ProbeName})
		if installed && c.Ready() == nil {
			_, err := c.env.Client.DryRunCreate(ctx, kube.Leases.In(c.env.Namespace), jsondoc.Raw(probeLease))
			switch {
			case err == nil:
				failures, pause = 0, probeInterval
				c.reportProbe(ctx, config, "")
			case strings.Contains(err.Error(), `failed calling webhook "`+config.webhooks[0].name):
				failures++
				if failures >= probeFailures {
					c.reportProbe(ctx, config, strings.ReplaceAll(err.Error(), config.webhooks[0].path, validatePath))
				}
			default:
				c.env.Log.Debug("cannot send the probe", "err", err) // which says nothing about the way back
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// reportProbe publishes a result. problem is empty if Graft was reached.
func (c *Controller) reportProbe(ctx context.Context, config *configuration, problem string) {
	reachable, annotation := 1.0, jsondoc.Raw("null")
	if problem != "" {
		reachable, annotation = 0, jsondoc.String(problem)
	}
	c.reachable.WithLabelValues().Set(reachable)
	if config.unreachable == (problem != "") {
		return
	}
	if problem == "" {
		c.env.Log.Info("the API server reaches Graft again")
	} else {
		c.env.Log.Error("the API server cannot reach Graft", "err", problem)
		c.env.Events.Warning(config.ObjectRef, "Unreachable", "The API server cannot reach Graft: "+problem)
	}
	patch := kube.PatchAt(config.version)
	patch.Set(jsondoc.Path{"metadata", "annotations", UnreachableAnnotation}, annotation)
	if _, err := c.env.Client.Patch(ctx, config.Resource.At(config.Key), types.MergePatchType, patch.Raw()); err != nil {
		c.env.Log.Warn("cannot record the probe's result", "err", err)
	}
}
