package pool

// The functions in this file ask the API server, for decisions that an outdated
// cache must not make. A command that has no cluster gets the stores' answer.

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

// CurrentApp returns an app as it is now, or nil if there is none.
func (f *Feature) CurrentApp(ctx context.Context, ref api.Ref) (*api.App, error) {
	if f.env.Client == nil {
		cached, _ := f.apps[ref.Kind].Get(ref.Key())
		return cached, nil
	}
	obj, err := f.env.Client.Get(ctx, ref.Resource().At(ref.Key()))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return api.DecodeApp(ref.Kind, obj), nil
}

// CurrentOverriders returns the overriders that name an app now. They may be summaries.
func (f *Feature) CurrentOverriders(ctx context.Context, app api.Ref) ([]*api.Overrider, error) {
	if f.env.Client == nil {
		return f.overridersOf.Get(app.String()), nil
	}
	all, err := f.listOverriders(ctx, app.Namespace)
	return slices.DeleteFunc(all, func(o *api.Overrider) bool { return o.Subject != app }), err
}

// listOverriders returns summaries of the overriders that a namespace has now.
// It lists only their metadata, and reads the rest of those that the cache lacks.
func (f *Feature) listOverriders(ctx context.Context, namespace string) ([]*api.Overrider, error) {
	var listed []kube.Identity
	query := kube.Query{Resource: api.Overriders, Namespace: namespace, MetadataOnly: true}
	_, err := f.env.Client.List(ctx, query, func(obj *jsondoc.Value) { listed = append(listed, kube.IdentityOf(obj)) })
	if err != nil && !kube.IsNotServed(err) {
		return nil, fmt.Errorf("list the overriders in %s: %w", namespace, err)
	}
	var all []*api.Overrider
	for _, id := range listed {
		o, _ := f.overriders.Get(id.Key())
		if o == nil || o.Version != id.Version {
			if o, err = f.readOverrider(ctx, id.Key()); err != nil {
				return nil, err
			}
		}
		if o != nil {
			all = append(all, o.Summary())
		}
	}
	return all, nil
}

// readOverrider returns nil if there is no such overrider. It lists by name, which needs no right to get.
func (f *Feature) readOverrider(ctx context.Context, key kube.Key) (found *api.Overrider, _ error) {
	query := kube.Query{Resource: api.Overriders, Namespace: key.Namespace, FieldSelector: "metadata.name=" + key.Name}
	_, err := f.env.Client.List(ctx, query, func(obj *jsondoc.Value) { found = api.DecodeOverrider(obj) })
	if err != nil {
		return nil, fmt.Errorf("read the overrider %s: %w", key, err)
	}
	return found, nil
}

// Overrider returns the overrider that is in force for an app, or nil. It asks
// the API server only for one that is too large to cache.
func (f *Feature) Overrider(ctx context.Context, app api.Ref) (*api.Overrider, error) {
	cached := f.cachedOverrider(app)
	if cached == nil || !cached.Partial {
		return cached, nil
	}
	current, err := f.readOverrider(ctx, cached.Key())
	if current == nil || current.Subject != app {
		return nil, err
	}
	return current, nil
}

// currentPool returns a NodePool as it is now, or nil if there is none. A missing CRD is an error.
func (f *Feature) currentPool(ctx context.Context, name string) (*api.NodePool, error) {
	if f.env.Client == nil {
		cached, _ := f.pools.Get(kube.Key{Name: name})
		return cached, nil
	}
	obj, err := f.env.Client.Get(ctx, api.NodePools.At(kube.Key{Name: name}))
	if apierrors.IsNotFound(err) && !kube.IsNotServed(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read NodePool %s: %w", name, err)
	}
	return api.DecodeNodePool(obj), nil
}

// FindPool returns one of an app's pools by name, and whether it exists. It
// asks the API server only about a NodePool that the cache lacks.
func (f *Feature) FindPool(ctx context.Context, app *api.App, name string) (render.Pool, bool, error) {
	if pool, ok := f.cachedPool(app, name); ok || app.Form == api.FormTopology || name == "" {
		return pool, ok, nil
	}
	nodePool, err := f.currentPool(ctx, name)
	if nodePool == nil {
		return render.Pool{}, false, err
	}
	return render.PoolOf(nodePool), true, nil
}

func (f *Feature) cachedPool(app *api.App, name string) (render.Pool, bool) {
	for i, pool := range app.Topology {
		if pool.Name == name {
			return render.Pool{Name: name, Topology: pool, Index: i}, true
		}
	}
	if nodePool, ok := f.pools.Get(kube.Key{Name: name}); ok && app.Form != api.FormTopology {
		return render.PoolOf(nodePool), true
	}
	return render.Pool{}, false
}

// CurrentMembers returns the names of the nodes that are in a pool now.
func (f *Feature) CurrentMembers(ctx context.Context, pool string) ([]string, error) {
	if f.env.Client == nil {
		return nil, nil
	}
	var names []string
	query := kube.Query{Resource: kube.Nodes, LabelSelector: api.MemberLabel + "=" + pool, MetadataOnly: true}
	if _, err := f.env.Client.List(ctx, query, func(node *jsondoc.Value) { names = append(names, kube.KeyOf(node).Name) }); err != nil {
		return nil, fmt.Errorf("list the nodes of NodePool %s: %w", pool, err)
	}
	return names, nil
}
