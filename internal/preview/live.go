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

// live reads a cluster, and records what it was not allowed to read. A nil
// *live is an empty cluster.
type live struct {
	client    *kube.Client
	namespace string
	kinds     kindTable
	// forbidden holds, by resource, the namespaces in which it was refused; "" stands for all.
	forbidden map[string][]string
	// narrowed are the resources that could be listed in the one namespace only.
	narrowed []string
}

// list lists in all namespaces, or else in the user's own. It returns false if both are forbidden.
func (l *live) list(ctx context.Context, query kube.Query, each func(*jsondoc.Value)) (allowed bool, err error) {
	err = l.listServed(ctx, query, each)
	if apierrors.IsForbidden(err) && query.Namespace == "" && !l.kinds.isClusterScoped(query.Resource) {
		narrow := query
		narrow.Namespace = l.namespace
		if err = l.listServed(ctx, narrow, each); err == nil {
			l.narrowed = append(l.narrowed, query.Resource.String())
		}
	}
	switch {
	case apierrors.IsForbidden(err):
		l.noteForbidden(query.Resource, query.Namespace)
		return false, nil
	case err != nil && !kube.IsNotServed(err):
		return false, fmt.Errorf("list %s: %w", query.Resource, err)
	}
	return true, nil
}

// listServed tries the kind's other versions too, because an upstream system's CRD may lack the one that Graft uses.
func (l *live) listServed(ctx context.Context, query kube.Query, each func(*jsondoc.Value)) error {
	_, err := l.client.List(ctx, query, each)
	if k := l.kinds.of(query.Resource.GVK().GroupKind()); k != nil {
		for _, resource := range k.resources {
			if kube.IsNotServed(err) && resource != query.Resource {
				other := query
				other.Resource = resource
				_, err = l.client.List(ctx, other, each)
			}
		}
	}
	return err
}

func (l *live) noteForbidden(resource kube.Resource, namespace string) {
	if name := resource.String(); !slices.Contains(l.forbidden[name], namespace) {
		l.forbidden[name] = append(l.forbidden[name], namespace)
	}
}

// get returns nil for an object that does not exist, or that the user may not read.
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

// Caveats returns a sentence for each way in which the Cluster may differ from the live one.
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
		caveats = append(caveats, "not allowed to read "+strings.Join(unread, ", ")+"; the answer may be incomplete")
	}
	if narrowed := slices.Compact(slices.Sorted(slices.Values(c.live.narrowed))); len(narrowed) > 0 {
		caveats = append(caveats, fmt.Sprintf("allowed to list %s only in namespace %s", strings.Join(narrowed, ", "), c.live.namespace))
	}
	if missing := slices.Sorted(maps.Keys(c.notInstalled)); len(missing) > 0 {
		caveats = append(caveats, fmt.Sprintf("not installed in %s: %s; the answer shows what Graft would do if it were",
			c.options.Home, strings.Join(missing, ", ")))
	}
	return caveats
}
