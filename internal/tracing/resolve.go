package tracing

import (
	"fmt"

	"github.com/graft/graft/internal/tenancy"
)

// A match is the instance that a choice leads to, and why.
// With no instance, the reason says how to fix that.
type match struct {
	instance  *instance
	reason    string
	ambiguous bool
}

// String is for a match that has an instance.
func (m match) String() string { return "the instance is " + m.instance.key() + ": " + m.reason }

// resolve finds the instance for a workload in namespace that now reports to
// the instance with the key current, if any.
func (c instanceIndex) resolve(want tenancy.Choice, namespace, current string) match {
	s := search{c, namespace, c.get(current)}
	if want.Mode == tenancy.Auto {
		return s.automatic()
	}
	found := s.forName(want.Name)
	if found.instance != nil || want.Mode == tenancy.Named {
		return found
	}
	fallback := s.automatic()
	if fallback.instance != nil {
		fallback.reason = fmt.Sprintf("none is named %s, and %s", quote(want.Name), fallback.reason)
	}
	return fallback
}

// A search is the instanceIndex as one workload sees it.
type search struct {
	instanceIndex
	namespace string
	injected  *instance // nil if there is none
}

// usable leaves an instance that is being deleted to the workloads that have it.
func (s search) usable(in *instance) bool { return in != nil && (!in.Deleting || in == s.injected) }

func (s search) forName(name string) match {
	if local := s.get(s.namespace + "/" + name); s.usable(local) {
		return match{instance: local, reason: "it has that name and is in the workload's namespace"}
	}
	namesakes := s.named(name).where(s.usable)
	switch len(namesakes) {
	case 0:
		return match{reason: fmt.Sprintf("no Jaeger instance named %s was found; create it, or correct %s", quote(name), injectKey)}
	case 1:
		return match{instance: namesakes[0], reason: "it is the only instance of that name"}
	}
	return match{instance: namesakes[0], reason: fmt.Sprintf("its namespace sorts first among the %d that hold that name", len(namesakes))}
}

func (s search) automatic() match {
	candidates := s.in(s.namespace).where(s.usable)
	switch {
	case len(candidates) == 1:
		return match{instance: candidates[0], reason: "it is the only instance in the workload's namespace"}
	case s.injected != nil:
		return match{instance: s.injected, reason: "it is the one now injected"}
	case len(candidates) == 0:
		candidates = s.byNamespace.where(s.usable)
	}
	switch len(candidates) {
	case 0:
		return match{reason: fmt.Sprintf("no Jaeger instance was found; create one, or set %s to \"false\"", injectKey)}
	case 1:
		return match{instance: candidates[0], reason: "it is the only instance in the cluster"}
	}
	return match{ambiguous: true, reason: fmt.Sprintf("the Jaeger instance is ambiguous (%s); name one in %s", candidates.summary(), injectKey)}
}
