package otel

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/tenancy"
)

const (
	sidecarMode = "sidecar"

	// A collector above this size is left out of the store, and read when a pod needs it.
	maxCachedBytes     = 8 << 10
	maxLargeCollectors = 32
)

// An instance is what the store keeps of an OpenTelemetryCollector of any mode.
type instance struct {
	kube.Identity
	mode  string
	scope tenancy.Scope
	// restarts is set if the instance asks for its workloads to be restarted.
	restarts bool

	// problem says why no collector can be made. If it is empty, the fields below are set.
	problem string
	summary
	// collector is nil if it is larger than maxCachedBytes.
	collector *collector
}

func modeOf(obj *jsondoc.Value) string {
	return fmt.Sprintf("%.20s", cmp.Or(obj.Get("spec", "mode").Str(), "deployment"))
}

// readInstance also returns all that render found wrong with a sidecar instance.
func readInstance(obj *jsondoc.Value) (*instance, *findings) {
	in := &instance{
		Identity: kube.IdentityOf(obj),
		mode:     modeOf(obj),
		scope:    tenancy.ScopeOf(obj),
		restarts: obj.Get("metadata", "annotations", rolloutAnnotation).Is(rolloutRestart),
	}
	found := &findings{}
	if in.mode != sidecarMode {
		return in, found
	}
	in.collector, in.summary = render(obj.Get("spec"), found)
	if len(found.errs) > 0 {
		in.problem = fmt.Sprintf("%.400s", found.errs[0].Error())
	}
	return in, found
}

func (f *Feature) decodeInstance(_ kube.Key, obj *jsondoc.Value) (*instance, bool) {
	in, _ := readInstance(obj)
	// An instance that a preview took from a file cannot be read again.
	if in.collector != nil && in.collector.size() > maxCachedBytes && !f.env.Stores.Filled() {
		in.collector = nil
	}
	return in, true
}

// collectorOf returns a valid instance's collector. It reads one that was too large for the store.
func (f *Feature) collectorOf(ctx context.Context, in *instance) (*collector, error) {
	if in.collector != nil {
		return in.collector, nil
	}
	if cached, ok := f.largeCollectors.Get(in.digest); ok {
		return cached.(*collector), nil
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	obj, err := f.env.Client.Get(ctx, Resource.At(in.Key()))
	if err != nil {
		return nil, fmt.Errorf("read the instance %s: %w", in.Key(), err)
	}
	current, _ := readInstance(obj)
	if current.digest != in.digest {
		return nil, fmt.Errorf("the instance %s has just changed", in.Key())
	}
	f.largeCollectors.Add(in.digest, current.collector, 24*time.Hour)
	return current.collector, nil
}

// isSidecar is false for an instance that is being deleted, which gives no pod a collector.
func (in *instance) isSidecar() bool { return in.mode == sidecarMode && !in.Deleting }

func (in *instance) isUsable() bool { return in.isSidecar() && in.problem == "" }

// hashOf identifies what a valid instance gives a pod now, the default image included.
func (f *Feature) hashOf(in *instance) string {
	sum := sha256.Sum256(append(in.digest[:], f.imageOf(in)...))
	return hex.EncodeToString(sum[:8])
}

// labelValue returns NAMESPACE.NAME, with the namespace and then the name cut to fit a label.
func labelValue(key kube.Key) string {
	const limit = validation.LabelValueMaxLength
	room := max(0, limit-len(key.Name)-len("."))
	value := key.Namespace[:min(room, len(key.Namespace))] + "." + key.Name
	return strings.Trim(value[:min(limit, len(value))], ".-")
}

// resolve returns the valid instance that a choice other than Off gives the pods of
// a namespace, or else the reason why there is none.
func (f *Feature) resolve(choice tenancy.Choice, namespace string) (*instance, string) {
	var in *instance
	if choice.Mode == tenancy.Auto {
		own := f.sidecarsIn.Get(namespace)
		if len(own) != 1 {
			return nil, fmt.Sprintf("namespace %s has %d instances with mode: sidecar, and \"true\" needs exactly one", namespace, len(own))
		}
		in = own[0]
	} else {
		key := referenceTo(choice.Name, namespace)
		var found bool
		if in, found = f.instances.Get(key); !found || in.Deleting || !in.scope.Serves(namespace) {
			return nil, "there is no such instance"
		}
	}
	switch {
	case in.mode != sidecarMode:
		return nil, fmt.Sprintf("the instance %s has mode: %s, not sidecar", in.Key(), in.mode)
	case in.problem != "":
		return nil, fmt.Sprintf("the instance %s is invalid: %s", in.Key(), in.problem)
	}
	return in, ""
}

// referenceTo reads NAME or NAMESPACE/NAME, as written in a given namespace.
func referenceTo(reference, namespace string) kube.Key {
	if other, name, qualified := strings.Cut(reference, "/"); qualified {
		return kube.Key{Namespace: other, Name: name}
	}
	return kube.Key{Namespace: namespace, Name: reference}
}

// alternatives tells a pod's author which instances the annotation could name, those of the pod's namespace first.
func (f *Feature) alternatives(namespace string) string {
	var own, foreign []string
	for key, in := range f.instances.All() {
		switch {
		case !in.isUsable() || !in.scope.Serves(namespace):
		case key.Namespace == namespace:
			own = append(own, key.Name)
		default:
			foreign = append(foreign, key.String())
		}
	}
	if len(own)+len(foreign) == 0 {
		return "create an OpenTelemetryCollector with mode: sidecar"
	}
	slices.Sort(own)
	slices.Sort(foreign)
	return "it could name " + message.List(append(own, foreign...), ", ", 8)
}
