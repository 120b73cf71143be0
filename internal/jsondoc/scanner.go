package jsondoc

import (
	"fmt"
	"strconv"
)

// A scanner is the one pass that validates a document. Its methods take the
// offset at which something starts, and return the offset after it or failed.
type scanner struct {
	data      []byte
	index     []entry
	values    int
	syntaxErr *SyntaxError
	typeErr   *TypeError // its path grows, backwards, as the failure unwinds
}

const failed = -1

func (p *scanner) value(i, depth int, shape *Shape) int {
	kind := kindByFirstByte[at(p.data, i)]
	if shape != nil && kind&^(shape.kinds|KindNull) != 0 {
		return p.wrongKind(shape, kind)
	}
	switch kind {
	case KindString:
		return p.restOfString(i + 1)
	case KindObject:
		return p.object(i, depth+1, shape)
	case KindArray:
		return p.array(i, depth+1, shape.item())
	case KindNumber:
		return p.number(i, shape)
	case KindBool, KindNull:
		return p.word(i)
	}
	return p.expected(i, "a value")
}

// object is where nearly all of an admission's time goes. So it takes the
// commonest things itself, without a call: plain keys and strings, and the empty
// objects of which managedFields consists.
func (p *scanner) object(start, depth int, shape *Shape) int {
	if depth > MaxDepth {
		return p.tooMuch(start, "the document is nested more than %d deep", MaxDepth)
	}
	data := p.data
	i := skipSpace(data, start+1)
	if at(data, i) == '}' {
		return i + 1
	}
	for count := 1; count <= MaxMembers; count++ {
		if at(data, i) != '"' {
			return p.expected(i, "a key")
		}
		keyStart := i
		i = skipWords(data, i+1)
		key, plainKeyEnd := data[keyStart+1:i], 0
		if at(data, i) == '"' {
			plainKeyEnd = i
			i++
		} else if i = p.restOfString(i); i == failed {
			return failed
		} else if shape != nil {
			key = unquote(data[keyStart:i])
		}
		keyEnd := i
		if i = skipSpace(data, i); at(data, i) != ':' {
			return p.expected(i, "a colon")
		}
		i = skipSpace(data, i+1)

		var inner *Shape
		if shape != nil {
			inner = shape.member(key)
		}
		first := at(data, i)
		slot := p.addEntry(depth, entry{keyStart: int32(keyStart + 1), keyEnd: int32(plainKeyEnd), start: int32(i), kind: kindByFirstByte[first]})
		switch {
		case first == '"' && (inner == nil || inner.kinds&KindString != 0):
			if i = skipWords(data, i+1); at(data, i) == '"' {
				i++
			} else {
				i = p.restOfString(i)
			}
		case first == '{' && inner == nil && at(data, i+1) == '}' && depth < MaxDepth:
			i += 2
		case inner == unreadShape:
			i = p.unread(i, depth, slot)
		default:
			i = p.value(i, depth, inner)
		}
		if i == failed {
			return p.within(string(unquote(data[keyStart:keyEnd])))
		}
		p.endEntry(slot, i)

		switch i = skipSpace(data, i); at(data, i) {
		case ',':
			i = skipSpace(data, i+1)
		case '}':
			return p.finish(i+1, count)
		default:
			return p.expected(i, "a comma or a closing brace")
		}
	}
	return p.tooMuch(i, "an object has more than %d keys", MaxMembers)
}

func (p *scanner) array(start, depth int, item *Shape) int {
	if depth > MaxDepth {
		return p.tooMuch(start, "the document is nested more than %d deep", MaxDepth)
	}
	data := p.data
	i := skipSpace(data, start+1)
	if at(data, i) == ']' {
		return i + 1
	}
	for count := 1; count <= MaxMembers; count++ {
		slot := p.addEntry(depth, entry{start: int32(i), kind: kindByFirstByte[at(data, i)]})
		if i = p.value(i, depth, item); i == failed {
			return p.within(strconv.Itoa(count - 1))
		}
		p.endEntry(slot, i)
		switch i = skipSpace(data, i); at(data, i) {
		case ',':
			i = skipSpace(data, i+1)
		case ']':
			return p.finish(i+1, count)
		default:
			return p.expected(i, "a comma or a closing bracket")
		}
	}
	return p.tooMuch(i, "a list has more than %d items", MaxMembers)
}

// addEntry returns the slot of a new entry, or -1 if the member lies too deep for one.
func (p *scanner) addEntry(depth int, e entry) int {
	if depth > maxIndexDepth {
		return -1
	}
	p.index = append(p.index, e)
	return len(p.index) - 1
}

func (p *scanner) endEntry(slot, end int) {
	if slot >= 0 {
		e := &p.index[slot]
		e.end, e.inner = int32(end), int32(len(p.index)-slot-1)
	}
}

// finish ends an array or object of so many members.
func (p *scanner) finish(end, members int) int {
	if p.values += members; p.values >= MaxValues {
		return p.tooMuch(end, "the document holds more than %d values", MaxValues)
	}
	return end
}

func (p *scanner) expected(i int, what string) int {
	if i >= len(p.data) {
		return p.fail(len(p.data), "the document ends where "+what+" should follow")
	}
	return p.fail(i, "expected "+what)
}

func (p *scanner) tooMuch(i int, format string, limit int) int {
	return p.fail(i, fmt.Sprintf(format, limit))
}

func (p *scanner) fail(i int, problem string) int {
	p.syntaxErr = &SyntaxError{Offset: i, Problem: problem}
	return failed
}

func (p *scanner) wrongKind(want *Shape, got Kind) int {
	return p.mistyped(fmt.Sprintf("must be %s, not %s", want.kinds, got))
}

func (p *scanner) mistyped(problem string) int {
	p.typeErr = &TypeError{Problem: problem}
	return failed
}

// within passes a failure up from the member that step names.
func (p *scanner) within(step string) int {
	if p.typeErr != nil {
		p.typeErr.Path = append(p.typeErr.Path, step)
	}
	return failed
}
