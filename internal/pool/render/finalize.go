package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
)

// A problem is a fault at one place in a rendered workload.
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

// finalize decodes the document into a fresh typed workload and checks that. This
// drops unknown fields and spells quantities as the API server will.
func (r *renderer) finalize() (*Workload, *problem) {
	if r.doc.Err() != nil {
		return nil, problemFrom(r.doc.Err())
	}
	// These belong to the Deployment controller and to package merge.
	r.doc.Remove(workloadAnnotations.Key("deployment.kubernetes.io/revision"))
	r.doc.Remove(workloadAnnotations.Key(api.RecordAnnotation))
	r.setIfAbsent(replicasPath, jsondoc.Int(1))
	budget := maxValues
	if bad := checkValues(r.doc.Root(), nil, &budget); bad != nil {
		return nil, bad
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
	workload.cost = r.bytes + len(encoded) + len(r.steps)*(64+len(encoded)/128) // a step may search a long list
	workload.Claims = workload.appendEncoded(nil, encoded.Value(), r.doc.Root(), nil)
	workload.Object = workload.appendEncoded(nil, encoded.Value(), nil, nil)
	return workload, nil
}

func retype[Spec any](doc *jsondoc.Doc, shape func() *jsondoc.Shape, partsOf func(*typed[Spec]) parts) (jsondoc.Raw, *problem) {
	var workload typed[Spec]
	if err := doc.Root().Decode(&workload); err != nil {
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
	if bad := p.check(); bad != nil {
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

// checkValues bounds the work of decoding: the number of values, and the size of quantities.
func checkValues(v *jsondoc.Value, path jsondoc.Path, budget *int) *problem {
	if *budget--; *budget < 0 {
		return &problem{jsondoc.Path{"spec"}, fmt.Sprintf("must hold at most %d values", maxValues)}
	}
	if isQuantity(path) && v.Present() && !validQuantity(v) {
		return &problem{slices.Clone(path), "must be a quantity such as 500m or 64Mi"}
	}
	for key, member := range v.Members() {
		if bad := checkValues(member, append(path, key), budget); bad != nil {
			return bad
		}
	}
	for i, item := range v.Items() {
		if bad := checkValues(item, append(path, strconv.Itoa(i)), budget); bad != nil {
			return bad
		}
	}
	return nil
}

func isQuantity(path jsondoc.Path) bool {
	if len(path) < 2 {
		return false
	}
	switch parent, key := path[len(path)-2], path[len(path)-1]; parent {
	case "limits", "requests", "overhead", "capacity", "allocatedResources":
		return true
	default:
		return parent == "emptyDir" && key == "sizeLimit" || parent == "resourceFieldRef" && key == "divisor"
	}
}

// validQuantity also refuses long exponents, which would take minutes to parse.
func validQuantity(v *jsondoc.Value) bool {
	text := strings.TrimSpace(v.Str())
	if v.Kind() == jsondoc.KindNumber {
		text = string(v.Raw())
	}
	if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(text) > 64 || len(exponent) > 3 {
		return false
	}
	_, err := resource.ParseQuantity(text)
	return err == nil
}
