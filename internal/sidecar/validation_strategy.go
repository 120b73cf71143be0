package sidecar

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *check) checkStrategy(s *UpdateStrategy) {
	oneOf(c, strategyPath.Child("type"), s.Type, RollingUpdate, NotUpdate)
	oneOf(c, strategyPath.Child("podUpdatePolicy"), s.PodUpdatePolicy, InPlaceOnly, InPlaceIfPossible)
	if s.MinReadySeconds < 0 {
		c.invalid(strategyPath.Child("minReadySeconds"), s.MinReadySeconds, "must not be negative")
	}
	if s.Type == NotUpdate {
		if _, err := compileSelector(s.Selector); err != nil {
			c.warnf(strategyPath.Child("selector"), "matches no pod: %v", err)
		}
		return
	}
	c.checkSelector(strategyPath.Child("selector"), s.Selector)
	if s.Selector != nil && *s.Partition != intstr.FromInt32(0) {
		c.invalid(strategyPath.Child("partition"), s.Partition.String(), "cannot be combined with updateStrategy.selector: use one of them")
	}
	c.checkCount(strategyPath.Child("partition"), *s.Partition)
	if n, ok := c.checkCount(strategyPath.Child("maxUnavailable"), *s.MaxUnavailable); ok && n == 0 {
		c.invalid(strategyPath.Child("maxUnavailable"), s.MaxUnavailable.String(), "would upgrade no ready pod: raise it, or set updateStrategy.paused")
	}
	if s.PriorityStrategy != nil {
		c.checkPriority(strategyPath.Child("priorityStrategy"), s.PriorityStrategy)
	}
	seen := map[string]bool{}
	for i, term := range s.ScatterStrategy {
		path := strategyPath.Child("scatterStrategy").Index(i)
		c.required(path.Child("key"), term.Key)
		c.unique(path, term.Key+"="+term.Value, seen)
	}
}

// checkCount returns the number in a count of pods or a percentage, if it is one.
func (c *check) checkCount(path *field.Path, value intstr.IntOrString) (n int, ok bool) {
	n, ok = int(value.IntVal), value.IntVal >= 0
	if value.Type == intstr.String {
		n, ok = percentage(value)
	}
	if !ok {
		c.invalid(path, value.String(), `must be a whole number that is not negative, or a percentage such as "25%"`)
	}
	return n, ok
}

func (c *check) checkPriority(path *field.Path, p *PriorityStrategy) {
	if len(p.WeightPriority) > 0 && len(p.OrderPriority) > 0 {
		c.add(field.Forbidden(path, "give weightPriority or orderPriority, not both"))
	}
	for i, term := range p.WeightPriority {
		at := path.Child("weightPriority").Index(i)
		c.invalid(at.Child("weight"), term.Weight, validation.IsInRange(int(term.Weight), 0, 100)...)
		c.checkSelector(at.Child("matchSelector"), &term.MatchSelector)
	}
	for i, term := range p.OrderPriority {
		c.required(path.Child("orderPriority").Index(i).Child("orderedKey"), term.OrderedKey)
	}
}
