package pool

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
)

// appStatus has the status fields of every form of app. Each form sets only its own.
type appStatus struct {
	ObservedGeneration int64        `json:"observedGeneration"`
	CurrentRevision    string       `json:"currentRevision"`
	CollisionCount     int          `json:"collisionCount"`
	Conditions         []*condition `json:"conditions"`

	*workloadCounts
	*replicaCounts
	TemplateType string             `json:"templateType,omitempty"`
	OverriderRef string             `json:"overriderRef,omitempty"`
	NodePools    []string           `json:"nodepools,omitempty"`
	Summary      []*workloadSummary `json:"workloadSummary,omitempty"`
}

type workloadCounts struct {
	Total   int `json:"totalWorkloads"`
	Ready   int `json:"readyWorkloads"`
	Updated int `json:"updatedWorkloads"`
}

type replicaCounts struct {
	Replicas      int64            `json:"replicas"`
	ReadyReplicas int64            `json:"readyReplicas"`
	PoolReplicas  map[string]int64 `json:"poolReplicas,omitempty"`
}

type workloadSummary struct {
	Name      string `json:"workloadName"`
	Replicas  int64  `json:"replicas"`
	Ready     int64  `json:"readyReplicas"`
	Available string `json:"availableCondition"`
}

// updateStatus publishes what the sync found in the metrics, and in the status if that has changed.
func (s *appSync) updateStatus(ctx context.Context) error {
	maps.DeleteFunc(s.live, func(_ string, w *workload) bool { return !w.controlled || w.Deleting })
	ref, counts := s.app.Ref(), s.countWorkloads()
	failed := len(s.failures)
	if s.app.Err != nil {
		failed = max(counts.Total, 1)
	}
	s.metrics.set(ref, "failed", failed)
	if s.OverridersOnly() {
		return nil // the status is OpenYurt's
	}
	s.metrics.set(ref, "wanted", len(s.pools))
	s.metrics.set(ref, "ready", counts.Ready)
	s.metrics.set(ref, "updated", counts.Updated)

	return s.writeStatus(ctx, s.status(counts))
}

func (s *appSync) writeStatus(ctx context.Context, status *appStatus) error {
	goal := string(s.app.UID) + string(jsondoc.Encode(status)) // without the times, which differ each time that a write is undone
	s.setTransitionTimes(status.Conditions)
	encoded, ref := jsondoc.Encode(status), s.app.Ref()
	if jsondoc.Equal(encoded.Value(), s.app.Status.Value()) {
		return nil
	}
	var stored *jsondoc.Value
	hold, err := writeWithBackoff(&s.repeated, writeKey{ref, "/status"}, goal, func() (err error) {
		patch := jsondoc.Encode([]operation{{"replace", "/metadata/uid", jsondoc.String(s.app.UID)}, {"add", "/status", encoded}})
		stored, err = s.env.Client.Patch(ctx, ref.Resource().At(ref.Key()).Subresource("status"), types.JSONPatchType, patch)
		return err
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("write the status: %w", err)
	}
	if hold.Wait > 0 {
		s.warn(reasonWriteFailed, fmt.Sprintf("status: %v", hold.Reason))
		s.queue.AddAfter(ref, hold.Wait)
	}
	_ = s.apps[ref.Kind].WaitForVersion(ctx, kube.ResourceVersionOf(stored)) // at worst, the next sync writes it again
	return nil
}

func (s *appSync) countWorkloads() *workloadCounts {
	counts := &workloadCounts{Total: len(s.live)}
	for pool, w := range s.live {
		if w.allReady() {
			counts.Ready++
		}
		if w.allUpdated() && s.state.results[pool].done() && s.app.Err == nil {
			counts.Updated++
		}
	}
	return counts
}

func (s *appSync) status(counts *workloadCounts) *appStatus {
	app := s.app
	status := &appStatus{ObservedGeneration: app.Generation, CurrentRevision: app.Revision, Conditions: s.conditions(counts)}
	if app.Kind == api.KindAppSet {
		// kubectl shows v1beta1's columns whichever form a YurtAppSet has.
		status.workloadCounts = counts
	}
	if app.Form == api.FormAppSet {
		return status
	}
	status.TemplateType = app.WorkloadKind
	if s.overrider != nil {
		status.OverriderRef = s.overrider.Name
	}
	sums := &replicaCounts{PoolReplicas: map[string]int64{}}
	for pool, w := range s.live {
		status.Summary = append(status.Summary, &workloadSummary{w.Name, w.wanted, w.ready, string(w.available)})
		sums.Replicas, sums.ReadyReplicas, sums.PoolReplicas[pool] = sums.Replicas+w.wanted, sums.ReadyReplicas+w.ready, w.wanted
	}
	slices.SortFunc(status.Summary, func(a, b *workloadSummary) int { return strings.Compare(a.Name, b.Name) })
	if app.Form == api.FormTopology {
		status.replicaCounts = sums
		return status
	}
	for _, pool := range s.pools {
		status.NodePools = append(status.NodePools, pool.Name)
	}
	return status
}
