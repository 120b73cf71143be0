package mutate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/otel"
)

// injectCollector gives a new pod the OpenTelemetry Collector that it asks for.
func injectCollector(ctx context.Context, f *otel.Feature, req *admission.Request) error {
	warnings, err := f.Inject(ctx, req.Namespace, req.Object, req.DryRun)
	for _, warning := range warnings {
		req.Warnf("otel: %s", warning)
	}
	return err
}

// restrictCollector limits a tenant's instance to its own namespace. The webhook's match
// condition sends only the writes of those who may not patch Deployments everywhere.
func restrictCollector(ctx context.Context, f *otel.Feature, req *admission.Request) error {
	if warning := f.Restrict(ctx, req.Object, req.OldObject); warning != "" {
		req.Warnf("%s", warning)
	}
	return nil
}
