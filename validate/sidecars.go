package validate

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/sidecar"
)

// requireSidecars refuses a new pod that a SidecarSet applies to but was not
// injected into: the mutating call failed, or came before the pod had its labels.
func requireSidecars(ctx context.Context, f *sidecar.Feature, req *admission.Request) error {
	missing, err := f.Missing(ctx, req.Namespace, req.Object.Root())
	if len(missing) == 0 {
		return err
	}
	const lacks = "spec.containers: the pod lacks the sidecars of SidecarSet %s, which Graft had no chance to inject; create it again"
	var names []string
	var errs []sidecar.Problem
	for _, set := range missing {
		names = append(names, strconv.Quote(set.Name))
		errs = append(errs, sidecar.Problem{Set: set, Message: fmt.Sprintf(lacks, strconv.Quote(set.Name))})
	}
	if !req.DryRun {
		f.RecordProblems(req.Namespace, nil, errs)
	}
	return admission.Denyf(lacks, strings.Join(names, ", "))
}
