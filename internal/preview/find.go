package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Find returns the object that a reference such as pod/web-0 names. If it is not
// among the applied objects, Find returns the live one as Graft would leave it.
func (c *Cluster) Find(ctx context.Context, reference string) (*Result, error) {
	k, target, err := c.resolve(reference)
	if err != nil {
		return nil, err
	}
	wanted := &Result{Kind: target.Resource.GVK(), Key: target.Key}
	if r := c.results[wanted.id()]; r != nil {
		r.asked = true
		return r, nil
	}
	if c.live == nil {
		return nil, fmt.Errorf("%s is not among the inputs; -n chooses the namespace", wanted)
	}
	object, err := c.live.fetch(ctx, k, "", wanted.Key)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s was not found in the cluster", wanted)
	}
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", wanted, err)
	}
	r := c.liveResult(object)
	r.asked = true
	return r, c.sync(ctx, r)
}

func (c *Cluster) resolve(reference string) (*kind, Target, error) {
	word, name, _ := strings.Cut(reference, "/")
	k, err := c.kinds.named(word)
	if err != nil {
		return nil, Target{}, err
	}
	target := Target{Resource: k.resources[0], Key: kube.Key{Name: name}}
	if !k.clusterScoped {
		target.Key.Namespace = c.options.Namespace
	}
	return k, target, nil
}

// sync does to a live object what the controllers would.
func (c *Cluster) sync(ctx context.Context, r *Result) error {
	if err := c.ensureNamespace(ctx, r.Key.Namespace); err != nil {
		return err
	}
	if r.stage() == workloads {
		c.admit(ctx, r, r.Live)
	}
	if r.Err != nil {
		return nil
	}
	c.results[r.id()] = r
	return c.derive(ctx, r)
}

// affectedKinds lists, for a kind of input, the kinds of live object that may change with it.
var affectedKinds = map[string][]string{
	"NodePool":         {"YurtAppSet", "YurtAppDaemon"},
	"YurtAppOverrider": {"YurtAppSet", "YurtAppDaemon"},
	"Jaeger":           {"Deployment", "StatefulSet", "DaemonSet"},
	"ConfigMap":        {"Deployment", "StatefulSet", "DaemonSet"},
	"Namespace":        {"Deployment", "StatefulSet", "DaemonSet"},
}

// Affected returns the live objects that are not among the applied ones, yet would change with them.
func (c *Cluster) Affected(ctx context.Context, applied []*Result) ([]*Result, error) {
	return c.syncLive(ctx, func(kind string) bool {
		return slices.ContainsFunc(applied, func(r *Result) bool {
			return r.kind != nil && r.Err == nil && slices.Contains(affectedKinds[r.Kind.Kind], kind) && r.Changed()
		})
	})
}

// Pending returns the live workloads and pool apps that the features would change as things stand.
func (c *Cluster) Pending(ctx context.Context) ([]*Result, error) {
	return c.syncLive(ctx, func(kind string) bool {
		return slices.Contains(affectedKinds["NodePool"], kind) || slices.Contains(affectedKinds["Namespace"], kind)
	})
}

// syncLive syncs every live object of the wanted kinds, and returns those that change or fail.
func (c *Cluster) syncLive(ctx context.Context, wanted func(kind string) bool) ([]*Result, error) {
	if c.live == nil {
		return nil, nil
	}
	var affected []*Result
	// Backwards, so that Graft's own kinds go before the workloads that they make.
	for _, k := range slices.Backward(c.kinds) {
		if !wanted(k.name()) {
			continue
		}
		candidates, err := c.listLive(ctx, k)
		if err != nil {
			return nil, err
		}
		for _, r := range candidates {
			if c.results[r.id()] != nil {
				continue
			}
			if err := c.sync(ctx, r); err != nil {
				return nil, err
			}
			if slices.ContainsFunc(Flatten([]*Result{r}), func(r *Result) bool { return r.Err != nil || r.Changed() }) {
				affected = append(affected, r)
			}
		}
	}
	return affected, nil
}

func (c *Cluster) listLive(ctx context.Context, k *kind) ([]*Result, error) {
	var all []*Result
	resource := k.resources[0]
	_, err := c.live.list(ctx, kube.Query{Resource: resource}, func(obj *jsondoc.Value) {
		doc := jsondoc.Edit(obj.Clone())
		doc.Set(jsondoc.Path{"apiVersion"}, jsondoc.String(resource.APIVersion()))
		doc.Set(jsondoc.Path{"kind"}, jsondoc.String(resource.Kind))
		all = append(all, c.liveResult(doc.Raw()))
	})
	return all, err
}
