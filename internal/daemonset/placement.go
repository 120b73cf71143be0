package daemonset

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// A placement says on which nodes Kubernetes creates a DaemonSet's pods.
type placement struct {
	nodeName    string
	selector    map[string]string
	affinity    []nodeSelectorTerm // nil if there is none
	tolerations []corev1.Toleration
}

// daemonTolerations are those that Kubernetes adds to every DaemonSet pod.
var daemonTolerations = []corev1.Toleration{
	tolerate(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute),
	tolerate(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute),
	tolerate(corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule),
	tolerate(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule),
	tolerate(corev1.TaintNodePIDPressure, corev1.TaintEffectNoSchedule),
	tolerate(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule),
}

func tolerate(key string, effect corev1.TaintEffect) corev1.Toleration {
	return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
}

// tolerationsOf returns the tolerations that a DaemonSet's pod gets from this template.
func tolerationsOf(spec *corev1.PodSpec) []corev1.Toleration {
	tolerations := slices.Concat(spec.Tolerations, daemonTolerations)
	if spec.HostNetwork {
		tolerations = append(tolerations, tolerate(corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule))
	}
	return tolerations
}

func placementOf(spec *corev1.PodSpec) placement {
	p := placement{nodeName: spec.NodeName, selector: spec.NodeSelector, tolerations: tolerationsOf(spec)}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		p.affinity = compileTerms(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms)
	}
	return p
}

// admits reports whether Kubernetes would create a pod on n if n had none.
func (p *placement) admits(n *node) bool {
	if n == nil || p.nodeName != "" && p.nodeName != n.name.Value() {
		return false
	}
	for key, want := range p.selector {
		if value, ok := n.labels.Lookup(key); !ok || value != want {
			return false
		}
	}
	if p.affinity != nil && !slices.ContainsFunc(p.affinity, n.matches) {
		return false
	}
	return !slices.ContainsFunc(n.taints, p.repelledBy)
}

func (p *placement) repelledBy(taint corev1.Taint) bool {
	return taint.Effect != corev1.TaintEffectPreferNoSchedule &&
		!slices.ContainsFunc(p.tolerations, func(t corev1.Toleration) bool { return tolerates(t, taint) })
}

func tolerates(t corev1.Toleration, taint corev1.Taint) bool {
	if t.Effect != "" && t.Effect != taint.Effect || t.Key != "" && t.Key != taint.Key {
		return false
	}
	switch t.Operator {
	case corev1.TolerationOpExists:
		return true
	case corev1.TolerationOpGt:
		return compareNumbers(taint.Value, t.Value) > 0
	case corev1.TolerationOpLt:
		return compareNumbers(taint.Value, t.Value) < 0
	default:
		return t.Value == taint.Value
	}
}

type nodeSelectorTerm struct {
	labels labels.Selector
	names  []corev1.NodeSelectorRequirement // metadata.name is the only field that a term can select on
}

var operators = map[corev1.NodeSelectorOperator]selection.Operator{
	corev1.NodeSelectorOpIn: selection.In, corev1.NodeSelectorOpNotIn: selection.NotIn,
	corev1.NodeSelectorOpExists: selection.Exists, corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	corev1.NodeSelectorOpGt: selection.GreaterThan, corev1.NodeSelectorOpLt: selection.LessThan,
}

// compileTerms follows the scheduler, for which a term that is empty or invalid matches no node.
func compileTerms(terms []corev1.NodeSelectorTerm) []nodeSelectorTerm {
	compiled := []nodeSelectorTerm{}
	for _, term := range terms {
		var requirements []labels.Requirement
		for _, r := range term.MatchExpressions {
			if requirement, err := labels.NewRequirement(r.Key, operators[r.Operator], r.Values); err == nil {
				requirements = append(requirements, *requirement)
			}
		}
		if len(requirements) == len(term.MatchExpressions) && len(requirements)+len(term.MatchFields) > 0 {
			compiled = append(compiled, nodeSelectorTerm{labels.NewSelector().Add(requirements...), term.MatchFields})
		}
	}
	return compiled
}

func (n *node) matches(term nodeSelectorTerm) bool {
	return term.labels.Matches(n.labels) && !slices.ContainsFunc(term.names, func(r corev1.NodeSelectorRequirement) bool {
		return slices.Contains(r.Values, n.name.Value()) != (r.Operator == corev1.NodeSelectorOpIn)
	})
}

// compareNumbers returns 0, neither greater nor less, unless both are integers.
func compareNumbers(a, b string) int {
	x, errA := strconv.ParseInt(a, 10, 64)
	y, errB := strconv.ParseInt(b, 10, 64)
	if errA != nil || errB != nil {
		return 0
	}
	return cmp.Compare(x, y)
}
