package podstate

import (
	"context"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// CatchUp implements feature.PodSelector.
func (f *Feature) CatchUp(ctx context.Context, namespace string, pod *jsondoc.Value) error {
	if !mayBeWorkload(kube.ControllerOf(pod)) && formerOwnerOf(pod) == "" {
		return nil
	}
	return f.states.CatchUp(ctx, kube.Key{Namespace: namespace})
}
