package switchover

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// find is Get, but returns nil for an object that does not exist.
func (p *planner) find(ctx context.Context, ref kube.Ref) (*jsondoc.Value, error) {
	obj, err := p.client.Get(ctx, ref)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return obj, err
}

// list returns copies of the objects that a query selects.
func (p *planner) list(ctx context.Context, query kube.Query) ([]*jsondoc.Value, error) {
	var all []*jsondoc.Value
	if _, err := p.client.List(ctx, query, func(obj *jsondoc.Value) { all = append(all, obj.Clone()) }); err != nil {
		return nil, fmt.Errorf("list %s: %w", query.Resource, err)
	}
	return all, nil
}

// await calls pending until it returns "". pending says what it is waiting for.
func await(ctx context.Context, pending func() (string, error)) error {
	for {
		what, err := pending()
		if err != nil || what == "" {
			return err
		}
		if err := pause(ctx, 500*time.Millisecond); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// portable returns a copy of an object that can be created again.
func portable(obj *jsondoc.Value) *jsondoc.Doc {
	doc := jsondoc.Edit(obj.Clone())
	doc.Remove(jsondoc.Path{"status"})
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"} {
		doc.Remove(jsondoc.Path{"metadata", field})
	}
	return doc
}

func (p *planner) createIfAbsent(ctx context.Context, resource kube.Resource, obj *jsondoc.Value) (created bool, _ error) {
	key := kube.KeyOf(obj)
	if existing, err := p.find(ctx, resource.At(key)); existing != nil || err != nil {
		return false, err
	}
	if _, err := p.client.Create(ctx, resource.In(key.Namespace), obj.Raw()); err != nil {
		return false, fmt.Errorf("create %s %s: %w", resource.Kind, key, err)
	}
	return true, nil
}

func (p *planner) deleteIfPresent(ctx context.Context, ref kube.Ref) error {
	obj, err := p.find(ctx, ref)
	if obj == nil {
		return err
	}
	return p.client.Delete(ctx, ref, metav1.Preconditions{UID: new(kube.IdentityOf(obj).UID)})
}

// edit reads an object, lets change edit it, and writes the edits. It does nothing if the object does not exist.
func (p *planner) edit(ctx context.Context, ref kube.Ref, change func(*jsondoc.Doc)) error {
	return await(ctx, func() (string, error) {
		obj, err := p.find(ctx, ref)
		if obj == nil {
			return "", err
		}
		doc := jsondoc.Edit(obj)
		change(doc)
		_, err = p.client.PatchEdits(ctx, ref, doc)
		if kube.IsStale(err) {
			return "other writers to leave " + kube.KeyOf(obj).String() + " alone", nil
		}
		return "", err
	})
}

// copyFields makes the values at paths in doc equal to those in source.
func copyFields(doc *jsondoc.Doc, source *jsondoc.Value, paths ...jsondoc.Path) {
	for _, path := range paths {
		if value := source.Get(path...); value.Present() {
			doc.Set(path, value.Raw())
		} else {
			doc.Remove(path)
		}
	}
}
