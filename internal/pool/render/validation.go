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
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// validate returns the first problem that can be found without an API server, or nil.
func (p parts) validate() *problem {
	if *p.replicas < 0 {
		return &problem{replicasPath, "must be 0 or more"}
	}
	if bad := validateMetadata(jsondoc.Path{"metadata"}, p.meta.Labels, p.meta.Annotations); bad != nil {
		return bad
	}
	if bad := validateMetadata(jsondoc.Path{"spec", "template", "metadata"}, p.pod.Labels, p.pod.Annotations); bad != nil {
		return bad
	}
	if bad := validateLabels(podSpec.Key("nodeSelector"), p.pod.Spec.NodeSelector); bad != nil {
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
	return validateContainers(&p.pod.Spec)
}

func validateMetadata(path jsondoc.Path, labels, annotations map[string]string) *problem {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if errs := validation.IsQualifiedName(strings.ToLower(key)); len(errs) > 0 {
			return &problem{path.Key("annotations", key), errs[0]}
		}
	}
	if err := apivalidation.ValidateAnnotationsSize(annotations); err != nil {
		return &problem{path.Key("annotations"), err.Error()}
	}
	return validateLabels(path.Key("labels"), labels)
}

func validateLabels(path jsondoc.Path, labels map[string]string) *problem {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if errs := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(labels[key])...); len(errs) > 0 {
			return &problem{path.Key(key), errs[0]}
		}
	}
	return nil
}

// validateContainers applies the API server's rules for containers and volumes.
func validateContainers(pod *corev1.PodSpec) *problem {
	path, names := field.NewPath(podSpec.String()), map[string]bool{}
	errs := podspec.ValidateVolumes(pod.Volumes, path.Child("volumes"))
	validate := func(list string, containers []corev1.Container, init bool) {
		for i := range containers {
			container, at := &containers[i], path.Child(list).Index(i)
			errs = append(errs, podspec.ValidateContainer(container, at, podspec.ContainerOptions{Init: init, Volumes: pod.Volumes})...)
			if names[container.Name] {
				errs = append(errs, field.Invalid(at.Child("name"), container.Name, "another container has this name"))
			}
			names[container.Name] = true
		}
	}
	validate("containers", pod.Containers, false)
	validate("initContainers", pod.InitContainers, true)
	if len(errs) == 0 {
		return nil
	}
	steps := strings.FieldsFunc(errs[0].Field, func(c rune) bool { return strings.ContainsRune(".[]", c) })
	return &problem{steps, errs[0].ErrorBody()}
}
