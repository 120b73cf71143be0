package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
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

// validateNodePool refuses what no node could take, a change of type or
// hostNetwork, and the deletion of a pool that has members.
func validateNodePool(ctx context.Context, f *pool.Feature, req *admission.Request) error {
	if f.OverridersOnly() {
		return nil
	}
	old := api.DecodeNodePool(req.OldObject)
	if req.Operation == admissionv1.Delete {
		return requireEmptyPool(ctx, f, old.Name)
	}
	nodePool, spec := api.DecodeNodePool(req.Object.Root()), req.Object.Get("spec")
	var errs field.ErrorList
	if req.Operation == admissionv1.Update {
		errs = validateNodePoolUpdate(nodePool, old)
		if jsondoc.Equal(spec, req.OldObject.Get("spec")) {
			return admission.Deny(errs)
		}
	} else if !api.IsPoolName(nodePool.Name) {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), nodePool.Name, "must be a DNS name of at most 63 characters, to fit a label"))
	}
	if nodePool.Err != nil {
		return admission.Denyf("%v", nodePool.Err)
	}
	for _, name := range []string{
		"selector", "enableLeaderElection", "interConnectivity", "leaderElectionStrategy",
		"leaderNodeLabelSelector", "leaderReplicas", "poolScopeMetadata",
	} {
		if spec.Get(name).Present() {
			req.Warnf("spec.%s is kept, but Graft does not act on it", name)
		}
	}
	return admission.Deny(append(errs, validateNodePoolSpec(nodePool)...))
}

func requireEmptyPool(ctx context.Context, f *pool.Feature, name string) error {
	if !api.IsPoolName(name) {
		return nil // no node can carry it
	}
	members, err := f.CurrentMembers(ctx, name)
	if len(members) == 0 {
		return err
	}
	return admission.Denyf("pool %s still has nodes (%d, such as %s); take the labels %s and %s off them first",
		name, len(members), strings.Join(members[:min(len(members), 3)], ", "), api.MemberLabel, api.DesiredPoolLabel)
}

// warnOfPoolName points out a name in a list of pools that can match none.
func warnOfPoolName(req *admission.Request, path *field.Path, name string) {
	if !api.IsPoolName(name) {
		req.Warnf("%s: no pool can be named %q; names are matched exactly, with no globs", path, name)
	}
}

func validateNodePoolUpdate(nodePool, old *api.NodePool) (errs field.ErrorList) {
	if old.Err == nil && nodePool.Spec.Type != old.Spec.Type {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "type"), "cannot be changed; make a new pool"))
	}
	if nodePool.HostNetwork() != old.HostNetwork() || old.Spec.HostNetwork && !nodePool.Spec.HostNetwork ||
		old.HostNetworkAnnotated && !nodePool.HostNetworkAnnotated {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "hostNetwork"),
			"cannot be changed, nor can the annotation "+api.HostNetworkKey+"; make a new pool"))
	}
	return errs
}

func validateNodePoolSpec(nodePool *api.NodePool) field.ErrorList {
	spec, path := &nodePool.Spec, field.NewPath("spec")
	errs := append(metavalidation.ValidateLabels(spec.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(spec.Annotations, path.Child("annotations"))...)
	if types := []string{api.TypeEdge, api.TypeCloud}; !slices.Contains(types, spec.Type) {
		errs = append(errs, field.NotSupported(path.Child("type"), spec.Type, types))
	}
	if spec.Type == api.TypeCloud && nodePool.HostNetwork() {
		errs = append(errs, field.Forbidden(path.Child("hostNetwork"), "is only for pools of type Edge"))
	}
	for _, key := range []string{api.MemberLabel, api.DesiredPoolLabel} {
		if value, set := spec.Labels[key]; set && value != nodePool.Name {
			errs = append(errs, field.Forbidden(path.Child("labels").Key(key), "would move the members to another pool; label the nodes instead"))
		}
	}
	return append(errs, validateTaints(path.Child("taints"), spec.Taints)...)
}

func validateTaints(path *field.Path, taints []corev1.Taint) (errs field.ErrorList) {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	seen := map[string]bool{}
	for i, taint := range taints {
		errs = append(errs, metavalidation.ValidateLabelName(taint.Key, path.Index(i).Child("key"))...)
		if problems := validation.IsValidLabelValue(taint.Value); len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Index(i).Child("value"), taint.Value, problems[0]))
		}
		if !slices.Contains(effects, taint.Effect) {
			errs = append(errs, field.NotSupported(path.Index(i).Child("effect"), taint.Effect, effects))
		}
		identity := taint.Key + ":" + string(taint.Effect)
		if seen[identity] {
			errs = append(errs, field.Duplicate(path.Index(i), identity))
		}
		seen[identity] = true
	}
	return errs
}

