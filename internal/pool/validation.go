package pool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// maxTopologyPools bounds the workloads that one object can ask for. In the other
// forms of app, the cluster's administrators bound them through the NodePools.
const maxTopologyPools = 1000

// warnings collects what is accepted but probably a mistake.
type warnings []string

func (w *warnings) addf(format string, args ...any) { *w = append(*w, fmt.Sprintf(format, args...)) }

// ValidateNodePool refuses attributes that no node could take, and a change of
// type or hostNetwork. oldObj is nil for a new NodePool.
func ValidateNodePool(obj, oldObj *jsondoc.Value) ([]string, field.ErrorList) {
	nodePool, spec := api.DecodeNodePool(obj), obj.Get("spec")
	var errs field.ErrorList
	if oldObj.Present() {
		errs = validateNodePoolUpdate(nodePool, api.DecodeNodePool(oldObj))
		if jsondoc.Equal(spec, oldObj.Get("spec")) {
			return nil, errs
		}
	} else if !api.IsPoolName(nodePool.Name) {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), nodePool.Name, "must be a DNS name of at most 63 characters, to fit a label"))
	}
	if nodePool.Err != nil {
		return nil, field.ErrorList{api.Invalid(field.NewPath("spec"), nodePool.Err.Error())}
	}
	var warn warnings
	for _, name := range []string{
		"selector", "enableLeaderElection", "interConnectivity", "leaderElectionStrategy",
		"leaderNodeLabelSelector", "leaderReplicas", "poolScopeMetadata",
	} {
		if spec.Get(name).Present() {
			warn.addf("spec.%s is kept, but Graft does not act on it", name)
		}
	}
	return warn, append(errs, validateNodePoolSpec(nodePool)...)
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

// ValidateApp refuses an app that cannot be rendered for every pool that it
// could choose, and changes that its workloads could not follow. old is nil for a new app.
func (f *Feature) ValidateApp(ctx context.Context, app, old *api.App) ([]string, field.ErrorList) {
	if app.Err != nil {
		return nil, field.ErrorList{app.Err}
	}
	if old == nil && app.FromBackup() {
		old = app // what was stored once may be stored again
	}
	var warn warnings
	errs := append(validateAppSpec(&warn, app), validateTopology(&warn, app)...)
	if len(app.Topology) > maxTopologyPools && (old == nil || len(app.Topology) > len(old.Topology)) {
		return nil, field.ErrorList{field.TooMany(field.NewPath("spec", "topology", "pools"), len(app.Topology), maxTopologyPools)}
	}
	if old != nil {
		errs = append(errs, validateAppUpdate(app, old)...)
	}
	if len(errs) > 0 {
		return warn, errs
	}
	nodePools := f.NodePoolsFor(app)
	var dryRunOld func() *render.DryRunResult
	if old != nil {
		dryRunOld = func() *render.DryRunResult { return render.DryRun(old, nodePools, nil) }
	}
	if errs := dryRun(&warn, app, nodePools, nil, dryRunOld); len(errs) > 0 {
		return warn, errs
	}
	// The user may fix the overrider next, so one that no longer fits only draws warnings.
	if overrider, _ := f.Overrider(ctx, app.Ref()); overrider != nil {
		result := render.DryRun(app, nodePools, overrider)
		for _, failure := range result.Failures {
			warn.addf("a pool's workload will stay as it is: %v", failure)
		}
		for _, ignored := range result.Ignored {
			if ignored.Overrider != "" {
				warn.addf("%v", &ignored.Failure)
			}
		}
	}
	return warn, nil
}

// dryRun renders an app and returns the errors in the app, or in its overrider if
// that is given. What a render ignores is an error too, unless the stored version
// has it already: an old typo must not block an urgent new image. dryRunOld renders
// that version, and is nil if there is none.
func dryRun(warn *warnings, app *api.App, nodePools []*api.NodePool, o *api.Overrider, dryRunOld func() *render.DryRunResult) (errs field.ErrorList) {
	result := render.DryRun(app, nodePools, o)
	isChecked := func(failure *render.Failure) bool { return (failure.Overrider != "") == (o != nil) }
	for _, failure := range result.Failures {
		if isChecked(failure) {
			errs = append(errs, failure.Field)
		}
	}
	stored := map[string]bool{}
	if len(result.Ignored) > 0 && dryRunOld != nil {
		for _, ignored := range dryRunOld().Ignored {
			stored[ignored.ID] = true
		}
	}
	for _, ignored := range result.Ignored {
		if stored[ignored.ID] {
			warn.addf("%s: %s", ignored.Field.Field, ignored.Field.Detail)
		} else if isChecked(&ignored.Failure) {
			errs = append(errs, ignored.Field)
		}
	}
	if result.Incomplete && len(errs) == 0 {
		warn.addf("too large to try for every pool; a failure in the rest will show in the events of %s", app.Ref())
	}
	return errs
}

