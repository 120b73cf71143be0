package sidecar

import (
	"cmp"
	"maps"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Labels on revisions, besides CustomVersionLabel and the set's own.
const (
	SetNameLabel      = "kruise.io/sidecarset-name"
	revisionHashLabel = "controller.kubernetes.io/hash"
)

// A Revision is a stored ControllerRevision of some set. It is read-only.
type Revision struct {
	kube.Identity
	Labels kube.LabelSet
	// Owner is the UID of its controller. It is empty if it has none.
	Owner  types.UID
	Number int64
	// Hash and ImagelessHash are empty if the revision was stored without them.
	Hash, ImagelessHash string

	data compressedData
	// compiled is built when the first pod is pinned to it.
	compiled func() (*compiledRevision, error)
}

// DecodeRevision reads a ControllerRevision. Its data is decoded only when a pod needs it.
func DecodeRevision(obj *jsondoc.Value) *Revision {
	annotations := obj.Get("metadata", "annotations")
	r := &Revision{
		Identity:      kube.IdentityOf(obj),
		Labels:        kube.LabelSetOf(obj.Get("metadata", "labels")),
		Owner:         types.UID(kube.ControllerOf(obj).Get("uid").Str()),
		Number:        obj.Get("revision").Int(),
		Hash:          annotations.Get(HashAnnotation).Str(),
		ImagelessHash: annotations.Get(ImagelessHashAnnotation).Str(),
		data:          compress(sortedKeys(obj.Get("data").Raw())),
	}
	r.compiled = sync.OnceValues(func() (*compiledRevision, error) {
		t, err := decodeTemplate(r.Data())
		if err := cmp.Or(err, t.checkUsable()); err != nil {
			return nil, err
		}
		hash, imageless := t.trustedHashes(r.HashAnnotations())
		return compileRevision(r.SetName(), r.Name, t, hash, imageless), nil
	})
	return r
}

// decodeTemplate reads a revision's data. With an error it returns what it could read.
func decodeTemplate(data jsondoc.Raw) (*Template, error) {
	var spec Spec
	_, errs := decodeSpec(data.Value().Get("spec"), &spec)
	return &spec.Template, errs.ToAggregate()
}

// Data equals Set.RevisionData of the set that the revision records, however it was spelled.
func (r *Revision) Data() jsondoc.Raw { return r.data.bytes() }

// Records reports whether the revision holds the set's template as it is.
func (r *Revision) Records(s *Set) bool { return r.data == s.data }

// HashAnnotations returns the two hashes under their keys.
func (r *Revision) HashAnnotations() map[string]string {
	return map[string]string{HashAnnotation: r.Hash, ImagelessHashAnnotation: r.ImagelessHash}
}

// SetName returns the name of the set that the revision belongs to.
func (r *Revision) SetName() string { return r.Labels.Get(SetNameLabel) }

// NewRevision returns the ControllerRevision that records the set as it is.
func (s *Set) NewRevision(namespace string, collisionCount int32, number int64) *appsv1.ControllerRevision {
	data := s.RevisionData()
	name := RevisionName(s.Name, data, collisionCount)

	labels := map[string]string{}
	maps.Copy(labels, s.Labels)
	labels[SetNameLabel], labels[revisionHashLabel] = s.Name, strings.TrimPrefix(name, s.Name+"-")
	if version := s.CustomVersion(); version != "" && isLabelValue(version) {
		labels[CustomVersionLabel] = version
	}
	annotations := map[string]string{}
	maps.Copy(annotations, s.Annotations)
	annotations[HashAnnotation], annotations[ImagelessHashAnnotation] = s.Hash, s.ImagelessHash

	return &appsv1.ControllerRevision{
		TypeMeta: metav1.TypeMeta{APIVersion: kube.ControllerRevisions.APIVersion(), Kind: kube.ControllerRevisions.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: namespace, Labels: labels, Annotations: annotations,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(s, Resource.GVK())},
		},
		Data:     runtime.RawExtension{Raw: data},
		Revision: number,
	}
}

func isLabelValue(value string) bool { return len(validation.IsValidLabelValue(value)) == 0 }
