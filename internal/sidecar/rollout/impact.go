package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/sidecar"
)

// Impact returns the warnings for whoever stores a set; old is absent on a
// create. It only reads, so it serves a dry run too.
func (f *Feature) Impact(ctx context.Context, obj, old *jsondoc.Value) []string {
	if old.Present() && jsondoc.Equal(obj.Get("spec"), old.Get("spec")) {
		return nil
	}
	set := sidecar.Decode(obj.Raw())
	if set.Err != nil {
		return nil
	}
	var warnings []string
	var before []*sidecar.Set
	if old.Present() {
		before = append(before, sidecar.Decode(old.Raw()))
	}
	if f.env.Client != nil { // without a cluster no pod is running
		var p *plan
		p, warnings = f.countPods(ctx, f.desiredOf(set, before...))
		if len(before) > 0 && len(p.pods.matched) > 0 {
			if fields := newPodsOnly(before[0].Template(), set.Template()); len(fields) > 0 {
				warnings = append(warnings, fmt.Sprintf("only new pods get the change to %s", strings.Join(fields, " and ")))
			}
		}
	}
	return append(warnings, f.securityWarnings(set)...)
}

// countPods plans a set, and says what happens to its pods. The leader has them
// all, and any other replica asks the API server.
func (f *Feature) countPods(ctx context.Context, d *desired) (_ *plan, warnings []string) {
	if f.current() {
		p := f.preview(d, nil)
		if f.current() { // or else the stores may have been emptied meanwhile
			return p, []string{p.impact()}
		}
	}
	s := f.newSurvey(d.Set)
	err := f.env.Client.Survey(ctx, s.read)
	p := s.plan(d)
	switch {
	case err == nil:
		return p, []string{p.impact()}
	case s.counted:
		return p, []string{p.impact(), "the count of held pods is incomplete: Graft could not read all nodes and PodDisruptionBudgets: " + firstLine(err)}
	case len(p.pods.all) > 0:
		warnings = []string{"at least " + p.impact()}
	}
	return p, append(warnings, "the count of pods is incomplete, and graft explain gives it in full: Graft could not list them all: "+firstLine(err))
}

// impact says in one line what happens to each running pod that the set selects.
func (p *plan) impact() string {
	g := p.pods
	if len(g.all) == 0 {
		return "0 pods match: only pods created from now on get the sidecars"
	}
	var parts []string
	add := func(n int, one, many, why string) {
		if n > 0 {
			parts = append(parts, strings.TrimSpace(message.Count(n, one, many)+" "+why))
		}
	}
	keep := func(n int, why string) { add(n, "keeps its sidecars", "keep their sidecars", "("+why+")") }
	recreated := func(n int, why string) { add(n, "must be recreated", "must be recreated", "("+why+")") }

	outdated := func(m *matchedPod) bool { return m.change != upToDate || m.action == evictWrite }
	due := filter(append(p.duePods(), p.heldBy(heldByNode)...), outdated)
	jobs := p.jobPods()
	kept := len(g.candidates) + len(g.waiting) - len(due) - len(p.heldBy(heldByJob))
	if p.notUpdate {
		keep(len(due)+kept, "updateStrategy.type is NotUpdate")
		due, kept = nil, 0
	}
	when := ""
	if p.paused {
		when = "once updateStrategy.paused is lifted"
	}
	evicted := filter(due, func(m *matchedPod) bool { return m.action == evictWrite })
	resized := filter(due, func(m *matchedPod) bool { return m.action != evictWrite && m.change == newResources })
	add(len(due)-len(evicted)-len(resized), "upgrades in place", "upgrade in place", when)
	add(len(resized), "is resized in place", "are resized in place", when)
	if len(evicted) > 0 {
		add(len(evicted), "is evicted", "are evicted", "("+p.commonestChange(evicted)+") "+when)
	}
	if stranded := filter(g.stranded, func(m *matchedPod) bool { return m.counted() && !m.runsToCompletion }); len(stranded) > 0 {
		recreated(len(stranded), p.commonestChange(stranded))
	}
	missing := g.where(func(m *matchedPod) bool {
		if !m.injected() {
			return m.action == ""
		}
		return !m.counted() && m.action == "" && m.parseErr == "" && !slices.Contains(jobs, m)
	})
	recreated(len(missing), "sidecar missing")
	keep(kept, "updateStrategy.partition")
	keep(len(filter(g.unselected, (*matchedPod).counted)), "updateStrategy.selector")
	add(len(jobs), "is left alone (it runs to completion)", "are left alone (they run to completion)", "")
	add(len(g.damaged), "is skipped", "are skipped", "(damaged annotations)")
	add(len(g.where(func(m *matchedPod) bool { return !outdated(m) && m.parseErr == "" })), "is up to date", "are up to date", "")

	line := message.Count(len(g.all), "pod matches", "pods match") + ": " + strings.Join(parts, ", ")
	for _, kind := range []holdKind{heldByBudget, heldByNode} {
		if held := filter(due, func(m *matchedPod) bool { return m.hold.kind == kind }); len(held) > 0 {
			first := slices.MinFunc(held, comparePods)
			line += fmt.Sprintf("; %s held for now, such as %s: %s", message.Count(len(held), "is", "are"), first, first.hold.detail)
		}
	}
	return line
}

// commonestChange says why most of some pods cannot be changed in place.
func (d *desired) commonestChange(pods []*matchedPod) string {
	counts := map[string]int{}
	for _, m := range pods {
		counts[d.whyRecreate(m)]++
	}
	why := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
	if len(counts) > 1 {
		why += ", among other changes"
	}
	return why
}

// securityWarnings names the namespaces whose Pod Security level would refuse
// every pod that gets a set's sidecars.
func (f *Feature) securityWarnings(set *sidecar.Set) []string {
	enforcing := map[string][]string{}
	for key, namespace := range f.sidecar.Namespaces.All() {
		level, labelled := namespace.Labels[podspec.EnforceLabel]
		if !labelled || level == "privileged" || namespace.Exempt || !set.SelectsNamespace(namespace.Labels).OK {
			continue
		}
		if level != podspec.Baseline {
			level = podspec.Restricted // also what the API server makes of a level that it does not know
		}
		enforcing[level] = append(enforcing[level], key.Name)
	}
	var containers []corev1.Container
	for _, c := range slices.Concat(set.Template().InitContainers, set.Template().Containers) {
		containers = append(containers, c.Container)
	}
	var warnings []string
	for _, level := range slices.Sorted(maps.Keys(enforcing)) {
		if found := podspec.SecurityViolations(containers, set.Template().Volumes, level); len(found) > 0 {
			slices.Sort(enforcing[level])
			warnings = append(warnings, fmt.Sprintf("Pod Security level %q will refuse the pods that this set selects in namespace %s: %s",
				level, message.List(enforcing[level], ", ", 3), message.List(found, ", ", 6)))
		}
	}
	return warnings
}
