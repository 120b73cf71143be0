package sidecar

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// ResourcesAnnotationPrefix, followed by a sidecar's name, is the pod annotation
// whose requests and limits replace those that the set gives that sidecar.
const ResourcesAnnotationPrefix = "resources.graft.dev/"

// SidecarResources returns the resources that injecting the set as it is would give
// each sidecar of a pod, by container name. Of the pod it reads the annotations with
// ResourcesAnnotationPrefix, spec.resources, and the name, restartPolicy and resources
// of the containers that are not marked as injected.
func (s *Set) SidecarResources(pod *jsondoc.Value) (map[string]corev1.ResourceRequirements, error) {
	if s.Err != nil {
		return nil, s.Err
	}
	return s.latest().sidecarResources(pod)
}

// SidecarResources is that of the set which the revision records.
func (r *Revision) SidecarResources(pod *jsondoc.Value) (map[string]corev1.ResourceRequirements, error) {
	compiled, err := r.compiled()
	if err != nil {
		return nil, err
	}
	return compiled.sidecarResources(pod)
}

func (r *compiledRevision) sidecarResources(pod *jsondoc.Value) (map[string]corev1.ResourceRequirements, error) {
	spec := podspec.Pod{Spec: pod.Get("spec")}
	for c := range spec.Containers {
		if isInjected(c.Value) {
			spec.Sidecars = append(spec.Sidecars, c)
		}
	}
	all := map[string]corev1.ResourceRequirements{}
	for _, s := range r.sidecars {
		resources := *s.spec.Resources.DeepCopy()
		if _, err := s.computeResources(&resources, s.sizer, spec, pod.Get("metadata", "annotations")); err != nil {
			return nil, fmt.Errorf("sidecar %q %w", s.name, err)
		}
		all[s.name] = resources
	}
	return all, nil
}

// setResources writes the requests and limits of a sidecar, if they depend on the pod.
func (in *injection) setResources(s *podSidecar) {
	annotations, sizer := in.pod.Get("metadata", "annotations"), s.sizer
	if s.from.kept {
		sizer = nil
	}
	if sizer == nil && !annotations.Get(s.resourcesKey).Present() && !in.spec.Spec.Get("resources", "limits").Present() {
		return
	}
	var resources corev1.ResourceRequirements
	if err := podspec.Decode(s.inPod.Get("resources"), &resources); err != nil {
		in.refuseFor(s, "has malformed resources: %v", err)
		return
	}
	warnings, err := s.computeResources(&resources, sizer, in.spec, annotations)
	if err != nil {
		in.refuseFor(s, "%v", err)
		return
	}
	for _, warning := range warnings {
		in.warnAbout(s, "%s", warning)
	}
	if len(resources.Limits) > 0 {
		in.pod.Set(in.pathIn(s, "resources", "limits"), jsondoc.Encode(resources.Limits))
	}
	if len(resources.Requests) > 0 {
		in.pod.Set(in.pathIn(s, "resources", "requests"), jsondoc.Encode(resources.Requests))
	}
}

// computeResources changes resources by the sizer, which may be nil, then by the pod's
// annotation, and then to fit the limits. Its warnings and its error are phrases to
// put after the sidecar's name.
func (s *sidecar) computeResources(resources *corev1.ResourceRequirements, sizer *sizer, pod podspec.Pod, annotations *jsondoc.Value) ([]string, error) {
	if sizer != nil {
		if err := sizer.size(resources, pod); err != nil {
			return nil, fmt.Errorf("cannot be sized: %w", err)
		}
	}
	path, text := annotationsPath.Key(s.resourcesKey), annotations.Get(s.resourcesKey).Text()
	errs := overrideResources(resources, text, path)
	warnings := lowerRequests(resources, s.resourcesKey)
	if len(text) > 0 && len(errs) == 0 {
		errs = podspec.ValidateResources(*resources, path)
	}
	if len(errs) > 0 {
		return nil, fmt.Errorf("cannot get the resources in %w", errs[0])
	}
	lowerLimits(resources, pod)
	return warnings, nil
}

