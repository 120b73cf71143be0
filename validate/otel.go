package validate

import (
	"context"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/otel"
)

// validateCollector refuses a sidecar instance that no pod could hold, and says which pods a change does not reach.
func validateCollector(ctx context.Context, f *otel.Feature, req *admission.Request) error {
	warnings, errs := f.Validate(ctx, req.Object.Root(), req.OldObject)
	for _, warning := range warnings {
		req.Warnf("%s", warning)
	}
	return admission.Deny(errs)
}

// requireCollector refuses a new pod that should have a collector and has none:
// the mutating call failed, or came before the pod had its annotation.
func requireCollector(ctx context.Context, f *otel.Feature, req *admission.Request) error {
	instance, err := f.Missing(ctx, req.Namespace, req.Object.Root())
	if instance == "" {
		return err
	}
	return admission.Denyf("spec.initContainers: the pod lacks the collector of OpenTelemetryCollector %s, "+
		"which Graft had no chance to inject; create it again", instance)
}
