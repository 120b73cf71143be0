package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/graft/graft/internal/sidecar"
)

// A change is what it takes to bring a pod to the set's latest revision.
type change uint8

const (
	upToDate     change = iota
	newImages           // only images differ
	newResources        // CPU or memory differ, and perhaps images
	recreate            // more differs, or the pod lacks a sidecar
)

// A matchedPod is a pod as one set sees it, for one plan.
type matchedPod struct {
	*pod
	revision *injectedRevision // notInjectedRevision if the set was not injected
	sidecars []*container      // the set's containers in this pod, both twins included
	// lacks is a sidecar of the set that the pod does not have, or nil.
	lacks *sidecarSpec

	change change
	resize *resize // for newResources; for recreate, it may hold the reason

	imageApplied bool // every container has a status, and the kubelet has acted on every image
	ready        bool
	unreset      bool // an idle twin still has a real image

	// The rest is the plan's decision.

	// charged means that the pod uses a place in maxUnavailable. paid means that
	// it does so because a step disturbed it, and not only because a sidecar is down.
	charged, paid bool
	newlyCharged  bool // by its step in this plan
	wasReady      bool // it has to turn Ready to give its place back
	// reserved means that it uses a place only because of a write that the cache does not show.
	reserved bool
	// action is the step that the pod needs next, if Graft may take it.
	action  writeKind
	hold    hold
	written bool // the plan has a write for the pod
}

var notInjectedRevision = &injectedRevision{}

// match returns p as the set sees it.
func (d *desired) match(p *pod) matchedPod {
	m := matchedPod{pod: p, revision: p.revisionOf(d.Name)}
	if m.revision == nil {
		m.revision, m.change, m.ready = notInjectedRevision, recreate, p.readyCondition
		return m
	}
	for i := range d.sidecars {
		want := &d.sidecars[i]
		switch working, idle := p.containersOf(want); {
		case working == nil:
			// A missing regular container comes first: it keeps the pod from counting as matched.
			if m.lacks == nil || m.lacks.native {
				m.lacks = want
			}
		case idle != nil:
			m.sidecars = append(m.sidecars, working, idle)
			m.unreset = m.unreset || m.needsReset(idle)
		default:
			m.sidecars = append(m.sidecars, working)
		}
	}
	if m.revision.step.Open {
		// The step may have restarted a container that the set no longer has.
		for _, c := range p.upgradedBy(d.Name) {
			if !slices.Contains(m.sidecars, c) {
				m.sidecars = append(m.sidecars, c)
			}
		}
	}
	m.imageApplied = m.unappliedContainer() == nil
	m.ready = p.stage == running && p.readyCondition && !m.unreset
	if d.Err == nil {
		m.change, m.resize = d.changeOf(&m)
	}
	return m
}

var (
	errCannotResize    = errors.New("the API server cannot resize this pod")
	errInheritedResize = errors.New("a resize would restart a sidecar, and this change was made before Graft could resize; edit the set to allow it")
)

func (d *desired) changeOf(m *matchedPod) (change, *resize) {
	r := m.revision
	switch sameButImages := r.imagelessHash == d.ImagelessHash; {
	case m.lacks != nil:
		return recreate, nil
	case r.hash == d.Hash && !r.step.Resizing:
		return upToDate, nil
	case sameButImages && !r.step.Resizing:
		return newImages, nil
	case m.parseErr != "":
		return recreate, nil
	case sameButImages: // the set went back while the pod was being resized
		return d.changeOfResources(m, d.template)
	}
	if diff := d.differenceFrom(r.imagelessHash); diff.resizable {
		return d.changeOfResources(m, diff.template)
	}
	return recreate, nil
}

func (d *desired) changeOfResources(m *matchedPod, from *sidecar.Template) (change, *resize) {
	switch r := d.resizeOf(m.pod, from); {
	case r.err != nil:
		return recreate, r
	case m.revision.step.CannotResize == d.ImagelessHash:
		return recreate, &resize{err: errCannotResize}
	case d.inheritedChange() && len(d.restartedBy(m, r)) > 0:
		return recreate, &resize{err: errInheritedResize}
	default:
		return newResources, r
	}
}

// restartedBy returns the containers that an upgrade restarts, with a resize that may be nil.
func (d *desired) restartedBy(m *matchedPod, r *resize) (restarted []*container) {
	for _, change := range d.upgradeImages(m) {
		if change.image != "" {
			restarted = append(restarted, change.container)
		}
	}
	if r != nil {
		for _, c := range r.containers {
			if c.restarts {
				restarted = append(restarted, m.container(c.name))
			}
		}
	}
	return restarted
}

