package tracing

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// An instanceStatus says whether sidecars can be made from a Jaeger. Argo CD
// reads its phase, and tools built on kstatus read its conditions.
type instanceStatus struct {
	Phase              string             `json:"phase"`
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions"`
}

// statusSince returns the instance's status, with the time at which its phase began.
func (in *instance) statusSince(since metav1.Time) instanceStatus {
	ready := metav1.Condition{
		Type: "Ready", Status: metav1.ConditionTrue, Reason: "Valid", Message: "sidecars can be made from this instance",
		ObservedGeneration: in.generation, LastTransitionTime: since,
	}
	if in.problem == "" {
		return instanceStatus{"Running", in.generation, []metav1.Condition{ready}}
	}
	ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "InstanceInvalid", in.problem
	stalled := ready
	stalled.Type, stalled.Status = "Stalled", metav1.ConditionTrue
	return instanceStatus{"Failed", in.generation, []metav1.Condition{ready, stalled}}
}

// A storedStatus is what the cache keeps of an instance's status.
type storedStatus struct {
	needsWrite bool
	// since is when the present phase began, or zero if the stored phase is another.
	since metav1.Time
}

func readStatus(obj *jsondoc.Value, in *instance) (stored storedStatus) {
	status := obj.Get("status")
	if status.Get("version").Present() {
		return stored // only jaeger-operator writes a version, and the status is then its own
	}
	if status.Get("phase").Is(in.statusSince(stored.since).Phase) {
		_ = kube.ConditionOf(obj, "Ready").Get("lastTransitionTime").Decode(&stored.since) // a bad time is written anew
	}
	for name, want := range jsondoc.Encode(in.statusSince(stored.since)).Value().Members() {
		stored.needsWrite = stored.needsWrite || !jsondoc.Equal(status.Get(name), want)
	}
	return stored
}

// syncStatus writes an instance's status if it is out of date.
func (c *controller) syncStatus(ctx context.Context, t target) error {
	in, exists := c.instances.Get(t.key)
	if !exists || !in.status.needsWrite {
		return nil
	}
	goal := fmt.Sprint(in.UID, in.generation)
	if hold := c.backoff.Check(t, goal, time.Now()); hold.Wait > 0 {
		c.env.Events.Warning(in.ObjectRef(jaegers), "StatusNotWritten", "the status is not up to date: "+hold.Reason.Error())
		c.queue.AddAfter(t, hold.Wait)
		return nil
	}
	since := in.status.since
	if since.IsZero() {
		since = metav1.Now()
	}
	patch := kube.PatchAt(in.Version)
	patch.Set(jsondoc.Path{"status"}, jsondoc.Encode(in.statusSince(since)))
	_, err := c.env.Client.Patch(ctx, jaegers.At(t.key).Subresource("status"), types.MergePatchType, patch.Raw())
	wait := c.backoff.Record(t, goal, err, time.Now())
	switch {
	case apierrors.IsInvalid(err):
		// jaeger-operator's CRD takes no status without a version, and never will.
		c.backoff.Forget(t)
		return nil
	case kube.IsRefused(err):
		c.env.Events.Warning(in.ObjectRef(jaegers), "StatusNotWritten", "the status is not up to date: "+err.Error())
		c.queue.AddAfter(t, wait)
		return nil
	}
	return ignoreNotFound(err)
}
