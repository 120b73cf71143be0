package kube

import (
	"slices"
	"sync"
)

// An Index finds a store's entries by something other than their key. It always
// agrees with the store.
type Index[T comparable] struct {
	mu     *sync.RWMutex // the store's
	termOf func(T) string
	// byTerm holds lists, which are smaller than sets and quicker to copy. Removing a
	// value searches its list, so a term should be as narrow as one owner or one node.
	byTerm map[string][]T
}

// NewIndex declares an index, before the store's group is used. termOf gives the
// term under which an entry is found, or "" to leave it out.
//
// It is not a method, because every Store would then need a comparable T. Go would
// compile Store once for each pointer type, which adds a megabyte to the binary.
func NewIndex[T comparable](s *Store[T], termOf func(T) string) *Index[T] {
	index := &Index[T]{mu: &s.mu, termOf: termOf, byTerm: map[string][]T{}}
	s.indexes = append(s.indexes, index.update)
	return index
}

// Get returns the entries with a term, in no set order.
func (x *Index[T]) Get(term string) []T {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Clone(x.byTerm[term])
}

func (x *Index[T]) update(change Change[T]) {
	if change.Existed {
		x.remove(change.Old)
	}
	if change.Exists {
		x.add(change.New)
	}
}

func (x *Index[T]) add(value T) {
	if term := x.termOf(value); term != "" {
		x.byTerm[term] = append(x.byTerm[term], value)
	}
}

func (x *Index[T]) remove(value T) {
	term := x.termOf(value)
	values := x.byTerm[term]
	at, last := slices.Index(values, value), len(values)-1
	switch {
	case at < 0:
	case last == 0:
		delete(x.byTerm, term)
	default:
		values[at] = values[last]
		x.byTerm[term] = slices.Delete(values, last, last+1)
	}
}
