package jsondoc

import "slices"

// An entry says where one member of an array or object lies, so that opening its
// parent reads no bytes again. The scanner lists the entries in the document's
// order, each followed by those of its own members.
type entry struct {
	// The key's content. keyEnd is 0 in an array, and for a key that needs unescaping.
	keyStart, keyEnd int32
	start, end       int32
	inner            int32 // how many of the following entries lie inside this one
	kind             Kind
}

// maxIndexDepth reaches the fields of a container's resources in a pod's review.
// Deeper values are small and seldom opened.
const maxIndexDepth = 7

// An Indexed is a Raw with the places of its members. A value that goes into many
// documents, and is read in each, is then scanned only once. It is read-only.
// Indexed{Raw: raw} is valid too.
type Indexed struct {
	Raw   Raw
	index []entry
}

// Index scans raw.
func Index(raw Raw) Indexed {
	parsed, err := Parse(raw)
	if err != nil { // it is past a limit, which applies only to documents from outside
		return Indexed{Raw: raw}
	}
	if parsed.offset > 0 {
		return Index(parsed.raw)
	}
	return Indexed{parsed.raw, slices.Clone(parsed.index)}
}

// openIndexed is open for a value that has entries.
func (v *Value) openIndexed(found []Value) []Value {
	for rest := v.index; len(rest) > 0; {
		e := &rest[0]
		found = withOneMore(found)
		member := &found[len(found)-1]
		member.raw, member.index, rest = v.raw[e.start-v.offset:e.end-v.offset], rest[1:1+e.inner], rest[1+e.inner:]
		member.key, member.members, member.opened = nil, nil, false
		member.kind, member.source, member.offset = e.kind, v.source, e.start
		if start, end := e.keyStart-v.offset, e.keyEnd-v.offset; e.keyEnd > 0 {
			member.key = v.raw[start:end:end]
		} else if v.kind == KindObject {
			member.key = unquote(v.raw[start-1 : skipString(v.raw, int(start-1))])
		}
	}
	return found
}
