package kube

import "sync"

// An Index finds a store's entries by something other than their key. It always
// agrees with the store.
type Index[T comparable] struct {
	mu     *sync.RWMutex // the store's
	termOf func(T) string
	// counts says, for each term, how many entries have each value.
	counts map[string]map[T]int
}

// NewIndex declares an index, before the store's group is used. termOf gives the
// term under which an entry is found, or "" to leave it out.
//
// It is not a method, because every Store would then need a comparable T. Go would
// compile Store once for each pointer type, which adds a megabyte to the binary.
func NewIndex[T comparable](s *Store[T], termOf func(T) string) *Index[T] {
	index := &Index[T]{mu: &s.mu, termOf: termOf, counts: map[string]map[T]int{}}
	s.indexes = append(s.indexes, index.update)
	return index
}

// Get returns the entries with a term, in no set order.
func (x *Index[T]) Get(term string) []T {
	x.mu.RLock()
	defer x.mu.RUnlock()
	counts := x.counts[term]
	if len(counts) == 0 {
		return nil
	}
	values := make([]T, 0, len(counts))
	for value, count := range counts {
		for range count {
			values = append(values, value)
		}
	}
	return values
}

func (x *Index[T]) update(change Change[T]) {
	if change.Exists {
		x.adjust(change.New, +1)
	}
	if change.Existed {
		x.adjust(change.Old, -1)
	}
}

func (x *Index[T]) adjust(value T, by int) {
	term := x.termOf(value)
	if term == "" {
		return
	}
	counts := x.counts[term]
	if counts == nil {
		counts = map[T]int{}
		x.counts[term] = counts
	}
	counts[value] += by
	if counts[value] == 0 {
		delete(counts, value)
	}
	if len(counts) == 0 {
		delete(x.counts, term)
	}
}
