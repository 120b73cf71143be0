package validate

import (
	"context"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/pool"
	"github.com/graft/graft/internal/pool/api"
)

// validateNodePool checks a NodePool's fields, and refuses to delete a pool that has members.
func validateNodePool(ctx context.Context, f *pool.Feature, req *admission.Request) error {
	if f.OverridersOnly() {
		return nil
	}
	if req.Operation == admissionv1.Delete {
		return requireEmptyPool(ctx, f, req.OldObject.Get("metadata", "name").Str())
	}
	warnings, errs := pool.ValidateNodePool(req.Object.Root(), req.OldObject)
	return answerForPools(req, warnings, errs)
}

func requireEmptyPool(ctx context.Context, f *pool.Feature, name string) error {
	if !api.IsPoolName(name) {
		return nil // no node can carry it
	}
	members, err := f.CurrentMembers(ctx, name)
	if len(members) == 0 {
		return err
	}
	return admission.Denyf("pool %s still has nodes (%s); take the labels %s and %s off them first",
		name, message.List(members, ", ", 3), api.MemberLabel, api.DesiredPoolLabel)
}

// validateApp checks a YurtAppSet or a YurtAppDaemon, unless only its metadata changes.
func validateApp(ctx context.Context, f *pool.Feature, req *admission.Request) error {
	if f.OverridersOnly() || keepsField(req, "spec") {
		return nil
	}
	app := api.DecodeApp(req.Kind.Kind, req.Object.Root())
	app.Namespace = req.Namespace
	var old *api.App
	if req.Operation == admissionv1.Update {
		old = api.DecodeApp(app.Kind, req.OldObject)
	}
	warnings, errs := f.ValidateApp(ctx, app, old)
	if err := answerForPools(req, warnings, errs); err != nil || old != nil {
		return err
	}
	return requireRightToAdopt(ctx, f, app, req.UserInfo)
}

// requireRightToAdopt refuses a new app that would edit an existing workload, unless
// its writer may edit that too. The policy graft-pools-rights checks every other
// write, but it cannot see which workloads exist.
func requireRightToAdopt(ctx context.Context, f *pool.Feature, app *api.App, user *jsondoc.Value) error {
	if !user.Present() {
		return nil
	}
	allowed, err := f.MayEditWorkloads(ctx, app, user)
	if allowed || err != nil {
		return err
	}
	names, err := f.CurrentAdoptable(ctx, app)
	if len(names) == 0 {
		return err
	}
	return admission.Denyf("you must be allowed to patch %ss in this namespace, because this %s would take over %s; ask for that right, or give it another name and selector",
		strings.ToLower(app.WorkloadKind), app.Kind, message.List(names, ", ", 3))
}

// validateOverrider checks a YurtAppOverrider, unless only its metadata changes.
func validateOverrider(ctx context.Context, f *pool.Feature, req *admission.Request) error {
	if keepsField(req, "entries") && keepsField(req, "subject") {
		return nil
	}
	o := api.DecodeOverrider(req.Object.Root())
	o.Subject.Namespace = req.Namespace
	var old *api.Overrider
	if req.Operation == admissionv1.Update {
		old = api.DecodeOverrider(req.OldObject)
	}
	warnings, errs, err := f.ValidateOverrider(ctx, o, old)
	if err != nil {
		return err
	}
	return answerForPools(req, warnings, errs)
}

// keepsField reports whether the request is an update that leaves a top-level field as it is.
func keepsField(req *admission.Request, name string) bool {
	return req.Operation == admissionv1.Update && jsondoc.Equal(req.Object.Get(name), req.OldObject.Get(name))
}

func answerForPools(req *admission.Request, warnings []string, errs field.ErrorList) error {
	for _, warning := range warnings {
		req.Warnf("%s", warning)
	}
	return admission.Deny(errs)
}
