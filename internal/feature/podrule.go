package feature

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// A PodRule describes pods that must not start without passing through Graft.
// All of its conditions must hold.
type PodRule struct {
	// Namespaces holds names; nil is all of them. Leave out a rule that selects none.
	Namespaces []string
	// Selector is on the pod's labels; nil is any.
	Selector labels.Selector
	// OwnerGroup, OwnerKind and OwnerName are those of the pod's controller. With
	// no OwnerKind, any pod will do.
	OwnerGroup, OwnerKind, OwnerName string
	// The pod's annotation ChoiceKey has one of the values in Choices, of which "" stands
	// for an absent one too, and "true" for any letter case. With no ChoiceKey, any pod will do.
	ChoiceKey string
	Choices   []string
	// A pod has passed through Graft if the comma-separated value of its
	// annotation Annotation holds Item.
	Annotation, Item string
	// Container takes the place of Annotation: the pod needs no more from Graft if it
	// has a container or an init container of this name.
	Container string
}

// AnyGuards reports whether one of the rules selects a pod that does not show that
// rule's annotation or container. The guard's condition asks the same question in CEL.
func AnyGuards(rules []PodRule, namespace string, pod *jsondoc.Value) bool {
	meta, owner := pod.Get("metadata"), kube.ControllerOf(pod)
	podLabels := labels.Set(meta.Get("labels").StringMap())
	ownerKind, ownerName := kube.GVKOf(owner), owner.Get("name").Str()
	return slices.ContainsFunc(rules, func(r PodRule) bool {
		switch {
		case r.Namespaces != nil && !slices.Contains(r.Namespaces, namespace):
			return false
		case r.Selector != nil && !r.Selector.Matches(podLabels):
			return false
		case r.OwnerKind != "" && (r.OwnerGroup != ownerKind.Group || r.OwnerKind != ownerKind.Kind || r.OwnerName != ownerName):
			return false
		case r.ChoiceKey != "" && !slices.Contains(r.Choices, choiceOf(meta.Get("annotations", r.ChoiceKey))):
			return false
		case r.Container != "":
			return pod.Get("spec", "containers").IndexOf("name", r.Container) < 0 && pod.Get("spec", "initContainers").IndexOf("name", r.Container) < 0
		}
		items := meta.Get("annotations", r.Annotation)
		return !items.Present() || r.Item != "" && !slices.Contains(strings.Split(items.Str(), ","), r.Item)
	})
}

func choiceOf(annotation *jsondoc.Value) string {
	if text := annotation.Str(); !strings.EqualFold(text, "true") {
		return text
	}
	return "true"
}

// A PodSelector is a feature whose rules select pods.
type PodSelector interface {
	// PodRules returns the rules as the stores have them, in a stable order.
	PodRules() []PodRule
	// NotifyPodRules calls changed, which does not block, whenever they may have
	// changed, until ctx ends.
	NotifyPodRules(ctx context.Context, changed func())
	// CatchUp returns nil once the stores hold everything that decides what this
	// new pod gets, and that was written before the call. It calls Store.CatchUp on
	// as few stores as it can.
	CatchUp(ctx context.Context, namespace string, pod *jsondoc.Value) error
}

// A PodRuleSource is a PodSelector together with the state of its installation.
type PodRuleSource interface {
	// PodRules returns none if the feature is not installed. While its stores are
	// not synced it returns an error instead, and the caller must ask again.
	PodRules() ([]PodRule, error)
	// NotifyPodRules is that of PodSelector.
	NotifyPodRules(ctx context.Context, changed func())
}
