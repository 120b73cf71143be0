package tracing

import (
	"fmt"
	"strings"

	"github.com/graft/graft/internal/tenancy"
)

// A binding is the instance that a workload reports to, or last reported to.
// The zero value stands for a workload that has had no sidecar.
type binding struct {
	// key is the instance's namespace/name.
	key string
	// injected is set if the workload still has the sidecar.
	injected bool
	// deleted is set if Graft knows that the instance was deleted. An instance
	// that is only absent may be on its way, as in a restore from a backup.
	deleted bool
}

// A match is the instance that a choice leads to, and why. If there is no
// instance, the reason says how to fix that.
type match struct {
	instance  *instance
	reason    string
	ambiguous bool
}

// String is for a match that has an instance.
func (m match) String() string { return "the instance is " + m.instance.key() + ": " + m.reason }

// resolve finds the instance for a workload in a namespace.
//
// A workload moves by itself only to an instance of its own namespace. If it
// reports to obs/main and someone creates or leaves behind bank/main, it does
// not go there: that would give another team a container in its pods.
func (x instanceIndex) resolve(want tenancy.Choice, namespace string, bound binding) match {
	s := search{instanceIndex: x, namespace: namespace, bound: bound}
	s.boundNamespace, s.boundName, _ = strings.Cut(bound.key, "/")
	if in := x.get(bound.key); s.usable(in) {
		s.current = in
	}
	if want.Mode == tenancy.Auto {
		return s.automatic()
	}
	found := s.byName(want.Name)
	if found.instance != nil || found.ambiguous || want.Mode == tenancy.Named || s.waiting() && s.boundName == want.Name {
		return found
	}
	fallback := s.automatic()
	if fallback.instance != nil {
		fallback.reason = fmt.Sprintf("none is named %s, and %s", quote(want.Name), fallback.reason)
	}
	return fallback
}

// A search is the index as one workload sees it.
type search struct {
	instanceIndex
	namespace                 string
	bound                     binding
	boundNamespace, boundName string
	current                   *instance // the bound instance, if the workload can use it
}

// usable hides another namespace's restricted instance. It also hides one that
// is being deleted, except from the workloads that have its sidecar.
func (s search) usable(in *instance) bool {
	return in != nil && in.scope.Serves(s.namespace) && (!in.Deleting || s.bound.injected && in.is(s.bound.key))
}

// waiting reports whether the workload has a sidecar whose instance may still arrive.
func (s search) waiting() bool { return s.bound.injected && !s.bound.deleted && s.current == nil }

func (s search) byName(name string) match {
	if local := s.get(s.namespace + "/" + name); s.usable(local) {
		return match{instance: local, reason: "it has that name and is in the workload's namespace"}
	}
	namesakes := s.named(name).where(s.usable)
	switch {
	case len(namesakes) == 0:
		return match{reason: fmt.Sprintf("no Jaeger instance named %s was found; create it, or correct %s", quote(name), injectKey)}
	case name == s.boundName && s.current == nil:
		return s.boundIsMissing()
	case len(namesakes) == 1:
		return match{instance: namesakes[0], reason: "it is the only instance of that name"}
	case name == s.boundName:
		return match{instance: s.current, reason: "it has that name and is the one now injected"}
	}
	return match{ambiguous: true, reason: fmt.Sprintf(
		"the Jaeger instance %s is ambiguous (%s); rename one, or create one in the workload's namespace", quote(name), namesakes.summary())}
}

func (s search) automatic() match {
	candidates := s.in(s.namespace).where(s.usable)
	switch {
	case s.waiting() && s.boundNamespace == s.namespace:
		return s.boundIsMissing() // a restore may have brought another local instance first
	case len(candidates) == 1:
		return match{instance: candidates[0], reason: "it is the only instance in the workload's namespace"}
	case s.current != nil:
		return match{instance: s.current, reason: "it is the one now injected"}
	case len(candidates) == 0 && s.bound.key != "":
		return s.boundIsMissing()
	case len(candidates) == 0:
		candidates = s.sortedByNamespace.where(s.usable)
	}
	switch len(candidates) {
	case 0:
		return match{reason: fmt.Sprintf("no Jaeger instance was found; create one, or set %s to \"false\"", injectKey)}
	case 1:
		return match{instance: candidates[0], reason: "it is the only instance in the cluster"}
	}
	return match{ambiguous: true, reason: fmt.Sprintf("the Jaeger instance is ambiguous (%s); name one in %s", candidates.summary(), injectKey)}
}

func (s search) boundIsMissing() match {
	return match{reason: fmt.Sprintf(
		"its Jaeger instance %s was not found, and Graft does not pick another in its place; create it, name another, or set %s to \"false\" and back",
		quote(s.bound.key), injectKey)}
}
