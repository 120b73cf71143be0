package preview

import (
	"testing"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Graft's types for these two kinds have only some of the fields.
func TestTheOtherFieldsOfAJobAreAccepted(t *testing.T) {
	const job = `{"spec":{"parallelism":2,"selector":{},"backoffLimitPerIndex":1,"template":{}},"status":{"active":1}}`
	for resource, obj := range map[kube.Resource]string{
		kube.Jobs: job,
		cronJobs:  `{"spec":{"schedule":"@daily","suspend":true,"jobTemplate":` + job + `},"status":{}}`,
	} {
		r := Result{kind: kindTable(builtInKinds()).of(resource.GVK().GroupKind())}
		r.Object = jsondoc.Raw(obj)
		if errs := r.builtInErrors(); len(errs) > 0 {
			t.Errorf("%s: %v", resource.Kind, errs)
		}
	}
}
