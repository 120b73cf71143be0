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

// keepConditions writes the conditions of the OTA strategy, or removes them under any other.
func (l *loop) keepConditions(ctx context.Context, v *view) error {
	if v.ds.strategy == ota && v.hash == "" {
		return nil
	}
	var results []error
	for _, p := range v.pods {
		if len(results) == maxWritesPerPass {
			l.queue.Add(v.ds.Key())
			break
		}
		if v.sent.outcome(p) != untouched {
			continue
		}
		changes := unflag(p)
		if v.ds.strategy == ota {
			changes = flag(v, p)
		}
		if changes != nil {
			results = append(results, ignoreStale(l.setConditions(ctx, v, p, changes)))
		} else if v.ds.strategy == ota && p.imageReady != nil {
			if acted, err := l.prePull(ctx, v, p); acted {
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

func (l *loop) setConditions(ctx context.Context, v *view, p *pod, changes []conditionPatch) error {
	_, err := l.env.Client.Patch(ctx, kube.Pods.At(p.Key()).Subresource("status"), types.StrategicMergePatchType, statusPatch(p, changes))
	if err == nil || kube.IsStale(err) {
		v.sent.note(p, patched, v.now)
	}
	if err != nil {
		return fmt.Errorf("set the conditions of %s: %w", p, err)
	}
	return nil
}

func (l *loop) prePull(ctx context.Context, v *view, p *pod) (acted bool, _ error) {
	j, pullers := l.jobFor(p, v.hash)
	switch nextPullStep(v.asksForPull(p), j, pullers) {
	case pullStart:
		return true, l.startJob(ctx, v, p)
	case pullReportSuccess:
		return true, l.setConditions(ctx, v, p, pullSucceeded(v, p))
	case pullReportFailure:
		if err := l.setConditions(ctx, v, p, pullFailed(j)); err != nil {
			return true, err
		}
		return true, l.markReported(ctx, j)
	case pullMarkReported:
		return true, l.markReported(ctx, j)
	case pullClearFailed:
		return true, l.env.Client.Delete(ctx, kube.Jobs.At(j.Key()), metav1.Preconditions{UID: &j.UID})
	default:
		return false, nil
	}
}

func (l *loop) startJob(ctx context.Context, v *view, p *pod) error {
	created, err := l.env.Client.Create(ctx, kube.Jobs.In(p.Namespace), newJob(v, p))
	if apierrors.IsAlreadyExists(err) {
		return nil
	} else if err != nil {
		l.env.Events.Warning(v.ds.subject(), "FailedPrePull", fmt.Sprintf("Cannot create the pre-pull Job for %s: %v", p, err))
		return fmt.Errorf("create the pre-pull Job for %s: %w", p, err)
	}
	return l.awaitJobs(ctx, kube.ResourceVersionOf(created))
}

func (l *loop) markReported(ctx context.Context, j *job) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"true"}}}`, j.UID, reportedAnnotation)
	marked, err := l.env.Client.Patch(ctx, kube.Jobs.At(j.Key()), types.MergePatchType, patch)
	if err != nil {
		return fmt.Errorf("mark Job %s: %w", j.Name, err)
	}
	return l.awaitJobs(ctx, kube.ResourceVersionOf(marked))
}

// awaitJobs keeps the next pass from judging a request by a Job as it was before our write.
func (l *loop) awaitJobs(ctx context.Context, version string) error {
	ctx, cancel := context.WithTimeout(ctx, cacheTimeout)
	defer cancel()
	return l.jobs.WaitForVersion(ctx, version)
}
