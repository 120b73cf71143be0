package sidecar

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

	// Raw is the status as it was read, or nil if the set has none. The controller
	// compares with it, so that it also rewrites a value that could not be decoded.
	Raw json.RawMessage `json:"-"`
}

// Condition returns the condition of a type. It is empty if the set has none.
func (s *Status) Condition(conditionType string) metav1.Condition {
	if condition := meta.FindStatusCondition(s.Conditions, conditionType); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}
