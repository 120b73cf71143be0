package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/pattern"
)

// The methods in this file take the refs and bodies that api.Client describes.

// Get returns an object.
func (c *Cluster) Get(ref string) api.Object {
	c.t.Helper()
	obj, err := c.API.Get(ref)
	c.must(err)
	return obj
}

// List returns the objects that ref names, which may be none.
func (c *Cluster) List(ref string) []api.Object {
	c.t.Helper()
	objects, err := c.API.List(ref)
	c.must(err)
	return objects
}

// Create stores a new object and returns it as stored.
func (c *Cluster) Create(body any) api.Object {
	c.t.Helper()
	return c.accepted(c.API.Create(body))
}

// Admit returns what Create would store, and stores nothing.
func (c *Cluster) Admit(body any) api.Object {
	c.t.Helper()
	return c.accepted(c.API.Admit(body))
}

// Patch sends a merge patch, or a JSON Patch if the body is a list.
func (c *Cluster) Patch(ref string, body any) api.Object {
	c.t.Helper()
	return c.accepted(c.API.Patch(ref, body))
}

// Delete deletes an object or a collection, without waiting.
func (c *Cluster) Delete(ref string) {
	c.t.Helper()
	c.accepted(c.API.Delete(ref))
}

func (c *Cluster) accepted(reply api.Reply, err error) api.Object {
	c.t.Helper()
	c.must(err)
	return reply.Object
}

// Expect waits until ref names at least one object and all fit the pattern.
func (c *Cluster) Expect(ref, want string) []api.Object {
	c.t.Helper()
	return c.expect(ref, want, "at least 1", func(found int) bool { return found > 0 })
}

// ExpectCount waits until ref names exactly count objects and all fit the pattern.
func (c *Cluster) ExpectCount(ref string, count int, want string) []api.Object {
	c.t.Helper()
	return c.expect(ref, want, fmt.Sprint(count), func(found int) bool { return found == count })
}

// ExpectGone waits until ref names nothing.
func (c *Cluster) ExpectGone(ref string) {
	c.t.Helper()
	c.ExpectCount(ref, 0, "{}")
}

func (c *Cluster) expect(ref, want, count string, enough func(found int) bool) (objects []api.Object) {
	c.t.Helper()
	c.Eventually(func() (err error) {
		if objects, err = c.API.List(ref); err != nil {
			return err
		}
		if !enough(len(objects)) {
			return fmt.Errorf("%s: want %s, found %d", ref, count, len(objects))
		}
		for _, obj := range objects {
			if err := Match(obj, want); err != nil {
				return err
			}
		}
		return nil
	})
	return objects
}

// Match says where an object differs from a YAML pattern, or returns nil.
func Match(obj api.Object, want string) error {
	var parsed any
	text, err := api.Encode(want)
	if err == nil {
		err = json.Unmarshal(text, &parsed)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", pattern.ErrInvalid, err)
	}
	if err := pattern.Match(parsed, map[string]any(obj)); err != nil {
		return fmt.Errorf("%s %w", obj.Name(), err)
	}
	return nil
}

// Watch calls handle, from one other goroutine, with ADDED for each object in a
// collection and then with every change. Stop waits for the last call, and fails
// the test if the watch broke and so may have missed something.
func (c *Cluster) Watch(ref string, handle func(api.Event)) (stop func()) {
	c.t.Helper()
	list := c.Get(ref)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	var broke error
	go func() {
		defer close(done)
		for _, obj := range list.Items("items") {
			handle(api.Event{Type: "ADDED", Object: obj})
		}
		broke = c.API.Watch(ctx, ref, list.Str("metadata.resourceVersion"), handle)
	}()
	end := func() { cancel(); <-done }
	c.t.Cleanup(end)
	return func() {
		c.t.Helper()
		if end(); !errors.Is(broke, context.Canceled) {
			c.t.Fatalf("the watch broke: %v", broke)
		}
	}
}
