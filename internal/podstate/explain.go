package podstate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const kindRule = "persistentpodstate"

// Explain says which record steers a pod or why none does, and what is recorded for a workload.
func (f *Feature) Explain(_ context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	switch w := f.workloadIn(obj); {
	case kube.Pods.Holds(obj):
		return f.explainPod(obj), nil
	case stateResource.Holds(obj):
		return []feature.Finding{f.explainState(decodeState(obj))}, nil
	case w != nil:
		return f.explainWorkload(w), nil
	}
	return nil, nil
}

// explainTargeting explains every object that targets t: the active one with describe, and why the others are inactive.
func (f *Feature) explainTargeting(t target, describe func(*state) feature.Finding) []feature.Finding {
	states := sortedByName(f.statesByTarget.Get(t.key()))
	if len(states) == 0 {
		return []feature.Finding{{Rule: kindRule, Summary: fmt.Sprintf("no PersistentPodState targets %s", t)}}
	}
	var findings []feature.Finding
	for _, s := range states {
		findings = append(findings, explainIfActive(s, states, describe))
	}
	return findings
}

func explainIfActive(s *state, states []*state, describe func(*state) feature.Finding) feature.Finding {
	why, inactive := whyInactive(s, states)
	finding := feature.Finding{Summary: why.message}
	if !inactive {
		finding = describe(s)
	}
	finding.Rule = kindRule + "/" + s.Name
	return finding
}

func (f *Feature) explainPod(pod *jsondoc.Value) []feature.Finding {
	key := kube.KeyOf(pod)
	t := refOf(kube.ControllerOf(pod)).in(key.Namespace)
	if s := f.stateOf(key.Namespace, pod); s != nil {
		t = s.target()
	}
	if !supports(f.supportedKinds(), t.GroupKind) && len(f.statesByTarget.Get(t.key())) == 0 {
		return f.explainNamesake(key)
	}
	return f.explainTargeting(t, func(s *state) feature.Finding {
		pl, why := f.placementFor(s, pod)
		if pl == nil {
			return feature.Finding{Summary: why}
		}
		finding := feature.Finding{
			Applies: true,
			Summary: fmt.Sprintf("steers the pod by its record, made on node %s", s.records[key.Name].NodeName),
			Details: pl.describe(),
		}
		if pod.Get("status", "phase").Present() && pod.Get("spec", "nodeName").Present() && !pl.satisfiedBy(pod) {
			finding.Details = append(finding.Details, "this pod was created without some of that; the record steers the next pod of its name")
		}
		return finding
	})
}

// explainNamesake answers for a pod of no workload that has the name of a recorded one.
func (f *Feature) explainNamesake(pod kube.Key) []feature.Finding {
	var findings []feature.Finding
	for _, s := range sortedByName(f.states.List()) {
		if _, recorded := s.records[pod.Name]; recorded && s.Namespace == pod.Namespace {
			summary := fmt.Sprintf("it has a record of this name, but the pod's controller is not %s", s.target())
			findings = append(findings, feature.Finding{Rule: kindRule + "/" + s.Name, Summary: summary})
		}
	}
	return findings
}

func (f *Feature) explainWorkload(w *workload) []feature.Finding {
	var findings []feature.Finding
	if g, _ := f.generationFor(w); w.generate || g.action != leave {
		finding := feature.Finding{Rule: generateAnnotation, Applies: g.inEffect, Summary: g.why}
		if g.action == create {
			return []feature.Finding{finding}
		}
		findings = append(findings, finding)
	}
	return append(findings, f.explainTargeting(w.target(), func(s *state) feature.Finding { return describeRecords(s, w) })...)
}

func (f *Feature) explainState(s *state) feature.Finding {
	t := s.target()
	if stored, ok := f.states.Get(s.Key()); ok && s.UID == "" {
		s.created, s.records = stored.created, stored.records // a manifest has neither
	} else if !ok && s.created == "" {
		s.created = "~" // it would be the youngest
	}
	return explainIfActive(s, append(f.statesByTarget.Get(t.key()), s), func(s *state) feature.Finding {
		w := f.cachedWorkload(t)
		switch {
		case !supports(f.supportedKinds(), t.GroupKind):
			return feature.Finding{Summary: unsupported(t.GroupKind)}
		case w == nil && t.GroupKind == appsStatefulSet.GroupKind():
			return feature.Finding{Summary: noWorkload(t).message}
		}
		return describeRecords(s, w)
	})
}

// describeRecords lists what s holds for its workload, which is nil if it is not known.
func describeRecords(s *state, w *workload) feature.Finding {
	records := s.records
	finding := feature.Finding{Applies: true, Summary: fmt.Sprintf("records the pods of %s, and holds %d so far", s.target(), len(records))}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		pl, effect := s.placementFor(name)
		if pl != nil {
			effect = "the next pod " + strings.Join(pl.describe(), "; ")
		}
		finding.Details = append(finding.Details, fmt.Sprintf("%s was Ready on node %s: %s", name, records[name].NodeName, effect))
	}
	if w != nil {
		finding.Details = append(finding.Details, templateConflicts(s, records, w)...)
	}
	return finding
}
