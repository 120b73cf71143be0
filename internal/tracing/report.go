package tracing

import (
	"strings"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// A forecast is what a workload's summary alone says about its sidecar.
type forecast struct {
	target target
	// instance is the one that the workload will report to, or nil.
	instance *instance
	state    feature.State
	// text follows the workload's name in a sentence.
	text string
}

func (fc forecast) String() string {
	return strings.ToLower(fc.target.resource.Kind) + "/" + fc.target.key.Name + " in " + fc.target.key.Namespace + " " + fc.text
}

func (f *Feature) forecastFor(t target, s workloadSummary, namespace string, instances instanceIndex) forecast {
	want := choose(t.resource.Kind, s.inject, namespace)
	if want.Mode == tenancy.Off {
		return forecast{t, nil, feature.Outdated, "would lose its sidecar: " + want.Reason}
	}
	bound := f.bindingOf(s, want)
	found, current := instances.resolve(want, t.key.Namespace, bound), instances.serving(s.instance, t.key.Namespace)
	switch {
	case found.instance == nil && current != nil:
		return forecast{t, current, feature.Held, "keeps reporting to " + current.key() + ", though " + found.reason}
	case found.instance == nil && bound.injected && !bound.deleted:
		return forecast{t, nil, feature.Held, "keeps its sidecar as it is, though " + found.reason}
	case found.instance == nil:
		return forecast{t, nil, feature.Missing, "is left with no sidecar: " + found.reason}
	case found.instance == current:
		return forecast{t, current, feature.Updated, "reports to " + current.key()}
	case s.instance != "":
		return forecast{t, found.instance, feature.Outdated, "would move from " + quote(s.instance) + " to " + found.instance.key() + ": " + found.reason}
	}
	return forecast{t, found.instance, feature.Missing, "chooses " + found.instance.key() + ": " + found.reason}
}

// usesOf returns the forecasts of the workloads that report to an instance or would choose it.
func (f *Feature) usesOf(in *instance) (uses []forecast) {
	instances := f.index.Load().with(in)
	f.eachWorkload(func(t target, s workloadSummary, namespace string) {
		if !s.concerned(t.resource.Kind, namespace) {
			return
		}
		if fc := f.forecastFor(t, s, namespace, instances); fc.instance == in || in.is(s.instance) {
			uses = append(uses, fc)
		}
	})
	return uses
}

// ReportedResources implements feature.Reporter.
func (f *Feature) ReportedResources() []kube.Resource { return []kube.Resource{jaegers} }

// Reports implements feature.Reporter. The items of an instance are its workloads.
func (f *Feature) Reports() (reports []feature.Report) {
	for _, in := range f.index.Load().sortedByNamespace {
		report := feature.Report{Resource: jaegers, Key: in.Key(), Items: func() []feature.Item { return f.itemsOf(in) }}
		if in.problem != "" {
			report.Attention = in.problemText()
		}
		reports = append(reports, report)
	}
	return reports
}

func (f *Feature) itemsOf(in *instance) (items []feature.Item) {
	for _, use := range f.usesOf(in) {
		key := use.target.key
		item := feature.Item{Kind: strings.ToLower(use.target.resource.Kind), Namespace: key.Namespace, Name: key.Name, State: use.state}
		switch {
		case use.state != feature.Updated:
			item.Reason = use.text
		case in.problem != "":
			item.State, item.Reason = feature.Held, "its sidecar stays as it is while the instance is invalid"
		}
		items = append(items, item)
	}
	return items
}
