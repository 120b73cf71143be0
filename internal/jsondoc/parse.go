package jsondoc

import (
	"fmt"
	"math"
	"slices"
)

// Limits on one document. They bound the stack that parsing uses and the memory
// that opening or decoding can take, and lie well above what a cluster stores.
const (
	MaxDepth   = 256
	MaxValues  = 300_000
	MaxMembers = 65_536 // of one array or object
)

// A SyntaxError says where a document stops being JSON, or passes a limit.
type SyntaxError struct {
	Offset  int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("at byte %d: %s", e.Offset, e.Problem) }

// A TypeError names a value that is not of the type that its shape requires.
type TypeError struct {
	Path    Path
	Problem string
}

func (e *TypeError) Error() string { return e.Path.String() + ": " + e.Problem }

// Parse checks that data is exactly one JSON value in valid UTF-8, within the
// limits. The result refers to data, which must not change while it is in use.
func Parse(data []byte) (*Value, error) { return ParseAs(data, nil) }

// ParseAs is Parse that, in the same pass, checks every value against shape.
func ParseAs(data []byte, shape *Shape) (*Value, error) { return new(source).parse(data, shape) }

// A Parser parses one document after another in the same memory, so that reading
// one that is like the last allocates nothing. The zero value is ready for use.
type Parser struct {
	source  source
	values  []Value
	members []*Value
}

// Parse is ParseAs. It invalidates every Value that came from p before.
func (p *Parser) Parse(data []byte, shape *Shape) (*Value, error) {
	const mostKept = 512
	if room := min(p.source.used, mostKept); room > cap(p.values) {
		room += valueBlock
		p.values, p.members = make([]Value, 0, room), make([]*Value, 0, room)
	}
	p.source.values, p.source.members, p.source.used = p.values, p.members, 0
	return p.source.parse(data, shape)
}

func (s *source) parse(data []byte, shape *Shape) (*Value, error) {
	if len(data) > math.MaxInt32 {
		return nil, &SyntaxError{Offset: math.MaxInt32, Problem: "the document is too large"}
	}
	if s.index == nil {
		s.index = make([]entry, 0, min(len(data)/16, 1024))
	}
	p := scanner{data: data, index: s.index[:0]}
	start := skipSpace(data, 0)
	end := p.value(start, 0, shape)
	if end != failed {
		if rest := skipSpace(data, end); rest < len(data) {
			p.fail(rest, "more follows the end of the document")
		}
	}
	if p.syntaxErr != nil {
		return nil, p.syntaxErr
	}
	if p.typeErr != nil {
		slices.Reverse(p.typeErr.Path)
		return nil, p.typeErr
	}
	s.index = p.index
	s.root = Value{raw: data[start:end], kind: kindByFirstByte[data[start]], index: p.index, source: s, offset: int32(start)}
	return &s.root, nil
}
