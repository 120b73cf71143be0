package pool

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/merge"
	"github.com/graft/graft/internal/pool/render"
)

// ReportedResources implements feature.Reporter.
func (*Feature) ReportedResources() []kube.Resource {
	return []kube.Resource{api.AppSets, api.AppDaemons}
}

// Reports implements feature.Reporter. An app's items are its pools.
func (f *Feature) Reports() []feature.Report {
	var reports []feature.Report
	for _, app := range f.allApps() {
		reports = append(reports, f.report(app))
	}
	return reports
}

func (f *Feature) report(app *api.App) feature.Report {
	var items []feature.Item
	rollout := &feature.Rollout{}
	if app.Err != nil {
		rollout.Stalled, rollout.Message = true, unusable(app).Summary
	} else {
		live, overrider := f.workloadsOf(app), f.cachedOverrider(app.Ref())
		for _, pool := range render.Pools(app, f.NodePoolsFor(app)) {
			items = append(items, f.poolItem(merge.Target{App: app, Pool: pool, Overrider: overrider}, live[pool.Name]))
		}
		rollout = f.rolloutOf(app, items, live)
	}
	report := feature.Report{Resource: app.Ref().Resource(), Key: app.Key(), Rollout: rollout, Items: func() []feature.Item { return items }}
	if rollout.Stalled {
		report.Attention = rollout.Message
	}
	return report
}

func (f *Feature) poolItem(target merge.Target, w *workload) feature.Item {
	app := target.App
	item := feature.Item{Kind: strings.ToLower(api.KindNodePool), Name: target.Pool.Name}
	name := render.Name(app, target.Pool.Name)
	if w != nil {
		name, item.Revision = w.Name, w.object.Value().Get("metadata", "labels", api.RevisionLabel).Str()
	}
	var next plan
	if !f.OverridersOnly() || overridable(w, target.Overrider) {
		next = f.plan(target, w, time.Now())
	}
	var reason string
	switch {
	case next.failure != nil:
		item.State, reason = feature.Failed, "cannot be rendered: "+next.failure.Error()
	case w == nil:
		item.State, reason = feature.Missing, "has not been created yet"
	case next.wait != nil:
		item.State, reason = feature.Failed, "is not adopted: "+next.wait.reason
	// With a current record, any difference comes from a webhook or a hand edit and is no part of the rollout.
	case next.write != nil && (!w.controlled || !merge.SameRecord(w.object.Value(), next.write.Value())):
		item.State, reason = feature.Outdated, "has not been updated yet"
	default:
		item.State, reason = w.rolloutState()
	}
	if reason != "" {
		item.Reason = ruleName(app.WorkloadKind, name) + " " + reason
	}
	return item
}

// rolloutState says how far the workload's own controller has brought its pods.
func (w *workload) rolloutState() (feature.State, string) {
	spec := w.object.Value().Get("spec")
	pods := fmt.Sprintf("has %d of %d pods updated and %d ready", w.updated, w.wanted, w.ready)
	switch {
	case w.allUpdated() && w.allReady():
		return feature.Updated, ""
	case !w.current:
		return feature.Updating, "has not started its rollout yet"
	case spec.Get("paused").Bool():
		return feature.Held, "is paused, and " + pods
	case w.allReady() && spec.Get("updateStrategy", "type").Is("OnDelete"):
		return feature.Held, "updates a pod only when that is deleted, and " + pods
	case w.allReady() && w.updated >= w.wanted-spec.Get("updateStrategy", "rollingUpdate", "partition").Int() && w.replicas == w.wanted:
		return feature.Held, "has reached its partition, and " + pods
	case w.pastDeadline:
		return feature.Failed, "has passed its progress deadline, and " + pods
	}
	return feature.Updating, pods
}

// podSelector returns "" if w is nil or its selector is not in the cache.
func (w *workload) podSelector() string {
	var selector *metav1.LabelSelector
	if w == nil || w.object.Value().Get("spec", "selector").Decode(&selector) != nil || selector == nil {
		return ""
	}
	return metav1.FormatLabelSelector(selector)
}

func (f *Feature) rolloutOf(app *api.App, items []feature.Item, live map[string]*workload) *feature.Rollout {
	rollout := &feature.Rollout{Total: len(items)}
	var awaited, failed string
	for _, item := range items {
		line := fmt.Sprintf("pool %s: %s", item.Name, item.Reason)
		switch {
		case item.State == feature.Updated:
			rollout.Updated++
		case item.State == feature.Failed && failed == "":
			failed, rollout.PodSelector = line, live[item.Name].podSelector()
		case item.State != feature.Held && awaited == "" && failed == "":
			awaited, rollout.PodSelector = line, live[item.Name].podSelector()
		}
	}
	status := app.Status.Value()
	for _, condition := range status.Get("conditions").Items() {
		// Only the controller knows of a refused write. All its failures have a reason that ends in Error.
		if failed == "" && strings.HasSuffix(condition.Get("reason").Str(), "Error") {
			failed = condition.Get("message").Str()
		}
	}
	switch {
	case !f.OverridersOnly() && status.Get("observedGeneration").Int() < app.Generation:
		rollout.Message = "Graft has not seen this generation yet"
	case failed != "":
		rollout.Stalled, rollout.Message = true, failed
	case awaited != "":
		rollout.Message = awaited
	default:
		rollout.Done, rollout.Message = true, fmt.Sprintf("%d of %d pools are updated and ready", rollout.Updated, rollout.Total)
	}
	return rollout
}
