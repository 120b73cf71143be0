package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
)

// check finds the first of the faults that can be seen without an API server.
func (p parts) check() *problem {
	if *p.replicas < 0 {
		return &problem{replicasPath, "must be 0 or more"}
	}
	if bad := checkMetadata(jsondoc.Path{"metadata"}, p.meta.Labels, p.meta.Annotations); bad != nil {
		return bad
	}
	if bad := checkMetadata(jsondoc.Path{"spec", "template", "metadata"}, p.pod.Labels, p.pod.Annotations); bad != nil {
		return bad
	}
	if bad := checkLabels(podSpec.Key("nodeSelector"), p.pod.Spec.NodeSelector); bad != nil {
		return bad
	}
	selector, err := metav1.LabelSelectorAsSelector(p.selector)
	if err != nil {
		return &problem{jsondoc.Path{"spec", "selector"}, err.Error()}
	}
	if !selector.Matches(labels.Set(p.pod.Labels)) {
		return &problem{podLabels, fmt.Sprintf("must match the selector (%s)", selector)}
	}
	if len(p.pod.Spec.Containers) == 0 {
		return &problem{podSpec.Key("containers"), "must hold at least one container"}
	}
	names := map[string]bool{}
	if bad := checkContainers(podSpec.Key("containers"), p.pod.Spec.Containers, names); bad != nil {
		return bad
	}
	return checkContainers(podSpec.Key("initContainers"), p.pod.Spec.InitContainers, names)
}

func checkMetadata(path jsondoc.Path, labels, annotations map[string]string) *problem {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if errs := validation.IsQualifiedName(strings.ToLower(key)); len(errs) > 0 {
			return &problem{path.Key("annotations", key), errs[0]}
		}
	}
	if err := apivalidation.ValidateAnnotationsSize(annotations); err != nil {
		return &problem{path.Key("annotations"), err.Error()}
	}
	return checkLabels(path.Key("labels"), labels)
}

func checkLabels(path jsondoc.Path, labels map[string]string) *problem {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if errs := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(labels[key])...); len(errs) > 0 {
			return &problem{path.Key(key), errs[0]}
		}
	}
	return nil
}

func checkContainers(path jsondoc.Path, containers []corev1.Container, names map[string]bool) *problem {
	for i := range containers {
		name, image := containers[i].Name, containers[i].Image
		if errs := validation.IsDNS1123Label(name); len(errs) > 0 {
			return &problem{path.Index(i).Key("name"), errs[0]}
		}
		if names[name] {
			return &problem{path.Index(i).Key("name"), fmt.Sprintf("another container is also named %q", name)}
		}
		names[name] = true
		if image == "" || image != strings.TrimSpace(image) {
			return &problem{path.Index(i).Key("image"), "must name an image, with no space around it"}
		}
	}
	return nil
}
