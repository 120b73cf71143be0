package daemonset

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

const cacheTimeout = 10 * time.Second

// syncConditions writes the conditions of the OTA strategy, or removes them under any other.
func (c *controller) syncConditions(ctx context.Context, v *view) error {
	if v.ds.strategy == ota && v.hash == "" {
		return nil
	}
	var results []error
	for _, p := range v.pods {
		if len(results) == maxWritesPerSync {
			c.queue.Add(v.ds.Key())
			break
		}
		if v.expected.outcome(p) != untouched {
			continue
		}
		changes := otaRemovals(p)
		if v.ds.strategy == ota {
			changes = needUpgradeChanges(v, p)
		}
		if changes != nil {
			results = append(results, ignoreStale(c.setConditions(ctx, v, p, changes)))
		} else if v.ds.strategy == ota && p.imageReady != nil {
			if acted, err := c.prePull(ctx, v, p); acted {
				results = append(results, ignoreStale(err))
			}
		}
	}
	return errors.Join(results...)
}

func ignoreStale(err error) error {
	if kube.IsStale(err) {
		return nil
	}
	return err
}

func (c *controller) setConditions(ctx context.Context, v *view, p *pod, changes []conditionPatch) error {
	_, err := c.env.Client.Patch(ctx, kube.Pods.At(p.Key()).Subresource("status"), types.StrategicMergePatchType, statusPatch(p, changes))
	if err == nil || kube.IsStale(err) {
		v.expected.record(p, patched, v.now)
	}
	if err != nil {
		return fmt.Errorf("set the conditions of %s: %w", p, err)
	}
	return nil
}

func (c *controller) prePull(ctx context.Context, v *view, p *pod) (acted bool, _ error) {
	j, pullers := c.jobFor(p, v.hash)
	switch nextPullStep(v.asksForPull(p), j, pullers) {
	case pullStart:
		return true, c.startJob(ctx, v, p)
	case pullReportSuccess:
		return true, c.setConditions(ctx, v, p, pullSucceeded(v, p))
	case pullReportFailure:
		if err := c.setConditions(ctx, v, p, pullFailed(j)); err != nil {
			return true, err
		}
		return true, c.markReported(ctx, j)
	case pullMarkReported:
		return true, c.markReported(ctx, j)
	case pullClearFailed:
		return true, c.env.Client.Delete(ctx, kube.Jobs.At(j.Key()), metav1.Preconditions{UID: &j.UID})
	default:
		return false, nil
	}
}

func (c *controller) startJob(ctx context.Context, v *view, p *pod) error {
	created, err := c.env.Client.Create(ctx, kube.Jobs.In(p.Namespace), newJob(v, p))
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		c.env.Events.Warning(v.ds.ref(), "FailedPrePull", fmt.Sprintf("Cannot create the pre-pull Job for %s: %v", p, err))
		return fmt.Errorf("create the pre-pull Job for %s: %w", p, err)
	}
	return c.awaitJobs(ctx, kube.ResourceVersionOf(created))
}

func (c *controller) markReported(ctx context.Context, j *job) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"true"}}}`, j.UID, reportedAnnotation)
	marked, err := c.env.Client.Patch(ctx, kube.Jobs.At(j.Key()), types.MergePatchType, patch)
	if err != nil {
		return fmt.Errorf("mark Job %s: %w", j.Name, err)
	}
	return c.awaitJobs(ctx, kube.ResourceVersionOf(marked))
}

// awaitJobs keeps the next sync from judging a request by a Job as it was before our write.
func (c *controller) awaitJobs(ctx context.Context, version string) error {
	ctx, cancel := context.WithTimeout(ctx, cacheTimeout)
	defer cancel()
	return c.jobs.WaitForVersion(ctx, version)
}
