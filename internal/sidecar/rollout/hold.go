package rollout

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// A holdKind says why a rollout passes over a pod. Some label a metric.
type holdKind string

const (
	notHeld         holdKind = ""
	heldByPartition holdKind = "partition"
	heldByNode      holdKind = "node"
	heldByJob       holdKind = "runs_to_completion"
	heldByBudget    holdKind = "disruption_budget"
	heldByRefusal   holdKind = "refusal"
	// heldBriefly is for a pod that waits for a cache or a retry, and needs nobody's attention.
	heldBriefly holdKind = "briefly"
)

// A hold is why a pod does not get a write that it needs.
type hold struct {
	kind   holdKind
	detail string
	// retryDue means that a write failed before, and may be sent again now.
	retryDue bool
}

// leftAlone reports whether the rollout can complete without the pod.
func (h hold) leftAlone() bool { return h.kind == heldByNode || h.kind == heldByJob }

func (p *plan) heldBy(kind holdKind) []*matchedPod {
	return p.pods.where(func(m *matchedPod) bool { return m.hold.kind == kind })
}

// holdOf says what keeps a queued pod from its next step, whatever room maxUnavailable has.
func (p *plan) holdOf(m *matchedPod) hold {
	// The kubelet of such a pod never starts a regular container again if its new image fails once.
	regular := func(c *container) bool { return !c.native }
	if m.runsToCompletion && m.action != resetWrite && slices.ContainsFunc(p.restartedBy(m, m.resize), regular) {
		return hold{kind: heldByJob, detail: "it runs to completion, so a sidecar that stops might never start again"}
	}
	if !p.onReadyNode(m) {
		return hold{kind: heldByNode, detail: "its node " + m.node() + " is not ready"}
	}
	h := p.backoffHold(m, m.action)
	if m.action == resizeWrite && h.kind == notHeld {
		h = p.backoffHold(m, prepareWrite)
	}
	switch {
	case p.awaitsCache(m):
		return hold{kind: heldBriefly}
	case m.action == evictWrite && p.now.Before(p.evictsAfter):
		p.replanBy(p.evictsAfter)
		return hold{kind: heldBriefly}
	case m.action == evictWrite && p.ownerIsReplacing(m):
		return hold{kind: heldBriefly, detail: "its controller has yet to replace a pod that another set evicted"}
	case h.kind != notHeld:
		return h
	}
	// While the rollout's own steps fill a budget, the pod is only waiting its turn.
	if pdb := p.budget.fullBudget(m); pdb != nil && (p.budget.usedOf(pdb) == 0 || p.budget.room == p.budget.limit) {
		return hold{kind: heldByBudget, detail: "PodDisruptionBudget " + pdb.key.String() + " allows no disruption"}
	}
	return hold{}
}

// awaitsCache reports whether the cached pod is known to be out of date. A pod
// whose last step got no answer is not: sending that again is how Graft finds out.
func (p *plan) awaitsCache(m *matchedPod) bool {
	if e, found := p.expected[m.uid]; found {
		return e.state != unconfirmed || e.evicts && (e.set != p.Name || m.action != evictWrite)
	}
	return slices.ContainsFunc(p.otherEvictions, func(e sidecar.Eviction) bool { return e.UID == m.uid }) ||
		slices.ContainsFunc(p.evictions, func(e sidecar.Eviction) bool { return e.UID == m.uid })
}

func (p *plan) backoffHold(m *matchedPod, kind writeKind) hold {
	last := p.backoff.check(m.pod, kind, p.now)
	if last.Reason == nil {
		return hold{}
	}
	p.replanBy(p.now.Add(last.Wait))
	h := hold{kind: heldByRefusal, detail: fmt.Sprintf("%.512s", last.Reason), retryDue: last.Wait == 0}
	switch apierrors.ReasonForError(last.Reason) {
	case metav1.StatusReasonTooManyRequests:
		h.kind, h.detail = heldByBudget, "the Eviction API answers: "+h.detail
	case metav1.StatusReasonTimeout:
		h.kind = heldBriefly
	}
	return h
}

// A writeBackoff spaces one set's writes to each pod, if they fail or another writer undoes them.
type writeBackoff struct {
	writes kube.Backoff[writeKey]
	// goal names the set's generation: an edit is tried at once.
	goal string
	// reported replaces writes in a plan that is not the leader's.
	reported []sidecar.RefusedPod
}

type writeKey struct {
	pod  types.UID
	kind writeKind
}

func goalOf(set *sidecar.Set) string {
	return string(set.UID) + "/" + strconv.FormatInt(set.Generation, 10)
}

func (b *writeBackoff) check(p *pod, kind writeKind, now time.Time) kube.Hold {
	for _, refused := range b.reported {
		if refused.Name == p.name && refused.Namespace == p.namespace {
			return kube.Hold{Wait: time.Second, Reason: errors.New(refused.Message)}
		}
	}
	return b.writes.Check(writeKey{p.uid, kind}, b.goal, now)
}

// record notes a write's result. kube.Backoff spaces only refusals, and leaves
// other failures to the queue. But the queue would delay the whole set because of
// one pod, so they are recorded as refusals here, with a reason that tells them apart.
func (b *writeBackoff) record(w *podWrite, err error, now time.Time) {
	if kube.IsStale(err) {
		return
	}
	if err != nil {
		status := metav1.Status{Code: http.StatusForbidden, Message: firstLine(err), Reason: metav1.StatusReasonTimeout}
		switch {
		case w.kind == evictWrite && apierrors.IsTooManyRequests(err):
			status.Reason = metav1.StatusReasonTooManyRequests
		case isRefusal(err):
			status.Reason = metav1.StatusReasonForbidden
		}
		err = &apierrors.StatusError{ErrStatus: status}
	}
	b.writes.Record(writeKey{w.pod.uid, w.kind}, b.goal, err, now)
}

// isRefusal reports whether the server turned a write down for a reason that a
// person may have to fix. Unlike kube.IsRefused, it includes errors of the server's own.
func isRefusal(err error) bool {
	return kube.IsRefused(err) || apierrors.IsInternalError(err)
}
