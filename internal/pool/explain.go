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
		return f.explainSubject(api.DecodeSubject(kind, obj)), nil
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

func unusable(s *api.Subject) feature.Finding {
	return feature.Finding{Rule: ruleName(s.Kind, s.Name), Summary: "cannot be used, so its workloads stay as they are: " + s.Err.Error()}
}

// explainSubject has one finding for each pool that exists or that the subject mentions.
func (f *Feature) explainSubject(s *api.Subject) []feature.Finding {
	if s.Err != nil {
		return []feature.Finding{unusable(s)}
	}
	live, _ := assign(f.workloads[s.WorkloadKind].candidates(s))
	names := slices.Clone(s.Pools.Names)
	for _, pool := range s.Topology {
		names = append(names, pool.Name)
	}
	for _, pool := range f.pools.List() {
		if s.Form != api.FormTopology {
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
		finding, _ := f.explainPlacement(s, name, f.Overrider(s.Ref()), live[name])
		finding.Rule = ruleName(api.KindNodePool, name)
		findings = append(findings, finding)
	}
	if len(findings) == 0 {
		return []feature.Finding{{Rule: ruleName(s.Kind, s.Name), Summary: "runs nowhere: there are no pools"}}
	}
	return findings
}

func (f *Feature) explainOverrider(o *api.Overrider) []feature.Finding {
	rule := ruleName(o.Subject.Kind, o.Subject.Name)
	if problem := f.problemWith(o); problem != "" {
		return []feature.Finding{{Rule: rule, Summary: "has no effect: " + problem}}
	}
	s, ok := f.subjects[o.Subject.Kind].Get(o.Subject.Key())
	if !ok {
		return []feature.Finding{{Rule: rule, Summary: "has no effect yet: its subject does not exist"}}
	}
	if s.Err != nil {
		return []feature.Finding{unusable(s)}
	}
	live, _ := assign(f.workloads[s.WorkloadKind].candidates(s))
	findings := []feature.Finding{{Rule: rule, Applies: true, Summary: "is its subject"}}
	for _, pool := range render.Pools(s, f.NodePoolsFor(s)) {
		finding, _ := f.explainPlacement(s, pool.Name, o, live[pool.Name])
		finding.Rule = ruleName(api.KindNodePool, pool.Name)
		selects := func(e api.Entry) bool { selected, _ := e.Selects(pool.Name); return selected }
		if !slices.ContainsFunc(o.Entries, selects) {
			finding.Applies, finding.Summary = false, "no entry applies to this pool"
		}
		findings = append(findings, finding)
	}
	return findings
}

// explainPool has one finding for each subject in the cluster.
func (f *Feature) explainPool(pool *api.NodePool) []feature.Finding {
	var findings []feature.Finding
	for _, s := range f.allSubjects() {
		var finding feature.Finding
		if s.Err != nil {
			finding = unusable(s)
		} else {
			live, _ := assign(f.workloads[s.WorkloadKind].candidates(s))
			finding, _ = f.explainPlacement(s, pool.Name, f.Overrider(s.Ref()), live[pool.Name])
		}
		finding.Rule, finding.Summary = ruleName(s.Kind, s.Name), fmt.Sprintf("in namespace %s, %s", s.Namespace, finding.Summary)
		findings = append(findings, finding)
	}
	return findings
}

func (f *Feature) allSubjects() []*api.Subject {
	all := append(f.subjects[api.KindAppSet].List(), f.subjects[api.KindAppDaemon].List()...)
	slices.SortFunc(all, func(a, b *api.Subject) int { return strings.Compare(a.Ref().String(), b.Ref().String()) })
	return all
}

func (f *Feature) explainWorkload(kind string, w *workload) []feature.Finding {
	if w.pool == "" {
		return nil
	}
	for _, s := range f.allSubjects() {
		if s.Err != nil && w.ownedBy(s) {
			return []feature.Finding{unusable(s)}
		}
		if s.WorkloadKind == kind && (w.ownedBy(s) || !f.Beside() && w.adoptableIn(s)) {
			finding, fate := f.explainPlacement(s, w.pool, f.Overrider(s.Ref()), w)
			finding.Effect = fate
			finding.Rule, finding.Summary = ruleName(s.Kind, s.Name), fmt.Sprintf("pool %s %s", w.pool, finding.Summary)
			return []feature.Finding{finding}
		}
	}
	if w.owner.IsSubject() {
		return []feature.Finding{{Rule: ruleName(w.owner.Kind, w.owner.Name), Summary: "is named as its owner, but does not exist"}}
	}
	return []feature.Finding{{Rule: ruleName(api.KindNodePool, w.pool), Summary: "is named by its labels, but no YurtAppSet or YurtAppDaemon owns it or would adopt it"}}
}
