package podspec

import (
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/graft/graft/internal/jsondoc"
)

// AnnotationsFit reports whether annotations stay within the API server's limit when they grow by more bytes.
func AnnotationsFit(annotations *jsondoc.Value, more int) bool {
	fits := func(sizeOf func(*jsondoc.Value) int) bool {
		total := more
		for _, annotation := range annotations.Fields() {
			total += len(annotation.Key()) + sizeOf(annotation)
		}
		return total <= apivalidation.TotalAnnotationSizeLimitB
	}
	// The encoding is never shorter than the text, and its size is cheaper to find.
	return fits(func(v *jsondoc.Value) int { return len(v.Raw()) }) || fits(func(v *jsondoc.Value) int { return len(v.Text()) })
}
