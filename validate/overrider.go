package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

// validateOverrider allows one overrider for each subject, and if that exists,
// only entries that apply to it.
func validateOverrider(ctx context.Context, f *pool.Feature, req *admission.Request) error {
	unchanged := func(name string) bool { return jsondoc.Equal(req.Object.Get(name), req.OldObject.Get(name)) }
	updating := req.Operation == admissionv1.Update
	if updating && unchanged("entries") && unchanged("subject") {
		return nil
	}
	o := api.DecodeOverrider(req.Object.Root())
	if o.Err != nil {
		return admission.Denyf("%v", o.Err)
	}
	faults := overriderFaults(req, o)
	if updating && o.Subject != api.DecodeOverrider(req.OldObject).Subject {
		faults = append(faults, field.Forbidden(field.NewPath("subject"), "cannot be changed; make a new overrider"))
	}
	if len(faults) > 0 {
		return admission.Deny(faults)
	}
	o.Subject.Namespace = req.Namespace
	if !updating {
		if err := requireOnlyOverrider(ctx, f, o); err != nil {
			return err
		}
	}
	return tryOverrider(ctx, f, req, o)
}

func overriderFaults(req *admission.Request, o *api.Overrider) (faults field.ErrorList) {
	if !o.Subject.IsSubject() {
		faults = append(faults, field.NotSupported(field.NewPath("subject", "kind"), o.Subject.Kind, []string{api.KindAppDaemon, api.KindAppSet}))
	}
	if problems := validation.IsDNS1123Subdomain(o.Subject.Name); len(problems) > 0 {
		faults = append(faults, field.Invalid(field.NewPath("subject", "name"), o.Subject.Name, problems[0]))
	}
	for i, entry := range o.Entries {
		path := field.NewPath("entries").Index(i)
		if entry.Pools == nil {
			faults = append(faults, field.Required(path.Child("pools"), "give names, or * for every pool"))
		} else if !slices.ContainsFunc(entry.Pools, func(name string) bool { return !strings.HasPrefix(name, "-") }) {
			req.Warnf("%s selects nothing; add * or a pool's name", path.Child("pools"))
		}
		for j, name := range entry.Pools {
			if name == "" || name == "-" {
				faults = append(faults, field.Required(path.Child("pools").Index(j), "give a pool's name"))
			} else if name != "*" {
				warnOfPoolName(req, path.Child("pools").Index(j), strings.TrimPrefix(name, "-"))
			}
		}
		for j, item := range entry.Items {
			if item.Replicas != nil && *item.Replicas < 0 {
				faults = append(faults, field.Invalid(path.Child("items").Index(j).Child("replicas"), *item.Replicas, "must be 0 or more"))
			}
		}
		faults = append(faults, patchFaults(path.Child("patches"), entry.Patches)...)
	}
	return faults
}

// requireOnlyOverrider asks the API server, since both overriders may be in one kubectl apply.
func requireOnlyOverrider(ctx context.Context, f *pool.Feature, o *api.Overrider) error {
	others, err := f.CurrentOverriders(ctx, o.Subject)
	for _, other := range others {
		if other.Name != o.Name {
			return admission.Deny(field.ErrorList{field.Forbidden(field.NewPath("subject"),
				fmt.Sprintf("%s already has the overrider %s; add these entries there", o.Subject, other.Name))})
		}
	}
	return err
}

func tryOverrider(ctx context.Context, f *pool.Feature, req *admission.Request, o *api.Overrider) error {
	s, err := f.CurrentSubject(ctx, o.Subject)
	if s == nil || s.Err != nil {
		return err
	}
	trial := render.Try(s, f.NodePoolsFor(s), o)
	var faults field.ErrorList
	for _, failure := range trial.Failures {
		if failure.Overrider != "" {
			faults = append(faults, failure.Field)
		}
	}
	if len(faults) == 0 {
		warnOfTrial(req, s, trial)
	}
	return admission.Deny(faults)
}
