package pool

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/pool/api"
)

type condition struct {
	Type           string                 `json:"type"`
	Status         metav1.ConditionStatus `json:"status"`
	Reason         string                 `json:"reason,omitempty"`
	Message        string                 `json:"message,omitempty"`
	LastTransition string                 `json:"lastTransitionTime"`
}

func conditionStatus(holds bool) metav1.ConditionStatus {
	if holds {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

func newCondition(name string, holds bool, reason, message string) *condition {
	return &condition{Type: name, Status: conditionStatus(holds), Reason: reason, Message: message}
}

// conditions returns the app's conditions sorted by type, without their times.
func (s *appSync) conditions(counts *workloadCounts) []*condition {
	var all []*condition
	switch s.app.Form {
	case api.FormAppSet:
		all = append(s.writeConditions(counts), s.poolFound(), s.appReady(counts))
	case api.FormTopology:
		all = s.v1alpha1Conditions("Pool")
	case api.FormDaemon:
		all = s.v1alpha1Conditions("WorkLoad")
	}
	slices.SortFunc(all, func(a, b *condition) int { return strings.Compare(a.Type, b.Type) })
	return all
}

// setTransitionTimes keeps the stored time of each condition whose status has not changed.
func (s *appSync) setTransitionTimes(conditions []*condition) {
	for _, c := range conditions {
		before := s.storedCondition(c.Type)
		c.LastTransition = before.Get("lastTransitionTime").Str()
		if c.LastTransition == "" || !before.Get("status").Is(string(c.Status)) {
			c.LastTransition = time.Now().UTC().Format(time.RFC3339)
		}
	}
}

func (s *appSync) storedCondition(name string) *jsondoc.Value {
	stored := s.app.Status.Value().Get("conditions")
	if i := stored.IndexOf("type", name); i >= 0 {
		return stored.Items()[i]
	}
	return nil
}

func (s *appSync) poolFound() *condition {
	if s.app.Err != nil {
		return newCondition("PoolFound", false, reasonInvalid, s.app.Err.Error())
	}
	if len(s.pools) == 0 {
		return newCondition("PoolFound", false, "NoFindPools", "no NodePool is named or selected")
	}
	return newCondition("PoolFound", true, "FindPools", fmt.Sprintf("NodePools named or selected: %d", len(s.pools)))
}

func (s *appSync) appReady(counts *workloadCounts) *condition {
	switch {
	case counts.Total == 0:
		return newCondition("AppReady", false, "NoWorkloadFound", "")
	case counts.Ready < max(counts.Total, len(s.pools)):
		return newCondition("AppReady", false, "NotAllWorkloadsReady", "")
	}
	return newCondition("AppReady", true, "AllWorkloadsReady", "")
}

// writeConditions has one condition for each kind of write that has ever been due.
func (s *appSync) writeConditions(counts *workloadCounts) []*condition {
	var all []*condition
	for _, c := range []struct {
		verb         verb
		name, reason string
	}{
		{verbCreate, "AppDispatched", "CreateWorkloadError"},
		{verbUpdate, "AppUpdated", "UpdateWorkloadError"},
		{verbDelete, "AppDeleted", "DeleteWorkloadError"},
	} {
		if failure := s.failureOf(c.verb); failure != "" {
			all = append(all, newCondition(c.name, false, c.reason, failure))
		} else if slices.Contains(s.state.wrote, c.verb) || s.storedCondition(c.name) != nil || c.verb == verbCreate && counts.Total > 0 {
			all = append(all, newCondition(c.name, true, "", ""))
		}
	}
	return all
}

func (s *appSync) v1alpha1Conditions(prefix string) []*condition {
	outcome := func(name, failure string) *condition {
		if failure != "" {
			return newCondition(name, false, "Error", failure)
		}
		return newCondition(name, true, "", "")
	}
	all := []*condition{outcome(prefix+"Provisioned", s.failureOf(verbCreate, verbDelete)), outcome(prefix+"Updated", s.failureOf(verbUpdate))}
	if len(s.failures) > 0 {
		all = append(all, newCondition(prefix+"Failure", true, "Error", s.failures[0].message))
	}
	return all
}

// failureOf sums up the failures of some kinds of write, or returns "".
func (s *appSync) failureOf(verbs ...verb) string {
	const maxListed = 3
	var messages []string
	for _, f := range s.failures {
		if slices.Contains(verbs, f.verb) {
			messages = append(messages, f.message)
		}
	}
	return message.List(messages, "; ", maxListed)
}
