package podspec

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// TemplateOf returns a copy of a workload's pod template, with the volume that the
// StatefulSet controller adds for each claim template.
func TemplateOf(workload *jsondoc.Value) *jsondoc.Value {
	template := jsondoc.Edit(workload.Get("spec", "template").Clone())
	for _, claim := range workload.Get("spec", "volumeClaimTemplates").Items() {
		volume := corev1.Volume{Name: claim.Get("metadata", "name").Str()}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{}
		template.Insert(jsondoc.Path{"spec", "volumes"}, 0, jsondoc.Encode(volume))
	}
	return template.Root()
}
