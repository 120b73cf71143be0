package rollout

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/sidecar"
)

const (
	// maxEvictions bounds status.evictions. Evictions that are not charged, and may
	// therefore stay open for good, get only half of it.
	maxEvictions = 100
	// ownerCheckInterval is how often the owner of a pod that has not been replaced is read.
	ownerCheckInterval = 5 * time.Second
)

func maxEvictionsFor(m *matchedPod) int {
	if !m.paid && !m.containersReady {
		return maxEvictions / 2
	}
	return maxEvictions
}

// needsEviction reports whether only a new pod can get the set's latest revision soon.
func (d *desired) needsEviction(m *matchedPod) bool {
	if m.change == recreate || m.containersReady {
		return m.change == recreate
	}
	inProbe := func(c *container) bool { return c.native && c.status.probing }
	return m.probingSidecar() != nil || m.change != upToDate && slices.ContainsFunc(d.restartedBy(m, nil), inProbe)
}

// whyNotEvict returns "" if a set that evicts may evict the pod.
func (p *plan) whyNotEvict(m *matchedPod) string {
	switch {
	case m.parseErr != "":
		return m.parseErr
	case m.runsToCompletion:
		return "it runs to completion"
	case !m.hasOwner():
		return "no controller would replace it"
	case !p.getsLatest(m.pod):
		return "its replacement might not get the latest revision, because of injectionStrategy or a canary set"
	case p.circular[m.owner.Value().UID]:
		return "the last replacement that its controller made did not get the latest revision"
	case len(p.circular) >= maxEvictions/2:
		return "too many replacements did not get the latest revision"
	}
	return ""
}

// ownerIsReplacing reports whether another set waits for a new pod of m's owner.
// Until that set has seen it, accountedPods could count the same pod twice.
func (p *plan) ownerIsReplacing(m *matchedPod) bool {
	return slices.ContainsFunc(p.otherEvictions, func(e sidecar.Eviction) bool {
		return e.Replacement == "" && e.Owner.UID == m.owner.Value().UID
	})
}

// recordEviction adds a pod that is about to be evicted to the set's status.
func (p *plan) recordEviction(m *matchedPod) {
	of := m.owner.Value()
	e := sidecar.Eviction{
		Namespace: m.namespace, Name: m.name, UID: m.uid, Time: metav1.NewTime(p.now), Generation: p.Generation,
		Charged: m.paid, WasReady: m.paid && m.wasReady, Owner: of.Owner,
	}
	if e.Charged {
		e.Labels = maps.Collect(m.labels.All())
	}
	// If this is a retry, the first attempt may have evicted the pod already.
	if i := slices.IndexFunc(p.evictions, func(earlier sidecar.Eviction) bool { return earlier.UID == m.uid }); i >= 0 {
		if e.Charged {
			p.evictions[i].Charged, p.evictions[i].WasReady, p.evictions[i].Labels = true, e.WasReady, e.Labels
		}
		return
	}
	for _, sibling := range p.podsOf(of) {
		e.NewestPodAt = max(e.NewestPodAt, sibling.createdAt)
	}
	e.OwnerPods = p.accountedPods(of, p.allEvictions())
	p.evictions = append(p.evictions, e)
}

