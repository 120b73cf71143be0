package podspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const standardResources = "cpu, memory, ephemeral-storage or hugepages-SIZE"

// IsHugePages reports whether a resource is huge pages of some size.
func IsHugePages(name string) bool { return strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) }

// isStandardResource reports whether a container can name a resource without a domain.
func isStandardResource(name string) bool {
	return name == "cpu" || name == "memory" || name == "ephemeral-storage" || IsHugePages(name)
}

// isExtendedResource reports whether a resource is a third party's, such as a GPU.
func isExtendedResource(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix)
}

func resourceNames(amounts corev1.ResourceList) (names []string) {
	for name := range amounts {
		names = append(names, string(name))
	}
	slices.Sort(names)
	return names
}

func (v *validator) validateResources(path *field.Path, resources corev1.ResourceRequirements) {
	v.validateAmounts(path.Child("limits"), resources.Limits)
	v.validateAmounts(path.Child("requests"), resources.Requests)
	v.validateClaims(path.Child("claims"), resources.Claims)
	names := slices.Concat(resourceNames(resources.Limits), resourceNames(resources.Requests))
	if slices.ContainsFunc(names, IsHugePages) && !slices.Contains(names, "cpu") && !slices.Contains(names, "memory") {
		v.add(field.Forbidden(path, "hugepages need a request or a limit of cpu or memory too"))
	}
	for _, name := range resourceNames(resources.Requests) {
		request := resources.Requests[corev1.ResourceName(name)]
		switch limit, limited := resources.Limits[corev1.ResourceName(name)]; {
		case limited && request.Cmp(limit) > 0:
			v.invalid(path.Child("requests").Key(name), request.String(), "must not exceed the limit of "+limit.String())
		case (isExtendedResource(name) || IsHugePages(name)) && (!limited || request.Cmp(limit) != 0):
			v.invalid(path.Child("requests").Key(name), request.String(), "cannot be overcommitted: give an equal limit")
		}
	}
}

// validateClaims allows one claim twice only for two different requests in it.
func (v *validator) validateClaims(path *field.Path, claims []corev1.ResourceClaim) {
	for i, claim := range claims {
		v.required(path.Index(i).Child("name"), claim.Name)
		if claim.Request != "" {
			v.validateName(path.Index(i).Child("request"), claim.Request)
		}
		if slices.ContainsFunc(claims[:i], func(other corev1.ResourceClaim) bool {
			return other.Name == claim.Name && (other.Request == claim.Request || other.Request == "" || claim.Request == "")
		}) {
			v.add(field.Duplicate(path.Index(i), claim.Name))
		}
	}
}

func (v *validator) validateAmounts(path *field.Path, amounts corev1.ResourceList) {
	for _, name := range resourceNames(amounts) {
		at, amount := path.Key(name), amounts[corev1.ResourceName(name)]
		switch {
		case isExtendedResource(name) && strings.HasPrefix(name, corev1.DefaultResourceRequestsPrefix):
			v.invalid(at, name, "must not start with "+corev1.DefaultResourceRequestsPrefix)
		case !strings.Contains(name, "/") && !isStandardResource(name):
			v.invalid(at, name, "must have a domain, or be "+standardResources)
		default:
			v.invalid(at, name, validation.IsQualifiedName(name)...)
		}
		if amount.Sign() < 0 {
			v.invalid(at, amount.String(), "must not be negative")
		}
		if isExtendedResource(name) && amount.MilliValue()%1000 != 0 {
			v.invalid(at, amount.String(), "must be a whole number")
		}
		if size, isHugePages := strings.CutPrefix(name, corev1.ResourceHugePagesPrefix); isHugePages {
			page, err := ParseQuantity(size)
			if err != nil || page.Value() <= 0 || page.MilliValue()%1000 != 0 || amount.Value()%page.Value() != 0 {
				v.invalid(at, amount.String(), "must be a multiple of the page size")
			}
		}
	}
}

func (v *validator) validateResizePolicy(path *field.Path, policies []corev1.ContainerResizePolicy) {
	seen := map[string]bool{}
	for i, policy := range policies {
		name, restart := path.Index(i).Child("resourceName"), path.Index(i).Child("restartPolicy")
		v.required(name, string(policy.ResourceName))
		v.unique(name, string(policy.ResourceName), seen)
		oneOf(v, name, policy.ResourceName, corev1.ResourceCPU, corev1.ResourceMemory)
		v.required(restart, string(policy.RestartPolicy))
		oneOf(v, restart, policy.RestartPolicy, corev1.NotRequired, corev1.RestartContainer)
	}
}
