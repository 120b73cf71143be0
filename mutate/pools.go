package mutate

import (
	"context"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
)

// defaultNodePool gives a pool its type and the label that carries it, and keeps
// the two spellings of hostNetwork in step.
func defaultNodePool(_ context.Context, f *pool.Feature, req *admission.Request) error {
	doc, nodePool := req.Object, api.DecodeNodePool(req.Object.Root())
	if f.OverridersOnly() || nodePool.Err != nil || req.OldObject.Get("metadata", "deletionTimestamp").Present() {
		return nil
	}
	doc.Set(jsondoc.Path{"spec", "type"}, jsondoc.String(nodePool.Spec.Type))
	// A replace would drop the label, and with it the workloads of apps that select by type.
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

// defaultApp fills in a YurtAppSet's or YurtAppDaemon's defaults. It adds none
// to an edit of metadata, because a changed spec would need more rights than the user may have.
func defaultApp(_ context.Context, f *pool.Feature, req *admission.Request) error {
	doc, spec := req.Object, jsondoc.Path{"spec"}
	if f.OverridersOnly() {
		return nil
	}
	// kubectl replace would drop the annotation, and with it the names under which StatefulSets find their volumes.
	if inventory := req.OldObject.Get(api.InventoryPath...); inventory.Present() && !doc.Get(api.InventoryPath...).Present() {
		doc.Set(api.InventoryPath, inventory.Raw())
	}
	if !doc.Get(spec...).Present() || jsondoc.Equal(doc.Get(spec...), req.OldObject.Get(spec...)) {
		return nil
	}
	if req.Kind.Kind == api.KindAppSet {
		keepOneFieldSet(req)
	}
	if !doc.Get("spec", "revisionHistoryLimit").Present() {
		doc.Set(spec.Key("revisionHistoryLimit"), jsondoc.Int(10))
	}
	for _, kind := range []string{api.KindDeployment, api.KindStatefulSet} {
		defaultV1alpha1Template(doc, spec.Key("workloadTemplate", api.TemplateField(kind), "spec"))
	}
	return nil
}

// keepOneFieldSet lets the request's version win where a YurtAppSet has the fields of both.
func keepOneFieldSet(req *admission.Request) {
	spec, losers := req.Object.Get("spec"), api.TopologyFields
	if !api.HasAny(spec, api.AppSetFields) || !api.HasAny(spec, api.TopologyFields) {
		return
	}
	if req.Kind.Version == "v1alpha1" {
		losers = api.AppSetFields
	}
	var dropped []string
	for _, name := range losers {
		if spec.Get(name).Present() {
			req.Object.Remove(jsondoc.Path{"spec", name})
			dropped = append(dropped, "spec."+name)
		}
	}
	req.Warnf("dropped %s: not part of a %s YurtAppSet", strings.Join(dropped, ", "), req.Kind.Version)
}

func defaultV1alpha1Template(doc *jsondoc.Doc, workloadSpec jsondoc.Path) {
	if doc.Get(workloadSpec...).Kind() != jsondoc.KindObject {
		return
	}
	if selector := doc.Get("spec", "selector"); selector.Present() {
		doc.Set(workloadSpec.Key("selector"), selector.Raw())
	}
	containers := workloadSpec.Key("template", "spec", "containers")
	for i, container := range doc.Get(containers...).Items() {
		if policy := container.Get("imagePullPolicy"); container.Kind() == jsondoc.KindObject && (!policy.Present() || policy.Is("")) {
			doc.Set(containers.Index(i).Key("imagePullPolicy"), jsondoc.String("Always"))
		}
	}
}

// applyOverrider renders a workload that OpenYurt's controller owns, if its
// app has an overrider or had one at the last render. It never refuses.
func applyOverrider(ctx context.Context, f *pool.Feature, req *admission.Request) error {
	if !f.OverridersOnly() {
		return nil
	}
	obj := req.Object.Root()
	owner := kube.ControllerOf(obj)
	ref, owned := api.AppOf(owner, req.Namespace)
	if !owned || obj.Get("metadata", "deletionTimestamp").Present() {
		return nil
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	overrider, err := f.Overrider(ctx, ref)
	if err != nil || overrider == nil && !merge.HasRecord(obj) && !merge.HasRecord(req.OldObject) {
		return err
	}
	app, err := f.CurrentApp(ctx, ref) // OpenYurt's controller may be ahead of Graft's cache
	if app == nil || app.WorkloadKind != req.Kind.Kind || app.UID != "" && !owner.Get("uid").Is(string(app.UID)) {
		return err
	}
	place, exists, err := f.FindPool(ctx, app, pool.PoolNameOf(obj))
	if !exists {
		return err
	}
	target := merge.Target{App: app, Pool: place, Overrider: overrider}
	if bad := merge.Override(req.Object, req.OldObject, req.Operation == admissionv1.Create, target); bad != nil {
		req.Warnf("the overrider is not applied: %v", bad)
		keepOverriddenSpec(req)
	}
	return nil
}

// keepOverriddenSpec holds back a new revision from the controller, which would
// otherwise run in the pool without its overrides.
func keepOverriddenSpec(req *admission.Request) {
	revision := jsondoc.Path{"metadata", "labels", api.RevisionLabel}
	if merge.HasRecord(req.OldObject) && !jsondoc.Equal(req.Object.Get(revision...), req.OldObject.Get(revision...)) {
		req.Object.Set(jsondoc.Path{"spec"}, req.OldObject.Get("spec").Raw())
	}
}
