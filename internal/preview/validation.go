package preview

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

// check refuses an object whose version, types or metadata the API server would.
func (r *Result) check() {
	if !r.kind.admitted() {
		return
	}
	var errs []string
	if r.kind.definition != nil {
		findings := r.kind.definition.Check(r.Kind.Version, r.Object.Value())
		errs, r.Warnings = findings.Errors, findings.Warnings
	} else if served := r.kind.resources[0]; r.Kind.Version != served.Version {
		errs = append(errs, fmt.Sprintf("apiVersion: %s has no version %q; use %s", served.Kind, r.Kind.Version, served.APIVersion()))
	} else if _, err := jsondoc.ParseAs(r.Object, r.kind.shape); err != nil {
		errs = append(errs, err.Error())
	}
	if errs = append(errs, r.metadataErrors()...); len(errs) > 0 {
		r.Err = errors.New(strings.Join(errs, "; "))
	}
}

func (r *Result) metadataErrors() []string {
	var errs []string
	meta := r.Object.Value().Get("metadata")
	if r.Key.Name == "" && meta.Get("generateName").Str() == "" {
		errs = append(errs, "metadata.name: is required")
	}
	if problems := validation.NameIsDNSSubdomain(r.Key.Name, false); r.Key.Name != "" && len(problems) > 0 {
		errs = append(errs, fmt.Sprintf("metadata.name: %q is invalid: %s", r.Key.Name, problems[0]))
	}
	if problems := validation.ValidateNamespaceName(r.Key.Namespace, false); r.Key.Namespace != "" && len(problems) > 0 {
		errs = append(errs, fmt.Sprintf("metadata.namespace: %q is invalid: %s", r.Key.Namespace, problems[0]))
	}
	for _, problem := range metav1validation.ValidateLabels(meta.Get("labels").StringMap(), field.NewPath("metadata", "labels")) {
		errs = append(errs, problem.Error())
	}
	slices.Sort(errs)
	return errs
}
