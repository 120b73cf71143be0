package cases

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/graft/graft/e2e/internal/api"
)

// always counts objects after every change, from now until the case ends.
func (k *Case) always(s *step) error {
	if s.That == "" || s.AtMost == nil && s.AtLeast == 0 {
		return errors.New("needs that, and atMost or atLeast")
	}
	client, ref := k.locate(s, s.Always)
	list, err := client.Get(ref)
	if err != nil {
		return err
	}
	if _, isList := list["items"]; !isList {
		return errors.New("takes a kind, with no name")
	}
	matching := map[string]string{} // names by UID
	observe := func(event api.Event) {
		delete(matching, event.Object.UID())
		if event.Type != "DELETED" && match(s.Where, event.Object) == nil {
			matching[event.Object.UID()] = event.Object.Name()
		}
	}
	checkCount := func() {
		if n := len(matching); n < s.AtLeast || s.AtMost != nil && n > *s.AtMost {
			k.violate(fmt.Errorf("broke %q: found %d %v", s.That, n, slices.Sorted(maps.Values(matching))))
		}
	}
	for _, obj := range list.Items("items") {
		observe(api.Event{Object: obj})
	}
	checkCount()
	k.watching = true
	go func() {
		err := client.Watch(k.invariants, ref, list.Str("metadata.resourceVersion"), func(event api.Event) {
			observe(event)
			checkCount()
		})
		k.violate(fmt.Errorf("lost the watch for %q: %w", s.That, err))
	}()
	return nil
}

// violation returns the first failure of an always step, or nil.
func (k *Case) violation() error { return context.Cause(k.invariants) }
