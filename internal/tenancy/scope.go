// Package tenancy holds the rules for sidecars that are made from an instance: a
// namespaced object, such as a Jaeger, that workloads choose by annotation.
//
// Whoever writes an instance's spec chooses a container for every workload that
// uses it. So the writer must be allowed to patch Deployments in every namespace
// that the instance serves. Three parts enforce that:
//
//   - An instance serves every namespace, unless ScopeAnnotation restricts it to its own.
//   - A mutating webhook, which the API server calls only for a writer who may not
//     patch Deployments in all namespaces, adds that annotation (see Restrict).
//   - A ValidatingAdmissionPolicy holds the writer's rights against the annotation.
//     It needs no answer from Graft, so an outage opens no gap.
package tenancy

import (
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// An instance whose annotation ScopeAnnotation is NamespaceScope serves only its own namespace.
const (
	ScopeAnnotation = "graft.dev/scope"
	NamespaceScope  = "Namespace"
)

var scopePath = jsondoc.Path{"metadata", "annotations", ScopeAnnotation}

// A Scope is the namespaces that an instance serves. The zero value is all of them.
type Scope struct{ only string }

// ScopeOf reads an instance's scope.
func ScopeOf(instance *jsondoc.Value) Scope {
	if !instance.Get(scopePath...).Is(NamespaceScope) {
		return Scope{}
	}
	return Scope{only: kube.KeyOf(instance).Namespace}
}

// Restricted reports whether the instance serves only its own namespace.
func (s Scope) Restricted() bool { return s.only != "" }

// Serves reports whether workloads in a namespace may use the instance. If they
// may not, treat it as absent: do not name it to them, or count it as a candidate.
func (s Scope) Serves(namespace string) bool { return !s.Restricted() || s.only == namespace }

// Restrict limits an instance to its own namespace, and returns a warning if the
// writer should hear of that. Call it only for a writer who may not patch
// Deployments in all namespaces. old is nil on a create.
//
// An unrestricted instance that is usedElsewhere is left as it is. The policy then
// refuses the write, and the workloads of the other namespaces keep their instance.
func Restrict(instance *jsondoc.Doc, old *jsondoc.Value, usedElsewhere bool) (warning string) {
	narrows := old.Present() && !ScopeOf(old).Restricted()
	if instance.Get(scopePath...).Present() || narrows && usedElsewhere {
		return ""
	}
	instance.Set(scopePath, jsondoc.String(NamespaceScope))
	if !narrows {
		return ""
	}
	return "from now on this instance serves only its own namespace (" + ScopeAnnotation + ": " + NamespaceScope +
		"), because you may not patch deployments in all namespaces"
}
