package tracing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// ruleName stands for the feature in a finding that is about no one instance.
const ruleName = "tracing"

// Explain describes a workload, a Namespace or a Jaeger instance. For a pod that
// has the inject annotation, it says that the annotation has no effect there.
func (f *Feature) Explain(ctx context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	switch {
	case kube.Namespaces.Holds(obj):
		return []feature.Finding{f.explainNamespace(obj)}, nil
	case jaegers.Holds(obj):
		return []feature.Finding{f.explainInstance(obj)}, nil
	case kube.Pods.Holds(obj) && injectValue(obj) != "":
		return []feature.Finding{{Rule: ruleName, Summary: misplaced("a pod")}}, nil
	case slices.ContainsFunc(workloadKinds, func(r kube.Resource) bool { return r.Holds(obj) }):
		finding, err := f.explainWorkload(ctx, obj)
		return []feature.Finding{finding}, err
	}
	return nil, nil
}

func misplaced(where string) string {
	return fmt.Sprintf("the annotation %s has no effect on %s; put it in the workload's own metadata", injectKey, where)
}

func (f *Feature) explainWorkload(ctx context.Context, obj *jsondoc.Value) (feature.Finding, error) {
	d, err := f.decideStored(ctx, obj.Get("kind").Str(), obj, f.cachedNamespace(kube.KeyOf(obj).Namespace))
	if err != nil {
		return feature.Finding{}, fmt.Errorf("read %s: %w", kube.KeyOf(obj), err)
	}
	finding := feature.Finding{Rule: ruleName, Applies: d.instance != "", Summary: d.summary(kube.IdentityOf(obj).UID != ""), Details: d.reasons}
	if d.instance != "" {
		finding.Rule = "jaeger/" + nameIn(d.instance)
	}
	for _, w := range d.warnings {
		finding.Details = append(finding.Details, "warning: "+w.text)
	}
	if injectValue(obj.Get("spec", "template")) != "" {
		finding.Details = append(finding.Details, "warning: "+misplaced("the pod template"))
	}
	for _, text := range describeEdits(d.edits) {
		finding.Details = append(finding.Details, "would "+text)
	}
	finding.Details = slices.DeleteFunc(finding.Details, func(detail string) bool {
		return strings.HasSuffix(finding.Summary, strings.TrimPrefix(detail, "warning: "))
	})
	return finding, nil
}

// summary says what would happen. Only a workload that is stored has pods for an injection to replace.
func (d decision) summary(stored bool) string {
	effect := "the pod template stays as it is, so no pod restarts"
	if slices.ContainsFunc(d.edits, edit.changesTemplate) {
		effect = "the pod template changes, so its pods are replaced"
	}
	switch {
	case d.action == actInject && stored:
		return "gets a sidecar that reports to " + d.instance + "; " + effect
	case d.action == actInject:
		return "gets a sidecar that reports to " + d.instance
	case d.action == actAdopt:
		return "the sidecar of jaeger-operator would be adopted, reporting to " + d.instance + "; " + effect
	case d.action == actUpdate:
		return "its sidecar would be updated, reporting to " + d.instance + "; " + effect
	case d.action == actRemove:
		return "its sidecar would be removed; " + effect
	case d.instance != "":
		return "has a sidecar that reports to " + d.instance + "; nothing would change"
	case len(d.warnings) > 0:
		return "no sidecar: " + d.warnings[0].text
	}
	return "no sidecar: " + d.reasons[len(d.reasons)-1]
}

func (f *Feature) explainNamespace(obj *jsondoc.Value) feature.Finding {
	name, value := kube.KeyOf(obj).Name, injectValue(obj)
	instances := *f.index.Load()
	want := choose(kindDeployment, "", value)
	finding := feature.Finding{Rule: ruleName}
	const subject = "a Deployment with no annotation of its own gets "
	switch found := instances.resolve(want, name, binding{}); {
	case value == "":
		finding.Summary = subject + "no sidecar: the Namespace has no annotation " + injectKey
	case want.Mode == tenancy.Off:
		finding.Summary = subject + "no sidecar: " + want.Reason
	case found.instance == nil:
		finding.Summary, finding.Details = subject+"no sidecar: "+found.reason, []string{want.Reason}
	case found.instance.problem != "":
		finding.Summary, finding.Details = subject+"no sidecar: "+found.instance.unusable(), []string{want.Reason}
	default:
		finding = feature.Finding{
			Rule: "jaeger/" + found.instance.Name, Applies: true,
			Summary: subject + "a sidecar that reports to " + found.instance.key(),
			Details: []string{want.Reason, found.String()},
		}
	}
	var lines []string
	f.eachWorkload(func(t target, s workloadSummary, _ string) {
		if t.key.Namespace == name && s.concerned(t.resource.Kind, value) {
			lines = append(lines, f.forecastFor(t, s, value, instances).String())
		}
	})
	finding.Details = append(finding.Details, firstSorted(lines)...)
	return finding
}

func (f *Feature) explainInstance(obj *jsondoc.Value) feature.Finding {
	in := readInstance(obj)
	var lines []string
	users := 0
	for _, use := range f.usesOf(in) {
		lines = append(lines, use.String())
		if use.instance == in {
			users++
		}
	}
	finding := feature.Finding{Rule: "jaeger/" + in.Name, Applies: users > 0, Summary: fmt.Sprintf("workloads that choose this instance: %d", users)}
	if in.problem != "" {
		finding.Applies, finding.Summary = false, in.problemText()
	} else {
		finding.Details = in.describe(f.defaultImage())
	}
	finding.Details = append(finding.Details, firstSorted(lines)...)
	return finding
}

// describe is for a valid instance that has its spec.
func (in *instance) describe(defaultImage string) []string {
	spec, _ := decodeAgent(in.spec)
	agent := spec.render(in.Key(), &workload{}, "", defaultImage).container
	details := []string{"the agent's image is " + agent.Image}
	for _, arg := range agent.Args {
		if address, ok := strings.CutPrefix(arg, "--"+collectorFlag+"="); ok {
			details = append(details, "the agent reports to "+address)
		}
	}
	if in.scope.Restricted() {
		details = append(details, "it serves only its own namespace, because of its annotation "+tenancy.ScopeAnnotation)
	}
	if in.Deleting {
		details = append(details, "it is being deleted, so it is not newly injected")
	}
	if len(in.ignored) > 0 {
		details = append(details, "warning: "+in.ignoredText())
	}
	return details
}

func firstSorted(lines []string) []string {
	const most = 20
	slices.Sort(lines)
	if len(lines) > most {
		return append(lines[:most], fmt.Sprintf("and %d more workloads", len(lines)-most))
	}
	return lines
}
