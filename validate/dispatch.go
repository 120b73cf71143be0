// Package validate holds the validators, one to a file, and the table that says
// which requests reach them.
package validate

import (
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/registry"
)

// Table returns every validator by route. A row's steps run in order, up to the first refusal.
func Table(r *registry.Registry) admission.Table {
	var (
		v1       = []string{"v1"}
		v1alpha1 = []string{"v1alpha1"}
		both     = []string{"v1alpha1", "v1beta1"}
		create   = []admissionv1.Operation{admissionv1.Create}
		write    = []admissionv1.Operation{admissionv1.Create, admissionv1.Update}
	)
	type steps = []admission.Step

	return admission.NewTable([]admission.Row{
		// The guard sends only pods that a rule may select and that show no sign of our mutators.
		{Group: "", Kind: "Pod", Versions: v1, Operations: create,
			Steps: steps{requireCurrentRules(r), r.Sidecar.IfInstalled(requireSidecars), r.Otel.IfInstalled(requireCollector), r.PodState.IfInstalled(requirePlacement)}},

		{Group: "apps", Kind: "DaemonSet", Versions: v1, Operations: write,
			Steps: steps{r.DaemonSet.IfInstalled(warnOfUpgradeStrategy)}},

		{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector", Versions: both, Operations: write,
			Steps: steps{r.Otel.Required(validateCollector)}},

		{Group: "apps.kruise.io", Kind: "SidecarSet", Versions: both, Operations: write,
			Steps: steps{r.Sidecar.Required(validateSidecarSet), r.Rollout.Required(warnOfImpact)}},
		{Group: "apps.kruise.io", Kind: "PersistentPodState", Versions: both, Operations: write,
			Steps: steps{r.PodState.Required(validatePodState)}},

		{Group: "apps.openyurt.io", Kind: "NodePool", Versions: append(both, "v1beta2"), Operations: append(write, admissionv1.Delete),
			Steps: steps{r.Pool.Required(validateNodePool)}},
		{Group: "apps.openyurt.io", Kind: "YurtAppSet", Versions: both, Operations: write,
			Steps: steps{r.Pool.Required(validateApp)}},
		{Group: "apps.openyurt.io", Kind: "YurtAppDaemon", Versions: v1alpha1, Operations: write,
			Steps: steps{r.Pool.Required(validateApp)}},
		{Group: "apps.openyurt.io", Kind: "YurtAppOverrider", Versions: v1alpha1, Operations: write,
			Steps: steps{r.Pool.Required(validateOverrider)}},
	})
}
