package tracing

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var recordPath = jsondoc.Path{"metadata", "annotations", recordKey}

// recoverRecord completes a `kubectl rollout undo` of a StatefulSet or DaemonSet.
//
// For a Deployment, kubectl restores the annotations with the template, so the record
// comes back with the agent. For the other kinds it restores only the template, and
// the agent would pass for the user's own. But their controllers copy the annotations
// into each ControllerRevision, so the revision of that template still has the record.
func (f *Feature) recoverRecord(ctx context.Context, kind string, doc *jsondoc.Doc, old *jsondoc.Value) error {
	if kind == kindDeployment || !old.Present() || f.instances.Filled() {
		return nil
	}
	obj := doc.Root()
	agent := agentIn(obj)
	if agent == nil || jsondoc.Equal(agent, agentIn(old)) || obj.Get(recordPath...).Str() != old.Get(recordPath...).Str() {
		return nil
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	owner := kube.IdentityOf(old)
	selector := labels.Set(old.Get("spec", "selector", "matchLabels").StringMap()).String()
	record, newest := "", int64(0)
	_, err := f.env.Client.List(ctx, kube.Query{Resource: kube.ControllerRevisions, Namespace: owner.Namespace, LabelSelector: selector},
		func(revision *jsondoc.Value) {
			same := func(field string) bool {
				return jsondoc.Equal(revision.Get("data").Get(podPath(field)...), obj.Get(podPath(field)...))
			}
			number := revision.Get("revision").Int()
			if kube.ControllerOf(revision).Get("uid").Is(string(owner.UID)) && number > newest && same("containers") && same("volumes") {
				record, newest = revision.Get(recordPath...).Str(), number
			}
		})
	if err == nil && record != "" {
		doc.Set(recordPath, jsondoc.String(record))
	}
	return err
}

func agentIn(workload *jsondoc.Value) *jsondoc.Value {
	containers := workload.Get(podPath("containers")...)
	if i := containers.IndexOf("name", agentName); i >= 0 {
		return containers.Items()[i]
	}
	return nil
}
