package handler

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
)

// appendAnswer appends the AdmissionReview that answers r: its refusal if there
// is one, and otherwise its patch, if that is not empty.
func appendAnswer(out []byte, r *review, patch []byte, refusal *admission.Denial) []byte {
	out = append(out, `{"kind":"AdmissionReview","apiVersion":"`+reviewVersion+`","response":{"uid":`...)
	out = append(out, r.uid...)
	switch {
	case refusal != nil:
		// Not 422, for which kubectl rewords or hides the message.
		out = append(out, `,"allowed":false,"status":{"status":"Failure","code":400,"reason":"BadRequest","message":`...)
		out = append(jsondoc.AppendString(out, refusal.Error()), '}')
	case len(patch) > 0:
		out = append(out, `,"allowed":true,"patchType":"JSONPatch","patch":"`...)
		out = append(appendBase64(out, patch), '"')
	default:
		out = append(out, `,"allowed":true`...)
	}
	if warnings := r.request.Warnings; len(warnings) > 0 {
		out = append(append(out, `,"warnings":`...), jsondoc.Encode(warnings)...)
	}
	return append(out, "}}"...)
}

// base64Pairs holds the two characters for each 12 bits.
var base64Pairs = func() (pairs [1 << 12]uint16) {
	for bits := range pairs {
		text := base64.StdEncoding.AppendEncode(nil, []byte{byte(bits >> 4), byte(bits << 4)})
		pairs[bits] = binary.BigEndian.Uint16(text)
	}
	return pairs
}()

// appendBase64 takes six bytes a step. The standard encoder takes three, and was
// a tenth of all that Graft adds to an admission.
func appendBase64(out, data []byte) []byte {
	out = slices.Grow(out, base64.StdEncoding.EncodedLen(len(data)))
	for ; len(data) >= 8; data = data[6:] {
		bits := binary.BigEndian.Uint64(data)
		out = binary.BigEndian.AppendUint64(out, uint64(base64Pairs[bits>>52])<<48|uint64(base64Pairs[bits>>40&0xfff])<<32|
			uint64(base64Pairs[bits>>28&0xfff])<<16|uint64(base64Pairs[bits>>16&0xfff]))
	}
	return base64.StdEncoding.AppendEncode(out, data)
}
