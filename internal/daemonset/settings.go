package daemonset

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	strategyAnnotation = "apps.openyurt.io/update-strategy"
	budgetAnnotation   = "apps.openyurt.io/max-unavailable"
)

// A strategy is what Graft does about outdated pods. The zero value is nothing.
type strategy string

const (
	rolling strategy = "AdvancedRollingUpdate"
	ota     strategy = "OTA"
)

// settings are what a DaemonSet's annotations ask for.
type settings struct {
	strategy strategy
	budget   budget
	warnings []string // each names its annotation and the fix
}

// readSettings chooses no strategy unless everything that the strategy depends on is right.
func readSettings(annotations map[string]string, updateType string) settings {
	s := settings{budget: defaultBudget}
	if name, ok := annotations[strategyAnnotation]; ok {
		s.strategy = parseStrategy(name)
		if s.strategy == "" {
			s.warnf("%s: %.40q is unknown and does nothing; use %s or %s", strategyAnnotation, name, rolling, ota)
		} else if updateType != "OnDelete" {
			s.strategy = ""
			s.warnf("%s does nothing until spec.updateStrategy.type is OnDelete", strategyAnnotation)
		}
	}
	if text, ok := annotations[budgetAnnotation]; ok {
		if s.budget, ok = parseBudget(text); !ok {
			s.warnf("%s: %.40q is not a count (2) or a percentage (10%%), so Graft deletes no pod", budgetAnnotation, text)
			if s.strategy == rolling {
				s.strategy = ""
			}
		}
	}
	return s
}

// optsIn reports whether the annotations ask for something, rightly or by mistake.
func (s *settings) optsIn() bool { return s.strategy != "" || len(s.warnings) > 0 }

func (s *settings) warnf(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

func parseStrategy(name string) strategy {
	switch {
	case strings.EqualFold(name, string(rolling)), strings.EqualFold(name, "Auto"):
		return rolling
	case strings.EqualFold(name, string(ota)):
		return ota
	}
	return ""
}

// A budget is how many ready nodes may be without an available pod.
type budget struct{ intstr.IntOrString }

var defaultBudget = budget{intstr.FromString("10%")}

func parseBudget(text string) (budget, bool) {
	b := budget{intstr.Parse(text)}
	amount, err := intstr.GetScaledValueFromIntOrPercent(&b.IntOrString, 100, true)
	switch {
	case err != nil || amount < 0:
		return budget{}, false
	case amount == 0:
		return defaultBudget, true
	case b.Type == intstr.String:
		b.StrVal = fmt.Sprintf("%d%%", min(amount, 100))
	}
	return b, true
}

// of resolves the budget for a DaemonSet on this many nodes, rounding up.
func (b budget) of(nodes int) int {
	amount, _ := intstr.GetScaledValueFromIntOrPercent(&b.IntOrString, nodes, true) // parseBudget has checked it
	return amount
}