// whyRecreate says what keeps a pod from being changed in place.
func (d *desired) whyRecreate(m *matchedPod) string {
	switch {
	case !m.injected():
		return "sidecar missing"
	case m.lacks != nil:
		return fmt.Sprintf("container %q is missing", m.lacks.name)
	case m.change != recreate:
		return "its kubelet gives a native sidecar no new image until the startup probe ends"
	case m.resize != nil:
		return m.resize.err.Error()
	}
	return d.differenceFrom(m.revision.imagelessHash).changes
}

func (m *matchedPod) injected() bool { return m.revision != notInjectedRevision }

// counted reports whether the pod is one of status.matchedPods.
func (m *matchedPod) counted() bool { return m.injected() && (m.lacks == nil || m.lacks.native) }

// needsReset reports whether an idle twin, which may be nil, is still to be given
// the empty image. It goes by the twin's version, since a webhook may rewrite images.
func (m *matchedPod) needsReset(idle *container) bool {
	return idle != nil && !idle.resting && (idle.native || !m.runsToCompletion)
}

// canReset reports whether the idle twins can be stopped, because all else is up.
func (m *matchedPod) canReset() bool {
	if !m.unreset {
		return false
	}
	for i := range m.containers {
		if c := &m.containers[i]; !c.idle && (!c.status.ready || !m.applied(c)) {
			return false
		}
	}
	return true
}

func (m *matchedPod) available() bool {
	return m.ready && m.imageApplied && m.unresizedSidecar() == nil
}

// well reports whether the pod has recovered from a step. It must then stay so
// for minReadySeconds. A resize that the node has no room for does not count
// against it, because the pod keeps running as it was.
func (m *matchedPod) well(wasReady bool) bool {
	if m.injected() && m.appEnded() {
		return true // it will never be Ready again, whatever Graft did
	}
	sidecarsUp := m.imageApplied && !m.unreset && (m.unresizedSidecar() == nil || m.resizePending != "") &&
		!slices.ContainsFunc(m.sidecars, func(c *container) bool { return !c.status.ready })
	return (sidecarsUp || !m.injected()) && (m.readyCondition || !wasReady)
}

func (m *matchedPod) applied(c *container) bool { return c.applied(m.sidecars) }

func (m *matchedPod) findSidecar(test func(*container) bool) *container {
	if i := slices.IndexFunc(m.sidecars, test); i >= 0 {
		return m.sidecars[i]
	}
	return nil
}

func (m *matchedPod) unappliedContainer() *container {
	for i := range m.containers {
		if c := &m.containers[i]; !c.status.present {
			return c
		}
	}
	return m.findSidecar(func(c *container) bool { return !m.applied(c) })
}

// awaitedSidecar returns a sidecar that is reported ready although the kubelet
// has not acted on its image. A second write now could not be told from the first.
func (m *matchedPod) awaitedSidecar() *container {
	return m.findSidecar(func(c *container) bool { return c.status.ready && !m.applied(c) })
}

// failingSidecar returns a sidecar that the kubelet cannot run.
func (m *matchedPod) failingSidecar() *container {
	return m.findSidecar(func(c *container) bool { return c.failure() != "" })
}

// unresizedSidecar returns a sidecar whose status does not show its new resources yet.
func (m *matchedPod) unresizedSidecar() *container {
	return m.findSidecar(func(c *container) bool { return c.status.staleResources })
}

// probingSidecar returns a native sidecar that has been given a new image during
// its startup probe. The kubelet ignores that image until the probe ends.
func (m *matchedPod) probingSidecar() *container {
	return m.findSidecar(func(c *container) bool { return c.native && c.status.probing && !m.applied(c) })
}

// whyUnavailable says what the pod is waiting for.
func (m *matchedPod) whyUnavailable() string {
	if m.stage == unscheduled {
		return "it is not scheduled"
	}
	if c := m.failingSidecar(); c != nil {
		return fmt.Sprintf("container %q %s with image %q", c.name, c.failure(), c.image)
	}
	if c := m.probingSidecar(); c != nil {
		return fmt.Sprintf("the kubelet is waiting for the startup probe of container %q before it starts image %q", c.name, c.image)
	}
	if c := m.unappliedContainer(); c != nil {
		return fmt.Sprintf("the kubelet has not started container %q with image %q", c.name, c.image)
	}
	if c := m.unresizedSidecar(); c != nil {
		return fmt.Sprintf("the resize of container %q is pending (%s)", c.name, cmp.Or(m.resizePending, "InProgress"))
	}
	for i := range m.containers {
		switch c := &m.containers[i]; {
		case c.failure() != "":
			return fmt.Sprintf("container %q %s", c.name, c.failure())
		case !c.status.ready:
			return fmt.Sprintf("container %q is not ready", c.name)
		}
	}
	switch {
	case m.unreset:
		return "its idle twin has not been given the empty image"
	case !m.containersReady:
		return "its containers are not ready"
	case !m.readyCondition:
		return "its containers are ready but the pod is not; see its node and readiness gates"
	}
	return ""
}
