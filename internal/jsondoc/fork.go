package jsondoc

import "slices"

// Fork returns a view of v on which to try edits that cannot be taken back. Edits to the
// view and to its direct members, such as a new item in spec.volumes, leave v as it is.
// Deeper values are shared, so they must not be edited, and are not scanned a second time.
func (v *Value) Fork() *Value {
	if v.Kind() != KindObject {
		return v.Clone()
	}
	fields := v.Fields()
	fork, copies := *v, make([]Value, len(fields))
	fork.members = make([]*Value, len(fields))
	for i, member := range fields {
		copies[i] = *member
		copies[i].members = slices.Clone(member.members)
		fork.members[i] = &copies[i]
	}
	return &fork
}
