package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/kube"
)

// An upstream is a system that Graft replaces in part.
type upstream struct {
	name string
	// sign is a word that shows in the name of its configurations, webhooks or Service.
	sign string
	// kinds are its custom resources that Graft may have a webhook for.
	kinds []string
	// mutates is the built-in resource that it edits on behalf of those kinds,
	// as Graft does if it has a webhook for one of mutatesFor.
	mutates    string
	mutatesFor []string
	// fix replaces the advice to remove the webhook, for a system that would put it back.
	fix string
}

var upstreams = []*upstream{
	{
		name: "OpenKruise", sign: "kruise",
		kinds:   []string{"sidecarsets", "persistentpodstates"},
		mutates: "pods", mutatesFor: []string{"sidecarsets", "persistentpodstates"},
		fix: "OpenKruise restores its webhooks while it runs, so either stop it and then remove them, " +
			"or leave SidecarSet and PersistentPodState to it and turn those two features of Graft off",
	},
	{
		name: "OpenYurt", sign: "yurt",
		kinds:   []string{"nodepools", "yurtappdaemons", "yurtappoverriders", "yurtappsets"},
		mutates: "deployments", mutatesFor: []string{"yurtappoverriders"},
	},
	{
		// Graft has no webhook for the Jaeger kind, so its configuration's name stands in.
		name: "jaeger-operator", sign: "jaeger",
		mutates: "deployments", mutatesFor: []string{"graft-tracing"},
	},
}

func upstreamOf(c *configuration, w webhook) *upstream {
	names := c.Key.Name + " " + w.name + " " + w.service
	for _, u := range upstreams {
		if strings.Contains(names, u.sign) {
			return u
		}
	}
	return nil
}

// An overlap is an upstream webhook that acts on objects that Graft acts on too.
type overlap struct {
	in                kube.ObjectRef
	upstream          *upstream
	webhook, resource string
}

func (o overlap) String() string {
	fix := cmp.Or(o.upstream.fix, "remove it from "+o.in.Resource.Kind+" "+o.in.Key.Name)
	return fmt.Sprintf("the %s webhook %q still acts on %s, as Graft does, and the two may undo each other's work; %s",
		o.upstream.name, o.webhook, o.resource, fix)
}

func findOverlaps(all []*configuration) []overlap {
	ours := handledByGraft(all)
	var found []overlap
	for _, c := range all {
		if c.ours {
			continue
		}
		for _, w := range c.webhooks {
			u := upstreamOf(c, w)
			at := slices.IndexFunc(w.created, func(resource string) bool { return u.sharesWithGraft(c, resource, ours) })
			if at >= 0 {
				found = append(found, overlap{in: c.ObjectRef, upstream: u, webhook: w.name, resource: w.created[at]})
			}
		}
	}
	return found
}

// handledByGraft returns the names of Graft's configurations and of the resources that they cover.
func handledByGraft(all []*configuration) map[string]bool {
	handled := map[string]bool{}
	for _, c := range all {
		if !c.ours {
			continue
		}
		handled[c.Key.Name] = true
		for _, w := range c.webhooks {
			for _, resource := range w.created {
				handled[resource] = true
			}
		}
	}
	return handled
}

func (u *upstream) sharesWithGraft(c *configuration, resource string, ours map[string]bool) bool {
	if resource == u.mutates {
		return c.Resource == kube.MutatingWebhookConfigurations &&
			slices.ContainsFunc(u.mutatesFor, func(name string) bool { return ours[name] })
	}
	return ours[resource] && slices.Contains(u.kinds, resource)
}
