// Package admission has the types that the webhook shares with its mutators and
// validators: a request, a denial, and a table of steps.
package admission

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/jsondoc"
)

// A Request is one object on its way into the cluster. Its documents are in a
// buffer that the next request reuses, so a step must copy whatever it keeps.
type Request struct {
	// Kind is that of Object. Our webhooks list every version of our kinds, so it
	// is also the version that the client used.
	Kind        schema.GroupVersionKind
	SubResource string
	Operation   admissionv1.Operation
	// Namespace is reliable where the object's own may be empty. Name is empty
	// under generateName and in a collection delete.
	Namespace, Name string
	DryRun          bool
	// UserInfo says who is writing. It is absent when a command previews a write.
	UserInfo *jsondoc.Value

	// Object is what mutators edit. On a delete its root is absent.
	Object *jsondoc.Doc
	// OldObject is absent on a create.
	OldObject *jsondoc.Value

	// Warnings is what Warnf has added.
	Warnings []string
}

const maxWarnings = 32

// Warnf adds a warning for the caller, once. Aim for 120 characters.
func (r *Request) Warnf(format string, args ...any) {
	// The API server drops a warning that holds a control character.
	warning := strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, fmt.Sprintf("%.1024s", fmt.Sprintf(format, args...)))
	if len(r.Warnings) < maxWarnings && !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}
