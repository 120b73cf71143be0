package sidecar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

// Explain says of a pod which sets inject it and with which revision, and of a
// set what it does to new pods.
func (f *Feature) Explain(ctx context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	if Resource.Holds(obj) {
		return []feature.Finding{f.explainSet(ctx, decodeSet(obj))}, nil
	}
	if kube.Pods.Holds(obj) {
		return f.explainPod(ctx, obj)
	}
	return nil, nil
}

func (f *Feature) explainPod(ctx context.Context, pod *jsondoc.Value) ([]feature.Finding, error) {
	subject := explained{pod: pod, namespace: kube.KeyOf(pod).Namespace, labels: pod.Get("metadata", "labels").StringMap()}
	var err error
	if subject.applying, err = f.Applying(ctx, subject.namespace, subject.labels); err != nil {
		return nil, err
	}
	var findings []feature.Finding
	for _, s := range f.sortedSets() {
		finding := feature.Finding{Rule: ruleName(s)}
		if finding.Applies = !isMirror(pod) && !podspec.Inert(pod) && slices.Contains(subject.applying, s); finding.Applies {
			finding.Summary, finding.Details = f.explainInjection(ctx, s, subject)
		} else {
			finding.Summary = "does not inject: " + f.whyNot(ctx, s, subject)
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

// explained is a pod, with the sets that apply to it.
type explained struct {
	pod       *jsondoc.Value
	namespace string
	labels    labels.Set
	applying  []*Set
}

func ruleName(s *Set) string { return "sidecarset/" + s.Name }

func (f *Feature) whyNot(ctx context.Context, s *Set, subject explained) string {
	switch match := s.SelectsPod(subject.labels); {
	case !match.OK:
		return match.String()
	case f.Exempt(subject.namespace):
		return "pods in namespace " + subject.namespace + " are never injected"
	case podspec.Inert(subject.pod):
		return "no container of the pod can start, so it only pulls images"
	case isMirror(subject.pod):
		return "the pod mirrors a static one, which the kubelet runs from a file"
	case s.Spec.InjectionStrategy.Paused:
		return "injectionStrategy.paused is true"
	}
	if canary := standIn(s, subject.applying); canary != nil {
		return "its canary " + ruleName(canary) + " stands in for it"
	}
	have, err := f.namespaceLabels(ctx, subject.namespace, []*Set{s})
	if err != nil {
		return err.Error()
	}
	return s.SelectsNamespace(have).String()
}

func (f *Feature) explainInjection(ctx context.Context, s *Set, subject explained) (summary string, details []string) {
	o := f.choicesOf(ctx, s)
	choice := o.choice(s.SelectsForUpdate(subject.labels).OK)
	details = append(details, "it selects "+s.scope())
	if base := s.Base(); base != "" {
		details = append(details, "it is a canary, and stands in for sidecarset/"+base)
	}
	record, _ := readRecord(subject.pod)
	running := twinsIn(subject.pod, s.Name)
	if k := o.alreadyIn(subject.pod, record.hashes[s.Name]); k != nil {
		return "has injected " + o.describeAs(k, running), append(details, "a pod created now would get "+choice)
	}
	switch stored := subject.pod.Get("metadata", "uid").Present(); {
	case stored && slices.Contains(record.injected, s.Name):
		summary = "has injected an earlier revision"
		if name := record.hashes[s.Name].ControllerRevision; name != "" {
			summary += " " + name
		}
		if running != "" {
			summary += " (" + running + ")"
		}
	case stored:
		summary = "selects the pod, which was created without its sidecars: recreate the pod to get them"
	default:
		return "injects " + choice, details
	}
	return summary, append(details, "a pod created now would get "+choice)
}

// choice says which revision a new pod gets, and why.
func (o revisionChoices) choice(selectedForUpdate bool) string {
	switch chance, reason := o.set.pinChance(selectedForUpdate); {
	case chance > 0 && o.lost != nil:
		return fmt.Sprintf("nothing, and is refused, because %s and %v", reason, o.lost)
	case chance == 0:
		return o.describe(o.latest) + ", because " + reason
	case chance == 100:
		return o.describe(o.pinned) + ", because " + reason
	default:
		return fmt.Sprintf("%s with a chance of %d%%, and otherwise %s, because %s", o.describe(o.pinned), chance, o.describe(o.latest), reason)
	}
}

func (o revisionChoices) describe(k *compiledRevision) string { return o.describeAs(k, "") }

// describeAs lists the containers of a running pod, if given, in place of those that a new pod would get.
func (o revisionChoices) describeAs(k *compiledRevision, running string) string {
	which, name := "pinned", k.revision
	if k == o.latest {
		which = "latest"
	}
	if name == "" {
		name = RevisionName(o.set.Name, o.set.RevisionData(), o.set.Status.CollisionCount)
	}
	var containers []string
	for _, s := range k.sidecars {
		containers = append(containers, s.name+"="+s.Raw.Value().Get("image").Str())
	}
	return fmt.Sprintf("the %s revision %s (%s)", which, name, cmp.Or(running, strings.Join(containers, ", ")))
}

func (s *Set) scope() string {
	pods, namespaces := "all pods", "any namespace"
	if len(s.pods) > 0 {
		pods = "pods with " + metav1.FormatLabelSelector(s.Spec.Selector)
	}
	if len(s.namespaces) > 0 {
		namespaces = "namespaces with " + metav1.FormatLabelSelector(s.Spec.NamespaceScope())
	}
	return pods + " in " + namespaces
}

func (f *Feature) explainSet(ctx context.Context, s *Set) feature.Finding {
	finding := feature.Finding{Rule: ruleName(s)}
	switch {
	case s.Err != nil:
		finding.Summary = "injects nothing: " + Match{broken: s.Err}.String()
		return finding
	case s.Spec.InjectionStrategy.Paused:
		finding.Summary = "injects nothing: injectionStrategy.paused is true"
		return finding
	}
	finding.Applies, finding.Summary = true, "injects "+s.scope()
	finding.Details = f.choicesOf(ctx, s).choices()
	if base := s.Base(); base != "" {
		finding.Details = append(finding.Details, "it is a canary, and stands in for sidecarset/"+base)
	}
	allowed, _ := f.allowLists.Get(kube.Key{Namespace: f.system, Name: allowListName})
	if keys := allowed.refusedKeys(s); len(keys) > 0 {
		finding.Details = append(finding.Details, fmt.Sprintf("warning: the next change to the set will be refused, because ConfigMap %s/%s does not allow the annotations %s",
			f.system, allowListName, strings.Join(keys, ", ")))
	}
	if len(s.namespaces) > 0 && len(f.namespacesOf(s)) == 0 {
		finding.Details = append(finding.Details, "no namespace matches at present")
	}
	return finding
}

// choices says what new pods get, on each side of updateStrategy.selector if that matters.
func (o revisionChoices) choices() []string {
	canary, other := o.choice(true), o.choice(false)
	if o.set.Spec.UpdateStrategy.Selector == nil || canary == other {
		return []string{"new pods get " + canary}
	}
	return []string{
		"new pods with " + metav1.FormatLabelSelector(o.set.Spec.UpdateStrategy.Selector) + " get " + canary,
		"other new pods get " + other,
	}
}
