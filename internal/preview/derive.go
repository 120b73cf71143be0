package preview

import (
	"context"
	"fmt"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func (c *Cluster) deriveAll(ctx context.Context, inputs []*Result) error {
	for _, r := range inputs {
		if r.isSidecarSet() || c.superseded(r) {
			continue
		}
		if err := c.derive(ctx, r); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// derive admits what the controllers would make for parent, and then for each of those.
func (c *Cluster) derive(ctx context.Context, parent *Result) error {
	if parent.Err != nil || parent.Removed {
		return nil
	}
	var objects []jsondoc.Raw
	parent.Err = kube.Recover(func() (err error) {
		objects, err = c.registry.Derive(ctx, c.asStored(parent))
		return err
	})
	for _, object := range objects {
		made, err := c.write(ctx, parent, object)
		if made != nil {
			err = c.record(ctx, parent, made)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write is a controller's create, update or delete. It returns nil if there is nothing to delete.
func (c *Cluster) write(ctx context.Context, parent *Result, object jsondoc.Raw) (*Result, error) {
	made := c.newResult("made for "+parent.String(), object)
	existing, err := c.current(ctx, made)
	switch deleting := object.Value().Get("metadata", "deletionTimestamp").Present(); {
	case err != nil || existing == nil && deleting:
		return nil, err
	case deleting:
		existing.Removed = true
	case existing != nil:
		c.update(ctx, existing, object.Value())
	default:
		made.Generated = true
		c.admit(ctx, made, nil)
		return made, nil
	}
	return existing, nil
}

// record stores what a controller wrote, and adds it to parent.Made unless it is listed already.
func (c *Cluster) record(ctx context.Context, parent, made *Result) error {
	listed := c.results[made.id()] == made
	switch {
	case made.Err != nil:
	case made.stage() == workloads:
		// The features' stores keep the old workload, so that they can explain the change.
		c.results[made.id()] = made
	default:
		c.keep(made)
	}
	if parent.isSidecarSet() {
		// New pods record the name that the controller puts in the set's status.
		parent.latestRevision = made.Key.Name
		c.store(parent)
	}
	if listed {
		return nil
	}
	parent.Made = append(parent.Made, made)
	return c.derive(ctx, made)
}

// update is a controller's update of an object that exists.
func (c *Cluster) update(ctx context.Context, r *Result, wanted *jsondoc.Value) {
	doc := jsondoc.Edit(r.Object.Value())
	overwrite(doc, wanted)
	updated := &Result{Kind: r.Kind, Key: r.Key, Object: doc.Raw(), kind: r.kind}
	if !doc.Changed() {
		return
	}
	c.admit(ctx, updated, r.Object)
	if updated.Err != nil {
		r.Err = fmt.Errorf("its controller's update would be refused: %w", updated.Err)
		return
	}
	for _, warning := range updated.Warnings {
		if !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	doc.Reset(r.Submitted.Value())
	rewrite(doc, nil, updated.Object.Value())
	r.Object, r.patch = updated.Object, doc.Patch()
}

// overwrite takes the parts that a controller owns from wanted. An object with a
// resourceVersion was made from the stored one, and has all the metadata that is to stay.
func overwrite(doc *jsondoc.Doc, wanted *jsondoc.Value) {
	for key, member := range wanted.Members() {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key) {
			doc.Set(jsondoc.Path{key}, member.Raw())
		}
	}
	for _, key := range []string{"labels", "annotations", "ownerReferences"} {
		switch path := (jsondoc.Path{"metadata", key}); {
		case !wanted.Get(path...).Present():
		case kube.ResourceVersionOf(wanted) != "":
			doc.Set(path, wanted.Get(path...).Raw())
		case key != "ownerReferences":
			doc.Merge(path, wanted.Get(path...))
		}
	}
}

// rewrite edits the value at path into want, keeping the objects that both have.
func rewrite(doc *jsondoc.Doc, path jsondoc.Path, want *jsondoc.Value) {
	have := doc.Get(path...)
	if have.Kind() != jsondoc.KindObject || want.Kind() != jsondoc.KindObject {
		doc.Set(path, want.Raw())
		return
	}
	var dropped []string
	for key := range have.Members() {
		if want.Get(key) == nil {
			dropped = append(dropped, key)
		}
	}
	for _, key := range dropped {
		doc.Remove(path.Key(key))
	}
	for key, member := range want.Members() {
		rewrite(doc, path.Key(key), member)
	}
}
