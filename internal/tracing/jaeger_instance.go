package tracing

import (
	"fmt"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// maxCachedSpec is the size of the largest spec that the cache keeps. A usual
// one has a few hundred bytes. A larger one is read when a workload needs it.
const maxCachedSpec = 4 << 10

// An instance is what the cache keeps of one Jaeger resource. It stays below
// 8 KiB, however large the resource is.
type instance struct {
	kube.Identity
	generation int64
	scope      tenancy.Scope

	// spec holds the fields that shape the sidecar. It is nil if the instance
	// has a problem, or if the cache has dropped the spec for its size.
	spec jsondoc.Raw
	// ignored lists the fields of spec.agent that are set and do not reach a sidecar.
	ignored []string
	// problem says why no sidecar can be made from the instance. Such an instance
	// still counts as existing, so that its sidecars stay.
	problem string
	status  storedStatus
}

func readInstance(obj *jsondoc.Value) *instance {
	in := &instance{Identity: kube.IdentityOf(obj), generation: obj.Get("metadata", "generation").Int(), scope: tenancy.ScopeOf(obj)}
	in.readSpec(obj.Get("spec"))
	in.status = readStatus(obj, in)
	return in
}

func (in *instance) readSpec(spec *jsondoc.Value) {
	used, err := usedFields(spec)
	if err == nil {
		in.ignored, err = checkSpec(spec, used)
	}
	if err != nil {
		in.problem = strings.Join(strings.Fields(fmt.Sprintf("%.700s", err)), " ")
		return
	}
	in.spec = used
}

// key names the instance in records and messages.
func (in *instance) key() string { return in.Key().String() }

func (in *instance) is(key string) bool {
	namespace, name, _ := strings.Cut(key, "/")
	return in.Name == name && in.Namespace == namespace
}

// sameVersion reports whether two states of an instance give every workload the same sidecar.
func (in *instance) sameVersion(other *instance) bool {
	return in.UID == other.UID && in.generation == other.generation && in.Deleting == other.Deleting && in.scope == other.scope
}

// unusable describes the problem to a workload's owner.
func (in *instance) unusable() string {
	return "the Jaeger instance " + in.key() + " cannot be used: " + in.problem
}

// problemText describes the problem to the instance's owner.
func (in *instance) problemText() string {
	return "no sidecar is injected or updated from this instance until it is mended: " + in.problem
}

func (in *instance) ignoredText() string {
	return "these fields of spec.agent have no effect on sidecars: " + strings.Join(in.ignored, ", ")
}
