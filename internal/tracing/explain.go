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

// Explain speaks of workloads, Namespaces and Jaeger instances, and of pods
// that carry the annotation in vain.
func (f *Feature) Explain(_ context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	switch {
	case kube.Namespaces.Holds(obj):
		return []feature.Finding{f.explainNamespace(obj)}, nil
	case jaegers.Holds(obj):
		return []feature.Finding{f.explainInstance(obj)}, nil
	case kube.Pods.Holds(obj) && injectValue(obj) != "":
		return []feature.Finding{{Rule: ruleName, Summary: misplaced("a pod")}}, nil
	case slices.ContainsFunc(workloadKinds, func(r kube.Resource) bool { return r.Holds(obj) }):
		finding, err := f.explainWorkload(obj)
		return []feature.Finding{finding}, err
	}
	return nil, nil
}

func misplaced(where string) string {
	return fmt.Sprintf("the annotation %s has no effect on %s; put it in the workload's own metadata", injectKey, where)
}

func (f *Feature) explainWorkload(obj *jsondoc.Value) (feature.Finding, error) {
	v, err := f.decideStored(obj.Get("kind").Str(), obj, f.cachedNamespace(kube.KeyOf(obj).Namespace))
	if err != nil {
		return feature.Finding{}, fmt.Errorf("read %s: %w", kube.KeyOf(obj), err)
	}
	finding := feature.Finding{Rule: ruleName, Applies: v.instance != nil, Summary: v.summary(kube.IdentityOf(obj).UID != ""), Details: v.reasons}
	if v.instance != nil {
		finding.Rule = "jaeger/" + v.instance.Name
	}
	for _, w := range v.warnings {
		finding.Details = append(finding.Details, "warning: "+w.text)
	}
	if injectValue(obj.Get("spec", "template")) != "" {
		finding.Details = append(finding.Details, "warning: "+misplaced("the pod template"))
	}
	for _, text := range describeEdits(v.edits) {
		finding.Details = append(finding.Details, "would "+text)
	}
	finding.Details = slices.DeleteFunc(finding.Details, func(detail string) bool {
		return strings.HasSuffix(finding.Summary, strings.TrimPrefix(detail, "warning: "))
	})
	return finding, nil
}

// summary says what would happen. Only a workload that is stored has pods for an injection to replace.
func (v decision) summary(stored bool) string {
	effect := "the pod template stays as it is, so no pod restarts"
	if slices.ContainsFunc(v.edits, edit.changesTemplate) {
		effect = "the pod template changes, so its pods are replaced"
	}
	switch {
	case v.action == actInject && stored:
		return "gets a sidecar that reports to " + v.instance.key() + "; " + effect
	case v.action == actInject:
		return "gets a sidecar that reports to " + v.instance.key()
	case v.action == actAdopt:
		return "the sidecar of jaeger-operator would be adopted, reporting to " + v.instance.key() + "; " + effect
	case v.action == actUpdate:
		return "its sidecar would be updated, reporting to " + v.instance.key() + "; " + effect
	case v.action == actRemove:
		return "its sidecar would be removed; " + effect
	case v.instance != nil:
		return "has a sidecar that reports to " + v.instance.key() + "; nothing would change"
	case len(v.warnings) > 0:
		return "no sidecar: " + v.warnings[0].text
	}
	return "no sidecar: " + v.reasons[len(v.reasons)-1]
}

func (f *Feature) explainNamespace(obj *jsondoc.Value) feature.Finding {
	name, value := kube.KeyOf(obj).Name, injectValue(obj)
	instances := *f.index.Load()
	want := choose(kindDeployment, "", value)
	finding := feature.Finding{Rule: ruleName}
	const subject = "a Deployment with no annotation of its own gets "
	switch found := instances.resolve(want, name, ""); {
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
			line, _ := s.forecast(t, value, instances)
			lines = append(lines, line)
		}
	})
	finding.Details = append(finding.Details, firstSorted(lines)...)
	return finding
}

func (f *Feature) explainInstance(obj *jsondoc.Value) feature.Finding {
	in, _ := decodeInstance(kube.KeyOf(obj), obj)
	instances := f.index.Load().with(in)
	var lines []string
	users := 0
	f.eachWorkload(func(t target, s workloadSummary, namespace string) {
		if !s.concerned(t.resource.Kind, namespace) {
			return
		}
		line, chosen := s.forecast(t, namespace, instances)
		if chosen == in {
			users++
		}
		if chosen == in || in.is(s.instance) {
			lines = append(lines, line)
		}
	})
	finding := feature.Finding{Rule: "jaeger/" + in.Name, Applies: users > 0, Summary: fmt.Sprintf("workloads that choose this instance: %d", users)}
	if in.problem != "" {
		finding.Applies, finding.Summary = false, in.problemText()
	} else {
		finding.Details = in.describe(f.defaultImage())
	}
	finding.Details = append(finding.Details, firstSorted(lines)...)
	return finding
}

func (in *instance) describe(defaultImage string) []string {
	agent := in.render(&workload{}, "", defaultImage).container
	details := []string{"the agent's image is " + agent.Image}
	for _, arg := range agent.Args {
		if address, ok := strings.CutPrefix(arg, "--"+collectorFlag+"="); ok {
			details = append(details, "the agent reports to "+address)
		}
	}
	if in.Deleting {
		details = append(details, "it is being deleted, so it is not newly injected")
	}
	if len(in.ignored) > 0 {
		details = append(details, "warning: "+in.ignoredText())
	}
	return details
}

// forecast says what a workload's metadata alone foretells, and returns the instance that it chooses.
func (s workloadSummary) forecast(t target, namespace string, instances instanceIndex) (string, *instance) {
	name := strings.ToLower(t.resource.Kind) + "/" + t.key.Name + " in " + t.key.Namespace
	want := choose(t.resource.Kind, s.inject, namespace)
	if want.Mode == tenancy.Off {
		return name + " would lose its sidecar: " + want.Reason, nil
	}
	found, current := instances.resolve(want, t.key.Namespace, s.instance), instances.get(s.instance)
	switch {
	case found.instance == nil && current != nil:
		return name + " keeps reporting to " + current.key() + ", though " + found.reason, current
	case found.instance == nil:
		return name + " is left with no sidecar: " + found.reason, nil
	case found.instance == current:
		return name + " reports to " + current.key(), current
	case s.instance != "":
		return name + " would move from " + quote(s.instance) + " to " + found.instance.key() + ": " + found.reason, found.instance
	}
	return name + " chooses " + found.instance.key() + ": " + found.reason, found.instance
}

func firstSorted(lines []string) []string {
	const most = 20
	slices.Sort(lines)
	if len(lines) > most {
		return append(lines[:most], fmt.Sprintf("and %d more workloads", len(lines)-most))
	}
	return lines
}
