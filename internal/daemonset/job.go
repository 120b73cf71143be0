package daemonset

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/podspec"
)

// nobody is the user that a puller runs as, unless the template names one other than root.
const nobody = 65534

// newJob returns the Job that pulls, onto p's node, every image that p's replacement will need.
func newJob(in *pullInputs, p *pod, hash string) *podspec.Job {
	spec := corev1.PodSpec{
		NodeName:                     p.node.Value(),
		RestartPolicy:                corev1.RestartPolicyOnFailure,
		OS:                           in.pod.OS,
		RuntimeClassName:             in.pod.RuntimeClassName,
		Tolerations:                  tolerationsOf(&in.pod),
		ServiceAccountName:           in.pod.ServiceAccountName,
		AutomountServiceAccountToken: new(false),
		Containers:                   pullersFor(in),
	}
	for _, secret := range slices.Concat(in.pod.ImagePullSecrets, in.injected.ImagePullSecrets) {
		if !slices.Contains(spec.ImagePullSecrets, secret) {
			spec.ImagePullSecrets = append(spec.ImagePullSecrets, secret)
		}
	}
	addImageVolumes(&spec, slices.Concat(in.pod.Volumes, in.injected.Volumes))
	restrict(&spec, &in.pod)
	retries := int32(1)
	if in.pullerSelected {
		// Injection skips only a pod that cannot start. Its Job fails, but not before
		// the node has reported each image. Without restarts the pod stays to show that.
		for i := range spec.Containers {
			podspec.MakeInert(&spec.Containers[i])
		}
		spec.RestartPolicy, retries = corev1.RestartPolicyNever, 0
	}
	return &podspec.Job{
		TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       p.Namespace,
			Name:            jobName(p, hash),
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: p.Name, UID: p.UID, Controller: new(true)}},
		},
		Spec: podspec.JobSpec{
			ActiveDeadlineSeconds:   600,
			BackoffLimit:            retries,
			TTLSecondsAfterFinished: 30,
			Template:                corev1.PodTemplateSpec{Spec: spec},
		},
	}
}

// pullersFor returns a container that does nothing for each container of the new pod.
func pullersFor(in *pullInputs) []corev1.Container {
	var pullers []corev1.Container
	add := func(prefix string, containers []corev1.Container) {
		for _, c := range containers {
			name := fitName(prefix + c.Name)
			// The container "init-x" and the init container "x" would share a name.
			for slices.ContainsFunc(pullers, func(c corev1.Container) bool { return c.Name == name }) {
				name = withDigest(name)
			}
			pullers = append(pullers, corev1.Container{
				Name: name, Image: c.Image, Command: []string{"true"}, ImagePullPolicy: corev1.PullAlways,
				Resources: corev1.ResourceRequirements{Requests: in.resources, Limits: in.resources},
			})
		}
	}
	add("prepull-", in.pod.Containers)
	add("prepull-init-", in.pod.InitContainers)
	add("prepull-sidecar-", in.injected.Containers)
	return pullers
}

// addImageVolumes mounts the image volumes in the first container. The kubelet
// creates a container only once its volumes are pulled, so its imageID stands for them too.
func addImageVolumes(spec *corev1.PodSpec, volumes []corev1.Volume) {
	for _, volume := range volumes {
		if volume.Image == nil {
			continue
		}
		name := fmt.Sprint("prepull-", len(spec.Volumes))
		source := &corev1.ImageVolumeSource{Reference: volume.Image.Reference, PullPolicy: corev1.PullAlways}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Image: source}})
		spec.Containers[0].VolumeMounts = append(spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name, ReadOnly: true})
	}
}

// restrict makes the pod meet the restricted Pod Security level, whatever the template does.
func restrict(spec, template *corev1.PodSpec) {
	own := cmp.Or(template.SecurityContext, &corev1.PodSecurityContext{})
	first := cmp.Or(template.Containers[0].SecurityContext, &corev1.SecurityContext{})
	if template.OS != nil && template.OS.Name == corev1.Windows {
		// The API server refuses the Linux settings here, and the level asks only for this one.
		spec.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: cmp.Or(first.RunAsNonRoot, own.RunAsNonRoot)}
		return
	}
	user := cmp.Or(first.RunAsUser, own.RunAsUser)
	if user == nil || *user == 0 {
		user = new(int64(nobody))
	}
	spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: user, SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	for i := range spec.Containers {
		spec.Containers[i].SecurityContext = &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}
	}
}

func jobName(p *pod, hash string) string { return fitName(jobPrefix + p.Name + "-" + hash) }

// fitName shortens a name that is too long for a label's value, keeping it distinct.
func fitName(name string) string {
	if len(name) <= validation.DNS1123LabelMaxLength {
		return name
	}
	return withDigest(name)
}

func withDigest(name string) string {
	sum := sha256.Sum256([]byte(name))
	suffix := "-" + hex.EncodeToString(sum[:5])
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength-len(suffix))], "-.") + suffix
}
