package podspec

import (
	"bytes"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

// limitRangerAnnotation marks a pod to which a LimitRange has given defaults.
const limitRangerAnnotation = "kubernetes.io/limit-ranger"

var cpuAndMemory = []string{string(corev1.ResourceCPU), string(corev1.ResourceMemory)}

// ValidateResources is the part of ValidateContainer that covers requests and limits.
func ValidateResources(resources corev1.ResourceRequirements, path *field.Path) field.ErrorList {
	v := &validator{}
	v.validateResources(path, resources)
	return v.errs
}

// amountOf reads a quantity. One that is absent or malformed counts as 0; the API server refuses the latter.
func amountOf(value *jsondoc.Value) resource.Quantity {
	if !value.Present() {
		return resource.Quantity{}
	}
	amount, _ := QuantityOf(value)
	return amount
}

func (c Container) limit(name string) *jsondoc.Value { return c.Get("resources", "limits", name) }

// request returns the request that the API server would store, which defaults to the limit.
func (c Container) request(name string) *jsondoc.Value {
	if request := c.Get("resources", "requests", name); request.Present() {
		return request
	}
	return c.limit(name)
}

// TotalRequest returns the most of a resource that the pod's containers request at one
// time. That is the sum over those that run together, unless a plain init container
// and the native sidecars that start before it need more.
func (p Pod) TotalRequest(name string) resource.Quantity {
	var running, peak resource.Quantity
	for _, item := range p.Spec.Get(ListName(true)).Items() {
		c := Container{item, true}
		request := amountOf(c.request(name))
		request.Add(running)
		if c.Runs() {
			running = request
		} else if request.Cmp(peak) > 0 {
			peak = request
		}
	}
	for _, item := range p.Spec.Get(ListName(false)).Items() {
		running.Add(amountOf(Container{Value: item}.request(name)))
	}
	if peak.Cmp(running) > 0 {
		return peak
	}
	return running
}

// RequestsToRaise returns the new value of each pod-level request that is below
// TotalRequest. It leaves out one that would pass its limit, which CheckSidecar reports.
func (p Pod) RequestsToRaise() (raised map[string]resource.Quantity) {
	for _, name := range cpuAndMemory {
		request, limit := p.Spec.Get("resources", "requests", name), p.Spec.Get("resources", "limits", name)
		if !request.Present() {
			continue
		}
		total := p.TotalRequest(name)
		if total.Cmp(amountOf(request)) <= 0 || limit.Present() && total.Cmp(amountOf(limit)) > 0 {
			continue
		}
		if raised == nil {
			raised = map[string]resource.Quantity{}
		}
		raised[name] = total
	}
	return raised
}

// Limits yields the pod-level limits. A valid pod has them only for cpu, memory and
// a few sizes of huge pages, so it stops after 16, which bounds the work for an invalid one.
func (p Pod) Limits(yield func(name string, limit resource.Quantity) bool) {
	limits := p.Spec.Get("resources", "limits").Fields()
	for _, value := range limits[:min(len(limits), 16)] {
		if value.Present() && !yield(string(value.Key()), amountOf(value)) {
			return
		}
	}
}

func (p Pod) checkPodLimits(c Container, found *problems) {
	const fix = "raise spec.resources.limits of the pod, or give the sidecar less"
	for name, podLimit := range p.Limits {
		request, limit := amountOf(c.request(name)), amountOf(c.limit(name))
		if request.IsZero() && limit.IsZero() {
			continue
		}
		switch total := p.TotalRequest(name); {
		case !request.IsZero() && total.Cmp(podLimit) > 0:
			found.addf("requests %s of %s, which brings the pod's total to %s, above its limit of %s: %s", &request, name, &total, &podLimit, fix)
		case !c.Init && limit.Cmp(podLimit) > 0:
			found.addf("has a %s limit of %s, above the pod's limit of %s: %s", name, &limit, &podLimit, fix)
		}
	}
}

// ResourceWarnings returns a phrase for each thing that a pod loses because a
// sidecar lacks requests or limits which all of the pod's own containers have.
func (p Pod) ResourceWarnings(c Container, annotations *jsondoc.Value) []string {
	podLevel := len(p.Spec.Get("resources", "requests").Fields())+len(p.Spec.Get("resources", "limits").Fields()) > 0
	if podLevel || annotations.Get(limitRangerAnnotation).Present() || !p.App().Present() {
		return nil
	}
	// A LimitRange gives a sidecar its defaults only after injection, so we cannot see them.
	const unless = "unless a LimitRange supplies it"
	var found problems
	if !c.guaranteed() && p.allOwn(Container.guaranteed) {
		found.addf("takes the pod out of the QoS class Guaranteed: give it cpu and memory limits equal to its requests, %s", unless)
	}
	for _, name := range cpuAndMemory {
		measurable := func(c Container) bool { return !c.Runs() || c.request(name).Present() }
		if !measurable(c) && p.allOwn(measurable) {
			found.addf("has no %s request, so an autoscaler cannot compute the pod's utilization: give it one, %s", name, unless)
		}
	}
	return found
}

func (p Pod) allOwn(holds func(Container) bool) bool {
	for c := range p.OwnContainers {
		if !holds(c) {
			return false
		}
	}
	return true
}

func (c Container) guaranteed() bool {
	for _, name := range cpuAndMemory {
		limit, request := c.limit(name), c.request(name)
		if !limit.Present() || limit.Is("0") {
			return false
		}
		if !bytes.Equal(limit.Raw(), request.Raw()) && !amountOf(limit).Equal(amountOf(request)) {
			return false
		}
	}
	return true
}
