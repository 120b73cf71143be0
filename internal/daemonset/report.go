package daemonset

import (
	"fmt"
	"slices"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
)

// ReportedResources implements feature.Reporter.
func (f *Feature) ReportedResources() []kube.Resource { return []kube.Resource{kube.DaemonSets} }

// Reports implements feature.Reporter, for the DaemonSets that have a strategy or a mistaken annotation.
func (f *Feature) Reports() []feature.Report {
	var reports []feature.Report
	for _, ds := range f.daemonSets.List() {
		if !ds.optsIn() {
			continue
		}
		v := f.viewOf(ds, nil)
		report := feature.Report{Resource: kube.DaemonSets, Key: ds.Key(), Items: v.items, Rollout: v.rollout()}
		if len(ds.warnings) > 0 {
			report.Attention = ds.warnings[0]
		} else if report.Rollout.Stalled {
			report.Attention = report.Rollout.Message
		}
		reports = append(reports, report)
	}
	return reports
}

func (v *view) items() []feature.Item {
	if v.hash == "" {
		return nil
	}
	var items []feature.Item
	for _, n := range v.podsByNode() {
		items = append(items, v.itemOf(n))
	}
	return items
}

func (v *view) itemOf(n nodePods) feature.Item {
	state := v.stateOf(n)
	item := feature.Item{Kind: "node", Name: n.name.Value(), State: nodeStateNames[state].item}
	if n.pod != nil {
		item.Revision = n.pod.traits().hash
	}
	if state == updated {
		return item
	}
	item.Reason = nodeStateNames[state].why
	if v.ds.strategy == ota && (state == outdated || state == failing) {
		item.State, item.Reason = feature.Held, item.Reason+", and stays until someone deletes it"
	}
	if n.pod != nil {
		item.Reason = fmt.Sprintf("pod %s: %s", n.pod.Name, item.Reason)
	}
	return item
}

func (v *view) rollout() *feature.Rollout {
	if v.ds.strategy == "" {
		return &feature.Rollout{Stalled: true, Message: v.ds.warnings[0]}
	}
	if v.hash == "" {
		return &feature.Rollout{Message: noRevision}
	}
	p := planRollout(v)
	r := &feature.Rollout{Updated: len(p.nodes[updated]), Total: p.total, Done: true, Message: p.summary(namesInEvent)}
	// A command cannot watch the clock as the controller does, so it goes by how long each new pod has been failing.
	var awaited []string
	stuck, moving := len(p.nodes[cutOff]), len(p.replace)
	for _, n := range v.podsByNode() {
		state := v.stateOf(n)
		if item := v.itemOf(n); item.State == feature.Updated || item.State == feature.Held {
			continue
		}
		r.Done = false
		switch {
		case state == starting && !n.pod.ready && !n.pod.readyChanged.IsZero() && v.now.Sub(n.pod.readyChanged) > stallAfter:
			stuck++
		case state != cutOff && state != outdated:
			moving++
		}
		if n.pod != nil && state != outdated {
			awaited = append(awaited, n.pod.Name)
		}
	}
	r.Stalled = stuck > 0 && moving == 0
	if len(awaited) > 0 {
		slices.SortFunc(awaited, compareNames)
		r.Message += "; not available: pod " + message.List(awaited, ", ", namesInEvent)
	}
	return r
}
