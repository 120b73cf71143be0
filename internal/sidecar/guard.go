package sidecar

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

// Missing returns the sets that apply to a new pod and have not been injected into it.
func (c *Cache) Missing(ctx context.Context, namespace string, pod *jsondoc.Value) ([]*Set, error) {
	if isMirror(pod) || podspec.Inert(pod) {
		return nil, nil
	}
	podLabels := pod.Get("metadata", "labels").StringMap()
	sets, err := c.Applying(ctx, namespace, podLabels)
	sets = append(sets, c.undecided(namespace, podLabels)...)
	injected := ParseInjected(pod.Get("metadata", "annotations", InjectedAnnotation).Str())
	return slices.DeleteFunc(sets, func(s *Set) bool { return slices.Contains(injected, s.Name) }), err
}

// PodRules returns a rule for each set that injects, in name order. A base set's
// rule covers its canaries' pods too; Missing gives the exact answer.
func (c *Cache) PodRules() []feature.PodRule {
	var rules []feature.PodRule
	for _, s := range c.sortedSets() {
		if s.Err != nil || s.Spec.InjectionStrategy.Paused {
			continue
		}
		rule := feature.PodRule{Annotation: InjectedAnnotation, Item: s.Name}
		if len(s.pods) > 0 {
			rule.Selector = labels.NewSelector().Add(s.pods...)
		}
		if len(s.namespaces) > 0 {
			if rule.Namespaces = c.namespacesOf(s); len(rule.Namespaces) == 0 {
				continue
			}
		}
		rules = append(rules, rule)
	}
	return rules
}

func (c *Cache) sortedSets() []*Set {
	sets := c.Sets.List()
	slices.SortFunc(sets, byName)
	return sets
}

// namespacesOf returns the sorted names of the namespaces that a set selects, or might.
// Those that it selects by name alone count even before they exist.
func (c *Cache) namespacesOf(s *Set) (names []string) {
	for i := range s.namespaces {
		if r := &s.namespaces[i]; listsValues(r) && r.Key() == corev1.LabelMetadataName && !s.needsNamespaceLabels() {
			return slices.DeleteFunc(r.Values().List(), func(name string) bool {
				return c.Exempt(name) || !s.SelectsNamespace(labels.Set{corev1.LabelMetadataName: name}).OK
			})
		}
	}
	for key, namespace := range c.Namespaces.All() {
		if match := s.SelectsNamespace(namespace.Labels); !namespace.Exempt && (match.OK || match.undecided()) {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	return names
}

// NotifyPodRules implements feature.PodSelector.
func (c *Cache) NotifyPodRules(ctx context.Context, changed func()) {
	c.Sets.Notify(ctx, func(change kube.Change[*Set]) {
		if specChanged(change) {
			changed()
		}
	})
	c.Namespaces.Notify(ctx, func(change kube.Change[*Namespace]) {
		if change.Existed != change.Exists || change.Old.Exempt != change.New.Exempt || !maps.Equal(change.Old.Labels, change.New.Labels) {
			changed()
		}
	})
}
