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

// A Namespace is what the cache keeps of one. It is read-only.
type Namespace struct {
	Labels labels.Set
	// Exempt means that its pods never get sidecars.
	Exempt bool
}

func (c *Cache) decodeNamespace(key kube.Key, obj *jsondoc.Value) (*Namespace, bool) {
	// The server adds the name's label, so a namespace read from a file lacks it.
	have := labels.Merge(obj.Get("metadata", "labels").StringMap(), labels.Set{corev1.LabelMetadataName: key.Name})
	// OpenKruise's Helm chart spares the namespaces with this label, its own among them.
	return &Namespace{Labels: have, Exempt: c.isSystem(key.Name) || have["control-plane"] == "openkruise"}, true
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
