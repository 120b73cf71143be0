package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/manifest"
	"github.com/graft/graft/internal/sidecar"
)

// Apply does what kubectl apply and then Graft's controllers would, but takes rules
// before workloads whatever their order. Results come in the order of the
// inputs, one for each object; an object given twice is updated.
//
// An object that would be refused has the reason in its Result. Apply returns an
// error only if it cannot go on.
func (c *Cluster) Apply(ctx context.Context, objects []manifest.Object) ([]*Result, error) {
	var inputs []*Result
	stages := map[stage][]*Result{}
	for _, object := range objects {
		r := c.newResult(object.Source.String(), object.JSON)
		c.noteOwners(r)
		c.check(r)
		if r.Err == nil && c.options.EnforceNamespace && r.Key.Namespace != "" && r.Key.Namespace != c.options.Namespace {
			r.Err = fmt.Errorf("metadata.namespace: %q does not match -n %s; leave -n out", r.Key.Namespace, c.options.Namespace)
		}
		if r.stage() == rules || r.stage() == dependentRules {
			c.trustInputs()
		}
		inputs = append(inputs, r)
		stages[r.stage()] = append(stages[r.stage()], r)
	}
	for at := readOnly; at <= pods; at++ {
		if err := c.applyAll(ctx, stages[at]); err != nil {
			return nil, err
		}
		if at == workloads {
			// A controller may read or adopt any rule or workload, so all of them are applied first.
			if err := c.deriveAll(ctx, slices.Concat(stages[rules], stages[dependentRules], stages[workloads])); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(inputs, c.superseded), nil
}

func (c *Cluster) newResult(origin string, object jsondoc.Raw) *Result {
	value := object.Value()
	r := &Result{Origin: origin, Kind: kube.GVKOf(value), Key: kube.KeyOf(value), Submitted: object, Object: object, applied: object}
	r.kind = c.kinds.of(r.Kind.GroupKind())
	r.Key.Namespace = cmp.Or(r.Key.Namespace, c.options.Namespace)
	if r.kind != nil && r.kind.clusterScoped {
		r.Key.Namespace = ""
	}
	return r
}

func (r *Result) stage() stage {
	switch {
	case r.kind == nil:
		return readOnly
	case r.isSidecarSet() && sidecar.Decode(r.Object).Base() != "":
		return dependentRules // a canary set, after its base
	case r.Kind.Kind == "YurtAppOverrider":
		return dependentRules // checked against its subject
	default:
		return r.kind.stage
	}
}

func (r *Result) isSidecarSet() bool { return r.kind != nil && r.Kind.Kind == "SidecarSet" }

func (c *Cluster) superseded(r *Result) bool {
	latest := c.results[r.id()]
	return latest != nil && latest != r && r.Err == nil
}

func (c *Cluster) applyAll(ctx context.Context, inputs []*Result) error {
	for _, r := range inputs {
		if r.Err != nil {
			continue
		}
		if err := cmp.Or(ctx.Err(), c.apply(ctx, r)); err != nil {
			return err
		}
		if r.isSidecarSet() {
			// A later version of the set may pin this revision, so it is recorded at once.
			if err := c.derive(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// apply creates r, or updates the object of its name.
func (c *Cluster) apply(ctx context.Context, r *Result) error {
	if r.kind == nil {
		c.store(r)
		return nil
	}
	if err := c.ensureNamespace(ctx, r.Key.Namespace); err != nil {
		return err
	}
	previous, err := c.current(ctx, r)
	if err != nil {
		return err
	}
	if previous == nil && c.options.KeepSavedPods && r.stage() == pods && r.Object.Value().Get("metadata", "uid").Present() {
		r.Submitted = c.asStored(r).Raw()
		c.keep(r)
		return nil
	}
	var old jsondoc.Raw
	if previous != nil {
		r.Live, old = previous.Live, previous.Object
		if r.Object, r.Err = merge(r.kind, previous, r.applied); r.Err != nil {
			r.Object = r.applied
			return nil
		}
	}
	if c.admit(ctx, r, old); r.Err != nil {
		return nil
	}
	if previous != nil && previous.Origin != "" {
		r.Made, r.Warnings = previous.Made, slices.Concat(previous.Warnings, r.Warnings)
		r.Updates = previous.Origin
	}
	c.keep(r)
	return nil
}

// current returns the object that r would update, or nil.
func (c *Cluster) current(ctx context.Context, r *Result) (*Result, error) {
	if previous := c.results[r.id()]; previous != nil || r.Key.Name == "" {
		return previous, nil
	}
	object, err := c.live.getAt(ctx, r.kind, r.Kind.Version, r.Key)
	if object == nil {
		return nil, err
	}
	return c.liveResult(object), nil
}

func (c *Cluster) keep(r *Result) {
	if r.Key.Name != "" {
		c.results[r.id()] = r
	}
	c.store(r)
}