// overrideResources sets each request and limit that text, which is JSON or YAML, gives.
func overrideResources(resources *corev1.ResourceRequirements, text []byte, path *field.Path) field.ErrorList {
	const (
		maxLength = 4096
		example   = `write requests and limits, such as {"limits": {"memory": "1Gi"}}`
	)
	if len(text) == 0 {
		return nil
	}
	if len(text) > maxLength {
		return field.ErrorList{field.TooLong(path, "", maxLength)}
	}
	data, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error()+"; "+example)}
	}
	given := jsondoc.Raw(data).Value()
	if given.Present() && given.Kind() != jsondoc.KindObject {
		return field.ErrorList{field.Invalid(path, string(text), example)}
	}
	for list, amounts := range given.Members() {
		if list != "requests" && list != "limits" || amounts.Present() && amounts.Kind() != jsondoc.KindObject {
			return field.ErrorList{field.Invalid(path.Child(list), field.OmitValueType{}, example)}
		}
		for name, value := range amounts.Members() {
			amount, err := podspec.QuantityOf(value)
			if err != nil {
				return field.ErrorList{field.Invalid(path.Child(list, name), value.Raw(), err.Error())}
			}
			amount.RoundUp(resource.Milli)
			setAmount(resources, list, corev1.ResourceName(name), amount)
		}
	}
	return nil
}

// setAmount sets one resource in the list called "limits" or "requests".
func setAmount(resources *corev1.ResourceRequirements, list string, name corev1.ResourceName, amount resource.Quantity) {
	amounts := &resources.Requests
	if list == "limits" {
		amounts = &resources.Limits
	}
	if *amounts == nil {
		*amounts = corev1.ResourceList{}
	}
	(*amounts)[name] = amount
}

// lowerRequests lowers each request that is above its limit, and returns a warning for each.
func lowerRequests(resources *corev1.ResourceRequirements, annotation string) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(resources.Limits)) {
		limit := resources.Limits[name]
		if request, ok := resources.Requests[name]; ok && request.Cmp(limit) > 0 {
			resources.Requests[name] = limit
			warnings = append(warnings, fmt.Sprintf("has its %s request lowered from %s to its limit of %s: raise the limit in the set, or in the pod annotation %s",
				name, &request, &limit, annotation))
		}
	}
	return warnings
}

// lowerLimits lowers each limit that is above the pod's, which is all that the sidecar
// could have used anyway. It never lowers a request, which defaults to the limit.
func lowerLimits(resources *corev1.ResourceRequirements, pod podspec.Pod) {
	for key, podLimit := range pod.Limits {
		name := corev1.ResourceName(key)
		limit := resources.Limits[name]
		if request, requested := resources.Requests[name]; requested && limit.Cmp(podLimit) > 0 && request.Cmp(podLimit) <= 0 {
			resources.Limits[name] = podLimit
		}
	}
}

// raisePodRequests makes room for the sidecars in the pod-level requests. Often nobody
// wrote those: the API server derives them from the app's containers before it calls us.
func (in *injection) raisePodRequests() {
	raised := in.spec.RequestsToRaise()
	for _, name := range []string{"cpu", "memory"} {
		if total, ok := raised[name]; ok {
			in.pod.Set(jsondoc.Path{"spec", "resources", "requests", name}, jsondoc.String(total.String()))
		}
	}
}

// unusedResourceAnnotations returns a warning for each annotation that names none of the pod's sidecars.
func unusedResourceAnnotations(pod *jsondoc.Value, sidecars []podSidecar) (warnings []Problem) {
	for _, annotation := range pod.Get("metadata", "annotations").Fields() {
		key := annotation.Key()
		name, ours := bytes.CutPrefix(key, []byte(ResourcesAnnotationPrefix))
		if ours && !slices.ContainsFunc(sidecars, func(s podSidecar) bool { return s.spec.Name == string(name) }) {
			warnings = addProblem(warnings, Problem{Message: fmt.Sprintf(
				"metadata.annotations[%s]: has no effect, because no SidecarSet gives this pod a sidecar %q: check the name", key, name)})
		}
	}
	return warnings
}
