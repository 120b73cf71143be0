package pool

// The functions in this file ask the API server, for decisions that an outdated
// cache must not make. A command that has no cluster gets the stores' answer.

import (
	"context"
	"fmt"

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

// CurrentOverriders returns the overriders that name an app now.
func (f *Feature) CurrentOverriders(ctx context.Context, app api.Ref) ([]*api.Overrider, error) {
	if f.env.Client == nil {
		return f.overridersOf.Get(app.String()), nil
	}
	var found []*api.Overrider
	err := f.listOverriders(ctx, app.Namespace, func(obj *jsondoc.Value) {
		if obj.Get("subject", "kind").Is(app.Kind) && obj.Get("subject", "name").Is(app.Name) {
			found = append(found, api.DecodeOverrider(obj))
		}
	})
	return found, err
}

func (f *Feature) listOverriders(ctx context.Context, namespace string, each func(*jsondoc.Value)) error {
	_, err := f.env.Client.List(ctx, kube.Query{Resource: api.Overriders, Namespace: namespace}, each)
	if err != nil && !kube.IsNotServed(err) {
		return fmt.Errorf("list the overriders in %s: %w", namespace, err)
	}
	return nil
}

// Overrider returns the overrider that is in force for an app, or nil. It asks
// the API server only for one that is too large to cache.
func (f *Feature) Overrider(ctx context.Context, app api.Ref) (*api.Overrider, error) {
	if cached := f.cachedOverrider(app); cached == nil || !cached.Partial {
		return cached, nil
	}
	overriders, err := f.CurrentOverriders(ctx, app)
	return oldest(overriders), err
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
