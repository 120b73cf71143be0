package preview

import (
	"context"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
)

// A filledFeature is a feature whose stores have been filled.
type filledFeature struct {
	registry.Entry
	// forbidden holds the kinds that the feature needs and the user may not list at all.
	forbidden []kube.Resource
}

// A queryFilter narrows what is listed. It returns false to leave a store empty.
type queryFilter func(*kube.Query) bool

func everything(*kube.Query) bool { return true }

// fill fills the stores of the wanted features from the live cluster, if there is one.
func (c *Cluster) fill(ctx context.Context, wanted func(registry.Entry) bool, filter queryFilter) error {
	forbidden := map[kube.Query]bool{}
	list := func(query kube.Query, each func(*jsondoc.Value)) error {
		filtered := query
		if c.live == nil || !filter(&filtered) {
			return nil
		}
		allowed, err := c.listFromHome(ctx, filtered, each)
		forbidden[query] = !allowed
		return err
	}
	entries := slices.DeleteFunc(c.registry.Entries(), func(e registry.Entry) bool { return !wanted(e) })
	if err := c.registry.FillOnly(list, entries); err != nil {
		return err
	}
	c.features = nil
	for _, entry := range entries {
		f := filledFeature{Entry: entry}
		for _, query := range entry.Queries() {
			if forbidden[query] && !slices.Contains(f.forbidden, query.Resource) {
				f.forbidden = append(f.forbidden, query.Resource)
			}
		}
		// With no rules in its stores, the feature would remove sidecars and delete workloads.
		if len(c.forbiddenRules(f)) > 0 {
			f.SwitchOff()
		}
		c.features = append(c.features, f)
	}
	return nil
}

// forbiddenRules returns the names of the feature's own kinds that the user may not list.
func (c *Cluster) forbiddenRules(f filledFeature) []string {
	var names []string
	for _, resource := range f.forbidden {
		if k := c.kinds.of(resource.GVK().GroupKind()); k != nil && k.definition != nil {
			names = append(names, resource.String())
		}
	}
	return names
}

// trustInputs switches every feature on. It is for a user who gives the rules
// in files, and so needs no right to read those in the cluster.
func (c *Cluster) trustInputs() {
	for i := range c.features {
		c.features[i].SwitchOn()
		c.features[i].forbidden = nil
	}
}

// listFromHome lists what Graft would see from the namespace that it runs in.
// Before a switch from OpenKruise that is not the system namespace: the markers
// are in graft-system, and the revisions are still in kruise-system.
func (c *Cluster) listFromHome(ctx context.Context, query kube.Query, each func(*jsondoc.Value)) (allowed bool, err error) {
	switch home := c.options.Home; {
	case home == c.options.SystemNamespace:
	case query.Resource == kube.ConfigMaps && query.LabelSelector == "graft.dev/feature":
		query.Namespace = home
	case query.Resource == kube.Namespaces:
		// No rule applies to pods in Graft's own namespace.
		return c.live.list(ctx, query, func(namespace *jsondoc.Value) {
			if kube.KeyOf(namespace).Name != home {
				each(namespace)
			}
		})
	}
	return c.live.list(ctx, query, each)
}

// isInstalled is also true if the user may not read the markers.
func (c *Cluster) isInstalled(f filledFeature) bool {
	return c.live == nil || f.Installed() || slices.Contains(c.live.forbidden[kube.ConfigMaps.String()], c.options.Home)
}
