package handler

import (
	"cmp"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
)

const (
	reviewVersion = "admission.k8s.io/v1"
	maxUIDBytes   = 256
)

// reviewOf is the shape of an AdmissionReview that carries objects of type T.
type reviewOf[T any] struct {
	metav1.TypeMeta
	Request struct {
		UID                string                      `json:"uid"`
		Kind               metav1.GroupVersionKind     `json:"kind"`
		Resource           metav1.GroupVersionResource `json:"resource"`
		SubResource        string                      `json:"subResource"`
		RequestKind        metav1.GroupVersionKind     `json:"requestKind"`
		RequestResource    metav1.GroupVersionResource `json:"requestResource"`
		RequestSubResource string                      `json:"requestSubResource"`
		Name               string                      `json:"name"`
		Namespace          string                      `json:"namespace"`
		Operation          string                      `json:"operation"`
		UserInfo           authenticationv1.UserInfo   `json:"userInfo"`
		Object             T                           `json:"object"`
		OldObject          T                           `json:"oldObject"`
		DryRun             bool                        `json:"dryRun"`
		Options            metav1.TypeMeta             `json:"options"`
	} `json:"request"`
}

// A pod is a corev1.Pod whose managedFields are passed over. They are nearly half
// of its bytes, and no step reads them.
type pod struct {
	Metadata struct {
		ManagedFields jsondoc.Unread `json:"managedFields"`
		metav1.ObjectMeta
	} `json:"metadata"`
	corev1.Pod
}

var (
	podReview = jsondoc.ShapeOf[reviewOf[pod]]()
	// Of other kinds we know the metadata; features decode the rest of their own.
	anyReview = jsondoc.ShapeOf[reviewOf[metav1.PartialObjectMetadata]]()

	// builtInReviews lets steps read these kinds without checking each type.
	builtInReviews = map[schema.GroupVersionKind]*jsondoc.Shape{
		corev1.SchemeGroupVersion.WithKind("Pod"):         podReview,
		appsv1.SchemeGroupVersion.WithKind("Deployment"):  jsondoc.ShapeOf[reviewOf[appsv1.Deployment]](),
		appsv1.SchemeGroupVersion.WithKind("StatefulSet"): jsondoc.ShapeOf[reviewOf[appsv1.StatefulSet]](),
		appsv1.SchemeGroupVersion.WithKind("DaemonSet"):   jsondoc.ShapeOf[reviewOf[appsv1.DaemonSet]](),
	}
)

// A review is one decoded AdmissionReview. It refers to the body that it came from.
type review struct {
	uid     jsondoc.Raw
	request admission.Request
	object  jsondoc.Doc
	parser  jsondoc.Parser
}

// decode validates body, and fills r from it.
func (r *review) decode(body []byte) error {
	root, err := r.parse(body)
	if err != nil {
		return err
	}
	fields := root.Get("request")
	uid := fields.Get("uid")
	switch {
	case !root.Get("kind").Is("AdmissionReview"):
		return errors.New(`kind: must be "AdmissionReview"`)
	case !root.Get("apiVersion").Is(reviewVersion):
		return fmt.Errorf("apiVersion: must be %q; set the webhook's admissionReviewVersions to [v1]", reviewVersion)
	case !fields.Present():
		return errors.New("request: is required")
	case len(uid.Text()) == 0 || len(uid.Text()) > maxUIDBytes:
		return fmt.Errorf("request.uid: is required, and at most %d bytes", maxUIDBytes)
	}
	r.uid = uid.Raw()
	r.object.Reset(ifPresent(fields.Get("object")))
	r.request = admission.Request{
		Kind:        kindOf(root),
		SubResource: fields.Get("subResource").Str(),
		Operation:   admissionv1.Operation(fields.Get("operation").Str()),
		Namespace:   fields.Get("namespace").Str(),
		Name:        fields.Get("name").Str(),
		DryRun:      fields.Get("dryRun").Bool(),
		UserInfo:    fields.Get("userInfo"),
		Object:      &r.object,
		OldObject:   ifPresent(fields.Get("oldObject")),
	}
	if r.request.Namespace == "" {
		r.request.Namespace = r.object.Get("metadata", "namespace").Str()
	}
	return checkRoute(r.request.Route())
}

// parse checks body against the shape of its kind. The kind is inside the
// body, so it tries the pod's shape first: nearly every review then takes one pass.
func (r *review) parse(body []byte) (*jsondoc.Value, error) {
	root, err := r.parser.Parse(body, podReview)
	if err == nil && root.Get("request", "kind", "kind").Is("Pod") {
		return root, nil
	}
	if _, mistyped := errors.AsType[*jsondoc.TypeError](err); mistyped {
		root, err = r.parser.Parse(body, anyReview)
	}
	if err != nil {
		return nil, err
	}
	return r.parser.Parse(body, cmp.Or(builtInReviews[kindOf(root)], anyReview))
}

func kindOf(review *jsondoc.Value) schema.GroupVersionKind {
	kind := review.Get("request", "kind")
	return schema.GroupVersionKind{Group: kind.Get("group").Str(), Version: kind.Get("version").Str(), Kind: kind.Get("kind").Str()}
}

func ifPresent(v *jsondoc.Value) *jsondoc.Value {
	if !v.Present() {
		return nil
	}
	return v
}

func checkRoute(route admission.Route) error {
	if route.Kind.Kind == "" || route.Kind.Version == "" {
		return errors.New("request.kind: needs a version and a kind")
	}
	switch route.Operation {
	case admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect:
		return nil
	}
	return errors.New("request.operation: must be CREATE, UPDATE, DELETE or CONNECT")
}

// checkComplete requires the fields that steps rely on. A request with no steps may lack them.
func checkComplete(req *admission.Request) error {
	switch {
	case req.Operation != admissionv1.Delete && req.Object.Root() == nil:
		return fmt.Errorf("request.object: is required for %s", req.Operation)
	case req.Operation != admissionv1.Create && req.OldObject == nil:
		return fmt.Errorf("request.oldObject: is required for %s", req.Operation)
	case req.Namespace == "" && builtInReviews[req.Kind] != nil:
		return fmt.Errorf("request.namespace: is required for a %s", req.Kind.Kind)
	}
	return nil
}
