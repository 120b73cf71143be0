package sidecar

import (
	"cmp"
	"slices"
)

// History returns a set's revisions, oldest first, from all those that carry its
// name label. It leaves out the revisions of a deleted set of the same name,
// which the garbage collector is about to remove, unless one of them is pinned.
func History(set *Set, revisions []*Revision) []*Revision {
	pinned := set.Pinned(revisions)
	history := slices.DeleteFunc(slices.Clone(revisions), func(r *Revision) bool {
		return r != pinned && r.Owner != "" && r.Owner != set.UID
	})
	slices.SortFunc(history, func(a, b *Revision) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Name, b.Name))
	})
	return history
}