// validateApp refuses a YurtAppSet or YurtAppDaemon that cannot be rendered
// for every pool that it could bear on, and changes that its workloads could not follow.
func validateApp(_ context.Context, f *pool.Feature, req *admission.Request) error {
	spec := req.Object.Get("spec")
	if f.OverridersOnly() || req.Operation == admissionv1.Update && jsondoc.Equal(spec, req.OldObject.Get("spec")) {
		return nil
	}
	app := api.DecodeApp(req.Kind.Kind, req.Object.Root())
	if app.Err != nil {
		return admission.Deny(field.ErrorList{app.Err})
	}
	app.Namespace = req.Namespace
	errs := append(validateAppSpec(req, app), validateTopology(req, app)...)
	if req.Operation == admissionv1.Update {
		errs = append(errs, validateAppUpdate(app, api.DecodeApp(app.Kind, req.OldObject))...)
	}
	if len(errs) > 0 {
		return admission.Deny(errs)
	}
	nodePools := f.NodePoolsFor(app)
	result := render.DryRun(app, nodePools, nil)
	for _, failure := range result.Failures {
		errs = append(errs, failure.Field)
	}
	if len(errs) > 0 {
		return admission.Deny(errs)
	}
	warnOfDryRun(req, app, result)
	// The overrider may be mended next, so it cannot hold back its app.
	if overrider := f.Overrider(app.Ref()); overrider != nil {
		for _, failure := range render.DryRun(app, nodePools, overrider).Failures {
			req.Warnf("a pool's workload will stay as it is: %v", failure)
		}
	}
	return nil
}

func warnOfDryRun(req *admission.Request, app *api.App, result *render.DryRunResult) {
	for _, path := range result.Dropped {
		req.Warnf("unknown field %q is dropped from the %s", path, app.WorkloadKind)
	}
	if result.Incomplete {
		req.Warnf("too large to try for every pool; a failure in the rest will show in the events of %s", app.Ref())
	}
}

func validateAppSpec(req *admission.Request, app *api.App) (errs field.ErrorList) {
	if limit := req.Object.Get("spec", "revisionHistoryLimit").Int(); limit < 0 {
		errs = append(errs, field.Invalid(field.NewPath("spec", "revisionHistoryLimit"), limit, "must be 0 or more"))
	}
	for i, name := range app.Pools.Names {
		warnOfPoolName(req, field.NewPath("spec", "pools").Index(i), name)
	}
	for i := range app.Tweaks {
		for j, name := range app.Tweaks[i].Names {
			warnOfPoolName(req, api.TweakPath(i).Child("pools").Index(j), name)
		}
		errs = append(errs, validatePatches(api.TweakPath(i).Child("tweaks", "patches"), app.Tweaks[i].Changes.Patches)...)
	}
	if app.Form == api.FormDaemon && app.Pools.Selector == nil {
		errs = append(errs, field.Required(field.NewPath("spec", "nodepoolSelector"), "give {} to select every pool"))
	}
	if app.Form == api.FormAppSet {
		return errs
	}
	template := app.Template.Value()
	if selector, _ := metav1.LabelSelectorAsSelector(app.Selector); !selector.Matches(labels.Set(template.Get("metadata", "labels").StringMap())) {
		errs = append(errs, api.Invalid(app.TemplatePath.Child("metadata", "labels"), fmt.Sprintf("must match spec.selector (%s)", selector)))
	}
	if app.WorkloadKind == api.KindStatefulSet && template.Get("spec", "updateStrategy", "rollingUpdate", "partition").Present() {
		errs = append(errs, field.Forbidden(app.TemplatePath.Child("spec", "updateStrategy", "rollingUpdate", "partition"), "set it for single pools with a patch"))
	}
	return errs
}

func validatePatches(path *field.Path, patches []api.Patch) (errs field.ErrorList) {
	for i, patch := range patches {
		if _, invalid := render.ParsePatch(path.Index(i), patch); invalid != nil {
			errs = append(errs, invalid)
		}
	}
	return errs
}

func validateTopology(req *admission.Request, app *api.App) (errs field.ErrorList) {
	seen := map[string]bool{}
	for i := range app.Topology {
		place, path := &app.Topology[i], api.TopologyPath(i)
		if problems := validation.IsDNS1123Label(place.Name); len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Child("name"), place.Name, problems[0]))
		} else if seen[place.Name] {
			errs = append(errs, field.Duplicate(path.Child("name"), place.Name))
		}
		seen[place.Name] = true
		if place.Replicas == nil {
			errs = append(errs, field.Required(path.Child("replicas"), "the template's replicas are not used"))
		} else if *place.Replicas < 0 {
			errs = append(errs, field.Invalid(path.Child("replicas"), *place.Replicas, "must be 0 or more"))
		}
		if len(place.Term.MatchFields) > 0 {
			req.Warnf("%s has no effect; use matchExpressions", path.Child("nodeSelectorTerm", "matchFields"))
		}
		for j, expression := range place.Term.MatchExpressions {
			if err := checkNodeExpression(expression); err != nil {
				errs = append(errs, api.Invalid(path.Child("nodeSelectorTerm", "matchExpressions").Index(j), err.Error()))
			}
		}
	}
	return errs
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

