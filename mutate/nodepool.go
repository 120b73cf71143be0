package mutate

import (
	"context"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool"
	"github.com/graft/graft/internal/pool/api"
)

// defaultNodePool gives a pool its type and the label that carries it, and keeps
// the two spellings of hostNetwork in step.
func defaultNodePool(_ context.Context, f *pool.Feature, req *admission.Request) error {
	doc, nodePool := req.Object, api.DecodeNodePool(req.Object.Root())
	if f.Beside() || nodePool.Err != nil || req.OldObject.Get("metadata", "deletionTimestamp").Present() {
		return nil
	}
	doc.Set(jsondoc.Path{"spec", "type"}, jsondoc.String(nodePool.Spec.Type))
	// A replace would drop the label, and with it the workloads of subjects that select by type.
	creating, label := req.Operation == admissionv1.Create, jsondoc.Path{"metadata", "labels", api.TypeLabel}
	if known := nodePool.Spec.Type == api.TypeEdge || nodePool.Spec.Type == api.TypeCloud; known && (creating || !doc.Get(label...).Present()) {
		doc.Set(label, jsondoc.String(strings.ToLower(nodePool.Spec.Type)))
	}
	// In an update only the version's own spelling counts, so that turning it off is refused and not undone.
	stated := nodePool.Spec.HostNetwork
	if req.Kind.Version == "v1alpha1" {
		stated = nodePool.HostNetworkAnnotated
	}
	if stated || creating && nodePool.HostNetwork() {
		doc.Set(jsondoc.Path{"spec", "hostNetwork"}, jsondoc.Raw("true"))
		doc.Set(jsondoc.Path{"metadata", "annotations", api.HostNetworkKey}, jsondoc.String("true"))
	}
	return nil
}
