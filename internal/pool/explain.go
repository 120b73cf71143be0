package pool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

// Explain implements feature.Feature, for the four kinds and the workloads of pools.
func (f *Feature) Explain(_ context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	switch kind := kube.GVKOf(obj).Kind; {
	case api.AppSets.Holds(obj), api.AppDaemons.Holds(obj):
		return f.explainApp(api.DecodeApp(kind, obj)), nil
	case api.Overriders.Holds(obj):
		return f.explainOverrider(api.DecodeOverrider(obj)), nil
	case api.NodePools.Holds(obj):
		return f.explainPool(api.DecodeNodePool(obj)), nil
	case kube.Deployments.Holds(obj), kube.StatefulSets.Holds(obj):
		return f.explainWorkload(kind, decodeWorkload(obj)), nil
	}
	return nil, nil
}

func ruleName(kind, name string) string { return strings.ToLower(kind) + "/" + name }

func unusable(app *api.App) feature.Finding {
	return feature.Finding{Rule: ruleName(app.Kind, app.Name), Summary: "cannot be used, so its workloads stay as they are: " + app.Err.Error()}
}

// explainApp has one finding for each pool that exists or that the app mentions.
func (f *Feature) explainApp(app *api.App) []feature.Finding {
	if app.Err != nil {
		return []feature.Finding{unusable(app)}
	}
	live := f.workloadsOf(app)
	names := slices.Clone(app.Pools.Names)
	for _, pool := range app.Topology {
		names = append(names, pool.Name)
	}
	for _, pool := range f.pools.List() {
		if app.Form != api.FormTopology {
			names = append(names, pool.Name)
		}
	}
	for name, w := range live {
		if w.controlled {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	var findings []feature.Finding
	for _, name := range slices.Compact(names) {
		finding, _ := f.explainPlacement(app, name, f.cachedOverrider(app.Ref()), live[name])
		finding.Rule = ruleName(api.KindNodePool, name)
		findings = append(findings, finding)
	}
	if len(findings) == 0 {
		return []feature.Finding{{Rule: ruleName(app.Kind, app.Name), Summary: "runs nowhere: there are no pools"}}
	}
	return findings
}

func (f *Feature) explainOverrider(o *api.Overrider) []feature.Finding {
	rule := ruleName(o.Subject.Kind, o.Subject.Name)
	if problem := f.problemWith(o); problem != "" {
		return []feature.Finding{{Rule: rule, Summary: "has no effect: " + problem}}
	}
	app, ok := f.apps[o.Subject.Kind].Get(o.Subject.Key())
	if !ok {
		return []feature.Finding{{Rule: rule, Summary: "has no effect yet: its subject does not exist"}}
	}
	if app.Err != nil {
		return []feature.Finding{unusable(app)}
	}
	live := f.workloadsOf(app)
	findings := []feature.Finding{{Rule: rule, Applies: true, Summary: "is its subject"}}
	for _, pool := range render.Pools(app, f.NodePoolsFor(app)) {
		finding, _ := f.explainPlacement(app, pool.Name, o, live[pool.Name])
		finding.Rule = ruleName(api.KindNodePool, pool.Name)
		selects := func(e api.Entry) bool { selected, _ := e.Selects(pool.Name); return selected }
		if !slices.ContainsFunc(o.Entries, selects) {
			finding.Applies, finding.Summary = false, "no entry applies to this pool"
		}
		findings = append(findings, finding)
	}
	return findings
}

// explainPool has one finding for each app in the cluster.
func (f *Feature) explainPool(pool *api.NodePool) []feature.Finding {
	var findings []feature.Finding
	for _, app := range f.allApps() {
		var finding feature.Finding
		if app.Err != nil {
			finding = unusable(app)
		} else {
			live := f.workloadsOf(app)
			finding, _ = f.explainPlacement(app, pool.Name, f.cachedOverrider(app.Ref()), live[pool.Name])
		}
		finding.Rule, finding.Summary = ruleName(app.Kind, app.Name), fmt.Sprintf("in namespace %s, %s", app.Namespace, finding.Summary)
		findings = append(findings, finding)
	}
	return findings
}

func (f *Feature) allApps() []*api.App {
	all := append(f.apps[api.KindAppSet].List(), f.apps[api.KindAppDaemon].List()...)
	slices.SortFunc(all, func(a, b *api.App) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
	return all
}

func (f *Feature) explainWorkload(kind string, w *workload) []feature.Finding {
	if w.pool == "" {
		return nil
	}
	for _, app := range f.allApps() {
		if app.Err != nil && w.ownedBy(app) {
			return []feature.Finding{unusable(app)}
		}
		if app.WorkloadKind == kind && (w.ownedBy(app) || !f.OverridersOnly() && w.adoptableBy(app)) {
			finding, effect := f.explainPlacement(app, w.pool, f.cachedOverrider(app.Ref()), w)
			finding.Effect = effect
			finding.Rule, finding.Summary = ruleName(app.Kind, app.Name), fmt.Sprintf("pool %s %s", w.pool, finding.Summary)
			return []feature.Finding{finding}
		}
	}
	if w.owner.IsApp() {
		return []feature.Finding{{Rule: ruleName(w.owner.Kind, w.owner.Name), Summary: "is named as its owner, but does not exist"}}
	}
	return []feature.Finding{{Rule: ruleName(api.KindNodePool, w.pool), Summary: "is named by its labels, but no YurtAppSet or YurtAppDaemon owns it or would adopt it"}}
}
