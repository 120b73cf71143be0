package otel

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

var restartPath = jsondoc.Path{"spec", "template", "metadata", "annotations", restartAnnotation}

// A restart is for the pods of one controller, which one version of an instance would give the collector with this hash.
type restart struct {
	namespace string
	owner     owner
	instance  kube.Identity
	hash      string
}

// syncRestart puts the hash into a workload's template. The workload then rolls by its own strategy.
func (c *controller) syncRestart(ctx context.Context, r restart) error {
	if !c.latest.Load().restarts[r] {
		return nil
	}
	target, workload, err := c.workloadOf(ctx, r)
	if workload == nil || kube.IdentityOf(workload).Deleting || workload.Get(restartPath...).Is(r.hash) {
		return err
	}
	if helps, err := c.restartHelps(ctx, r, workload); !helps {
		return err
	}

	about := target.objectRef(r.namespace)
	patch := kube.PatchAt(kube.ResourceVersionOf(workload))
	patch.Set(restartPath, jsondoc.String(r.hash))
	stored, err := c.env.Client.Patch(ctx, about.Resource.At(about.Key), types.MergePatchType, patch.Raw())
	wait := c.backoff.Record(r, r.hash, err, time.Now())
	name := strings.ToLower(about.Resource.Kind) + " " + about.Key.String()
	switch {
	case kube.IsRefused(err):
		c.env.Events.Warning(r.instance.ObjectRef(Resource), "RestartFailed", fmt.Sprintf("cannot restart %s: %v", name, err))
		c.queue.AddAfter(r, wait)
	case err != nil:
		return err
	case !stored.Get(restartPath...).Is(r.hash):
		c.env.Events.Warning(r.instance.ObjectRef(Resource), "RestartFailed",
			fmt.Sprintf("cannot restart %s: a webhook removed the annotation %s", name, restartAnnotation))
	default:
		c.metrics.restarts.Inc()
		c.env.Log.Info("restarted a workload", "workload", name, "instance", r.instance.Key().String())
		c.env.Events.Normal(about, "CollectorRestart", "restarting the pods to give them the current collector of "+r.instance.Key().String())
	}
	return nil
}

// workloadOf reads the Deployment, StatefulSet or DaemonSet to restart. It returns nil if there is none.
func (c *controller) workloadOf(ctx context.Context, r restart) (target owner, workload *jsondoc.Value, err error) {
	if target = r.owner; target.resource == &kube.ReplicaSets {
		// The cached owner may be a Deployment that has just been replaced.
		replicaSet, err := c.read(ctx, r.namespace, target)
		if target = ownerOfKind(replicaSet, &kube.Deployments); target.name == "" {
			return target, nil, err
		}
	}
	workload, err = c.read(ctx, r.namespace, target)
	return target, workload, err
}

// restartHelps reports whether the workload's next pod would get the collector of the restart.
// Its template may ask for another by now, or have no room for one. The caches are confirmed
// first, because a pod that looks outdated may have come from a replica that is ahead.
func (c *controller) restartHelps(ctx context.Context, r restart, workload *jsondoc.Value) (bool, error) {
	next := podspec.TemplateOf(workload)
	bounded, cancel := context.WithTimeout(ctx, kube.CatchUpTimeout)
	defer cancel()
	if err := c.CatchUp(bounded, r.namespace, next); err != nil {
		return false, err
	}
	d, err := c.decide(ctx, r.namespace, next)
	return d.outcome == injected && d.instance.Identity == r.instance, err
}
