package rollout

import (
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/sidecar"
)

// stepsAnnotation maps the name of each set that has changed a pod to its step.
// It is on the pod so that a new leader knows which pods are charged.
const stepsAnnotation = "graft.dev/sidecar-steps"

// A step is what a pod records about one set's last change to it.
type step struct {
	// Open means that the pod is charged: Graft disturbed it and it is not well
	// yet. The write that disturbs the pod sets it, and a later write clears it.
	Open bool `json:"open,omitempty"`
	// WasReady means that the pod has to be Ready again before the step closes.
	WasReady bool `json:"wasReady,omitempty"`
	// Restarts means that a container restarts, so PodDisruptionBudgets count the pod.
	Restarts bool `json:"restarts,omitempty"`

	// Resizing means that the pod's resources may not be those that its hashes
	// stand for. The resize subresource cannot write annotations, so Graft sets
	// this before a resize, and clears it when it writes the hashes.
	Resizing bool `json:"resizing,omitempty"`
	// ResizeFrom identifies one container's resources before the resize. The step
	// is open once they differ, so a refused resize charges nothing.
	ResizeFrom containerSize `json:"resizeFrom,omitzero"`
	// Resized stays set, and makes Graft compare the pod's status with its resources.
	Resized bool `json:"resized,omitempty"`
	// CannotResize is the image-less hash that the API server would not resize the pod to.
	CannotResize string `json:"cannotResize,omitempty"`
}

// A storedStep is a step as the annotation has it.
type storedStep struct {
	step
	// Pod is the UID of the pod that the step charges. Nobody knows that before the
	// pod is created, so a new pod that brings a copied or forged step is not charged.
	Pod types.UID `json:"pod,omitempty"`
	// UpgradedAt repeats the time of the set's hash entry, in Unix seconds. If the
	// two differ, a controller that records no steps has upgraded the pod since.
	UpgradedAt int64 `json:"upgradedAt"`
}

// A containerSize is a digest of a container's resources.
type containerSize struct {
	Name   string `json:"name"`
	Digest uint32 `json:"digest"`
}

// sizeOf returns the zero containerSize if the pod has no such container.
func (in *injection) sizeOf(name string) containerSize {
	if c := in.container(name); c != nil {
		return containerSize{name, c.resourcesDigest}
	}
	return containerSize{}
}

// parseSteps reads the stepsAnnotation of the pod with a UID. One that cannot be
// read counts as empty, and inferStep then works out what it can.
func parseSteps(value string, uid types.UID) map[string]storedStep {
	var steps map[string]storedStep
	if value == "" || json.Unmarshal([]byte(value), &steps) != nil || steps == nil {
		return map[string]storedStep{}
	}
	for set, s := range steps {
		if s.Pod != uid {
			s.Open, s.WasReady, s.Restarts, s.ResizeFrom, s.Pod = false, false, false, containerSize{}, ""
			steps[set] = s
		}
	}
	return steps
}

// openStep combines the open steps of all sets. It is the zero step if there is none.
func (in *injection) openStep() (open step) {
	for i := range in.revisions {
		if s := &in.revisions[i].step; s.Open && in.parseErr == "" {
			open = step{Open: true, WasReady: open.WasReady || s.WasReady, Restarts: open.Restarts || s.Restarts}
		}
	}
	return open
}

// completeSteps adds to the stored steps what the rest of the pod shows.
func (p *pod) completeSteps(hashes sidecar.Hashes) {
	for i := range p.revisions {
		r := &p.revisions[i]
		switch s := &r.step; {
		case s.ResizeFrom.Name != "" && s.ResizeFrom != p.sizeOf(s.ResizeFrom.Name):
			s.Open, s.ResizeFrom = true, containerSize{}
		case r.upgraded && !r.hasStep && !s.Open:
			*s = p.inferStep(r.set, hashes[r.set].UpdateTimestamp.Time)
		}
	}
}

// inferStep returns the step of an upgrade by OpenKruise or an earlier release of
// Graft, neither of which records one. The times tell who is to blame. A pod that
// was upgraded at 10:00 and has been unready since 10:01 is charged. One that has
// been unready since 9:00, or since 11:00, is charged only if a sidecar is down.
func (p *pod) inferStep(set string, writtenAt time.Time) step {
	sidecars := p.upgradedBy(set)
	if p.appEnded() || slices.ContainsFunc(sidecars, func(c *container) bool { return !c.status.present }) {
		return step{}
	}
	unfinished := slices.ContainsFunc(sidecars, func(c *container) bool {
		return !c.applied(sidecars) || c.twin && p.handingOver()
	})
	upgradedAt := writtenAt.Unix()
	readyAtUpgrade := p.readyCondition || p.readyChangedAt >= upgradedAt
	// A pod that was created from a backup has the annotations, but was never upgraded itself.
	fellAtUpgrade := !p.readyCondition && readyAtUpgrade && upgradedAt > p.createdAt && p.readyChangedAt <= writtenAt.Add(stallAfter).Unix()
	if len(sidecars) > 0 && (unfinished && readyAtUpgrade || fellAtUpgrade || p.sidecarsDown(sidecars)) {
		return step{Open: true, WasReady: readyAtUpgrade, Restarts: true}
	}
	return step{}
}

// upgradedBy returns the containers whose image an upgrade of the set has written.
func (in *injection) upgradedBy(set string) (written []*container) {
	for i := range in.containers {
		if c := &in.containers[i]; c.before != nil && c.before.set == set {
			written = append(written, c)
		}
	}
	return written
}

// handingOver reports whether an idle twin has yet to be reset.
func (in *injection) handingOver() bool {
	return slices.ContainsFunc(in.containers, func(c container) bool { return c.idle && !c.resting })
}
