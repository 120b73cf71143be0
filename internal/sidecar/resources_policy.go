package sidecar

import (
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/sidecar/sizing"
)

// Values of ResourcesPolicy.TargetContainersMode. An empty one sums.
const (
	modeSum = "sum"
	modeMax = "max"
)

// A sizer is a compiled ResourcesPolicy.
type sizer struct {
	targets  *regexp.Regexp
	largest  bool
	formulas []formula
}

// A formula computes one limit or request.
type formula struct {
	list     string // limits or requests
	resource corev1.ResourceName
	text     string
	expr     *sizing.Expr
}

func (f *formula) path(policy *field.Path) *field.Path {
	return policy.Child("resourcesExpr", f.list, string(f.resource))
}

func (e *ResourceExprs) formulas(list string) (found []formula) {
	if e != nil && e.CPU != "" {
		found = append(found, formula{list: list, resource: corev1.ResourceCPU, text: e.CPU})
	}
	if e != nil && e.Memory != "" {
		found = append(found, formula{list: list, resource: corev1.ResourceMemory, text: e.Memory})
	}
	return found
}

// compile returns a sizer with the formulas that parse. It can be used if there is no error.
func (p *ResourcesPolicy) compile(path *field.Path) (*sizer, field.ErrorList) {
	var errs field.ErrorList
	targets, err := compileRegexp(p.TargetContainersNameRegex)
	if err != nil {
		errs = append(errs, field.Invalid(path.Child("targetContainersNameRegex"), p.TargetContainersNameRegex, err.Error()))
	}
	compiled := &sizer{targets: targets, largest: p.TargetContainersMode == modeMax}
	for _, f := range append(p.ResourcesExpr.Limits.formulas("limits"), p.ResourcesExpr.Requests.formulas("requests")...) {
		if f.expr, err = sizing.Parse(f.text, f.resource); err != nil {
			errs = append(errs, field.Invalid(f.path(path), f.text, err.Error()))
			continue
		}
		compiled.formulas = append(compiled.formulas, f)
	}
	return compiled, errs
}

// size sets a sidecar's requests and limits from those of the pod's own containers that the policy targets.
func (s *sizer) size(resources *corev1.ResourceRequirements, pod podspec.Pod) error {
	var targets []podspec.Container
	for c := range pod.OwnContainers {
		// The API server has yet to refuse an overlong name, and matching one is costly.
		if name := c.Get("name").Text(); c.Runs() && len(name) <= validation.DNS1123LabelMaxLength && s.targets.Match(name) {
			targets = append(targets, c)
		}
	}
	if len(targets) == 0 {
		return fmt.Errorf("no container of the pod matches targetContainersNameRegex `%s`", s.targets)
	}
	for _, f := range s.formulas {
		amount, bounded, err := s.amount(targets, pod, f)
		if err != nil {
			return err
		}
		if !bounded {
			continue
		}
		result, err := f.expr.Eval(amount)
		if err != nil {
			return fmt.Errorf("resourcesExpr.%s.%s `%s` %w (%s is %s)", f.list, f.resource, f.text, err, f.resource, &amount)
		}
		setAmount(resources, f.list, f.resource, result)
	}
	return nil
}

// amount returns the value of a formula's variable. The pod-level value stands in for
// the targets' if any of them lacks a limit, or all of them lack a request. With
// no pod-level value either, the limit is unbounded and the request is 0.
func (s *sizer) amount(targets []podspec.Container, pod podspec.Pod, f formula) (total resource.Quantity, bounded bool, _ error) {
	var values []*jsondoc.Value
	for _, target := range targets {
		if value := target.Get("resources", f.list, string(f.resource)); value.Present() {
			values = append(values, value)
		}
	}
	unbounded := f.list == "limits" && len(values) < len(targets)
	if ofPod := pod.Spec.Get("resources", f.list, string(f.resource)); ofPod.Present() && (unbounded || len(values) == 0) {
		values = []*jsondoc.Value{ofPod}
	} else if unbounded {
		return total, false, nil
	}
	for _, value := range values {
		quantity, err := podspec.QuantityOf(value)
		if err != nil {
			return total, false, fmt.Errorf("%s.%s of %.80s in the pod %w", f.list, f.resource, value.Raw(), err)
		}
		if !s.largest {
			total.Add(quantity)
		} else if quantity.Cmp(total) > 0 {
			total = quantity
		}
	}
	return total, true, nil
}
