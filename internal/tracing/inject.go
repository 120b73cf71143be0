package tracing

import (
	"context"
	"time"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/kube"
)

// arrivalWait is how long a workload waits for an instance or ConfigMap that
// may have been applied just before it. It is short, as they may not exist.
const arrivalWait = 250 * time.Millisecond

// Mutate gives a Deployment, StatefulSet or DaemonSet the sidecar that it
// should have, or takes it away. It never refuses one.
func (f *Feature) Mutate(ctx context.Context, req *admission.Request) error {
	kind, obj := req.Kind.Kind, req.Object.Root()
	s := workloadSummary{inject: injectValue(obj), marked: isMarked(obj)}
	namespace, err := f.namespaceValue(ctx, kind, req.Namespace, s.inject)
	if err != nil || !s.concerned(kind, namespace) {
		return err
	}
	w, err := decodeWorkload(kind, req.Namespace, obj.Raw())
	if err != nil {
		req.Warnf("tracing: the sidecar is left as it is, since the %s cannot be read: %v", kind, err)
		return nil
	}
	var old *workload
	if isMarked(req.OldObject) {
		old, _ = decodeWorkload(kind, req.Namespace, req.OldObject.Raw()) // without it, only history is lost
	}
	newRequest := !req.OldObject.Present() || injectValue(req.OldObject) != s.inject
	v := f.decidePatiently(ctx, newRequest, req.Namespace, func() decision {
		return decide(w, old, f.clusterFor(req.Namespace, namespace))
	})
	apply(v.edits, req.Object)
	for _, warning := range v.warnings {
		req.Warnf("tracing: %s", warning.text)
	}
	return nil
}

// decidePatiently gives the stores a moment to show what a decision found
// missing. Only a new request for a sidecar waits for its instance.
func (f *Feature) decidePatiently(ctx context.Context, newRequest bool, namespace string, decide func() decision) decision {
	v := decide()
	awaitInstance := v.noInstance && newRequest
	if !awaitInstance && len(v.noConfigMaps) == 0 {
		return v
	}
	ctx, cancel := context.WithTimeout(ctx, arrivalWait)
	defer cancel()
	// When a wait runs out, the object really is absent, and the decision allows for that.
	if awaitInstance {
		_ = f.instances.Until(ctx, func() bool { v = decide(); return !v.noInstance })
	}
	for _, name := range v.noConfigMaps {
		_, _ = f.configMaps.Await(ctx, kube.Key{Namespace: namespace, Name: name})
	}
	return decide()
}
