package rollout

import (
	"hash/maphash"
	"reflect"
	"runtime"
	"sync"
	"unique"
	"weak"
)

// A shape is the part of an injection that the replicas of a workload have in
// common while they are in the same state, so they share one. It holds no time,
// ID or other value that differs between them.
type shape struct {
	revisions  []injectedRevision // one for each injected set, in name order
	containers []container        // native sidecars, then regular containers
	// parseErr says why the pod cannot be understood. Graft never changes such a pod.
	parseErr string

	// annotations holds those that an upgrade edits, and as many others as fit.
	annotations       []keptAnnotation
	upgradableMessage string // of the SidecarSetUpgradable condition

	// sizing is the JSON of the fields that decide the sidecars' resources.
	sizing unique.Handle[string]
	// resizePending is the reason of the PodResizePending condition, such as Infeasible.
	resizePending string
}

type keptAnnotation struct {
	key   string
	value stencil
}

var digestSeed = maphash.MakeSeed()

// shapes holds the shapes that some pod has, by digest. Package unique cannot, since they have slices.
var shapes sync.Map

// shared returns the equal shape that another pod has, or else s. Neither may be changed afterwards.
func (s *shape) shared() *shape {
	digest := s.digest()
	if known, found := shapes.Load(digest); found {
		if other := known.(weak.Pointer[shape]).Value(); reflect.DeepEqual(s, other) {
			return other
		}
	}
	pointer := weak.Make(s)
	shapes.Store(digest, pointer)
	runtime.AddCleanup(s, func(digest uint64) { shapes.CompareAndDelete(digest, pointer) }, digest)
	return s
}

// digest leaves out the fields that follow from the others.
func (s *shape) digest() uint64 {
	var h maphash.Hash
	h.SetSeed(digestSeed)
	maphash.WriteComparable(&h, s.sizing)
	for _, text := range []string{s.parseErr, s.upgradableMessage, s.resizePending} {
		maphash.WriteComparable(&h, text)
	}
	for _, r := range s.revisions {
		maphash.WriteComparable(&h, r)
	}
	for _, a := range s.annotations {
		maphash.WriteComparable(&h, a)
	}
	for _, c := range s.containers {
		c.before, c.write = nil, nil
		maphash.WriteComparable(&h, c)
	}
	return h.Sum64()
}
