package sidecar

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

// The types of a set's conditions.
const (
	ReadyCondition   = "Ready"
	StalledCondition = "Stalled"
)

// Status is a set's status as the rollout controller stores it.
type Status struct {
	ObservedGeneration int64              `json:"observedGeneration"`
	MatchedPods        int                `json:"matchedPods"`
	UpdatedPods        int                `json:"updatedPods"`
	ReadyPods          int                `json:"readyPods"`
	UpdatedReadyPods   int                `json:"updatedReadyPods,omitempty"`
	NotUpgradablePods  int                `json:"notUpgradablePods"`
	MissingPods        int                `json:"missingPods"`
	LatestRevision     string             `json:"latestRevision,omitempty"`
	CollisionCount     int32              `json:"collisionCount"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`

	// RefusedPods lists the first few pods whose writes the API server refuses.
	RefusedPods []RefusedPod `json:"refusedPods,omitempty"`
	// Evictions are recorded before they are sent, so that a new leader knows of them.
	Evictions []Eviction `json:"evictions,omitempty"`
	// ResizeRestartsFrom is the first generation whose resizes may restart a
	// sidecar. It is stored while NotUpgradablePods is not 0.
	ResizeRestartsFrom int64 `json:"resizeRestartsFrom,omitempty"`

	// Incomplete means that a field is missing from the stored status, or cannot be
	// decoded. Such a field reads as empty, so the controller has to write it even if it is.
	Incomplete bool `json:"-"`
}

func decodeStatus(stored *jsondoc.Value) (s Status) {
	s.Incomplete = stored.Decode(&s) != nil
	for key := range jsondoc.Encode(s).Value().Members() {
		s.Incomplete = s.Incomplete || !stored.Get(key).Present()
	}
	return s
}

// A RefusedPod is a pod that the rollout cannot write to, and why.
type RefusedPod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Message   string `json:"message"`
}

// An Eviction follows an evicted pod until its replacement is well.
type Eviction struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	UID       types.UID         `json:"uid"`
	Labels    map[string]string `json:"labels,omitempty"`
	Time      metav1.Time       `json:"time"`
	// Generation is the set's at the time.
	Generation int64 `json:"generation"`

	// Charged means that the eviction counts against maxUnavailable.
	Charged bool `json:"charged,omitempty"`
	// WasReady means that the replacement has to turn Ready.
	WasReady bool `json:"wasReady,omitempty"`

	Owner Owner `json:"owner"`
	// OwnerPods is how many pods the owner had, and NewestPodAt when the newest was
	// created, in Unix seconds. Together they tell the replacement from the others.
	OwnerPods   int   `json:"ownerPods"`
	NewestPodAt int64 `json:"newestPodAt"`
	// Replacement is the UID of the new pod, once it exists.
	Replacement types.UID `json:"replacement,omitempty"`
}

// An Owner is the controller of a pod.
type Owner struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
}

// Condition returns the condition of a type. It is empty if the set has none.
func (s *Status) Condition(conditionType string) metav1.Condition {
	if condition := meta.FindStatusCondition(s.Conditions, conditionType); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}
