// Package mutate holds the mutators, one to a file, and the table that says
// which requests reach them.
package mutate

import (
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/registry"
)

// Table returns every mutator by route. A row's steps run in order on one
// document, so each sees the edits before it and all share one patch.
func Table(r *registry.Registry) admission.Table {
	var (
		v1       = []string{"v1"}
		v1alpha1 = []string{"v1alpha1"}
		both     = []string{"v1alpha1", "v1beta1"}
		create   = []admissionv1.Operation{admissionv1.Create}
		write    = []admissionv1.Operation{admissionv1.Create, admissionv1.Update}
	)
	type steps = []admission.Step
	// Overriders render a workload afresh, so they go before tracing adds to it.
	workload := steps{r.Pool.IfInstalled(applyOverrider), r.Tracing.IfInstalled(injectTracing)}

	return admission.NewTable([]admission.Row{
		{Group: "", Kind: "Pod", Versions: v1, Operations: create,
			Steps: steps{catchUpForBarePod(r), r.Sidecar.IfInstalled(injectSidecars), r.Otel.IfInstalled(injectCollector), r.PodState.IfInstalled(restorePlacement)}},

		{Group: "apps", Kind: "Deployment", Versions: v1, Operations: write, Steps: workload},
		{Group: "apps", Kind: "StatefulSet", Versions: v1, Operations: write, Steps: workload},
		{Group: "apps", Kind: "DaemonSet", Versions: v1, Operations: write,
			Steps: steps{r.Tracing.IfInstalled(injectTracing)}},

		{Group: "jaegertracing.io", Kind: "Jaeger", Versions: v1, Operations: write,
			Steps: steps{r.Tracing.IfInstalled(restrictJaeger)}},
		{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector", Versions: both, Operations: write,
			Steps: steps{r.Otel.Required(restrictCollector)}},

		{Group: "apps.kruise.io", Kind: "SidecarSet", Versions: both, Operations: write,
			Steps: steps{r.Sidecar.Required(defaultSidecarSet)}},
		{Group: "apps.kruise.io", Kind: "PersistentPodState", Versions: both, Operations: write,
			Steps: steps{r.PodState.Required(defaultPodState)}},

		{Group: "apps.openyurt.io", Kind: "NodePool", Versions: append(both, "v1beta2"), Operations: write,
			Steps: steps{r.Pool.Required(defaultNodePool)}},
		{Group: "apps.openyurt.io", Kind: "YurtAppSet", Versions: both, Operations: write,
			Steps: steps{r.Pool.Required(defaultApp)}},
		{Group: "apps.openyurt.io", Kind: "YurtAppDaemon", Versions: v1alpha1, Operations: write,
			Steps: steps{r.Pool.Required(defaultApp)}},
	})
}
