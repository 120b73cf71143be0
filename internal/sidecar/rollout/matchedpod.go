package rollout

import (
	"fmt"
	"strings"

	"github.com/graft/graft/internal/sidecar"
)

// A matchedPod is a pod as one set sees it.
type matchedPod struct {
	*pod
	injectedRevision *injectedRevision
	sidecars         []*container // the set's containers in this pod, both twins included

	updated      bool // it has the set's hash
	upgradable   bool // it differs from the set in images at most
	imageApplied bool
	ready        bool
	unreset      bool // an idle twin still has a real image
}

// match returns p as t sees it, or false if p lacks any of t's containers.
func (d *desired) match(p *pod) (matchedPod, bool) {
	m := matchedPod{pod: p, injectedRevision: p.revisionOf(d.Name)}
	if m.injectedRevision == nil {
		return m, false
	}
	m.updated = m.injectedRevision.hash == d.Hash
	m.upgradable = m.injectedRevision.imagelessHash == d.ImagelessHash
	for _, want := range d.sidecars {
		working, idle := p.containersOf(want)
		switch {
		case working == nil && !want.native:
			return m, false
		case idle != nil:
			m.sidecars = append(m.sidecars, working, idle)
			m.unreset = m.unreset || m.needsReset(want, idle)
		case working != nil:
			m.sidecars = append(m.sidecars, working)
		}
	}
	m.imageApplied = m.unappliedContainer() == nil
	m.ready = p.running() && p.readyCondition && !m.unreset
	return m, true
}

// needsReset reports whether idle has yet to be given the empty image. A twin
// that rests on an earlier empty image is left alone: resets cost no budget, so
// a new empty image would otherwise restart a container in every pod at once.
func (m *matchedPod) needsReset(want sidecarSpec, idle *container) bool {
	resting := !m.updated && !m.upgradable && m.annotation(sidecar.VersionAnnotation(idle.name)) == restingVersion
	return idle.image != want.emptyImage && !resting
}

func (m *matchedPod) available() bool { return m.ready && m.imageApplied }

func (m *matchedPod) unappliedContainer() *container {
	for i := range m.containers {
		if c := &m.containers[i]; !c.status.present {
			return c
		}
	}
	for _, c := range m.sidecars {
		if !m.containerApplied(c) {
			return c
		}
	}
	return nil
}

func (m *matchedPod) containerApplied(c *container) bool {
	byDigest := strings.Contains(c.image, "@")
	for _, other := range m.sidecars {
		byDigest = byDigest && strings.Contains(other.image, "@")
	}
	return c.imageApplied(byDigest, m.injectedRevision.writtenAt)
}

// awaitedSidecar returns a sidecar that is reported ready although the kubelet
// has not acted on its image. A second write now could not be told from the first.
func (m *matchedPod) awaitedSidecar() *container {
	for _, c := range m.sidecars {
		if c.status.ready && !m.containerApplied(c) {
			return c
		}
	}
	return nil
}

// canReset reports whether the idle twins can be stopped: all else is up.
func (m *matchedPod) canReset() bool {
	for i := range m.containers {
		if c := &m.containers[i]; !c.idle && (!c.status.ready || !m.containerApplied(c)) {
			return false
		}
	}
	return m.unreset
}

// failingSidecar returns a sidecar that the kubelet cannot run, if there is one.
func (m *matchedPod) failingSidecar() *container {
	for _, c := range m.sidecars {
		if c.failure() != "" {
			return c
		}
	}
	return nil
}

// whyUnavailable says what m is waiting for.
func (m *matchedPod) whyUnavailable() string {
	if !m.scheduled {
		return "it is not scheduled"
	}
	if c := m.failingSidecar(); c != nil {
		return fmt.Sprintf("container %q %s with image %q", c.name, c.failure(), c.image)
	}
	if c := m.unappliedContainer(); c != nil {
		return fmt.Sprintf("the kubelet has not started container %q with image %q", c.name, c.image)
	}
	for i := range m.containers {
		switch c := &m.containers[i]; {
		case c.failure() != "":
			return fmt.Sprintf("container %q %s", c.name, c.failure())
		case !c.status.ready:
			return fmt.Sprintf("container %q is not ready", c.name)
		}
	}
	if m.unreset {
		return "its idle twin has not been given the empty image"
	}
	return "its containers are ready but the pod is not; see its node and readiness gates"
}
