package daemonset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	noRevision = "no ControllerRevision holds the present template yet, so no pod is judged outdated"
	// namesInExplanation is how many nodes of each state an explanation names.
	namesInExplanation = 200
)

// Explain says where the rollout of a DaemonSet stands, or the part that one of its pods has in it.
func (f *Feature) Explain(_ context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	switch {
	case kube.DaemonSets.Holds(obj):
		ds := decodeDaemonSet(obj)
		if stored, ok := f.daemonSets.Get(ds.Key()); ok && ds.UID == "" {
			ds.id = stored.id // a manifest has no UID
		}
		return []feature.Finding{f.explain(ds, explainRollout)}, nil
	case kube.Pods.Holds(obj):
		p, ok := decodePod(kube.KeyOf(obj), obj)
		if !ok || p.ofJob || p.node == noNode {
			return nil, nil
		}
		if ds, ok := f.daemonSets.Get(p.ownerKey()); ok && ds.id == p.traits().owner {
			return []feature.Finding{f.explain(ds, func(v *view) (string, []string) { return explainPod(v, p) })}, nil
		}
	}
	return nil, nil
}

func (f *Feature) explain(ds *daemonSet, describe func(*view) (summary string, details []string)) feature.Finding {
	finding := feature.Finding{Rule: strategyAnnotation}
	switch {
	case ds.Deleting:
		finding.Summary = "the DaemonSet is being deleted"
	case ds.strategy == "" && len(ds.warnings) > 0:
		finding.Summary = strings.TrimLeft(strings.TrimPrefix(ds.warnings[0], finding.Rule), ": ")
		finding.Details = ds.warnings[1:]
	case ds.strategy == "":
		finding.Summary = "the DaemonSet does not have this annotation"
	default:
		summary, details := noRevision, []string(nil)
		if v := f.viewOf(ds, nil); v.hash != "" {
			summary, details = describe(v)
		}
		finding.Applies, finding.Summary = true, fmt.Sprintf("%s: %s", ds.strategy, summary)
		finding.Details = slices.Concat(details, ds.warnings)
	}
	return finding
}

func explainRollout(v *view) (summary string, details []string) {
	p := planRollout(v)
	details = []string{"the present template is revision " + v.hash}
	if v.ds.strategy == ota {
		details = append(details, "a node is updated when someone deletes its pod")
	} else {
		details = append(details, p.budgetUse())
	}
	for _, next := range p.replace {
		details = append(details, fmt.Sprintf("%s is deleted next", next))
	}
	return p.summary(namesInExplanation), details
}

func (p *plan) budgetUse() string {
	text := fmt.Sprintf("ready nodes without an available pod: %d", p.down-len(p.nodes[cutOff]))
	if len(p.nodes[cutOff]) > 0 {
		text += fmt.Sprintf("; offline nodes that keep their place: %d", len(p.nodes[cutOff]))
	}
	return fmt.Sprintf("%s; the budget is %d", text, p.budget)
}

func explainPod(v *view, old *pod) (summary string, details []string) {
	if v.isCurrent(old) {
		return "the pod is current, at revision " + v.hash, nil
	}
	p := planRollout(v)
	details = []string{fmt.Sprintf("it is of revision %s, and the present template is %s", old.traits().hash, v.hash)}
	isIn := func(s nodeState) bool { return slices.Contains(p.nodes[s], old.node.Value()) }
	switch {
	case old.Deleting:
		summary = "is being deleted"
	case v.ds.strategy == ota:
		summary = "stays until someone deletes it"
	case slices.ContainsFunc(p.replace, func(next *pod) bool { return next.UID == old.UID }):
		summary = "is deleted next"
	case isIn(offline), isIn(cutOff):
		summary = fmt.Sprintf("waits for node %s to be ready", old.node.Value())
	case isIn(severalPods):
		summary = fmt.Sprintf("waits until it is the only one on node %s", old.node.Value())
	case isIn(unschedulable):
		summary = fmt.Sprintf("stays, because a taint or a selector would keep a new one off node %s", old.node.Value())
	default:
		summary, details = "waits for its turn", append(details, p.budgetUse())
	}
	return "the pod is outdated, and " + summary, details
}
