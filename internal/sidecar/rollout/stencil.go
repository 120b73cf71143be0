package rollout

import (
	"encoding/hex"
	"slices"
	"strings"
	"unique"
)

// A stencil is a text with gaps for what differs between replicas, so that they can
// share the rest. Each pod keeps what fills its gaps, in one string. For example,
// {"upgradedAt":1772359200} becomes {"upgradedAt":_}, where the gap stands for bytes
// 0 to 10 of that string. The zero stencil is the empty text.
type stencil struct{ first unique.Handle[piece] }

// A piece is some text and the gap after it, which may be empty.
type piece struct {
	text     string
	from, to int
	packed   bool // the pod keeps the gap's hex digits as bytes
	rest     stencil
}

// fill returns the text that a pod had.
func (s stencil) fill(own string) (text string) {
	for s != (stencil{}) {
		p := s.first.Value()
		value := own[p.from:p.to]
		if p.packed {
			value = hex.EncodeToString([]byte(value))
		}
		text, s = text+p.text+value, p.rest
	}
	return text
}

// size approximates the memory of the text and of what fills its gaps.
func (s stencil) size() (size int) {
	const gapOverhead = 128
	for s != (stencil{}) {
		p := s.first.Value()
		size, s = size+len(p.text)+p.to-p.from, p.rest
		if s != (stencil{}) {
			size += gapOverhead
		}
	}
	return size
}

// plain returns a stencil with no gaps.
func plain(text string) stencil { return stencil{unique.Make(piece{text: text})} }

// ownFields are the fields, in the annotations that an upgrade edits, whose values differ between replicas.
var ownFields = []string{`"updateTimestamp`, `"upgradedAt`, `"containerID`, `"pod`}

// maxGaps bounds the work and the memory for one annotation.
const maxGaps = 16

// A cutter makes the stencils of one pod, and collects what fills their gaps.
type cutter struct{ own []byte }

// cutFields leaves a gap for the value of each of ownFields, up to a number of gaps.
// It does not parse the JSON: a wrong guess costs memory, but fill still returns the same text.
func (c *cutter) cutFields(text string, gaps int) stencil {
	for at := 0; gaps > 0; {
		length := strings.Index(text[at:], `":`)
		if length < 0 {
			break
		}
		before := text[:at+length]
		at += length + len(`":`)
		if !slices.ContainsFunc(ownFields, func(field string) bool { return strings.HasSuffix(before, field) }) {
			continue
		}
		value := strings.TrimPrefix(text[at:], `"`)
		if end := strings.IndexAny(value, `",}`); end >= 0 {
			p := c.cut(text[:len(text)-len(value)], value[:end])
			p.rest = c.cutFields(value[end:], gaps-1)
			return stencil{unique.Make(p)}
		}
	}
	return plain(text)
}

// cutID leaves a gap for a container's ID.
func (c *cutter) cutID(id string) stencil { return stencil{unique.Make(c.cut("", id))} }

// cut returns text with a gap for value. Of an ID such as containerd://HEX, the pod keeps 32 bytes and not 77.
func (c *cutter) cut(text, value string) piece {
	p := piece{text: text, from: len(c.own)}
	runtime, digits, isID := strings.Cut(value, "://")
	if id, err := hex.DecodeString(digits); isID && err == nil && digits == strings.ToLower(digits) {
		p.text, p.packed, value = text+runtime+"://", true, string(id)
	}
	c.own = append(c.own, value...)
	p.to = len(c.own)
	return p
}
