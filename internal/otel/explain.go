package otel

import (
	"context"
	"fmt"
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
)

// Explain implements feature.Feature. It says nothing of a pod that does not ask for a collector.
func (f *Feature) Explain(ctx context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	annotation := jsondoc.Path{"metadata", "annotations", injectAnnotation}
	switch {
	case Resource.Holds(obj):
		return []feature.Finding{f.explainInstance(obj)}, nil
	case kube.Pods.Holds(obj):
		return f.explainPod(ctx, obj)
	case !obj.Get(annotation...).Present():
		return nil, nil
	}
	// The Jaeger agent's annotation goes on the workload itself, so this is an easy mistake.
	for _, path := range []jsondoc.Path{{"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}} {
		if template := obj.Get(path...); template.Present() && !template.Get(annotation...).Present() {
			summary := fmt.Sprintf("the annotation %s has no effect in a workload's own metadata: move it to the pod template, %s",
				injectAnnotation, path.Key("metadata", "annotations"))
			return []feature.Finding{{Rule: ruleOf(nil), Summary: summary}}, nil
		}
	}
	return nil, nil
}

// ruleOf names an instance, which may be nil, as kubectl would.
func ruleOf(in *instance) string {
	if in == nil {
		return "otel"
	}
	return strings.ToLower(Resource.Kind) + "/" + in.Name
}

func (f *Feature) explainInstance(obj *jsondoc.Value) feature.Finding {
	in, _ := readInstance(obj)
	finding := feature.Finding{Rule: ruleOf(in), Applies: in.isUsable()}
	switch {
	case in.mode != sidecarMode:
		finding.Summary = "has mode: " + in.mode + ", and Graft acts only on mode: sidecar"
	case in.Deleting:
		finding.Summary = "is being deleted, so new pods do not get it"
	case in.problem != "":
		finding.Summary = "is invalid, so pods get no collector: " + in.problem
	default:
		finding.Summary = "gives the pods that choose it a collector with the image " + f.imageOf(in)
		finding.Details = f.detailsOf(in)
	}
	return finding
}

func (f *Feature) detailsOf(in *instance) []string {
	var ports []string
	for _, p := range in.ports {
		ports = append(ports, p.String())
	}
	details := []string{"ports: " + message.List(ports, ", ", 20)}
	if in.scope.Restricted() {
		details = append(details, "serves only namespace "+in.Namespace)
	}
	if in.restarts {
		details = append(details, "restarts the workloads whose pods are outdated or missing their collector")
	}
	t := f.countPods().instances[in.Key()]
	for _, state := range []feature.State{feature.Outdated, feature.Missing} {
		if t != nil && t.pods[state] > 0 {
			details = append(details, t.describe(state))
		}
	}
	return details
}

func (f *Feature) explainPod(ctx context.Context, pod *jsondoc.Value) ([]feature.Finding, error) {
	namespace := kube.KeyOf(pod).Namespace
	d, err := f.decide(ctx, namespace, pod)
	if err != nil {
		return nil, err
	}
	class := classOf(namespace, pod)
	st := f.stateOf(class)
	exists := pod.Get("metadata", "uid").Present()

	finding := feature.Finding{Rule: ruleOf(d.instance), Summary: "gets no collector: " + d.reason}
	switch {
	case d.outcome == removed && !exists:
		finding.Summary = "loses its copy of a collector: " + d.reason
	case st.state == feature.Updated:
		finding = feature.Finding{Rule: ruleOf(st.instance), Applies: true, Summary: "has the current collector of " + st.instance.Key().String()}
	case st.state == feature.Outdated:
		finding = feature.Finding{Rule: ruleOf(st.instance), Applies: true, Summary: "is outdated: it keeps an earlier collector, and " + remedy(class, st)}
	case class.record.hash != "":
		finding.Summary = "keeps its collector of " + class.record.instance + ", but would get none if it were recreated"
	case d.outcome == notAsked:
		return nil, nil
	case d.outcome == injected && exists:
		finding.Applies, finding.Summary = true, "is missing its collector: it "+remedy(class, podState{feature.Missing, d.instance})
	case d.outcome == injected:
		finding.Applies, finding.Summary = true, "gets the collector of "+d.instance.Key().String()+": "+d.reason
		finding.Details = []string{"image " + f.imageOf(d.instance)}
	}
	return []feature.Finding{finding}, nil
}
