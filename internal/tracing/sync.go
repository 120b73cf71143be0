package tracing

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var errUndone = errors.New("a webhook undid the change: another injector, or a replica whose cache is behind")

// syncWorkload reads a workload, and writes it only if it differs from what it should be.
func (c *controller) syncWorkload(ctx context.Context, t target) error {
	obj, err := c.env.Client.Get(ctx, t.resource.At(t.key))
	if err != nil {
		return ignoreNotFound(err)
	}
	about := kube.IdentityOf(obj).ObjectRef(t.resource)
	d, err := c.confirmedDecision(ctx, t, obj)
	if err != nil {
		return err
	}
	if d.action == actNone {
		c.reportWarnings(about, d)
		return nil
	}
	goal := fmt.Sprint(about.UID, d.edits)
	if hold := c.backoff.Check(t, goal, time.Now()); hold.Wait > 0 {
		c.retryLater(t, about, hold.Reason, hold.Wait)
		return nil
	}

	d, err = c.write(ctx, t, obj, d)
	wait := c.backoff.Record(t, goal, err, time.Now())
	switch {
	case kube.IsRefused(err):
		c.retryLater(t, about, err, wait)
	case apierrors.IsNotFound(err):
	case err != nil:
		return err
	case d.action != actNone:
		c.retryLater(t, about, errUndone, max(wait, 250*time.Millisecond))
	default:
		c.reportWarnings(about, d)
	}
	return nil
}

// write makes a decision's edits, and returns the decision about the workload as it was stored.
//
// It first sends an empty patch and leaves the edits to the webhook. They then have no
// field manager, so a user's later apply does not conflict with them. Only if that has
// no effect, as when the API server cannot reach the webhook, does it send the edits.
func (c *controller) write(ctx context.Context, t target, obj *jsondoc.Value, d decision) (decision, error) {
	ref := t.resource.At(t.key)
	for _, sendEdits := range []bool{false, true} {
		var err error
		if sendEdits {
			doc := jsondoc.Edit(obj)
			apply(d.edits, doc)
			obj, err = c.env.Client.PatchEdits(ctx, ref, doc)
		} else {
			obj, err = c.env.Client.Patch(ctx, ref, types.MergePatchType, []byte("{}"))
		}
		if err != nil {
			return d, err
		}
		c.patches.WithLabelValues(string(d.action)).Inc()
		c.env.Log.Info("patched a workload", "workload", t.String(), "action", d.action)
		d, err = c.confirmedDecision(ctx, t, obj)
		if err != nil || d.action == actNone {
			return d, err
		}
	}
	return d, nil
}

// confirmedDecision asks the API server before it acts on the deletion of a workload's
// instance. The instance may exist again, and another replica may have injected it.
func (c *controller) confirmedDecision(ctx context.Context, t target, obj *jsondoc.Value) (decision, error) {
	namespace, err := c.namespaceValue(ctx, t.resource.Kind, t.key.Namespace, injectValue(obj))
	if err != nil {
		return decision{}, err
	}
	d, err := c.decideStored(ctx, t.resource.Kind, obj, namespace)
	if err != nil || d.deletedInstance == "" {
		return d, errors.Join(err, d.err)
	}
	exists, err := c.existsOnServer(ctx, d.deletedInstance, t.key.Namespace)
	if exists {
		err = fmt.Errorf("the Jaeger instance %s is not in the cache yet", d.deletedInstance)
	}
	return d, err
}

func (c *controller) reportWarnings(about kube.ObjectRef, d decision) {
	for _, w := range d.warnings {
		c.env.Events.Warning(about, w.reason, w.text)
	}
}

func (c *controller) retryLater(t target, about kube.ObjectRef, reason error, wait time.Duration) {
	c.env.Events.Warning(about, "SidecarNotApplied", "the tracing sidecar is not up to date: "+reason.Error())
	c.queue.AddAfter(t, wait)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
