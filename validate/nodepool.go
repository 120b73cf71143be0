package validate

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool"
	"github.com/graft/graft/internal/pool/api"
)

// validateNodePool refuses what no node could take, a change of type or
// hostNetwork, and the deletion of a pool that has members.
func validateNodePool(ctx context.Context, f *pool.Feature, req *admission.Request) error {
	if f.Beside() {
		return nil
	}
	old := api.DecodeNodePool(req.OldObject)
	if req.Operation == admissionv1.Delete {
		return requireEmptyPool(ctx, f, old.Name)
	}
	nodePool, spec := api.DecodeNodePool(req.Object.Root()), req.Object.Get("spec")
	var faults field.ErrorList
	if req.Operation == admissionv1.Update {
		faults = nodePoolChangeFaults(nodePool, old)
		if jsondoc.Equal(spec, req.OldObject.Get("spec")) {
			return admission.Deny(faults)
		}
	} else if !api.IsPoolName(nodePool.Name) {
		faults = append(faults, field.Invalid(field.NewPath("metadata", "name"), nodePool.Name, "must be a DNS name of at most 63 characters, to fit a label"))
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
	return admission.Deny(append(faults, nodePoolSpecFaults(nodePool)...))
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

func nodePoolChangeFaults(nodePool, old *api.NodePool) (faults field.ErrorList) {
	if old.Err == nil && nodePool.Spec.Type != old.Spec.Type {
		faults = append(faults, field.Forbidden(field.NewPath("spec", "type"), "cannot be changed; make a new pool"))
	}
	if nodePool.HostNetwork() != old.HostNetwork() || old.Spec.HostNetwork && !nodePool.Spec.HostNetwork ||
		old.HostNetworkAnnotated && !nodePool.HostNetworkAnnotated {
		faults = append(faults, field.Forbidden(field.NewPath("spec", "hostNetwork"),
			"cannot be changed, nor can the annotation "+api.HostNetworkKey+"; make a new pool"))
	}
	return faults
}

func nodePoolSpecFaults(nodePool *api.NodePool) field.ErrorList {
	spec, path := &nodePool.Spec, field.NewPath("spec")
	faults := append(metavalidation.ValidateLabels(spec.Labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(spec.Annotations, path.Child("annotations"))...)
	if types := []string{api.TypeEdge, api.TypeCloud}; !slices.Contains(types, spec.Type) {
		faults = append(faults, field.NotSupported(path.Child("type"), spec.Type, types))
	}
	if spec.Type == api.TypeCloud && nodePool.HostNetwork() {
		faults = append(faults, field.Forbidden(path.Child("hostNetwork"), "is only for pools of type Edge"))
	}
	for _, key := range []string{api.MemberLabel, api.DesiredPoolLabel} {
		if value, set := spec.Labels[key]; set && value != nodePool.Name {
			faults = append(faults, field.Forbidden(path.Child("labels").Key(key), "would move the members to another pool; label the nodes instead"))
		}
	}
	return append(faults, taintFaults(path.Child("taints"), spec.Taints)...)
}

func taintFaults(path *field.Path, taints []corev1.Taint) (faults field.ErrorList) {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	seen := map[string]bool{}
	for i, taint := range taints {
		faults = append(faults, metavalidation.ValidateLabelName(taint.Key, path.Index(i).Child("key"))...)
		if problems := validation.IsValidLabelValue(taint.Value); len(problems) > 0 {
			faults = append(faults, field.Invalid(path.Index(i).Child("value"), taint.Value, problems[0]))
		}
		if !slices.Contains(effects, taint.Effect) {
			faults = append(faults, field.NotSupported(path.Index(i).Child("effect"), taint.Effect, effects))
		}
		identity := taint.Key + ":" + string(taint.Effect)
		if seen[identity] {
			faults = append(faults, field.Duplicate(path.Index(i), identity))
		}
		seen[identity] = true
	}
	return faults
}
