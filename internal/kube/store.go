package kube

import (
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/graft/graft/internal/jsondoc"
)

// A Decoder makes a store's entry from an object, or returns false to leave the
// object out. It must copy what it keeps, since obj's memory is used again. For
// an object that it cannot understand it should return an entry that says so:
// one that is left out looks deleted.
type Decoder[T any] func(key Key, obj *jsondoc.Value) (T, bool)

// A Change is one entry's arrival, update or departure. The side that does not
// exist is the zero value. An object that was made again under the same name
// may show as an update, so compare UIDs where that matters.
type Change[T any] struct {
	Key             Key
	Old, New        T
	Existed, Exists bool
	// Listed is set if the change comes from a full list, or from the store being
	// emptied, and not from a watch event. Any number of writes may lie between
	// Old and New, and Old need not be the last state of a deleted object.
	Listed bool
}

// A Store holds what a Decoder keeps of the objects that a Query selects. It is
// safe for concurrent use. Entries are shared, so they are read-only.
type Store[T any] struct {
	storeState
	selection Query
	decode    Decoder[T]
	log       *slog.Logger
	reads     sharedReads // of CatchUp

	// delivery is held from a change until its handlers have returned.
	delivery sync.Mutex
	handlers []*func(Change[T])

	mu      sync.RWMutex
	entries table[T]
	size    int
	indexes []func(Change[T])
}

// NewStore declares a store, which is filled while its group runs.
func NewStore[T any](group *StoreGroup, query Query, decode Decoder[T]) *Store[T] {
	s := &Store[T]{selection: query, decode: decode, log: group.cache.log, entries: table[T]{}}
	group.stores = append(group.stores, s)
	return s
}

// Get returns an entry. The store can be behind the API server, so an object
// that it lacks may still exist.
func (s *Store[T]) Get(key Key) (T, bool) {
	found, ok := s.lookUp(key)
	return found.value, ok
}

func (s *Store[T]) lookUp(key Key) (entry[T], bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.entries.get(key)
}

// Await is Get for an object that is known to exist: it waits until the store
// has it or ctx ends.
func (s *Store[T]) Await(ctx context.Context, key Key) (value T, _ error) {
	err := s.await(ctx, func() (ok bool) {
		value, ok = s.Get(key)
		return ok
	})
	if err != nil {
		return value, fmt.Errorf("%s %s is not known: %w", s.selection.Resource.Kind, key, err)
	}
	return value, nil
}

// Until waits until done holds, asking again after each change to the store.
func (s *Store[T]) Until(ctx context.Context, done func() bool) error { return s.await(ctx, done) }

// Len returns the number of entries.
func (s *Store[T]) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.size
}

// All iterates over the entries in no set order, copying nothing. Changes wait
// meanwhile, so the loop's body must be quick and must not use this store again.
func (s *Store[T]) All() iter.Seq2[Key, T] {
	return func(yield func(Key, T) bool) {
		s.mu.RLock()
		defer s.mu.RUnlock()
		for key, e := range s.entries.all() {
			if !yield(key, e.value) {
				return
			}
		}
	}
}

// List returns the entries in no set order.
func (s *Store[T]) List() []T {
	values := make([]T, 0, s.Len())
	for _, value := range s.All() {
		values = append(values, value)
	}
	return values
}

// In returns the entries of one namespace, in no set order.
func (s *Store[T]) In(namespace string) []T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	values := make([]T, 0, len(s.entries[namespace]))
	for _, e := range s.entries[namespace] {
		values = append(values, e.value)
	}
	return values
}

// Notify calls handle for every entry as an arrival, and then for every change
// until ctx ends. Calls come one at a time, after the store shows the change and
// before it counts as synced or seen. They hold up the watch, so a handler only
// enqueues or updates memory; it may read any store.
func (s *Store[T]) Notify(ctx context.Context, handle func(Change[T])) {
	s.delivery.Lock()
	defer s.delivery.Unlock()
	for key, e := range s.entries.all() { // nothing changes them without the delivery lock
		handle(Change[T]{Key: key, New: e.value, Exists: true, Listed: true})
	}
	s.handlers = append(s.handlers, &handle)
	context.AfterFunc(ctx, func() {
		s.delivery.Lock()
		defer s.delivery.Unlock()
		s.handlers = slices.DeleteFunc(s.handlers, func(other *func(Change[T])) bool { return other == &handle })
	})
}

