package validate

import (
	"context"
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
	var names []string
	for _, set := range missing {
		names = append(names, strconv.Quote(set.Name))
	}
	return admission.Denyf("spec.containers: the pod lacks the sidecars of SidecarSet %s, which Graft had no chance to inject; create it again",
		strings.Join(names, ", "))
}
