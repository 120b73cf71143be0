package sidecar

import (
	"context"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// CatchUp implements feature.PodSelector. It reads the sets, and the namespace or
// the revisions only if the pod's sidecars depend on them.
func (c *Cache) CatchUp(ctx context.Context, namespace string, pod *jsondoc.Value) error {
	if err := c.Sets.CatchUp(ctx, kube.Key{}); err != nil {
		return err
	}
	sets := c.index.candidates(namespace, pod.Get("metadata", "labels").StringMap())
	if len(sets) == 0 {
		return nil
	}
	// A label can also exempt a namespace: one that is new, or that had the label until now.
	key := kube.Key{Name: namespace}
	if cached, known := c.Namespaces.Get(key); !known || cached.Exempt || slices.ContainsFunc(sets, (*Set).needsNamespaceLabels) {
		if err := c.Namespaces.CatchUp(ctx, key); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(sets, func(s *Set) bool { return s.Spec.InjectionStrategy.Revision != nil }) {
		return c.Revisions.CatchUp(ctx, kube.Key{})
	}
	return nil
}
