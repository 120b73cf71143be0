package preview

import (
	"reflect"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Graft has its own types for these two kinds.
func TestTheOtherFieldsOfAJobAreAccepted(t *testing.T) {
	const job = `{"spec":{"parallelism":2,"selector":{},"successPolicy":{"rules":[{"succeededCount":1}]},"backoffLimitPerIndex":1,"template":{}},"status":{"active":1}}`
	for resource, obj := range map[kube.Resource]string{
		kube.Jobs: job,
		cronJobs:  `{"spec":{"schedule":"@daily","suspend":true,"jobTemplate":` + job + `},"status":{}}`,
	} {
		if errs := errorsIn(resource, obj); len(errs) > 0 {
			t.Errorf("%s: %v", resource.Kind, errs)
		}
	}
}

func TestEveryFieldOfAJobIsKnown(t *testing.T) {
	for resource, spec := range map[kube.Resource]reflect.Type{
		kube.Jobs: reflect.TypeFor[batchv1.JobSpec](), cronJobs: reflect.TypeFor[batchv1.CronJobSpec](),
	} {
		for field := range spec.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			errs := errorsIn(resource, `{"spec":{"`+name+`x":1}}`)
			if want := `did you mean "` + name + `"`; len(errs) != 1 || !strings.Contains(errs[0], want) {
				t.Errorf("%s: got %q, want %s", resource.Kind, errs, want)
			}
		}
	}
}

func errorsIn(resource kube.Resource, obj string) []string {
	r := Result{kind: kindTable(builtInKinds()).of(resource.GVK().GroupKind())}
	r.Object = jsondoc.Raw(obj)
	return r.builtInErrors()
}
