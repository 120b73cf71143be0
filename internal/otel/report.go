package otel

import (
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
)

// ReportedResources implements feature.Reporter.
func (f *Feature) ReportedResources() []kube.Resource { return []kube.Resource{Resource} }

// Reports implements feature.Reporter. The items of a sidecar instance are the pods that choose it.
func (f *Feature) Reports() (reports []feature.Report) {
	s := f.countPods()
	for key, t := range s.instances {
		report := feature.Report{Resource: Resource, Key: key, Items: func() []feature.Item { return f.itemsOf(t.instance) }}
		if t.pods[feature.Missing] > 0 {
			report.Attention = t.describe(feature.Missing)
		} else if t.pods[feature.Outdated] > 0 && !t.instance.restarts {
			report.Attention = t.describe(feature.Outdated)
		}
		reports = append(reports, report)
	}
	for _, in := range s.invalid {
		reports = append(reports, feature.Report{
			Resource: Resource, Key: in.Key(), Attention: "pods get no collector: " + in.problem, Items: func() []feature.Item { return nil },
		})
	}
	return reports
}

func (f *Feature) itemsOf(in *instance) (items []feature.Item) {
	states := map[podHandle]podState{}
	for key, handle := range f.pods.All() {
		pod := handle.Value()
		st, known := states[handle]
		if !known {
			st = f.stateOf(pod)
			states[handle] = st
		}
		if st.instance != in {
			continue
		}
		item := feature.Item{Kind: "pod", Namespace: key.Namespace, Name: key.Name, Revision: pod.record.hash, State: st.state}
		if st.state != feature.Updated {
			item.Reason = remedy(pod, st)
		}
		if st.state == feature.Outdated && !willRestart(pod, st) {
			item.State = feature.Held
		}
		items = append(items, item)
	}
	return items
}

// remedy says how a pod that is Outdated or Missing gets the current collector.
func remedy(pod podClass, st podState) string {
	if willRestart(pod, st) {
		return "gets the current collector when it is recreated; Graft restarts its workload once"
	}
	return "gets the current collector when it is recreated"
}
