package validate

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// validateSubject refuses a YurtAppSet or YurtAppDaemon that cannot be rendered
// for every pool that it could bear on, and changes that its workloads could not follow.
func validateSubject(_ context.Context, f *pool.Feature, req *admission.Request) error {
	spec := req.Object.Get("spec")
	if f.Beside() || req.Operation == admissionv1.Update && jsondoc.Equal(spec, req.OldObject.Get("spec")) {
		return nil
	}
	s := api.DecodeSubject(req.Kind.Kind, req.Object.Root())
	if s.Err != nil {
		return admission.Deny(field.ErrorList{s.Err})
	}
	s.Namespace = req.Namespace
	faults := append(subjectFaults(req, s), topologyFaults(req, s)...)
	if req.Operation == admissionv1.Update {
		faults = append(faults, subjectChangeFaults(s, api.DecodeSubject(s.Kind, req.OldObject))...)
	}
	if len(faults) > 0 {
		return admission.Deny(faults)
	}
	nodePools := f.NodePoolsFor(s)
	trial := render.Try(s, nodePools, nil)
	for _, failure := range trial.Failures {
		faults = append(faults, failure.Field)
	}
	if len(faults) > 0 {
		return admission.Deny(faults)
	}
	warnOfTrial(req, s, trial)
	// The overrider may be mended next, so it cannot hold back its subject.
	if overrider := f.Overrider(s.Ref()); overrider != nil {
		for _, failure := range render.Try(s, nodePools, overrider).Failures {
			req.Warnf("a pool's workload will stay as it is: %v", failure)
		}
	}
	return nil
}

func warnOfTrial(req *admission.Request, s *api.Subject, trial *render.Trial) {
	for _, path := range trial.Dropped {
		req.Warnf("unknown field %q is dropped from the %s", path, s.WorkloadKind)
	}
	if trial.Incomplete {
		req.Warnf("too large to try for every pool; a failure in the rest will show in the events of %s", s.Ref())
	}
}

func subjectFaults(req *admission.Request, s *api.Subject) (faults field.ErrorList) {
	if limit := req.Object.Get("spec", "revisionHistoryLimit").Int(); limit < 0 {
		faults = append(faults, field.Invalid(field.NewPath("spec", "revisionHistoryLimit"), limit, "must be 0 or more"))
	}
	for i, name := range s.Pools.Names {
		warnOfPoolName(req, field.NewPath("spec", "pools").Index(i), name)
	}
	for i := range s.Tweaks {
		for j, name := range s.Tweaks[i].Names {
			warnOfPoolName(req, api.TweakPath(i).Child("pools").Index(j), name)
		}
		faults = append(faults, patchFaults(api.TweakPath(i).Child("tweaks", "patches"), s.Tweaks[i].Changes.Patches)...)
	}
	if s.Form == api.FormDaemon && s.Pools.Selector == nil {
		faults = append(faults, field.Required(field.NewPath("spec", "nodepoolSelector"), "give {} to select every pool"))
	}
	if s.Form == api.FormAppSet {
		return faults
	}
	template := s.Template.Value()
	if selector, _ := metav1.LabelSelectorAsSelector(s.Selector); !selector.Matches(labels.Set(template.Get("metadata", "labels").StringMap())) {
		faults = append(faults, api.Invalid(s.TemplatePath.Child("metadata", "labels"), fmt.Sprintf("must match spec.selector (%s)", selector)))
	}
	if s.WorkloadKind == api.KindStatefulSet && template.Get("spec", "updateStrategy", "rollingUpdate", "partition").Present() {
		faults = append(faults, field.Forbidden(s.TemplatePath.Child("spec", "updateStrategy", "rollingUpdate", "partition"), "set it for single pools with a patch"))
	}
	return faults
}

func patchFaults(path *field.Path, patches []api.Patch) (faults field.ErrorList) {
	for i, patch := range patches {
		if _, fault := render.ParsePatch(path.Index(i), patch); fault != nil {
			faults = append(faults, fault)
		}
	}
	return faults
}

