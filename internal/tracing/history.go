package tracing

// A history is what is known of a workload's earlier injection.
type history struct {
	// owned lists the entries that are Graft's to remove, as long as they keep their value.
	owned record
	// last gives the instance, and the values to add again. It differs from owned
	// after `kubectl replace` has dropped the sidecar and its record. Then last is
	// the old workload's record, and owned is empty: the new manifest is all the user's.
	last record
	// adopted is set when no record was found and the sidecar is the operator's.
	adopted bool
}

// historyOf works out the history of w, which replaces old (an empty workload if there is none).
func historyOf(w, old *workload, c cluster) history {
	if r, ok := parseRecord(w.Metadata.Annotations[recordKey]); ok {
		return history{owned: r.withoutClaimed(w), last: r}
	}
	previous, recorded := parseRecord(old.Metadata.Annotations[recordKey])
	var h history
	switch {
	case w.marked() && recorded && w.agent() != nil:
		h.owned = previous.withoutClaimed(w)
	case w.marked():
		h.owned, h.adopted = adopt(w, c), !recorded
	}
	switch {
	case recorded:
		h.last = previous
	case old.marked() && w.agent() == nil:
		h.last = adopt(old, c)
	default:
		h.last = h.owned
	}
	return h
}
