package daemonset

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

// An outcome is what came of a write that the cache does not show yet.
type outcome int

const (
	untouched outcome = iota
	patched
	deleted     // or changed by someone else, who may have deleted it
	unconfirmed // a delete that got no clear answer
	refused     // a delete that certainly did not happen
)

// unconfirmedTimeout is longer than the API server works on a request, and than a
// watch may be silent. A delete that the cache does not show by then did not happen.
const unconfirmedTimeout = 3 * time.Minute

// expectations remember writes to pods until the cache shows them. Every write is
// conditional on the pod's version, so any newer version shows whether it happened.
type expectations map[types.UID]entry

type entry struct {
	version string
	outcome outcome
	at      time.Time
}

func (e expectations) record(p *pod, o outcome, now time.Time) {
	if o == refused && e.outcome(p) == unconfirmed {
		return // the refusal of a second try says nothing about the first
	}
	e[p.UID] = entry{p.Version, o, now}
}

func (e expectations) outcome(p *pod) outcome {
	if last := e[p.UID]; last.version == p.Version {
		return last.outcome
	}
	return untouched
}

// pending returns the entries that these pods, fresh from the cache, do not reflect.
func (e expectations) pending(pods []*pod, now time.Time) expectations {
	left := expectations{}
	for _, p := range pods {
		if o := e.outcome(p); o != untouched && (o != unconfirmed || now.Sub(e[p.UID].at) < unconfirmedTimeout) {
			left[p.UID] = e[p.UID]
		}
	}
	return left
}

func outcomeOfDelete(err error) outcome {
	switch {
	case err == nil || kube.IsStale(err):
		return deleted
	case kube.IsRefused(err):
		return refused
	}
	return unconfirmed
}
