package jsondoc

import "bytes"

// Unread stands, in a type given to ShapeOf, for a list that nobody will read. The
// list reads as null, but is kept byte for byte. Its content may go unchecked.
type Unread struct{}

var unreadShape = new(Shape)

func (p *scanner) unread(start, depth, slot int) int {
	if slot < 0 {
		return p.value(start, depth, nil)
	}
	p.index[slot].kind = KindNull
	if end, ok := endOfFlatList(p.data, start); ok {
		return end
	}
	return p.value(start, depth, nil)
}

// endOfFlatList finds the end of a list that holds no other, at the speed of
// bytes.IndexByte. It is sure only if the list ends an object that a key follows, as
// in `]},"spec"`. A bracket inside a string cannot look like that: the quote would
// close the string, and no letter can follow a closing quote.
func endOfFlatList(data []byte, start int) (end int, ok bool) {
	const beforeKey = `]},"`
	if at(data, start) != '[' {
		return 0, false
	}
	length := bytes.IndexByte(data[start:], ']')
	if length < 0 || bytes.IndexByte(data[start+1:start+length], '[') >= 0 {
		return 0, false
	}
	rest, closesObject := bytes.CutPrefix(data[start+length:], []byte(beforeKey))
	return start + length + 1, closesObject && 'a' <= at(rest, 0) && at(rest, 0) <= 'z'
}
