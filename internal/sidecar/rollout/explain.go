package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/sidecar"
)

// Explain says what a set's rollout is doing, or what each set does to a running
// pod. It plans afresh from the stores, so a set need not have been applied.
func (f *Feature) Explain(_ context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	switch {
	case sidecar.Resource.Holds(obj):
		return f.explainSet(obj), nil
	case kube.Pods.Holds(obj) && obj.Get("metadata", "uid").Present():
		return f.explainPod(obj), nil
	}
	return nil, nil
}

func ruleOf(set string) string { return "sidecarset/" + set + " rollout" }

func (f *Feature) explainSet(obj *jsondoc.Value) []feature.Finding {
	set, found := f.set(kube.KeyOf(obj).Name)
	if !found {
		set = sidecar.Decode(obj.Raw())
	}
	if set.Err != nil {
		return []feature.Finding{{Rule: ruleOf(set.Name), Summary: "no pod is upgraded, since the set is unusable: " + set.Err.Error()}}
	}
	d := desiredOf(set)
	s := f.groupPods(d)
	p := f.progress(d, s, time.Now(), "")
	finding := feature.Finding{
		Rule: ruleOf(set.Name), Applies: d.rolling(), Summary: p.reason + ": " + p.message, Details: []string{f.impact(d, s)},
	}
	detail := func(what string, names []string) {
		if len(names) > 0 {
			finding.Details = append(finding.Details, what+": "+message.List(names, ", ", 5))
		}
	}
	stored := set.Status
	if ready := stored.Condition(sidecar.ReadyCondition); ready.Reason == reasonWriteFailed {
		detail("last reported", []string{ready.Message})
	}
	if !d.notUpdate {
		detail("next in line", describe(d.upgradeOrder(s), (*matchedPod).String))
	}
	detail("unavailable", describe(sorted(s.unavailable), func(m *matchedPod) string { return fmt.Sprintf("%s (%s)", m, m.whyUnavailable()) }))
	detail("to recreate", describe(sorted(s.notUpgradable), (*matchedPod).String))
	detail("without the sidecars", describe(f.lacking(set, s), (*pod).String))
	detail("damaged", describe(slices.SortedFunc(slices.Values(s.damaged), compareNames), (*pod).String))
	finding.Details = append(finding.Details, f.securityWarnings(set)...)
	return []feature.Finding{finding}
}

func sorted(members []*matchedPod) []*matchedPod {
	return slices.SortedFunc(slices.Values(members), comparePods)
}

func describe[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

// lacking names the pods that status only counts. It reads every pod.
func (f *Feature) lacking(set *sidecar.Set, s *podGroups) []*pod {
	inScope := f.scopeOf(set)
	bare := slices.DeleteFunc(f.pods.List(), func(p *pod) bool { return !f.passedOver(set, classOf(p)) || !inScope(p.namespace) })
	return slices.SortedFunc(slices.Values(append(bare, s.incomplete...)), compareNames)
}

func (f *Feature) explainPod(obj *jsondoc.Value) []feature.Finding {
	p := decodePod(kube.KeyOf(obj), obj)
	if p == nil {
		return nil
	}
	var findings []feature.Finding
	for _, name := range p.sets() {
		findings = append(findings, f.explainInjected(name, p))
	}
	for _, set := range f.selecting(p) {
		if f.passedOver(set, classOf(p)) && f.scopeOf(set)(p.namespace) {
			findings = append(findings, feature.Finding{
				Rule: ruleOf(set.Name), Summary: "the set selects this pod but was not injected into it; only a new pod gets the sidecars",
			})
		}
	}
	return findings
}

func (f *Feature) explainInjected(name string, p *pod) feature.Finding {
	finding := feature.Finding{Rule: ruleOf(name)}
	set, found := f.set(name)
	switch {
	case !found:
		finding.Summary = "left alone: there is no such set now"
	case !set.SelectsPod(p.labels).OK:
		finding.Summary = "left alone: " + set.SelectsPod(p.labels).String()
	case !f.scopeOf(set)(p.namespace):
		finding.Summary = "left alone: the set does not select namespace " + p.namespace
	case p.parseErr != "":
		finding.Summary = "skipped: " + p.parseErr
	default:
		d := desiredOf(set)
		m, complete := d.match(p)
		if !complete {
			finding.Summary = "must be recreated: it lacks a container of the set; " + f.whyRecreate(d, m.injectedRevision.imagelessHash)
			break
		}
		finding.Applies, finding.Summary = f.outlookOf(d, &m)
		if !m.updated && m.upgradable {
			finding.Details = d.imageChanges(&m)
		}
	}
	return finding
}

// outlookOf says whether a rollout reaches a pod, and what happens to it next.
func (f *Feature) outlookOf(d *desired, m *matchedPod) (reached bool, summary string) {
	switch selected := d.SelectsForUpdate(m.labels); {
	case m.updated && m.available():
		return true, "up to date"
	case m.updated:
		return true, "up to date, but counts against maxUnavailable: " + m.whyUnavailable()
	case !m.upgradable:
		return false, "must be recreated: " + f.whyRecreate(d, m.injectedRevision.imagelessHash)
	case d.notUpdate:
		return false, "not upgraded: updateStrategy.type is NotUpdate"
	case d.err != nil:
		return false, "not upgraded: " + d.err.Error()
	case !selected.OK:
		return false, "kept back by updateStrategy.selector: " + selected.String()
	case d.paused:
		return false, "not upgraded while updateStrategy.paused is true"
	case m.awaitedSidecar() != nil:
		return true, "will be upgraded in place after an earlier write: " + m.whyUnavailable()
	}
	return f.turnOf(d, m.pod)
}

// turnOf places a candidate in the queue, which its own copy joins in the cached one's stead.
func (f *Feature) turnOf(d *desired, p *pod) (reached bool, summary string) {
	others := slices.DeleteFunc(f.selected(d), func(other *pod) bool { return other.key() == p.key() })
	s := d.groupPods(append(others, p))
	queue := d.upgradeOrder(s)
	position := slices.IndexFunc(queue, func(m *matchedPod) bool { return m.pod == p })
	switch {
	case position < 0:
		return false, fmt.Sprintf("kept back by updateStrategy.partition, as one of the last %d", s.partition)
	case position < len(d.nextPods(s, func(*pod) bool { return false })):
		return true, "will be upgraded in place in the next batch"
	}
	return true, fmt.Sprintf("will be upgraded in place, as number %d of %d; %s", position+1, len(queue), f.progress(d, s, time.Now(), "").message)
}

func (d *desired) imageChanges(m *matchedPod) []string {
	images := d.upgrade(m, "", time.Time{}).images
	return describe(slices.Sorted(maps.Keys(images)), func(name string) string {
		return fmt.Sprintf("container %q: %s becomes %s", name, m.container(name).image, images[name])
	})
}