// warnOfPoolName points out a name in a list of pools that no pool can have.
func warnOfPoolName(warn *warnings, path *field.Path, name string) {
	if !api.IsPoolName(name) {
		warn.addf("%s: no pool can be named %q; names are matched exactly, with no globs", path, name)
	}
}

func validateAppSpec(warn *warnings, app *api.App) (errs field.ErrorList) {
	if app.HistoryLimit < 0 {
		errs = append(errs, field.Invalid(field.NewPath("spec", "revisionHistoryLimit"), app.HistoryLimit, "must be 0 or more"))
	}
	for i, name := range app.Pools.Names {
		warnOfPoolName(warn, field.NewPath("spec", "pools").Index(i), name)
	}
	for i := range app.Tweaks {
		for j, name := range app.Tweaks[i].Names {
			warnOfPoolName(warn, api.TweakPath(i).Child("pools").Index(j), name)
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

func validateTopology(warn *warnings, app *api.App) (errs field.ErrorList) {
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
			warn.addf("%s has no effect; use matchExpressions", path.Child("nodeSelectorTerm", "matchFields"))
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
		return nil // any change that fixes it is allowed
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

// baseSpec returns the template's spec as the API server would store it, or nil if it is invalid.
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

// ValidateOverrider allows one overrider for each app. If the app exists, the
// entries must apply to it. old is nil for a new overrider. The error is a failed read.
func (f *Feature) ValidateOverrider(ctx context.Context, o, old *api.Overrider) ([]string, field.ErrorList, error) {
	if o.Err != nil {
		return nil, field.ErrorList{api.Invalid(field.NewPath("entries"), o.Err.Error())}, nil
	}
	var warn warnings
	errs := validateOverriderFields(&warn, o)
	if old != nil && o.Subject != old.Subject {
		errs = append(errs, field.Forbidden(field.NewPath("subject"), "cannot be changed; make a new overrider"))
	}
	if len(errs) > 0 {
		return warn, errs, nil
	}
	if old == nil {
		errs, err := f.validateOnlyOverrider(ctx, o)
		if len(errs) > 0 || err != nil {
			return warn, errs, err
		}
	}
	app, err := f.CurrentApp(ctx, o.Subject)
	if app == nil || app.Err != nil {
		return warn, nil, err
	}
	if old == nil && app.FromBackup() {
		old = o // it comes from the same backup
	}
	nodePools := f.NodePoolsFor(app)
	var dryRunOld func() *render.DryRunResult
	if old != nil {
		dryRunOld = func() *render.DryRunResult { return render.DryRun(app, nodePools, old) }
	}
	errs = dryRun(&warn, app, nodePools, o, dryRunOld)
	return warn, errs, nil
}

// validateOnlyOverrider asks the API server, because both overriders may be in one kubectl apply.
func (f *Feature) validateOnlyOverrider(ctx context.Context, o *api.Overrider) (field.ErrorList, error) {
	others, err := f.CurrentOverriders(ctx, o.Subject)
	for _, other := range others {
		if other.Name != o.Name {
			detail := fmt.Sprintf("%s already has the overrider %s; add these entries there", o.Subject, other.Name)
			return field.ErrorList{field.Forbidden(field.NewPath("subject"), detail)}, nil
		}
	}
	return nil, err
}

func validateOverriderFields(warn *warnings, o *api.Overrider) (errs field.ErrorList) {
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
			warn.addf("%s selects nothing; add * or a pool's name", path.Child("pools"))
		}
		for j, name := range entry.Pools {
			if name == "" || name == "-" {
				errs = append(errs, field.Required(path.Child("pools").Index(j), "give a pool's name"))
			} else if name != "*" {
				warnOfPoolName(warn, path.Child("pools").Index(j), strings.TrimPrefix(name, "-"))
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
