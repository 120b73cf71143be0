package sidecar

import (
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// checkPod refuses a pod that its sidecars have made invalid, because the API server's
// own error would not name the set. It warns of what new sidecars change for the app.
func (in *injection) checkPod() {
	annotations := in.pod.Get("metadata", "annotations")
	for i := range in.sidecars {
		s := &in.sidecars[i]
		if !s.init && !in.spec.App().Present() {
			in.refuseFor(s, "would leave the pod with no container of its own: give the app's container another name")
		}
		for _, reason := range in.spec.CheckSidecar(s.inPod) {
			in.refuseFor(s, "%s", reason)
		}
		if s.from.kept {
			continue
		}
		for _, warning := range append(in.spec.ResourceWarnings(s.inPod, annotations), in.spec.PortWarnings(s.inPod)...) {
			in.warnAbout(s, "%s", warning)
		}
		if !s.init && ownedByJob(in.pod.Root()) {
			in.warnAbout(s, "keeps a Job's pod from completing for as long as it runs: make it a native sidecar, or give it the variable %s=true", endsWithJobEnv)
		}
	}
	if !podspec.AnnotationsFit(annotations, 0) {
		first := in.revisions[0]
		in.refusef(first.set, "metadata.annotations: with those of SidecarSet %q they pass the limit of %d bytes: shorten the pod's own",
			first.setName, apivalidation.TotalAnnotationSizeLimitB)
	}
}

func ownedByJob(pod *jsondoc.Value) bool {
	for _, owner := range pod.Get("metadata", "ownerReferences").Items() {
		if owner.Has("kind", "Job") && owner.Get("controller").Bool() && strings.HasPrefix(owner.Get("apiVersion").Str(), "batch/") {
			return true
		}
	}
	return false
}
