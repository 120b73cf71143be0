package tracing

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// A workload is the part of a Deployment, StatefulSet or DaemonSet that
// decisions read. It is never encoded, so what it leaves out is not lost.
type workload struct {
	kind string
	raw  jsondoc.Raw
	// creating is set in the admission of a new workload.
	creating bool

	Metadata struct {
		Name          string            `json:"name"`
		GenerateName  string            `json:"generateName"`
		Namespace     string            `json:"namespace"`
		Labels        map[string]string `json:"labels"`
		Annotations   map[string]string `json:"annotations"`
		ManagedFields json.RawMessage   `json:"managedFields"`
	} `json:"metadata"`
	Spec struct {
		Template struct {
			Metadata struct {
				Labels map[string]string `json:"labels"`
			} `json:"metadata"`
			Spec podSpec `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

type podSpec struct {
	Containers     []corev1.Container            `json:"containers"`
	InitContainers []corev1.Container            `json:"initContainers"`
	Volumes        []corev1.Volume               `json:"volumes"`
	PullSecrets    []corev1.LocalObjectReference `json:"imagePullSecrets"`
	HostNetwork    bool                          `json:"hostNetwork"`
}

// maxPodEntries bounds the memory that decoding takes. Each entry takes hundreds of bytes, even `{}`.
const maxPodEntries = 2048

func decodeWorkload(kind, namespace string, encoded []byte) (*workload, error) {
	obj, err := jsondoc.Parse(encoded)
	if err != nil {
		return nil, err
	}
	for _, list := range []string{"containers", "initContainers", "volumes"} {
		if len(obj.Get(podPath(list)...).Items()) > maxPodEntries {
			return nil, fmt.Errorf("spec.template.spec.%s has more than %d entries", list, maxPodEntries)
		}
	}
	w := &workload{kind: kind, raw: encoded}
	if err := podspec.Decode(obj, w); err != nil {
		return nil, err
	}
	w.Metadata.Namespace = namespace
	return w, nil
}

func (w *workload) pod() *podSpec { return &w.Spec.Template.Spec }

func (w *workload) sameTemplate(other *workload) bool {
	return equality.Semantic.DeepEqual(w.Spec.Template, other.Spec.Template)
}

// marked reports whether a container named jaeger-agent would be Graft's.
func (w *workload) marked() bool {
	_, labelled := w.Metadata.Labels[injectedKey]
	return labelled || w.Metadata.Annotations[recordKey] != ""
}

// agent returns the container named jaeger-agent, whoever added it.
func (w *workload) agent() *corev1.Container { return findContainer(w.pod().Containers, agentName) }

// apps returns the containers other than the agent.
func (w *workload) apps() []corev1.Container {
	return slices.DeleteFunc(slices.Clone(w.pod().Containers), func(c corev1.Container) bool { return c.Name == agentName })
}

// runningContainers returns the containers that run beside the agent: apps and native sidecars.
func (w *workload) runningContainers() []corev1.Container {
	running := w.apps()
	for _, c := range w.pod().InitContainers {
		if podspec.IsNativeSidecar(&c) {
			running = append(running, c)
		}
	}
	return running
}

// serviceName returns the value for JAEGER_SERVICE_NAME, if a pod label gives one.
func (w *workload) serviceName() (string, bool) {
	for _, key := range []string{"app.kubernetes.io/instance", "app.kubernetes.io/name", "app"} {
		if app, ok := w.Spec.Template.Metadata.Labels[key]; ok {
			return app + "." + w.Metadata.Namespace, true
		}
	}
	return "", false
}

// varValue returns what one of appVars would be set to if it were added now.
func (w *workload) varValue(name string) (string, bool) {
	service, ok := w.serviceName()
	if name == propagationVar {
		return "jaeger,b3,w3c", ok
	}
	return service, ok
}

// appsMount reports whether a container other than the agent uses the volume.
func (w *workload) appsMount(volume string) bool {
	return slices.ContainsFunc(slices.Concat(w.apps(), w.pod().InitContainers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume }) ||
			slices.ContainsFunc(c.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.Name == volume })
	})
}

func findContainer(containers []corev1.Container, name string) *corev1.Container {
	for i := range containers {
		if containers[i].Name == name {
			return &containers[i]
		}
	}
	return nil
}

func findVolume(volumes []corev1.Volume, name string) *corev1.Volume {
	for i := range volumes {
		if volumes[i].Name == name {
			return &volumes[i]
		}
	}
	return nil
}
