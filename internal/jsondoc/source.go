package jsondoc

// A source is the memory that the values of one document share.
type source struct {
	root  Value
	index []entry
	// values and members are empty, with room for the next to be opened.
	values  []Value
	members []*Value
	// used is about how many of each the document has needed.
	used int
}

// valueBlock is how many Values are allocated at a time.
const valueBlock = 16

// spareValues returns an empty slice to append members to, and to pass to keep.
func (s *source) spareValues() []Value {
	if cap(s.values) < valueBlock/2 {
		return make([]Value, 0, valueBlock)
	}
	return s.values
}

// keep returns pointers to found, which stay good when edits reorder them.
func (s *source) keep(found []Value) []*Value {
	s.values = found[len(found):]
	// Room for a few more saves usual edits a copy.
	room := len(found) + 3
	s.used += room
	if cap(s.members) < room {
		s.members = make([]*Value, 0, cap(found)+3)
	}
	members := s.members[:len(found):room]
	s.members = s.members[room:room]
	for i := range found {
		members[i] = &found[i]
	}
	return members
}
