package sidecar

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// endsWithJobEnv marks a sidecar that must not keep a Job's pod from completing.
const endsWithJobEnv = "KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT"

// EndsWithJob reports whether an item of spec.containers is injected as a native
// sidecar into pods whose restartPolicy is Never or OnFailure. The kubelet stops
// a native sidecar when the app has ended.
func (c *Container) EndsWithJob() bool {
	for _, variable := range slices.Backward(c.Env) {
		if variable.Name == endsWithJobEnv {
			return variable.Value == "true"
		}
	}
	return false
}

// sidecarsFor returns the revision's sidecars in the form that a pod gets them.
func (r *compiledRevision) sidecarsFor(pod *jsondoc.Value) []sidecar {
	policy := pod.Get("spec", "restartPolicy")
	if policy.Is(string(corev1.RestartPolicyNever)) || policy.Is(string(corev1.RestartPolicyOnFailure)) {
		return r.jobSidecars
	}
	return r.sidecars
}

// forJobs returns the sidecars with those that end with a Job turned into native ones.
func forJobs(sidecars []sidecar) []sidecar {
	converts := func(s sidecar) bool { return !s.init && s.spec.EndsWithJob() }
	if !slices.ContainsFunc(sidecars, converts) {
		return sidecars
	}
	sidecars = slices.Clone(sidecars)
	for i, s := range sidecars {
		if converts(s) {
			doc := jsondoc.Edit(s.Raw.Value())
			doc.Set(jsondoc.Path{"restartPolicy"}, jsondoc.String(corev1.ContainerRestartPolicyAlways))
			doc.Remove(jsondoc.Path{"restartPolicyRules"}) // it is restarted in any case
			s.Indexed, s.init, s.before, s.stage = jsondoc.Index(doc.Raw()), true, false, jobStage
			sidecars[i] = s
		}
	}
	return sidecars
}

// NativeSidecarWarnings warns if the set has a sidecar that ends with a Job, and the
// API server may not serve native sidecars. Such a server drops their restartPolicy
// after admission, so a pod's review cannot show it. Only the version can be asked for.
func (f *Feature) NativeSidecarWarnings(ctx context.Context, set *jsondoc.Value) []string {
	const alwaysServedFrom = 33
	containers := decodeSet(set).Template().Containers
	at := slices.IndexFunc(containers, func(c Container) bool { return c.EndsWithJob() })
	if at < 0 || f.env.Client == nil {
		return nil
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	minor, err := f.env.Client.MinorVersion(ctx)
	if err != nil || minor >= alwaysServedFrom {
		return nil
	}
	return []string{fmt.Sprintf("%s: %s makes it a native sidecar in Jobs, which Kubernetes 1.%d serves only with the feature gate SidecarContainers "+
		"(on by default from 1.29); without it those pods never start", position{index: at}.path(), endsWithJobEnv, minor)}
}
