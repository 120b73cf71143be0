package rollout

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/sidecar"
)

// desiredOf compiles a usable set. Earlier templates are looked for in the set's
// revisions, and then in the versions of the set that are given.
func (f *Feature) desiredOf(set *sidecar.Set, earlier ...*sidecar.Set) *desired {
	return desiredOf(set, func(annotation, hash string) *sidecar.Template {
		for _, revision := range f.sidecar.RevisionsOf(set.Name) {
			var recorded sidecar.Template
			if revision.HashAnnotations()[annotation] == hash && podspec.Decode(revision.Data().Value().Get("spec"), &recorded) == nil {
				return &recorded
			}
		}
		for _, was := range earlier {
			if was.Err == nil && (was.Hash == hash || was.ImagelessHash == hash) {
				return was.Template()
			}
		}
		return nil
	})
}

// snapshot reads the caches for one plan. The caller has counted the pods that
// the set was not injected into; listBare asks for those pods themselves.
func (f *Feature) snapshot(d *desired, barePods int, listBare bool) *snapshot {
	s := &snapshot{
		now: time.Now(), barePods: barePods, inScope: f.scopeOf(d.Set), conflicting: f.conflictingSets(d),
		budgetsIn: memoize(f.budgets.In),
		nodeReady: func(name string) bool {
			ready, _ := f.nodeReady.Get(kube.Key{Name: name})
			return ready
		},
	}
	for _, p := range f.podsBySet.of(d.Name) {
		switch {
		case d.SelectsPod(p.labels).OK && s.inScope(p.namespace):
			s.selected = append(s.selected, p)
		case p.revisionOf(d.Name).step.Open:
			s.deselected = append(s.deselected, p)
		}
	}
	if barePods > 0 && listBare {
		s.selected = append(s.selected, f.barePods(d.Set)...)
	}
	s.stepping = f.podsBySet.withOpenStep()

	// Only evictions need these, and most sets never evict.
	podsByOwner := memoize(f.podsByOwner)
	s.podsOf = func(of owner) []*pod { return podsByOwner(of.namespace)[of] }
	classGetsLatest := memoize(func(c podClass) bool { return f.getsLatest(d.Set, c) })
	s.getsLatest = func(p *pod) bool { return classGetsLatest(podClass{namespace: p.namespace, labels: p.labels}) }
	return s
}

// preview plans a set as a new leader would, for a person. Nothing is sent. If
// instead is not nil, it stands in for the cached pod of its name.
func (f *Feature) preview(d *desired, instead *pod) *plan {
	s := f.previewSnapshot(d)
	if f.nodeReady.Len() == 0 { // the user may not list nodes, or gave files without any
		s.nodeReady = func(string) bool { return true }
	}
	if instead != nil {
		s.selected = append(slices.DeleteFunc(s.selected, func(p *pod) bool { return p.key() == instead.key() }), instead)
	}
	return d.plan(s)
}

func (f *Feature) previewSnapshot(d *desired) *snapshot {
	s := f.snapshot(d, f.countBare(d.Set), true)
	s.ordered, s.planState = true, &planState{}
	if d.Status.ObservedGeneration == d.Generation {
		s.backoff.reported = d.Status.RefusedPods
	}
	for _, other := range f.sidecar.Sets.All() {
		if other.Name != d.Name {
			s.otherEvictions = append(s.otherEvictions, other.Status.Evictions...)
		}
	}
	return s
}

// memoize returns a function, for one goroutine, that calls compute once for each key.
func memoize[K comparable, V any](compute func(K) V) func(K) V {
	known := map[K]V{}
	return func(key K) V {
		value, found := known[key]
		if !found {
			value = compute(key)
			known[key] = value
		}
		return value
	}
}

// scopeOf returns a test, for one goroutine, of whether a set covers a namespace.
// A namespace that the cache lacks is in no narrowed scope until it arrives.
func (f *Feature) scopeOf(set *sidecar.Set) func(namespace string) bool {
	if set.Spec.NamespaceScope() == nil {
		return func(string) bool { return true }
	}
	return memoize(func(namespace string) bool {
		has, found := f.sidecar.Namespaces.Get(kube.Key{Name: namespace})
		return found && set.SelectsNamespace(has.Labels).OK
	})
}

// bareClasses returns the classes of pods that a set selects but was never injected into.
func (f *Feature) bareClasses(set *sidecar.Set) []classCount {
	inScope := f.scopeOf(set)
	return slices.DeleteFunc(f.podCounter.candidates(set.PodRequirements(), inScope), func(count classCount) bool {
		return !f.isBare(set, count.podClass) || !inScope(count.namespace)
	})
}

