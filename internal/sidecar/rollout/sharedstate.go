package rollout

import (
	"hash/maphash"
	"reflect"
	"runtime"
	"sync"
	"unique"
	"weak"
)

// A sharedState is the part of an injection that the replicas of a workload have in
// common while they are in the same state, so they share one. It holds no time,
// ID or other value that differs between them.
type sharedState struct {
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
	value sharedText
}

var digestSeed = maphash.MakeSeed()

// sharedStates holds each sharedState that some pod has, by digest. Package unique cannot, since they have slices.
var sharedStates sync.Map

// intern returns the equal sharedState that another pod has, or else s. Neither may be changed afterwards.
func (s *sharedState) intern() *sharedState {
	digest := s.digest()
	if known, found := sharedStates.Load(digest); found {
		if other := known.(weak.Pointer[sharedState]).Value(); reflect.DeepEqual(s, other) {
			return other
		}
	}
	pointer := weak.Make(s)
	sharedStates.Store(digest, pointer)
	runtime.AddCleanup(s, func(digest uint64) { sharedStates.CompareAndDelete(digest, pointer) }, digest)
	return s
}

// digest leaves out the fields that follow from the others.
func (s *sharedState) digest() uint64 {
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
