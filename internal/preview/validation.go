package preview

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/preview/crd"
)

// check refuses an object whose kind, version, fields or metadata the API server would refuse.
func (c *Cluster) check(r *Result) {
	if r.Err = c.kinds.checkKind(r.Kind); r.Err != nil {
		return
	}
	var errs []string
	switch obj := r.Object.Value(); {
	case r.kind == nil:
		errs = crd.CheckMetadata(obj)
	case r.kind.definition != nil:
		findings := r.kind.definition.Check(r.Kind.Version, obj)
		errs, r.Warnings = slices.Concat(findings.Errors, r.metadataErrors()), findings.Warnings
	default:
		errs = append(r.builtInErrors(), r.metadataErrors()...)
	}
	if len(errs) > 0 {
		r.Err = errors.New(strings.Join(errs, "; "))
	}
}

func (r *Result) builtInErrors() []string {
	obj, err := jsondoc.ParseAs(r.Object, r.kind.shape)
	if err == nil {
		err = podspec.CheckQuantities(obj, r.kind.goType)
	}
	if err != nil {
		return []string{err.Error()}
	}
	return crd.MisspeltFields(r.Object.Value(), r.kind.goType)
}

func (r *Result) metadataErrors() []string {
	var errs []string
	meta := r.Object.Value().Get("metadata")
	if r.Key.Name == "" && meta.Get("generateName").Str() == "" {
		errs = append(errs, "metadata.name: is required")
	}
	if problems := validation.NameIsDNSSubdomain(r.Key.Name, false); r.Key.Name != "" && len(problems) > 0 {
		errs = append(errs, fmt.Sprintf("metadata.name: %q is invalid: %s", r.Key.Name, problems[0]))
	}
	if problems := validation.ValidateNamespaceName(r.Key.Namespace, false); r.Key.Namespace != "" && len(problems) > 0 {
		errs = append(errs, fmt.Sprintf("metadata.namespace: %q is invalid: %s", r.Key.Namespace, problems[0]))
	}
	for _, problem := range metav1validation.ValidateLabels(meta.Get("labels").StringMap(), field.NewPath("metadata", "labels")) {
		errs = append(errs, problem.Error())
	}
	slices.Sort(errs)
	return errs
}

// builtInVersions lists kinds by apiVersion. It is complete for the groups with
// no dot in their name, which no CRD can extend.
var builtInVersions = map[string][]string{
	"v1": {
		"Binding", "ComponentStatus", "ConfigMap", "Endpoints", "Event", "LimitRange", "Namespace", "Node", "PersistentVolume",
		"PersistentVolumeClaim", "Pod", "PodTemplate", "ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount",
	},
	"apps/v1":                      {"ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"},
	"autoscaling/v1":               {"HorizontalPodAutoscaler"},
	"autoscaling/v2":               {"HorizontalPodAutoscaler"},
	"batch/v1":                     {"CronJob", "Job"},
	"policy/v1":                    {"PodDisruptionBudget"},
	"networking.k8s.io/v1":         {"Ingress", "IngressClass", "NetworkPolicy"},
	"rbac.authorization.k8s.io/v1": {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
}

// checkKind refuses a misspelt kind or group. Such an object would otherwise
// pass through as one of a kind that Graft does not know, and get no sidecar.
func (c kindTable) checkKind(gvk schema.GroupVersionKind) error {
	apiVersion := gvk.GroupVersion().String()
	if k := c.of(gvk.GroupKind()); k != nil && k.definition != nil || slices.Contains(builtInVersions[apiVersion], gvk.Kind) {
		return nil
	}
	unknown := fmt.Sprintf("there is no kind %s in %s", gvk.Kind, apiVersion)
	for _, k := range c {
		if k.definition != nil && crd.Resembles(gvk.Group, k.definition.Group) && crd.Resembles(gvk.Kind, k.name()) {
			return fmt.Errorf("%s; did you mean %s in %s?", unknown, k.name(), k.definition.Group)
		}
	}
	closed := !strings.Contains(gvk.Group, ".")
	for _, version := range slices.Sorted(maps.Keys(builtInVersions)) {
		group, _, _ := strings.Cut(version, "/")
		for _, kind := range builtInVersions[version] {
			sameGroup := crd.Resembles(strings.TrimSuffix(gvk.Group, ".k8s.io"), strings.TrimSuffix(group, ".k8s.io"))
			if (closed || sameGroup) && crd.Resembles(gvk.Kind, kind) {
				return fmt.Errorf("%s; use %s and %s", unknown, version, kind)
			}
		}
	}
	if closed {
		return errors.New(unknown)
	}
	return nil
}
