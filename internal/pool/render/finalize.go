package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/pool/api"
)

// A problem is an invalid value in a rendered workload.
type problem struct {
	path   jsondoc.Path
	detail string
}

// typed is a workload with only the fields that an app may decide.
type typed[Spec any] struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   workloadMeta `json:"metadata"`
	Spec       Spec         `json:"spec"`
}

type workloadMeta struct {
	Name        string                  `json:"name"`
	Namespace   string                  `json:"namespace,omitempty"`
	Labels      map[string]string       `json:"labels"`
	Annotations map[string]string       `json:"annotations"`
	Owners      []metav1.OwnerReference `json:"ownerReferences"`
}

var (
	deploymentShape  = sync.OnceValue(jsondoc.ShapeOf[typed[appsv1.DeploymentSpec]])
	statefulSetShape = sync.OnceValue(jsondoc.ShapeOf[typed[appsv1.StatefulSetSpec]])
)

// parts are what the two kinds of workload have in common.
type parts struct {
	meta     *workloadMeta
	replicas *int32
	selector *metav1.LabelSelector
	pod      *corev1.PodTemplateSpec
}

// finalize decodes the document into a fresh typed workload and validates that. This
// drops unknown fields and formats quantities as the API server will.
func (r *renderer) finalize() (*Workload, *problem) {
	if r.doc.Err() != nil {
		return nil, problemFrom(r.doc.Err())
	}
	// These belong to the Deployment controller and to package merge.
	r.doc.Remove(workloadAnnotations.Key("deployment.kubernetes.io/revision"))
	r.doc.Remove(workloadAnnotations.Key(api.RecordAnnotation))
	r.setIfAbsent(replicasPath, jsondoc.Int(1))
	budget := maxValues
	if hasMoreValues(r.doc.Root(), &budget) {
		return nil, &problem{jsondoc.Path{"spec"}, fmt.Sprintf("must hold at most %d values", maxValues)}
	}
	var encoded jsondoc.Raw
	var bad *problem
	shape := deploymentShape
	if r.app.WorkloadKind == api.KindStatefulSet {
		shape = statefulSetShape
		encoded, bad = retype(r.doc, shape, func(w *typed[appsv1.StatefulSetSpec]) parts {
			return parts{&w.Metadata, w.Spec.Replicas, w.Spec.Selector, &w.Spec.Template}
		})
	} else {
		encoded, bad = retype(r.doc, shape, func(w *typed[appsv1.DeploymentSpec]) parts {
			return parts{&w.Metadata, w.Spec.Replicas, w.Spec.Selector, &w.Spec.Template}
		})
	}
	if bad != nil {
		return nil, bad
	}
	workload := &Workload{Name: r.doc.Get("metadata", "name").Str(), Steps: r.steps, shape: shape}
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range r.doc.Get(podSpec.Key(list)...).Items() {
			workload.containers = append(workload.containers, container.Get("name").Str())
		}
	}
	workload.cost = r.bytes + len(encoded) + len(r.steps)*(64+len(encoded)/128) // a step may search a long list
	workload.Claims = workload.appendEncoded(nil, encoded.Value(), r.doc.Root(), nil)
	workload.Object = workload.appendEncoded(nil, encoded.Value(), nil, nil)
	return workload, nil
}

func retype[Spec any](doc *jsondoc.Doc, shape func() *jsondoc.Shape, partsOf func(*typed[Spec]) parts) (jsondoc.Raw, *problem) {
	var workload typed[Spec]
	if err := podspec.Decode(doc.Root(), &workload); err != nil {
		// The shape's message has the whole path, with indexes.
		if _, shapeErr := jsondoc.ParseAs(doc.Raw(), shape()); shapeErr != nil {
			err = shapeErr
		}
		return nil, problemFrom(err)
	}
	p := partsOf(&workload)
	// The API server keeps this old spelling in step with the new one.
	if pod := &p.pod.Spec; pod.ServiceAccountName != "" || pod.DeprecatedServiceAccount != "" {
		pod.ServiceAccountName = cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount)
		pod.DeprecatedServiceAccount = pod.ServiceAccountName
	}
	if bad := p.validate(); bad != nil {
		return nil, bad
	}
	return jsondoc.Encode(&workload), nil
}

func problemFrom(err error) *problem {
	if wrong, ok := errors.AsType[*jsondoc.TypeError](err); ok {
		return &problem{wrong.Path, wrong.Problem}
	}
	return &problem{jsondoc.Path{"spec"}, err.Error()}
}

// hasMoreValues reports whether v holds more values than the budget, which it counts down.
func hasMoreValues(v *jsondoc.Value, budget *int) bool {
	*budget--
	more := func(child *jsondoc.Value) bool { return hasMoreValues(child, budget) }
	return *budget < 0 || slices.ContainsFunc(v.Fields(), more) || slices.ContainsFunc(v.Items(), more)
}