// countBare returns how many pods are in those classes.
func (f *Feature) countBare(set *sidecar.Set) (bare int) {
	for _, count := range f.bareClasses(set) {
		bare += count.pods
	}
	return bare
}

// barePods returns those pods. It looks only at the namespaces that have some.
func (f *Feature) barePods(set *sidecar.Set) (bare []*pod) {
	classes, namespaces := map[podClass]bool{}, map[string]bool{}
	for _, count := range f.bareClasses(set) {
		classes[count.podClass], namespaces[count.namespace] = true, true
	}
	for namespace := range namespaces {
		for _, p := range f.pods.In(namespace) {
			if p.revisionOf(set.Name) == nil && classes[classOf(p)] {
				bare = append(bare, p)
			}
		}
	}
	return bare
}

// isBare reports whether a set's pod selector takes in a class of pods that has
// neither the set nor a canary set that stands in for it.
func (f *Feature) isBare(set *sidecar.Set, c podClass) bool {
	if !set.SelectsPod(c.labels).OK || f.sidecar.Exempt(c.namespace) {
		return false
	}
	return !slices.ContainsFunc(sidecar.ParseInjected(c.sets), func(name string) bool {
		other, found := f.set(name)
		return name == set.Name || found && other.Base() == set.Name
	})
}

func (f *Feature) podsByOwner(namespace string) map[owner][]*pod {
	byOwner := map[owner][]*pod{}
	for _, p := range f.pods.In(namespace) {
		if p.hasOwner() {
			byOwner[p.owner.Value()] = append(byOwner[p.owner.Value()], p)
		}
	}
	return byOwner
}

// getsLatest reports whether a new pod of a class is certain to get a set's latest revision.
func (f *Feature) getsLatest(set *sidecar.Set, c podClass) bool {
	standsIn := func(other *sidecar.Set) bool { return other.Base() == set.Name && !other.Spec.InjectionStrategy.Paused }
	return set.GivesLatest(c.labels) && !f.sidecar.Exempt(c.namespace) && !slices.ContainsFunc(f.selecting(c.namespace, c.labels), standsIn)
}

// selecting returns the sets that may select a pod, without waiting for any cache.
func (f *Feature) selecting(namespace string, has kube.LabelSet) []*sidecar.Set {
	ended, end := context.WithCancel(context.Background())
	end()
	sets, err := f.sidecar.Selecting(ended, namespace, maps.Collect(has.All()))
	if err != nil { // the pod has reached the cache before its namespace, which is rare
		return slices.DeleteFunc(f.sidecar.Sets.List(), func(set *sidecar.Set) bool { return !set.SelectsPod(has).OK })
	}
	return sets
}

func (f *Feature) set(name string) (*sidecar.Set, bool) {
	return f.sidecar.Sets.Get(kube.Key{Name: name})
}

// conflictingSets returns the lookup that an annotator needs.
func (f *Feature) conflictingSets(d *desired) func(*pod) []*desired {
	return func(p *pod) (later []*desired) {
		for _, name := range p.sets() {
			if set, found := f.set(name); name > d.Name && found && set.Err == nil {
				if other := f.desiredOf(set); other.rolling() && p.revisionOf(name).hash == other.Hash {
					later = append(later, other)
				}
			}
		}
		return later
	}
}

// revisionName returns the name of the ControllerRevision that a pod runs, or "" if
// it is not on record. A pod that was created before its revision has only the hash.
func (f *Feature) revisionName(r *injectedRevision) string {
	if r.name != "" || r.hash == "" {
		return r.name
	}
	var oldest *sidecar.Revision
	for _, revision := range f.sidecar.RevisionsOf(r.set) {
		if revision.Hash == r.hash && (oldest == nil || revision.Number < oldest.Number) {
			oldest = revision
		}
	}
	if oldest == nil {
		return ""
	}
	return oldest.Name
}

// revisionsInUse returns the names of the revisions that a plan's pods run.
func (f *Feature) revisionsInUse(p *plan) map[string]bool {
	inUse, seen := map[string]bool{}, map[[2]string]bool{}
	for _, m := range p.pods.matched {
		if key := [2]string{m.revision.name, m.revision.hash}; !seen[key] {
			seen[key] = true
			inUse[f.revisionName(m.revision)] = true
		}
	}
	return inUse
}
