package handler

import (
	"encoding/base64"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
)

// appendResponse appends the AdmissionReview that answers r: its denial if there
// is one, and otherwise its patch, if that is not empty.
func appendResponse(out []byte, r *review, patch []byte, denial *admission.Denial) []byte {
	out = append(out, `{"kind":"AdmissionReview","apiVersion":"`+reviewVersion+`","response":{"uid":`...)
	out = append(out, r.uid...)
	switch {
	case denial != nil:
		// Not 422, for which kubectl rewords or hides the message.
		out = append(out, `,"allowed":false,"status":{"status":"Failure","code":400,"reason":"BadRequest","message":`...)
		out = append(jsondoc.AppendString(out, denial.Error()), '}')
	case len(patch) > 0:
		out = append(out, `,"allowed":true,"patchType":"JSONPatch","patch":"`...)
		out = append(base64.StdEncoding.AppendEncode(out, patch), '"')
	default:
		out = append(out, `,"allowed":true`...)
	}
	if warnings := r.request.Warnings; len(warnings) > 0 {
		out = append(append(out, `,"warnings":`...), jsondoc.Encode(warnings)...)
	}
	return append(out, "}}"...)
}
