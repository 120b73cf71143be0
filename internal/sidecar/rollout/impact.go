package rollout

import (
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
// create. They come from the caches alone, so they serve a dry run too.
func (f *Feature) Impact(obj, old *jsondoc.Value) []string {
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
		d := desiredOf(set)
		s := f.groupPods(d)
		warnings = append(warnings, f.impact(d, s, before...))
		if len(before) > 0 && len(s.matched) > 0 {
			if fields := newPodsOnly(&before[0].Spec.Template, &set.Spec.Template); len(fields) > 0 {
				warnings = append(warnings, fmt.Sprintf("only new pods get the change to %s", strings.Join(fields, " and ")))
			}
		}
	}
	return append(warnings, f.securityWarnings(set)...)
}

// impact says in one line what t does to the running pods that it selects.
func (f *Feature) impact(d *desired, s *podGroups, earlier ...*sidecar.Set) string {
	var parts []string
	total := 0
	add := func(n int, one, many, why string) {
		if total += n; n > 0 {
			parts = append(parts, strings.TrimSpace(message.Count(n, one, many)+" "+why))
		}
	}
	const recreated = "must be recreated"
	keep := func(n int, why string) { add(n, "keeps its sidecars", "keep their sidecars", "("+why+")") }
	upgradable := len(s.candidates) + len(s.waiting)
	switch {
	case d.notUpdate:
		keep(upgradable, "updateStrategy.type is NotUpdate")
	case d.paused:
		add(s.due(), "upgrades in place", "upgrade in place", "once updateStrategy.paused is lifted")
	default:
		add(s.due(), "upgrades in place", "upgrade in place", "")
	}
	add(len(s.notUpgradable), recreated, recreated, "("+f.commonestDrift(d, s.notUpgradable, earlier)+")")
	add(f.countBare(d.Set)+len(s.incomplete), recreated, recreated, "(sidecar missing)")
	if !d.notUpdate {
		keep(upgradable-s.due(), "updateStrategy.partition")
	}
	keep(len(s.unselected), "updateStrategy.selector")
	add(len(s.damaged), "is skipped", "are skipped", "(damaged annotations)")
	add(s.updatedIntact(), "is up to date", "are up to date", "")
	if total == 0 {
		return "0 pods match: only pods created from now on get the sidecars"
	}
	return message.Count(total, "pod matches", "pods match") + ": " + strings.Join(parts, ", ")
}

func (s *podGroups) updatedIntact() (n int) {
	for _, m := range s.matched {
		if m.updated && m.parseErr == "" {
			n++
		}
	}
	return n
}

// commonestDrift says why most of some pods cannot be upgraded in place.
func (f *Feature) commonestDrift(d *desired, members []*matchedPod, earlier []*sidecar.Set) string {
	counts := map[string]int{}
	for _, m := range members {
		counts[m.injectedRevision.imagelessHash]++
	}
	if len(counts) == 0 {
		return ""
	}
	hashes := slices.Sorted(maps.Keys(counts))
	why := f.whyRecreate(d, slices.MaxFunc(hashes, func(a, b string) int { return counts[a] - counts[b] }), earlier...)
	if len(hashes) > 1 {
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
	for _, c := range slices.Concat(set.Spec.InitContainers, set.Spec.Containers) {
		containers = append(containers, c.Container)
	}
	var warnings []string
	for _, level := range slices.Sorted(maps.Keys(enforcing)) {
		if found := podspec.SecurityViolations(containers, set.Spec.Volumes, level); len(found) > 0 {
			slices.Sort(enforcing[level])
			warnings = append(warnings, fmt.Sprintf("Pod Security level %q will refuse the pods that this set selects in namespace %s: %s",
				level, message.List(enforcing[level], ", ", 3), message.List(found, ", ", 6)))
		}
	}
	return warnings
}
