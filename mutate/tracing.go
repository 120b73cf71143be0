package mutate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/tracing"
)

// injectTracing adds the Jaeger agent to a workload's pod template, or takes it
// out. It never denies a request: a workload must not depend on tracing.
func injectTracing(ctx context.Context, f *tracing.Feature, req *admission.Request) error {
	warnings, err := f.Inject(ctx, req.Kind.Kind, req.Namespace, req.Object, req.OldObject)
	for _, warning := range warnings {
		req.Warnf("tracing: %s", warning)
	}
	return err
}

// restrictJaeger limits a tenant's Jaeger to its own namespace. The webhook's match
// condition sends only the writes of those who may not patch Deployments everywhere.
func restrictJaeger(_ context.Context, f *tracing.Feature, req *admission.Request) error {
	if warning := f.Restrict(req.Object, req.OldObject); warning != "" {
		req.Warnf("tracing: %s", warning)
	}
	return nil
}
