package rollout

import (
	"context"
	"maps"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/sidecar"
)

// scopeOf returns a test, for one goroutine, of whether a set covers a namespace.
// One that the cache lacks is in no narrowed scope until it arrives.
func (f *Feature) scopeOf(set *sidecar.Set) func(namespace string) bool {
	if set.Spec.NamespaceScope() == nil {
		return func(string) bool { return true }
	}
	known := map[string]bool{}
	return func(namespace string) bool {
		covered, asked := known[namespace]
		if !asked {
			has, found := f.sidecar.Namespaces.Get(kube.Key{Name: namespace})
			covered = found && set.SelectsNamespace(has.Labels).OK
			known[namespace] = covered
		}
		return covered
	}
}

// selected returns the pods that t selects and was injected into.
func (f *Feature) selected(d *desired) []*pod {
	inScope := f.scopeOf(d.Set)
	return slices.DeleteFunc(f.podsBySet.of(d.Name), func(p *pod) bool {
		return !d.SelectsPod(p.labels).OK || !inScope(p.namespace)
	})
}

func (f *Feature) groupPods(d *desired) *podGroups { return d.groupPods(f.selected(d)) }

// countBare returns how many pods a set selects but was never injected into.
func (f *Feature) countBare(set *sidecar.Set) int {
	inScope, bare := f.scopeOf(set), 0
	for _, h := range f.podCounter.candidates(set.PodRequirements(), inScope) {
		if f.passedOver(set, h.podClass) && inScope(h.namespace) {
			bare += h.pods
		}
	}
	return bare
}

// passedOver reports whether a set's pod selector takes in a cohort that has
// neither the set nor a canary that stands in for it.
func (f *Feature) passedOver(set *sidecar.Set, c podClass) bool {
	injected := sidecar.ParseInjected(c.sets)
	if slices.Contains(injected, set.Name) || f.sidecar.Exempt(c.namespace) || !set.SelectsPod(c.labels).OK {
		return false
	}
	return !slices.ContainsFunc(injected, func(name string) bool {
		other, found := f.set(name)
		return found && other.Base() == set.Name
	})
}

// selecting returns sets that may select p, without waiting for any cache.
func (f *Feature) selecting(p *pod) []*sidecar.Set {
	ended, end := context.WithCancel(context.Background())
	end()
	sets, err := f.sidecar.Selecting(ended, p.namespace, maps.Collect(p.labels.all()))
	if err != nil { // the pod has overtaken its namespace, which is rare
		return slices.DeleteFunc(f.sidecar.Sets.List(), func(set *sidecar.Set) bool { return !set.SelectsPod(p.labels).OK })
	}
	return sets
}

func (f *Feature) set(name string) (*sidecar.Set, bool) {
	return f.sidecar.Sets.Get(kube.Key{Name: name})
}

// conflictingSets returns the lookup that writeInputs needs.
func (f *Feature) conflictingSets(d *desired) func(*pod) []*desired {
	return func(p *pod) []*desired {
		var conflicting []*desired
		for _, name := range p.sets() {
			if set, found := f.set(name); name > d.Name && found && set.Err == nil {
				if other := desiredOf(set); other.rolling() && p.revisionOf(name).hash == other.Hash {
					conflicting = append(conflicting, other)
				}
			}
		}
		return conflicting
	}
}

// whyRecreate says what, besides images, sets t apart from a pod. It looks for
// the pod's template in the set's revisions, and then in also.
func (f *Feature) whyRecreate(d *desired, imagelessHash string, also ...*sidecar.Set) string {
	var templates []*sidecar.Template
	for _, revision := range f.sidecar.RevisionsOf(d.Name) {
		var recorded sidecar.Template
		if revision.Annotations[sidecar.ImagelessHashAnnotation] == imagelessHash &&
			podspec.Decode(jsondoc.Raw(revision.Data).Value().Get("spec"), &recorded) == nil {
			templates = append(templates, &recorded)
		}
	}
	for _, set := range also {
		if set.Err == nil && set.ImagelessHash == imagelessHash {
			templates = append(templates, &set.Spec.Template)
		}
	}
	for _, template := range templates {
		if changes := drift(template, &d.Spec.Template); changes != "" {
			return changes
		}
	}
	return "more than images changed since a revision that is not on record"
}
