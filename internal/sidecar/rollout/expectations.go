package rollout

import (
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// A expectations remembers a set's writes to pods until the cache shows them, so that
// a lagging cache cannot make the set spend its budget twice.
type expectations struct {
	// newest is the resourceVersion that the cache must reach before the next plan.
	newest string
	// doubts holds, by UID, the version of each pod whose upgrade was not confirmed.
	// Even a conflict may be with an earlier attempt of ours whose answer was lost.
	doubts map[string]string
}

// record notes a write and the resourceVersion that it returned, or "" if it failed.
func (l *expectations) record(w podWrite, version string) {
	if version == "" {
		if w.kind == upgradeWrite {
			if l.doubts == nil {
				l.doubts = map[string]string{}
			}
			l.doubts[w.pod.uid] = w.pod.resourceVersion
		}
		return
	}
	// There is no order, only an error, while newest is empty.
	if order, err := resourceversion.CompareResourceVersion(version, l.newest); err != nil || order > 0 {
		l.newest = version
	}
}

func (l *expectations) unconfirmed(p *pod) bool { return l.doubts[p.uid] == p.resourceVersion }

// reconcile forgets the doubts that the cache has resolved.
func (l *expectations) reconcile(matched []*matchedPod) {
	if len(l.doubts) == 0 {
		return
	}
	open := map[string]string{}
	for _, m := range matched {
		if l.unconfirmed(m.pod) {
			open[m.uid] = m.resourceVersion
		}
	}
	l.doubts = open
}
