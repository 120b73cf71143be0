package kube

import (
	"iter"
	"maps"
	"strconv"

	"github.com/graft/graft/internal/jsondoc"
)

// A table holds a store's entries by namespace and then by name, which takes
// half the memory of one map by Key.
type table[T any] map[string]map[string]entry[T]

type entry[T any] struct {
	value T
	// version is the object's resourceVersion, or 0 if that is not a number.
	version uint64
}

func versionOf(obj *jsondoc.Value) uint64 {
	version, _ := strconv.ParseUint(ResourceVersionOf(obj), 10, 64)
	return version
}

func (e entry[T]) isAt(version uint64) bool { return version != 0 && e.version == version }

func (t table[T]) get(key Key) (entry[T], bool) {
	e, found := t[key.Namespace][key.Name]
	return e, found
}

func (t table[T]) set(key Key, e entry[T]) {
	if t[key.Namespace] == nil {
		t[key.Namespace] = map[string]entry[T]{}
	}
	t[key.Namespace][key.Name] = e
}

func (t table[T]) delete(key Key) {
	delete(t[key.Namespace], key.Name)
	if len(t[key.Namespace]) == 0 {
		delete(t, key.Namespace)
	}
}

// adopt adds the entries of other. It may take over other's maps, so the caller must not change them.
func (t table[T]) adopt(other table[T]) {
	for namespace, entries := range other {
		if t[namespace] == nil {
			t[namespace] = entries
		} else {
			maps.Copy(t[namespace], entries)
		}
	}
}

func (t table[T]) all() iter.Seq2[Key, entry[T]] {
	return func(yield func(Key, entry[T]) bool) {
		for namespace, entries := range t {
			for name, e := range entries {
				if !yield(Key{namespace, name}, e) {
					return
				}
			}
		}
	}
}
