package mutate

import (
	"context"
	"strings"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/sidecar"
)

// injectSidecars gives a new pod the sidecars of every SidecarSet that applies to it.
func injectSidecars(ctx context.Context, f *sidecar.Feature, req *admission.Request) error {
	revisions, err := f.ChooseRevisions(ctx, req.Namespace, req.Object.Root())
	if err != nil {
		return err
	}
	warnings, errs := sidecar.Inject(req.Object, revisions)
	if !req.DryRun {
		f.RecordProblems(req.Namespace, warnings, errs)
	}
	for _, warning := range warnings {
		req.Warnf("%s", warning.Message)
	}
	if len(errs) == 0 {
		return nil
	}
	reasons := make([]string, len(errs))
	for i, refusal := range errs {
		reasons[i] = refusal.Message
	}
	return admission.Denyf("%s", strings.Join(reasons, "; "))
}
