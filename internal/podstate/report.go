package podstate

import (
	"fmt"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
)

// ReportedResources implements feature.Reporter.
func (f *Feature) ReportedResources() []kube.Resource { return []kube.Resource{stateResource} }

// Reports implements feature.Reporter.
func (f *Feature) Reports() []feature.Report {
	var reports []feature.Report
	for _, s := range f.states.List() {
		report := feature.Report{Resource: stateResource, Key: s.Key(), Items: func() []feature.Item { return f.itemsOf(s) }}
		if ready := s.status.Conditions; len(ready) > 0 && ready[0].Reason != reasonRecording {
			report.Attention = ready[0].Message
		}
		reports = append(reports, report)
	}
	return reports
}

// itemsOf returns the workload's pods, and the records whose pods are absent.
func (f *Feature) itemsOf(s *state) []feature.Item {
	var items []feature.Item
	add := func(name string, state feature.State, reason string) {
		items = append(items, feature.Item{Kind: "pod", Namespace: s.Namespace, Name: name, State: state, Reason: reason})
	}
	live := map[string]bool{}
	for _, p := range f.podsByOwner.Get(s.target().key()) {
		live[p.name] = true
		switch r, recorded := s.records[p.name]; {
		case !recorded && p.ready:
			add(p.name, feature.Missing, "it is Ready, but has no record")
		case !recorded:
			add(p.name, feature.Missing, "it is recorded once it is Ready")
		case !p.ready:
			add(p.name, feature.Updating, "it is not Ready; its record was made on node "+r.NodeName)
		case r.NodeName != p.node.Value():
			add(p.name, feature.Outdated, fmt.Sprintf("it is on node %s; its record was made on node %s", p.node.Value(), r.NodeName))
		default:
			add(p.name, feature.Updated, "recorded on node "+r.NodeName)
		}
	}
	for name, r := range s.records {
		if !live[name] {
			add(name, feature.Held, "there is no such pod now; its record was made on node "+r.NodeName)
		}
	}
	return items
}
