package sidecar

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Limits on the labels that the cache keeps of a namespace. A tenant who may label
// namespaces could otherwise fill every replica's memory.
const (
	maxNamespaceLabels     = 256
	maxNamespaceLabelBytes = 16 << 10
)

var errTooManyLabels = fmt.Errorf("the namespace has more than %d labels or %d KiB of them, so Graft cannot match a namespaceSelector against it: remove some",
	maxNamespaceLabels, maxNamespaceLabelBytes>>10)

// labelsDropped stands in for the labels of a namespace that is past the limits. It is no valid key, so no selector names it.
const labelsDropped = "labels dropped"

// A Namespace is what the cache keeps of one. It is read-only.
type Namespace struct {
	// Labels is for Set.SelectsNamespace. It always has the namespace's name.
	Labels labels.Set
	// Exempt means that its pods never get sidecars.
	Exempt bool
}

func (c *Cache) decodeNamespace(key kube.Key, obj *jsondoc.Value) (*Namespace, bool) {
	given := obj.Get("metadata", "labels")
	have := labels.Set{labelsDropped: ""}
	if len(given.Fields()) <= maxNamespaceLabels && len(given.Raw()) <= maxNamespaceLabelBytes {
		have = labels.Merge(given.StringMap(), nil)
	}
	have[corev1.LabelMetadataName] = key.Name // a namespace that was read from a file lacks it
	// OpenKruise's Helm chart spares the namespaces with this label, its own among them.
	return &Namespace{Labels: have, Exempt: c.isSystem(key.Name) || given.Has("control-plane", "openkruise")}, true
}

// undecided returns the sets that might inject a pod, but need labels that its namespace has
// too many of. The pod must be refused, or labelling a namespace would be a way around a set.
func (c *Cache) undecided(name string, pod labels.Set) []*Set {
	namespace, ok := c.Namespaces.Get(kube.Key{Name: name})
	if !ok || namespace.Exempt || !namespace.Labels.Has(labelsDropped) {
		return nil
	}
	sets := slices.DeleteFunc(c.index.candidates(name, pod), func(s *Set) bool {
		return s.Spec.InjectionStrategy.Paused || !s.SelectsNamespace(namespace.Labels).undecided()
	})
	slices.SortFunc(sets, byName)
	return sets
}

func (c *Cache) isSystem(namespace string) bool {
	return namespace == c.system || namespace == metav1.NamespaceSystem
}

// Exempt reports whether pods in a namespace never get sidecars. It does not wait for the cache.
func (c *Cache) Exempt(name string) bool {
	if namespace, ok := c.Namespaces.Get(kube.Key{Name: name}); ok {
		return namespace.Exempt
	}
	return c.isSystem(name)
}

// namespaceLabels returns as much of a namespace's labels as the sets ask about.
func (c *Cache) namespaceLabels(ctx context.Context, name string, sets []*Set) (labels.Set, error) {
	key := kube.Key{Name: name}
	if have, ok := c.Namespaces.Get(key); ok {
		return have.Labels, nil
	}
	if !slices.ContainsFunc(sets, (*Set).needsNamespaceLabels) {
		return labels.Set{corev1.LabelMetadataName: name}, nil
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	have, err := c.Namespaces.Await(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("cannot tell which SidecarSets select the pod: %w", err)
	}
	return have.Labels, nil
}