// OnChange is Notify for the life of the store, for state derived from it.
func (s *Store[T]) OnChange(handle func(Change[T])) { s.Notify(context.Background(), handle) }

func (s *Store[T]) query() Query { return s.selection }

// entryFor decodes obj. If the decoder panics on it, the store keeps what it
// had, so that one object cannot end the process or pass for deleted.
func (s *Store[T]) entryFor(key Key, obj *jsondoc.Value) (e entry[T], keep bool) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("cannot decode an object", "kind", s.selection.Resource.Kind, "name", key.String(),
				"panic", cause, "stack", string(debug.Stack()))
			e, keep = s.lookUp(key)
		}
	}()
	if e.value, keep = s.decode(key, obj); keep {
		e.version = versionOf(obj)
	}
	return e, keep
}

func (s *Store[T]) apply(obj *jsondoc.Value, deleted bool) {
	key := KeyOf(obj)
	var next entry[T]
	keep := false
	if !deleted {
		next, keep = s.entryFor(key, obj)
	}
	s.delivery.Lock()
	defer s.delivery.Unlock()
	old, existed := s.entries.get(key)
	if !existed && !keep {
		return
	}
	change := Change[T]{Key: key, Old: old.value, Existed: existed, Exists: keep}
	s.mu.Lock()
	if keep {
		s.entries.set(key, next)
		change.New = next.value
	} else {
		s.entries.delete(key)
	}
	s.reindex(change)
	s.mu.Unlock()
	s.tell(change)
}

func (s *Store[T]) beginList() (add func(*jsondoc.Value), publish func(version string)) {
	// Most of a second list is what the store has. Those entries stay where they are,
	// and only a digest of each key is noted, which takes a tenth of a second table.
	changed, unchanged, seed := table[T]{}, []uint64{}, maphash.MakeSeed()
	add = func(obj *jsondoc.Value) {
		key := KeyOf(obj)
		if old, ok := s.lookUp(key); ok && old.isAt(versionOf(obj)) {
			unchanged = append(unchanged, maphash.Comparable(seed, key))
		} else if next, keep := s.entryFor(key, obj); keep {
			changed.set(key, next)
		}
	}
	publish = func(version string) {
		slices.Sort(unchanged)
		s.replace(changed, func(key Key) bool {
			_, found := slices.BinarySearch(unchanged, maphash.Comparable(seed, key))
			return found
		})
		s.advance(version)
		s.synced.Store(true)
		s.fresh.Store(true)
		s.advance(version) // the first made Served right; this one wakes those who wait for the flags
	}
	return add, publish
}

func (s *Store[T]) reset() {
	s.synced.Store(false)
	s.replace(nil, func(Key) bool { return false })
	s.advance("")
}

// replace removes the entries for which stays is false and adds those of next, in one
// step. It tells of each difference, which includes the deletes that no watch saw.
func (s *Store[T]) replace(next table[T], stays func(Key) bool) {
	s.delivery.Lock()
	defer s.delivery.Unlock()
	s.mu.Lock()
	before := table[T]{}
	for key, e := range s.entries.all() {
		if !stays(key) {
			before.set(key, e)
			s.entries.delete(key)
		}
	}
	s.entries.adopt(next)
	changes := differences(before, next)
	for change := range changes {
		s.reindex(change)
	}
	s.mu.Unlock()
	for change := range changes {
		s.tell(change)
	}
}

func differences[T any](before, after table[T]) iter.Seq[Change[T]] {
	return func(yield func(Change[T]) bool) {
		for key, old := range before.all() {
			if _, exists := after.get(key); !exists && !yield(Change[T]{Key: key, Old: old.value, Existed: true, Listed: true}) {
				return
			}
		}
		for key, next := range after.all() {
			old, existed := before.get(key)
			if existed && old.isAt(next.version) {
				continue
			}
			if !yield(Change[T]{Key: key, Old: old.value, New: next.value, Existed: existed, Exists: true, Listed: true}) {
				return
			}
		}
	}
}

func (s *Store[T]) tell(change Change[T]) {
	for _, handle := range s.handlers {
		if err := Recover(func() error { (*handle)(change); return nil }); err != nil {
			s.log.Error("cannot handle a change", "kind", s.selection.Resource.Kind, "name", change.Key.String(), "err", err)
		}
	}
}

func (s *Store[T]) reindex(change Change[T]) {
	if change.Exists {
		s.size++
	}
	if change.Existed {
		s.size--
	}
	for _, update := range s.indexes {
		update(change)
	}
}
