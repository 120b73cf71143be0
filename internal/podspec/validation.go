package podspec

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

// A validator collects the errors of one container or one list of volumes.
type validator struct {
	errs field.ErrorList
	// hasUnknownField is that of ContainerOptions, and may be nil.
	hasUnknownField func(*field.Path) bool
}

func (v *validator) add(errs ...*field.Error) { v.errs = append(v.errs, errs...) }

// invalid adds an error for each of the problems that apimachinery's validators return.
func (v *validator) invalid(path *field.Path, value any, problems ...string) {
	for _, problem := range problems {
		v.add(field.Invalid(path, value, problem))
	}
}

func (v *validator) required(path *field.Path, value string) {
	if value == "" {
		v.add(field.Required(path, ""))
	}
}

// validateText checks a required value with one of apimachinery's validators.
func (v *validator) validateText(path *field.Path, value string, problems func(string) []string) {
	v.required(path, value)
	if value != "" {
		v.invalid(path, value, problems(value)...)
	}
}

func (v *validator) validateName(path *field.Path, name string) {
	v.validateText(path, name, validation.IsDNS1123Label)
}

func (v *validator) unique(path *field.Path, value string, seen map[string]bool) {
	if seen[value] {
		v.add(field.Duplicate(path, value))
	}
	seen[value] = true
}

// oneOf allows an empty value, which stands for the default.
func oneOf[T ~string](v *validator, path *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		v.add(field.NotSupported(path, string(value), allowed))
	}
}

// oneOfIfSet is for an optional field, in which the API server refuses an empty value.
func oneOfIfSet[T ~string](v *validator, path *field.Path, value *T, allowed ...T) {
	if value != nil && !slices.Contains(allowed, *value) {
		v.add(field.NotSupported(path, string(*value), allowed))
	}
}

// atMostOne checks a struct whose fields are alternatives, and returns how many are set.
func (v *validator) atMostOne(path *field.Path, alternatives any, what string) int {
	given := len(jsondoc.Encode(alternatives).Value().Fields())
	if given > 1 {
		v.add(field.Forbidden(path, "give only one "+what))
	}
	return given
}

// exactlyOne accepts a struct that has an unknown field in place of an
// alternative, because that field may be an alternative of a newer Kubernetes.
func (v *validator) exactlyOne(path *field.Path, alternatives any, what string) {
	given := v.atMostOne(path, alternatives, what)
	if given == 0 && (v.hasUnknownField == nil || !v.hasUnknownField(path)) {
		v.add(field.Required(path, "give one "+what))
	}
}