// allEvictions returns those of every set.
func (p *plan) allEvictions() (all []*sidecar.Eviction) {
	for _, list := range [][]sidecar.Eviction{p.evictions, p.otherEvictions} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// accountedPods counts an owner's pods, including the evicted ones that have no replacement yet.
func (p *plan) accountedPods(of owner, evictions []*sidecar.Eviction) int {
	n := len(p.podsOf(of))
	for _, e := range evictions {
		if ownerOfEvicted(e) == of && e.Replacement == "" && p.findPod(e, e.UID) == nil {
			n++
		}
	}
	return n
}

func ownerOfEvicted(e *sidecar.Eviction) owner { return owner{e.Namespace, e.Owner} }

// findPod returns the pod with a UID among those of an evicted pod's owner, or nil.
func (p *plan) findPod(e *sidecar.Eviction, uid types.UID) *pod {
	pods := p.podsOf(ownerOfEvicted(e))
	if i := slices.IndexFunc(pods, func(sibling *pod) bool { return sibling.uid == uid }); i >= 0 {
		return pods[i]
	}
	return nil
}

// evictedAndGone counts the set's evicted pods that have no replacement yet.
func (p *plan) evictedAndGone() (n int) {
	for i := range p.evictions {
		if e := &p.evictions[i]; e.Replacement == "" && p.findPod(e, e.UID) == nil {
			n++
		}
	}
	return n
}

// followEvictions brings the stored evictions up to date, and drops those that are over.
func (p *plan) followEvictions() {
	p.evictions = slices.Clone(p.Status.Evictions)
	for i := 0; i < len(p.evictions); {
		if p.followEviction(&p.evictions[i]) {
			i++
		} else {
			p.evictions = slices.Delete(p.evictions, i, i+1)
		}
	}
}

// followEviction updates one eviction, and returns false if it is over.
func (p *plan) followEviction(e *sidecar.Eviction) bool {
	if p.findPod(e, e.UID) != nil {
		// The pod is still there. Unless its eviction is on the way, it was refused or never sent.
		return p.expected[e.UID].evicts
	}
	if e.Replacement != "" && p.findPod(e, e.Replacement) == nil {
		evictedInTurn := slices.ContainsFunc(p.allEvictions(), func(next *sidecar.Eviction) bool { return next.UID == e.Replacement })
		if !e.Charged || evictedInTurn {
			return false
		}
		e.Replacement = ""
	}
	if e.Replacement == "" {
		replacement, coming := p.replacementOf(e)
		if replacement == nil {
			p.replanBy(p.now.Add(ownerCheckInterval))
			return coming
		}
		e.Replacement = replacement.uid
	}

	m := p.match(p.findPod(e, e.Replacement))
	if e.Charged && p.recovered(&m, e.WasReady) {
		e.Charged, e.WasReady, e.Labels = false, false, nil
	}
	// If the replacement is outdated too, evicting more of this owner's pods would go
	// round in a circle. The record stays until the set is edited or that pod is deleted.
	if e.Generation == p.Generation && m.change != upToDate {
		if p.circular == nil {
			p.circular = map[types.UID]bool{}
		}
		p.circular[e.Owner.UID] = true
		return true
	}
	return e.Charged
}

// replacementOf returns the pod that has replaced an evicted one. If there is
// none, it reports whether one is still to come.
//
// Nothing on a new pod says which pod it replaces, so this goes by the numbers. If
// an owner had 5 pods, 2 were evicted and it now has 4, one replacement is there.
func (p *plan) replacementOf(e *sidecar.Eviction) (replacement *pod, coming bool) {
	of, all := ownerOfEvicted(e), p.allEvictions()
	others := p.accountedPods(of, all) - 1
	wanted, known := p.wantedPods[e.Owner.UID]
	restored := others >= e.OwnerPods
	if !restored && (!known || others < wanted) {
		return nil, true
	}
	candidates := slices.DeleteFunc(slices.Clone(p.podsOf(of)), func(sibling *pod) bool {
		// Times are whole seconds, so a pod of the same second may be new or old.
		old := sibling.createdAt < e.NewestPodAt || sibling.createdAt == e.NewestPodAt && !restored
		return old || slices.ContainsFunc(all, func(other *sidecar.Eviction) bool { return other.Replacement == sibling.uid })
	})
	if len(candidates) == 0 {
		// The owner wants fewer pods, or the new pod was counted for another eviction.
		return nil, !known || len(p.podsOf(of)) < wanted
	}
	// Of several new pods, the charge goes to one that is not ready yet.
	likelihood := func(sibling *pod) (n int) {
		for _, holds := range []bool{sibling.createdAt > e.NewestPodAt, !sibling.readyCondition, p.match(sibling).change == upToDate} {
			if n *= 2; holds {
				n++
			}
		}
		return n
	}
	return slices.MaxFunc(candidates, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(likelihood(a), likelihood(b)), cmp.Compare(a.createdAt, b.createdAt), compareNames(b, a))
	}), false
}
