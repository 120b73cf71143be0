package daemonset

import (
	"context"
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// syncConditions keeps the pod conditions and pre-pulls of the OTA strategy. Under any other
// it removes the conditions. It reports whether the pods were settled, and so needed no write.
func (c *controller) syncConditions(ctx context.Context, v *view) (settled bool, _ error) {
	if v.ds.strategy == ota && v.hash == "" {
		return false, nil
	}
	inputs := sync.OnceValues(func() (*pullInputs, error) { return c.readPullInputs(ctx, v) })
	var results []error
	settled = true
	for _, p := range v.pods {
		if len(results) == maxWritesPerSync {
			c.queue.Add(v.ds.Key())
			break
		}
		if v.expected.outcome(p) != untouched {
			continue
		}
		w, send := c.nextWrite(ctx, v, p, inputs)
		settled = settled && send == nil
		if send != nil && c.isDue(v.ds, w) {
			err := send()
			results = append(results, c.recordResult(ctx, v.ds, w, err))
		}
	}
	return settled, errors.Join(results...)
}

// nextWrite returns the write that a pod needs now, and the function that sends it. That is nil if it needs none.
func (c *controller) nextWrite(ctx context.Context, v *view, p *pod, inputs func() (*pullInputs, error)) (write, func() error) {
	setConditions := func(changes []conditionPatch) (write, func() error) {
		first := changes[0]
		key, goal := writeKey{v.ds.UID, p.node.Value(), first.Type}, string(p.UID)+first.Directive+first.Status+first.Message
		return write{key, goal, "FailedUpdate", "set the conditions of", p}, func() error { return c.setConditions(ctx, v, p, changes) }
	}
	var changes []conditionPatch
	if v.ds.strategy == ota {
		changes = needUpgradeChanges(v, p)
	} else {
		changes = otaRemovals(p)
	}
	if changes != nil {
		return setConditions(changes)
	}
	if v.ds.strategy != ota || !p.traits().imageReady.present() {
		return write{}, nil
	}
	j, pullers := c.jobFor(p, v.hash)
	step := nextPullStep(v.asksForPull(p), j, pullers)
	jobWrite := func(verb string) write {
		return write{writeKey{v.ds.UID, p.node.Value(), "job"}, verb + jobName(p, v.hash), "FailedPrePull", verb + " the pre-pull Job for", p}
	}
	switch step {
	case pullStart:
		return jobWrite("create"), func() error { return c.startJob(ctx, v, p, inputs) }
	case pullReportSuccess:
		return setConditions(pullSucceeded(v, p))
	case pullReportFailure:
		w, report := setConditions(pullFailed(j))
		w.goal += string(j.UID)
		return w, func() error {
			if err := report(); err != nil {
				return err
			}
			return c.markReported(ctx, j)
		}
	case pullMarkReported:
		return jobWrite("mark"), func() error { return c.markReported(ctx, j) }
	case pullClearFailed:
		return jobWrite("delete"), func() error {
			return c.env.Client.Delete(ctx, kube.Jobs.At(j.Key()), metav1.Preconditions{UID: &j.UID})
		}
	default:
		return write{}, nil
	}
}

func (c *controller) setConditions(ctx context.Context, v *view, p *pod, changes []conditionPatch) error {
	_, err := c.env.Client.Patch(ctx, kube.Pods.At(p.Key()).Subresource("status"), types.StrategicMergePatchType, statusPatch(p, changes))
	if err == nil || kube.IsStale(err) {
		v.expected.record(p, patched, v.now)
	}
	return err
}

func (c *controller) startJob(ctx context.Context, v *view, p *pod, inputs func() (*pullInputs, error)) error {
	in, err := inputs()
	if err != nil {
		return err
	}
	created, err := c.env.Client.Create(ctx, kube.Jobs.In(p.Namespace), jsondoc.Encode(newJob(in, p, v.hash)))
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		return err
	}
	return c.jobs.WaitForVersion(ctx, kube.ResourceVersionOf(created))
}

func (c *controller) markReported(ctx context.Context, j *job) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"true"}}}`, j.UID, reportedAnnotation)
	marked, err := c.env.Client.Patch(ctx, kube.Jobs.At(j.Key()), types.MergePatchType, patch)
	if err != nil {
		return err
	}
	return c.jobs.WaitForVersion(ctx, kube.ResourceVersionOf(marked))
}
