package rollout

// A writeKind says why a pod is written to. It labels a metric.
type writeKind string

const (
	// These are steps.
	upgradeWrite writeKind = "upgrade" // images, hashes and annotations
	resetWrite   writeKind = "reset"   // the empty image for idle twins
	prepareWrite writeKind = "prepare" // the record of a resize that comes next
	resizeWrite  writeKind = "resize"
	evictWrite   writeKind = "evict"

	// releaseWrite closes a step. It also sets the condition, which saves a request.
	releaseWrite    writeKind = "release"
	conditionWrite  writeKind = "condition"
	annotationWrite writeKind = "annotations"
)

// subresource returns the subresource of the pod that a write is sent to. An
// eviction is created there, and all other writes are patches.
func (k writeKind) subresource() string {
	switch k {
	case resizeWrite:
		return "resize"
	case evictWrite:
		return "eviction"
	case releaseWrite, conditionWrite:
		// The status takes annotations too, and webhooks that rewrite images do not see it.
		return "status"
	}
	return ""
}

// A podWrite is one request to make. It is encoded only when its turn comes.
type podWrite struct {
	kind writeKind
	pod  *matchedPod
	// step is the set's step on the pod after the write.
	step   step
	images []imageChange
	// condition is the set's new entry in the pod's condition, or notReported to leave it.
	condition upgradability
}

// addStep plans the next step of a pod that the budget has taken.
func (p *plan) addStep(m *matchedPod) {
	stored := m.revision.step
	w := podWrite{kind: m.action, pod: m, step: stored}
	w.step.Open, w.step.WasReady, w.step.ResizeFrom = m.paid, m.paid && m.wasReady, containerSize{}
	w.step.Restarts = m.paid && (m.openStep().Restarts || p.restarts(m))
	switch m.action {
	case upgradeWrite:
		w.images = p.upgradeImages(m)
		w.step.Resizing, w.step.CannotResize = false, ""
	case resetWrite:
		w.images = p.resetImages(m)
	case resizeWrite:
		w.step.Resizing, w.step.Resized = true, true
		prepared := w.step
		if w.step.Open && !stored.Open {
			prepared.Open, prepared.ResizeFrom = false, m.sizeOf(m.resize.containers[0].name)
		}
		if prepared != stored {
			w.kind, w.step = prepareWrite, prepared
		}
	case evictWrite:
		p.recordEviction(m)
	}
	p.add(w)
}

func (p *plan) add(w podWrite) {
	w.pod.written = true
	p.writes = append(p.writes, w)
}

// addOtherWrites plans the writes that disturb no pod. Releases come first,
// because the next steps wait for them.
func (p *plan) addOtherWrites() {
	for _, m := range p.pods.all {
		p.addRelease(m)
	}
	for _, deselected := range p.deselected {
		m := p.match(deselected)
		m.unreset = false // the set leaves its twins as they are
		p.addRelease(&m)
	}
	for _, m := range p.pods.matched {
		if m.written || m.parseErr != "" {
			continue
		}
		// The first entry in the condition waits for the release.
		entry := p.upgradabilityOf(m)
		comesWithRelease := m.revision.step.Open && entry == canUpgrade && m.revision.upgradability == notReported
		switch {
		case entry != m.revision.upgradability && !comesWithRelease:
			p.addUnlessHeld(podWrite{kind: conditionWrite, pod: m, condition: entry})
		case m.change == upToDate && p.rolling() && p.needsAnnotations(m):
			p.addUnlessHeld(podWrite{kind: annotationWrite, pod: m})
		}
	}
}

func (p *plan) addRelease(m *matchedPod) {
	s := m.revision.step
	if !s.Open || m.written || m.parseErr != "" || !p.recovered(m, s.WasReady) {
		return
	}
	s.Open, s.WasReady, s.Restarts = false, false, false
	w := podWrite{kind: releaseWrite, pod: m, step: s}
	if entry := p.upgradabilityOf(m); entry != m.revision.upgradability && p.Err == nil && m.counted() {
		w.condition = entry
	}
	p.addUnlessHeld(w)
}

func (p *plan) needsAnnotations(m *matchedPod) bool {
	return p.annotator.refresh(m.pod) != nil || p.needsOmitted(m.pod) && !p.rightAnnotations[m.omitted]
}

func (p *plan) addUnlessHeld(w podWrite) {
	m := w.pod
	if _, expected := p.expected[m.uid]; expected && p.awaitsCache(m) {
		return
	}
	h := p.backoffHold(m, w.kind)
	if h.kind == heldByRefusal && m.hold.kind == notHeld {
		m.hold = h
	}
	if h.kind == notHeld || h.retryDue {
		p.add(w)
	}
}

// cannotResize returns the write that follows a resize that the API server will never accept.
func (p *plan) cannotResize(m *matchedPod) podWrite {
	s := m.revision.step
	s.CannotResize, s.ResizeFrom = p.ImagelessHash, containerSize{}
	return podWrite{kind: releaseWrite, pod: m, step: s}
}
