package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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

// namedPods is how many pods one line of an explanation names.
const namedPods = 5

func ruleOf(set string) string { return "sidecarset/" + set + " rollout" }

func (f *Feature) explainSet(obj *jsondoc.Value) []feature.Finding {
	set, found := f.set(kube.KeyOf(obj).Name)
	if !found {
		set = sidecar.Decode(obj.Raw())
	}
	if set.Err != nil {
		return []feature.Finding{{Rule: ruleOf(set.Name), Summary: "no pod is upgraded, since the set is unusable: " + set.Err.Error()}}
	}
	p := f.preview(f.desiredOf(set), nil)
	finding := feature.Finding{
		Rule: ruleOf(set.Name), Applies: p.rolling(), Summary: p.progress.reason + ": " + p.progress.message, Details: []string{p.impact()},
	}
	detail := func(what string, pods []*matchedPod, why func(*matchedPod) string) {
		names := make([]string, len(pods))
		for i, m := range pods {
			names[i] = m.String()
			if why != nil && i < namedPods {
				names[i] += " (" + why(m) + ")"
			}
		}
		if len(names) > 0 {
			finding.Details = append(finding.Details, what+": "+message.List(names, ", ", namedPods))
		}
	}
	g := p.pods
	if !p.notUpdate {
		detail("next in line", filter(p.queue, func(m *matchedPod) bool { return m.hold.detail == "" }), nil)
		detail("held", sorted(g.where(func(m *matchedPod) bool { return m.hold.detail != "" })), func(m *matchedPod) string { return m.hold.detail })
	}
	detail("unavailable", sorted(g.where((*matchedPod).wasCharged)), func(m *matchedPod) string { return p.whyBlocking(blockingPod{pod: m}) })
	detail("to recreate", sorted(filter(g.stranded, (*matchedPod).counted)), nil)
	detail("without the sidecars", sorted(g.where(func(m *matchedPod) bool { return !m.counted() && m.parseErr == "" })), nil)
	detail("damaged", sorted(g.damaged), nil)
	finding.Details = append(finding.Details, f.securityWarnings(set)...)
	return []feature.Finding{finding}
}

func (f *Feature) explainPod(obj *jsondoc.Value) (findings []feature.Finding) {
	p := decodePod(kube.KeyOf(obj), obj)
	if p == nil {
		return nil
	}
	for _, name := range p.sets() {
		findings = append(findings, f.explainSetOnPod(name, p))
	}
	for _, set := range f.selecting(p.namespace, p.labels) {
		if f.isBare(set, classOf(p)) && f.scopeOf(set)(p.namespace) {
			findings = append(findings, f.explainSetOnPod(set.Name, p))
		}
	}
	return findings
}

func (f *Feature) explainSetOnPod(name string, explained *pod) feature.Finding {
	finding := feature.Finding{Rule: ruleOf(name)}
	set, found := f.set(name)
	switch {
	case !found:
		finding.Summary = "left alone: there is no such set now"
		return finding
	case !set.SelectsPod(explained.labels).OK:
		finding.Summary = "left alone: " + set.SelectsPod(explained.labels).String()
		return finding
	case !f.scopeOf(set)(explained.namespace):
		finding.Summary = "left alone: the set does not select namespace " + explained.namespace
		return finding
	}
	p := f.preview(f.desiredOf(set), explained)
	m := p.pods.all[len(p.pods.all)-1]
	state, reason := p.stateOf(m)
	finding.Summary = cmp.Or(reason, "up to date")
	finding.Applies = m.parseErr == "" && (m.change == upToDate || m.action != "" && state != feature.Held)
	if position := slices.Index(p.queue, m); position >= 0 && state == feature.Outdated && !m.written {
		finding.Summary += fmt.Sprintf(", as number %d of %d; %s", position+1, len(p.queue), p.progress.message)
	}
	if (m.change == newImages || m.change == newResources) && m.parseErr == "" {
		finding.Details = p.describeChanges(m)
	}
	return finding
}

func (d *desired) describeChanges(m *matchedPod) (changes []string) {
	for _, change := range d.upgradeImages(m) {
		if c := change.container; change.image != "" {
			changes = append(changes, fmt.Sprintf("container %q: %s becomes %s", c.name, c.image, change.image))
		}
	}
	if m.resize != nil {
		for _, c := range m.resize.containers {
			changes = append(changes, fmt.Sprintf("container %q: resources become %s", c.name, jsondoc.Encode(c.resources)))
		}
	}
	return changes
}