func topologyFaults(req *admission.Request, s *api.Subject) (faults field.ErrorList) {
	seen := map[string]bool{}
	for i := range s.Topology {
		place, path := &s.Topology[i], api.TopologyPath(i)
		if problems := validation.IsDNS1123Label(place.Name); len(problems) > 0 {
			faults = append(faults, field.Invalid(path.Child("name"), place.Name, problems[0]))
		} else if seen[place.Name] {
			faults = append(faults, field.Duplicate(path.Child("name"), place.Name))
		}
		seen[place.Name] = true
		if place.Replicas == nil {
			faults = append(faults, field.Required(path.Child("replicas"), "the template's replicas are not used"))
		} else if *place.Replicas < 0 {
			faults = append(faults, field.Invalid(path.Child("replicas"), *place.Replicas, "must be 0 or more"))
		}
		if len(place.Term.MatchFields) > 0 {
			req.Warnf("%s has no effect; use matchExpressions", path.Child("nodeSelectorTerm", "matchFields"))
		}
		for j, expression := range place.Term.MatchExpressions {
			if err := checkNodeExpression(expression); err != nil {
				faults = append(faults, api.Invalid(path.Child("nodeSelectorTerm", "matchExpressions").Index(j), err.Error()))
			}
		}
	}
	return faults
}

func checkNodeExpression(expression corev1.NodeSelectorRequirement) error {
	operator, known := map[corev1.NodeSelectorOperator]selection.Operator{
		corev1.NodeSelectorOpIn: selection.In, corev1.NodeSelectorOpNotIn: selection.NotIn,
		corev1.NodeSelectorOpExists: selection.Exists, corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
		corev1.NodeSelectorOpGt: selection.GreaterThan, corev1.NodeSelectorOpLt: selection.LessThan,
	}[expression.Operator]
	if !known {
		return fmt.Errorf("operator %q must be In, NotIn, Exists, DoesNotExist, Gt or Lt", expression.Operator)
	}
	_, err := labels.NewRequirement(expression.Key, operator, expression.Values)
	return err
}

// subjectChangeFaults refuses what the API server would refuse of the workloads.
func subjectChangeFaults(s, old *api.Subject) (faults field.ErrorList) {
	if old.Err != nil {
		return nil // whatever mends it is welcome
	}
	fixed := func(path *field.Path, changed bool) {
		if changed {
			faults = append(faults, field.Forbidden(path, "cannot be changed, since the workloads could not follow; make a new "+s.Kind))
		}
	}
	if s.WorkloadKind != old.WorkloadKind {
		fixed(s.TemplatePath, true)
		return faults
	}
	fixed(s.SelectorPath(), encodeDifferently(s.Selector, old.Selector))
	if s.WorkloadKind == api.KindStatefulSet {
		now, before := baseSpec(s), baseSpec(old)
		for _, name := range []string{"serviceName", "podManagementPolicy", "volumeClaimTemplates"} {
			fixed(s.TemplatePath.Child("spec", name), now != nil && before != nil && !merge.Same(jsondoc.Path{"spec", name}, now.Get(name), before.Get(name)))
		}
	}
	return append(faults, topologyChangeFaults(s.Topology, old.Topology)...)
}

func topologyChangeFaults(now, old []api.TopologyPool) (faults field.ErrorList) {
	const detail = "cannot be changed; add a pool under another name"
	before := map[string]*api.TopologyPool{}
	for i := range old {
		before[old[i].Name] = &old[i]
	}
	for i := range now {
		was := before[now[i].Name]
		if was == nil {
			continue
		}
		if encodeDifferently(now[i].Term, was.Term) {
			faults = append(faults, field.Forbidden(api.TopologyPath(i).Child("nodeSelectorTerm"), detail))
		}
		if len(now[i].Tolerations)+len(was.Tolerations) > 0 && encodeDifferently(now[i].Tolerations, was.Tolerations) {
			faults = append(faults, field.Forbidden(api.TopologyPath(i).Child("tolerations"), detail))
		}
	}
	return faults
}

// baseSpec is the template's spec as the API server would spell it; nil if it is invalid.
func baseSpec(s *api.Subject) *jsondoc.Value {
	base, failure := render.Base(s, render.Pool{Name: render.StandIn})
	if failure != nil {
		return nil
	}
	return base.Object.Value().Get("spec")
}

func encodeDifferently[T any](a, b T) bool {
	return string(jsondoc.Encode(a)) != string(jsondoc.Encode(b))
}
