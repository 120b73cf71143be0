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

// subjectStatus is the status of every form of subject; each fills in its own part.
type subjectStatus struct {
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

// report publishes what the pass found, in the metrics and, if it changed, the status.
func (p *pass) report(ctx context.Context) error {
	maps.DeleteFunc(p.live, func(_ string, w *workload) bool { return !w.controlled || w.Deleting })
	ref, counts := p.subject.Ref(), p.countWorkloads()
	failed := len(p.failures)
	if p.subject.Err != nil {
		failed = max(counts.Total, 1)
	}
	p.metrics.set(ref, "failed", failed)
	if p.beside {
		return nil // the status is OpenYurt's
	}
	p.metrics.set(ref, "wanted", len(p.pools))
	p.metrics.set(ref, "ready", counts.Ready)
	p.metrics.set(ref, "updated", counts.Updated)

	status := jsondoc.Encode(p.status(counts))
	if jsondoc.Equal(status.Value(), p.subject.Status.Value()) {
		return nil
	}
	patch := jsondoc.Encode([]operation{{"replace", "/metadata/uid", jsondoc.String(p.subject.UID)}, {"add", "/status", status}})
	stored, err := p.env.Client.Patch(ctx, ref.Resource().At(ref.Key()).Subresource("status"), types.JSONPatchType, patch)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	awaitOwnWrite(ctx, p.subjects[ref.Kind], kube.ResourceVersionOf(stored))
	return nil
}

func (p *pass) countWorkloads() *workloadCounts {
	counts := &workloadCounts{Total: len(p.live)}
	for pool, w := range p.live {
		if w.allReady() {
			counts.Ready++
		}
		if w.allUpdated() && !p.unsettled[pool] && p.subject.Err == nil {
			counts.Updated++
		}
	}
	return counts
}

func (p *pass) status(counts *workloadCounts) *subjectStatus {
	s := p.subject
	status := &subjectStatus{ObservedGeneration: s.Generation, CurrentRevision: s.Revision, Conditions: p.conditions(counts)}
	if s.Kind == api.KindAppSet {
		// kubectl shows v1beta1's columns whichever form a YurtAppSet has.
		status.workloadCounts = counts
	}
	if s.Form == api.FormAppSet {
		return status
	}
	status.TemplateType = s.WorkloadKind
	if p.overrider != nil {
		status.OverriderRef = p.overrider.Name
	}
	sums := &replicaCounts{PoolReplicas: map[string]int64{}}
	for pool, w := range p.live {
		status.Summary = append(status.Summary, &workloadSummary{w.Name, w.wanted, w.ready, w.available})
		sums.Replicas, sums.ReadyReplicas, sums.PoolReplicas[pool] = sums.Replicas+w.wanted, sums.ReadyReplicas+w.ready, w.wanted
	}
	slices.SortFunc(status.Summary, func(a, b *workloadSummary) int { return strings.Compare(a.Name, b.Name) })
	if s.Form == api.FormTopology {
		status.replicaCounts = sums
		return status
	}
	for _, pool := range p.pools {
		status.NodePools = append(status.NodePools, pool.Name)
	}
	return status
}
