package preview

import (
	"context"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

// PodOf admits the pod that a workload's template would make: for a
// StatefulSet, its first. It returns nil for anything else. Any kind with a pod
// template in the usual place counts as a workload.
func (c *Cluster) PodOf(ctx context.Context, workload *Result) (*Result, error) {
	if workload.Err != nil || workload.Removed {
		return nil, nil
	}
	owner := c.asStored(workload)
	template := owner.Get("spec", "template")
	if workload.Kind.Kind == "CronJob" {
		template = owner.Get("spec", "jobTemplate", "spec", "template")
	}
	if !template.Get("spec", "containers").Present() {
		return nil, nil
	}
	pod := jsondoc.Edit(jsondoc.Raw(`{"apiVersion":"v1","kind":"Pod"}`).Value())
	pod.Set(jsondoc.Path{"metadata", "namespace"}, jsondoc.String(workload.Key.Namespace))
	for _, path := range []jsondoc.Path{{"metadata", "labels"}, {"metadata", "annotations"}, {"metadata", "finalizers"}, {"spec"}} {
		if part := template.Get(path...); part.Present() {
			pod.Set(path, part.Raw())
		}
	}
	identify(pod, workload, owner)

	r := c.newResult("made for "+workload.String(), pod.Raw())
	c.check(r)
	if r.Err == nil {
		if err := c.ensureNamespace(ctx, r.Key.Namespace); err != nil {
			return nil, err
		}
		c.admit(ctx, r, nil)
	}
	return r, nil
}

// identify gives a pod the name, owner and labels that its workload's controller would.
func identify(pod *jsondoc.Doc, workload *Result, owner *jsondoc.Value) {
	meta, name := jsondoc.Path{"metadata"}, workload.Key.Name
	if name == "" {
		name = owner.Get("metadata", "generateName").Str()
	}
	pod.Set(meta.Key("generateName"), jsondoc.String(name+"-"))
	switch workload.Kind.Kind {
	case "Deployment", "CronJob":
		return // their pods belong to an object in between, whose name is generated
	case "Job":
		pod.Set(meta.Key("labels", "job-name"), jsondoc.String(name))
		pod.Set(meta.Key("labels", "batch.kubernetes.io/job-name"), jsondoc.String(name))
	case "StatefulSet":
		identifyStateful(pod, name, owner.Get("spec"))
	}
	pod.Set(meta.Key("ownerReferences"), jsondoc.Encode([]metav1.OwnerReference{{
		APIVersion: workload.Kind.GroupVersion().String(), Kind: workload.Kind.Kind, Name: name,
		UID: types.UID(owner.Get("metadata", "uid").Str()), Controller: new(true), BlockOwnerDeletion: new(true),
	}}))
}

func identifyStateful(pod *jsondoc.Doc, set string, spec *jsondoc.Value) {
	ordinal := strconv.FormatInt(spec.Get("ordinals", "start").Int(), 10)
	name := set + "-" + ordinal
	pod.Set(jsondoc.Path{"metadata", "name"}, jsondoc.String(name))
	pod.Set(jsondoc.Path{"metadata", "labels", appsv1.StatefulSetPodNameLabel}, jsondoc.String(name))
	pod.Set(jsondoc.Path{"metadata", "labels", appsv1.PodIndexLabel}, jsondoc.String(ordinal))
	pod.Set(jsondoc.Path{"spec", "hostname"}, jsondoc.String(name))
	if service := spec.Get("serviceName").Str(); service != "" {
		pod.Set(jsondoc.Path{"spec", "subdomain"}, jsondoc.String(service))
	}
	volumes := jsondoc.Path{"spec", "volumes"}
	for i, claim := range spec.Get("volumeClaimTemplates").Items() {
		volume := corev1.Volume{Name: claim.Get("metadata", "name").Str()}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: volume.Name + "-" + name}
		if own := pod.Get(volumes...).IndexOf("name", volume.Name); own >= i {
			pod.Remove(volumes.Index(own))
		}
		pod.Insert(volumes, i, jsondoc.Encode(volume))
	}
}
