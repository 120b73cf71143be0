package sidecar

import (
	"fmt"
	"iter"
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

// compile returns a sizer with the formulas that parse. It can be used if there is no fault.
func (p *ResourcesPolicy) compile(path *field.Path) (*sizer, field.ErrorList) {
	var faults field.ErrorList
	targets, err := compileRegexp(p.TargetContainersNameRegex)
	if err != nil {
		faults = append(faults, field.Invalid(path.Child("targetContainersNameRegex"), p.TargetContainersNameRegex, err.Error()))
	}
	compiled := &sizer{targets: targets, largest: p.TargetContainersMode == modeMax}
	for _, f := range append(p.ResourcesExpr.Limits.formulas("limits"), p.ResourcesExpr.Requests.formulas("requests")...) {
		if f.expr, err = sizing.Parse(f.text, f.resource); err != nil {
			faults = append(faults, field.Invalid(f.path(path), f.text, err.Error()))
			continue
		}
		compiled.formulas = append(compiled.formulas, f)
	}
	return compiled, faults
}

// size writes a sidecar's resources, from those of the candidates that the policy targets.
func (s *sizer) size(sidecar *jsondoc.Doc, candidates iter.Seq[*jsondoc.Value]) error {
	var targets []*jsondoc.Value
	for c := range candidates {
		// The API server has yet to refuse an overlong name, and matching one is costly.
		if name := c.Get("name").Text(); len(name) <= validation.DNS1123LabelMaxLength && s.targets.Match(name) {
			targets = append(targets, c)
		}
	}
	if len(targets) == 0 {
		return fmt.Errorf("no container of the pod matches targetContainersNameRegex `%s`", s.targets)
	}
	for _, f := range s.formulas {
		amount, bounded, err := s.amount(targets, f)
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
		sidecar.Set(jsondoc.Path{"resources", f.list, string(f.resource)}, jsondoc.String(result.String()))
	}
	return nil
}

// amount returns the value of a formula's variable. A target without a limit makes it unbounded.
func (s *sizer) amount(targets []*jsondoc.Value, f formula) (total resource.Quantity, bounded bool, _ error) {
	for _, target := range targets {
		value := target.Get("resources", f.list, string(f.resource))
		if !value.Present() {
			if f.list == "limits" {
				return total, false, nil
			}
			continue
		}
		quantity, err := podspec.QuantityOf(value)
		if err != nil {
			return total, false, fmt.Errorf("%s.%s of container %q %w", f.list, f.resource, target.Get("name").Str(), err)
		}
		if !s.largest {
			total.Add(quantity)
		} else if quantity.Cmp(total) > 0 {
			total = quantity
		}
	}
	return total, true, nil
}
