package kube

// An Index finds a store's entries by something other than their key. It always
// agrees with the store.
type Index[T any] struct {
	store  *Store[T]
	termOf func(T) string
	keys   map[string]map[Key]struct{}
}

// Index declares an index, before the store's group is used. termOf gives the
// term under which an entry is found, or "" to leave it out.
func (s *Store[T]) Index(termOf func(T) string) *Index[T] {
	index := &Index[T]{store: s, termOf: termOf, keys: map[string]map[Key]struct{}{}}
	s.indexes = append(s.indexes, index)
	return index
}

// Get returns the entries with a term, in no set order.
func (x *Index[T]) Get(term string) []T {
	x.store.mu.RLock()
	defer x.store.mu.RUnlock()
	keys := x.keys[term]
	if len(keys) == 0 {
		return nil
	}
	values := make([]T, 0, len(keys))
	for key := range keys {
		values = append(values, x.store.entries[key].value)
	}
	return values
}

func (x *Index[T]) update(change Change[T]) {
	if change.Existed {
		term := x.termOf(change.Old)
		if delete(x.keys[term], change.Key); len(x.keys[term]) == 0 {
			delete(x.keys, term)
		}
	}
	if !change.Exists {
		return
	}
	if term := x.termOf(change.New); term != "" {
		if x.keys[term] == nil {
			x.keys[term] = map[Key]struct{}{}
		}
		x.keys[term][change.Key] = struct{}{}
	}
}
