package validate

import (
	"strings"
	"testing"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
)

func TestValidateSidecarSet(t *testing.T) {
	const sound, imageless = `{"name":"a","image":"i"}`, `{"name":"a"}`
	for name, c := range map[string]struct{ stored, written, denial, warning string }{
		"a sound set":                   {written: sound},
		"a new error":                   {stored: sound, written: imageless, denial: "spec.containers[0].image"},
		"an error that was stored":      {stored: imageless, written: imageless, warning: "spec.containers[0].image"},
		"a field of a newer Kubernetes": {written: `{"name":"a","image":"i","newOption":1}`, warning: "newOption: unknown field"},
	} {
		t.Run(name, func(t *testing.T) {
			req := &admission.Request{Object: jsondoc.Edit(sidecarSetJSON("log", c.written))}
			if c.stored != "" {
				req.OldObject = sidecarSetJSON("log", c.stored)
			}
			expectDenial(t, validateSidecarSet(t.Context(), sidecarFeature(t), req), c.denial)
			if got := strings.Join(req.Warnings, "\n"); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("got warnings %q, want %q", got, c.warning)
			}
		})
	}
}