// validateAppUpdate refuses what the API server would refuse of the workloads.
func validateAppUpdate(app, old *api.App) (errs field.ErrorList) {
	if old.Err != nil {
		return nil // whatever mends it is welcome
	}
	fixed := func(path *field.Path, changed bool) {
		if changed {
			errs = append(errs, field.Forbidden(path, "cannot be changed, since the workloads could not follow; make a new "+app.Kind))
		}
	}
	if app.WorkloadKind != old.WorkloadKind {
		fixed(app.TemplatePath, true)
		return errs
	}
	fixed(app.SelectorPath(), encodeDifferently(app.Selector, old.Selector))
	if app.WorkloadKind == api.KindStatefulSet {
		now, before := baseSpec(app), baseSpec(old)
		for _, name := range []string{"serviceName", "podManagementPolicy", "volumeClaimTemplates"} {
			fixed(app.TemplatePath.Child("spec", name), now != nil && before != nil && !merge.Same(jsondoc.Path{"spec", name}, now.Get(name), before.Get(name)))
		}
	}
	return append(errs, validateTopologyUpdate(app.Topology, old.Topology)...)
}

func validateTopologyUpdate(now, old []api.TopologyPool) (errs field.ErrorList) {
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
			errs = append(errs, field.Forbidden(api.TopologyPath(i).Child("nodeSelectorTerm"), detail))
		}
		if len(now[i].Tolerations)+len(was.Tolerations) > 0 && encodeDifferently(now[i].Tolerations, was.Tolerations) {
			errs = append(errs, field.Forbidden(api.TopologyPath(i).Child("tolerations"), detail))
		}
	}
	return errs
}

// baseSpec is the template's spec as the API server would spell it; nil if it is invalid.
func baseSpec(app *api.App) *jsondoc.Value {
	base, failure := render.Base(app, render.Pool{Name: render.StandIn})
	if failure != nil {
		return nil
	}
	return base.Object.Value().Get("spec")
}

func encodeDifferently[T any](a, b T) bool {
	return string(jsondoc.Encode(a)) != string(jsondoc.Encode(b))
}

// validateOverrider allows one overrider for each app, and if that exists,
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
	errs := validateOverriderFields(req, o)
	if updating && o.Subject != api.DecodeOverrider(req.OldObject).Subject {
		errs = append(errs, field.Forbidden(field.NewPath("subject"), "cannot be changed; make a new overrider"))
	}
	if len(errs) > 0 {
		return admission.Deny(errs)
	}
	o.Subject.Namespace = req.Namespace
	if !updating {
		if err := requireOnlyOverrider(ctx, f, o); err != nil {
			return err
		}
	}
	return dryRunOverrider(ctx, f, req, o)
}

func validateOverriderFields(req *admission.Request, o *api.Overrider) (errs field.ErrorList) {
	if !o.Subject.IsApp() {
		errs = append(errs, field.NotSupported(field.NewPath("subject", "kind"), o.Subject.Kind, []string{api.KindAppDaemon, api.KindAppSet}))
	}
	if problems := validation.IsDNS1123Subdomain(o.Subject.Name); len(problems) > 0 {
		errs = append(errs, field.Invalid(field.NewPath("subject", "name"), o.Subject.Name, problems[0]))
	}
	for i, entry := range o.Entries {
		path := field.NewPath("entries").Index(i)
		if entry.Pools == nil {
			errs = append(errs, field.Required(path.Child("pools"), "give names, or * for every pool"))
		} else if !slices.ContainsFunc(entry.Pools, func(name string) bool { return !strings.HasPrefix(name, "-") }) {
			req.Warnf("%s selects nothing; add * or a pool's name", path.Child("pools"))
		}
		for j, name := range entry.Pools {
			if name == "" || name == "-" {
				errs = append(errs, field.Required(path.Child("pools").Index(j), "give a pool's name"))
			} else if name != "*" {
				warnOfPoolName(req, path.Child("pools").Index(j), strings.TrimPrefix(name, "-"))
			}
		}
		for j, item := range entry.Items {
			if item.Replicas != nil && *item.Replicas < 0 {
				errs = append(errs, field.Invalid(path.Child("items").Index(j).Child("replicas"), *item.Replicas, "must be 0 or more"))
			}
		}
		errs = append(errs, validatePatches(path.Child("patches"), entry.Patches)...)
	}
	return errs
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

func dryRunOverrider(ctx context.Context, f *pool.Feature, req *admission.Request, o *api.Overrider) error {
	app, err := f.CurrentApp(ctx, o.Subject)
	if app == nil || app.Err != nil {
		return err
	}
	result := render.DryRun(app, f.NodePoolsFor(app), o)
	var errs field.ErrorList
	for _, failure := range result.Failures {
		if failure.Overrider != "" {
			errs = append(errs, failure.Field)
		}
	}
	if len(errs) == 0 {
		warnOfDryRun(req, app, result)
	}
	return admission.Deny(errs)
}
