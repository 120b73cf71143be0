package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// An Explanation says which rules apply to one object, and why.
type Explanation struct {
	*Result
	Findings []feature.Finding
	// Unknown holds a sentence for each feature whose rules the user may not read.
	Unknown []string
	// Pod explains the pod that a workload's template would make.
	Pod *Explanation
}

// Effect is what would become of the live object, by a file or by a controller.
func (e *Explanation) Effect() feature.Effect {
	if e.Removed {
		return feature.Deleted
	}
	effect := feature.Kept
	if e.Changed() {
		effect = feature.Rewritten
	}
	for _, f := range e.Findings {
		effect = max(effect, f.Effect)
	}
	return effect
}

// Explain explains results and the objects made for them. It leaves out objects
// that Graft never acts on.
func (c *Cluster) Explain(ctx context.Context, results []*Result) ([]*Explanation, error) {
	var all []*Explanation
	for _, r := range Flatten(results) {
		e, err := c.explain(ctx, r)
		if err == nil {
			err = c.explainPod(ctx, e)
		}
		if err != nil {
			return nil, err
		}
		if c.isRelevant(e) {
			all = append(all, e)
		}
	}
	return all, nil
}

func (c *Cluster) explainPod(ctx context.Context, workload *Explanation) error {
	made, err := c.PodOf(ctx, workload.Result)
	if made == nil {
		return err
	}
	pod, err := c.explain(ctx, made)
	if err != nil || len(pod.Findings) == 0 && len(pod.Unknown) == 0 && len(pod.Warnings) == 0 && pod.Err == nil {
		return err
	}
	// A finding that holds for both the workload and its pod is printed once, under the pod.
	said := map[[2]string]bool{}
	for _, f := range pod.Findings {
		said[[2]string{f.Rule, f.Summary}] = true
	}
	workload.Findings = slices.DeleteFunc(workload.Findings, func(f feature.Finding) bool { return said[[2]string{f.Rule, f.Summary}] })
	workload.Pod = pod
	return nil
}

func (c *Cluster) isRelevant(e *Explanation) bool {
	return e.asked || e.kind.admitted() || e.Err != nil || e.Pod != nil ||
		slices.ContainsFunc(e.Findings, func(f feature.Finding) bool { return f.Applies }) ||
		c.live != nil && e.kind != nil && e.Changed()
}

func (c *Cluster) explain(ctx context.Context, r *Result) (*Explanation, error) {
	e := &Explanation{Result: r}
	if r.Err != nil || r.Removed {
		return e, nil
	}
	if r.kind.admitted() && r.stage() == pods && c.exempt(r) {
		e.Findings = []feature.Finding{{Rule: "namespace/" + r.Key.Namespace, Summary: "Graft is never called for pods in this namespace"}}
		return e, nil
	}
	// A rule is explained as it would be stored. A pod or workload is explained before the mutators change it.
	subject := r.Submitted.Value()
	if r.stage() < workloads {
		subject = c.asStored(r)
	}
	for _, f := range c.features {
		if err := kube.Recover(func() error { return c.explainFeature(ctx, f, subject, e) }); err != nil {
			return nil, fmt.Errorf("explain %s: %w", r, err)
		}
	}
	return e, nil
}

// explainFeature adds one feature's findings to e. If the user may not read the
// feature's rules, it says so instead, because the feature would say that there are none.
func (c *Cluster) explainFeature(ctx context.Context, f filledFeature, subject *jsondoc.Value, e *Explanation) error {
	findings, err := f.Explain(ctx, subject)
	if err != nil {
		return err
	}
	forbidden := c.forbiddenRules(f)
	if len(forbidden) == 0 {
		e.Findings = append(e.Findings, findings...)
		if !c.isInstalled(f) && slices.ContainsFunc(findings, func(f feature.Finding) bool { return f.Applies }) {
			c.notInstalled[f.Name()] = true
		}
		return nil
	}
	injectable := slices.Contains(f.forbidden, sidecar.Resource) && kube.Pods.Holds(subject)
	if injectable {
		for _, running := range sidecar.RunningIn(subject) {
			summary := fmt.Sprintf("has injected revision %s (%s)", cmp.Or(running.Revision, "unknown"), running.Containers)
			e.Findings = append(e.Findings, feature.Finding{Rule: "sidecarset/" + running.Set, Applies: true, Summary: summary})
		}
	}
	if injectable || len(findings) > 0 {
		e.Unknown = append(e.Unknown, fmt.Sprintf("%s: cannot tell: not allowed to list %s", f.Name(), strings.Join(forbidden, ", ")))
	}
	return nil
}
