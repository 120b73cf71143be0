package preview

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var lastAppliedPath = jsondoc.Path{"metadata", "annotations", corev1.LastAppliedConfigAnnotation}

// live reads a cluster, and keeps note of what it was not allowed to read. A
// nil *live is a cluster with nothing in it.
type live struct {
	client    *kube.Client
	namespace string
	kinds     kindTable
	// forbidden holds, by resource, the namespaces in which it was refused; "" stands for all.
	forbidden map[string][]string
	// narrowed are the resources that could be listed in the one namespace only.
	narrowed []string
}

func (l *live) list(ctx context.Context, query kube.Query, each func(*jsondoc.Value)) error {
	_, err := l.client.List(ctx, query, each)
	k := l.kinds.of(query.Resource.GVK().GroupKind())
	if apierrors.IsForbidden(err) && query.Namespace == "" && k != nil && !k.clusterScoped {
		narrow := query
		narrow.Namespace = l.namespace
		if _, err = l.client.List(ctx, narrow, each); err == nil {
			l.narrowed = append(l.narrowed, query.Resource.String())
		}
	}
	switch {
	case apierrors.IsForbidden(err):
		l.noteForbidden(query.Resource, query.Namespace)
	case err != nil && !kube.IsNotServed(err):
		return fmt.Errorf("list %s: %w", query.Resource, err)
	}
	return nil
}

func (l *live) noteForbidden(resource kube.Resource, namespace string) {
	if name := resource.String(); !slices.Contains(l.forbidden[name], namespace) {
		l.forbidden[name] = append(l.forbidden[name], namespace)
	}
}

// get returns nil for an object that is not there, or not ours to read.
func (l *live) get(ctx context.Context, k *kind, key kube.Key) (jsondoc.Raw, error) {
	return l.getAt(ctx, k, "", key)
}

// getAt is get, at the given version if the cluster serves it.
func (l *live) getAt(ctx context.Context, k *kind, version string, key kube.Key) (jsondoc.Raw, error) {
	if l == nil {
		return nil, nil
	}
	object, err := l.fetch(ctx, k, version, key)
	switch {
	case apierrors.IsForbidden(err):
		l.noteForbidden(k.resources[0], key.Namespace)
	case err != nil && !apierrors.IsNotFound(err):
		return nil, fmt.Errorf("get %s %s: %w", k.name(), key, err)
	}
	return object, nil
}

func (l *live) fetch(ctx context.Context, k *kind, version string, key kube.Key) (jsondoc.Raw, error) {
	resources := k.resources
	if i := slices.IndexFunc(resources, func(r kube.Resource) bool { return r.Version == version }); i > 0 {
		resources = append([]kube.Resource{resources[i]}, resources...)
	}
	var object *jsondoc.Value
	var err error
	for _, resource := range resources {
		if object, err = l.client.Get(ctx, resource.At(key)); !kube.IsNotServed(err) {
			break
		}
	}
	return object.Raw(), err
}

func (c *Cluster) liveResult(object jsondoc.Raw) *Result {
	r := c.newResult("", object)
	r.Live, r.applied = object, nil
	if last, err := jsondoc.Parse(object.Value().Get(lastAppliedPath...).Text()); err == nil {
		r.applied = last.Raw()
	}
	return r
}

// Caveats say, in sentences, where the picture may differ from the live cluster.
func (c *Cluster) Caveats() []string {
	if c.live == nil {
		return nil
	}
	var caveats, unread []string
	for _, resource := range slices.Sorted(maps.Keys(c.live.forbidden)) {
		if namespaces := c.live.forbidden[resource]; !slices.Contains(namespaces, "") {
			resource += " (in " + strings.Join(slices.Sorted(slices.Values(namespaces)), ", ") + ")"
		}
		unread = append(unread, resource)
	}
	if len(unread) > 0 {
		caveats = append(caveats, "not allowed to read "+strings.Join(unread, ", ")+"; the answer takes it that there are none")
	}
	if narrowed := slices.Compact(slices.Sorted(slices.Values(c.live.narrowed))); len(narrowed) > 0 {
		caveats = append(caveats, fmt.Sprintf("allowed to list %s only in namespace %s", strings.Join(narrowed, ", "), c.live.namespace))
	}
	forbidden := c.live.forbidden[kube.ConfigMaps.String()]
	if missing := slices.Sorted(maps.Keys(c.notInstalled)); len(missing) > 0 && !slices.Contains(forbidden, c.home) {
		caveats = append(caveats, fmt.Sprintf("not installed in %s: %s; the answer shows what Graft would do if it were",
			c.home, strings.Join(missing, ", ")))
	}
	return caveats
}
