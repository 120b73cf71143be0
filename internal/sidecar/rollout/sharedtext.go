package rollout

import (
	"encoding/hex"
	"slices"
	"strings"
	"unique"
)

// A sharedText is a text with gaps for what differs between replicas, so that they can
// share the rest. Each pod keeps what fills its gaps in one string, its ownText. For example,
// {"upgradedAt":1772359200} becomes {"upgradedAt":_}, where the gap stands for bytes
// 0 to 10 of the pod's ownText. The zero value is the empty text.
type sharedText struct{ first unique.Handle[segment] }

// A segment is some text and the gap after it, which may be empty.
type segment struct {
	text     string
	from, to int  // where the gap's content is in ownText
	packed   bool // the content is hex digits, which ownText holds as bytes
	rest     sharedText
}

// fill returns the text that a pod had.
func (s sharedText) fill(ownText string) (text string) {
	for s != (sharedText{}) {
		next := s.first.Value()
		value := ownText[next.from:next.to]
		if next.packed {
			value = hex.EncodeToString([]byte(value))
		}
		text, s = text+next.text+value, next.rest
	}
	return text
}

// size approximates the memory of the text and of what fills its gaps.
func (s sharedText) size() (size int) {
	const gapOverhead = 128
	for s != (sharedText{}) {
		next := s.first.Value()
		size, s = size+len(next.text)+next.to-next.from, next.rest
		if s != (sharedText{}) {
			size += gapOverhead
		}
	}
	return size
}

func withoutGaps(text string) sharedText { return sharedText{unique.Make(segment{text: text})} }

// ownFields are the fields, in the annotations that an upgrade edits, whose values differ between replicas.
var ownFields = []string{`"updateTimestamp`, `"upgradedAt`, `"containerID`, `"pod`}

// maxGaps bounds the work and the memory for one annotation.
const maxGaps = 16

// A splitter splits the texts of one pod into what it can share and its ownText.
type splitter struct{ ownText []byte }

// splitFields leaves a gap for the value of each of ownFields, up to a number of gaps.
// It does not parse the JSON: a wrong guess costs memory, but fill still returns the same text.
func (s *splitter) splitFields(text string, gaps int) sharedText {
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
			first := s.segmentFor(text[:len(text)-len(value)], value[:end])
			first.rest = s.splitFields(value[end:], gaps-1)
			return sharedText{unique.Make(first)}
		}
	}
	return withoutGaps(text)
}

// splitID leaves a gap for a container's ID.
func (s *splitter) splitID(id string) sharedText {
	return sharedText{unique.Make(s.segmentFor("", id))}
}

// segmentFor returns text with a gap for value. Of an ID such as containerd://HEX, the pod keeps 32 bytes and not 77.
func (s *splitter) segmentFor(text, value string) segment {
	result := segment{text: text, from: len(s.ownText)}
	runtime, digits, isID := strings.Cut(value, "://")
	if id, err := hex.DecodeString(digits); isID && err == nil && digits == strings.ToLower(digits) {
		result.text, result.packed, value = text+runtime+"://", true, string(id)
	}
	s.ownText = append(s.ownText, value...)
	result.to = len(s.ownText)
	return result
}
