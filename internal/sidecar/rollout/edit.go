package rollout

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// An edit collects changes to a pod's annotations.
type edit struct {
	*pod
	changes map[string]string
}

func editOf(p *pod) *edit { return &edit{pod: p, changes: map[string]string{}} }

// current returns an annotation as it will be after the edit.
func (e *edit) current(key string) (string, bool) {
	if value, changed := e.changes[key]; changed {
		return value, true
	}
	return e.lookupAnnotation(key)
}

func (e *edit) annotate(key, value string) {
	e.changes[key] = value
	if was, present := e.lookupAnnotation(key); present && was == value {
		delete(e.changes, key)
	}
}

// needsWholePod reports whether encoding a write takes annotations that the cache does not keep.
func (p *plan) needsWholePod(w *podWrite) bool {
	upgrade := w.kind == upgradeWrite
	return upgrade && w.pod.change == newResources || (upgrade || w.kind == annotationWrite) && p.needsOmitted(w.pod.pod)
}

// patch encodes a write as a strategic merge patch that applies only to the pod
// as it was seen. It returns nil if there is nothing to write. from is the write's
// pod, with all its annotations if needsWholePod says so, and revision names the
// set's latest. Nothing here fails to parse, since the pod has no parseErr.
func (p *plan) patch(w *podWrite, from *pod, revision string) jsondoc.Raw {
	doc, e := kube.PatchAt(from.resourceVersion), editOf(from)
	switch w.kind {
	case upgradeWrite:
		entry := sidecar.HashEntry{UpdateTimestamp: metav1.NewTime(p.now), SidecarSetName: p.Name, SidecarList: p.template.SidecarList()}
		if w.pod.change == newResources {
			entry.Hash = p.ImagelessHash
			e.setHash(sidecar.ImagelessHashAnnotation, entry)
		}
		entry.Hash, entry.ControllerRevision = p.Hash, revision
		e.setHash(sidecar.HashAnnotation, entry)
		e.handOver(w.images, p.ResourceVersion)
		e.recordImages(p.desired, w.images, p.now)
		p.annotator.onUpgrade(e)
	case resetWrite:
		for _, change := range w.images {
			e.annotate(sidecar.VersionAnnotation(change.container.name), restingVersion)
			e.annotate(sidecar.VersionAltAnnotation(change.other.name), restingVersion)
		}
		e.recordImages(p.desired, w.images, p.now)
	case resizeWrite:
		for _, c := range w.pod.resize.containers {
			doc.Append(containerList(c.native), jsondoc.Encode(map[string]jsondoc.Raw{
				"name": jsondoc.String(c.name), "resources": jsondoc.Encode(c.resources),
			}))
		}
	case annotationWrite:
		if e = p.annotator.refresh(from); e == nil {
			return nil
		}
	}
	if slices.Contains([]writeKind{upgradeWrite, resetWrite, prepareWrite, releaseWrite}, w.kind) {
		e.setStep(p.Name, w.step)
	}

	if len(e.changes) > 0 {
		doc.Set(jsondoc.Path{"metadata", "annotations"}, jsondoc.Encode(e.changes))
	}
	if w.condition != notReported {
		doc.Append(jsondoc.Path{"status", "conditions"}, w.pod.condition(w.condition, p.now))
	}
	// The images go in the pod's order, since the server orders a merged list as the patch does.
	for _, c := range from.containers {
		for _, change := range w.images {
			if change.container.name == c.name && change.image != "" {
				doc.Append(containerList(c.native), jsondoc.Encode(map[string]string{"name": c.name, "image": change.image}))
			}
		}
	}
	return doc.Raw()
}

func containerList(native bool) jsondoc.Path {
	if native {
		return jsondoc.Path{"spec", "initContainers"}
	}
	return jsondoc.Path{"spec", "containers"}
}

func (e *edit) setHash(key string, entry sidecar.HashEntry) {
	hashes, _ := sidecar.ParseHashes(e.annotation(key))
	hashes[entry.SidecarSetName] = entry
	e.annotate(key, hashes.String())
}

// setStep comes after any change to the set's hash, whose time it repeats.
func (e *edit) setStep(set string, s step) {
	text, _ := e.current(sidecar.HashAnnotation)
	hashes, _ := sidecar.ParseHashes(text)
	stored := storedStep{step: s, UpgradedAt: hashes[set].UpdateTimestamp.Unix()}
	if s.Open || s.ResizeFrom.Name != "" {
		stored.Pod = e.uid
	}
	steps := parseSteps(e.annotation(stepsAnnotation), e.uid)
	steps[set] = stored
	e.annotate(stepsAnnotation, string(jsondoc.Encode(steps)))
}

// handOver makes the changed twin of each hot sidecar the working one.
func (e *edit) handOver(changes []imageChange, version string) {
	for _, change := range changes {
		if change.hot == "" {
			continue
		}
		next, other := change.container.name, change.other.name
		e.annotate(sidecar.VersionAnnotation(next), version)
		e.annotate(sidecar.VersionAltAnnotation(next), e.annotation(sidecar.VersionAnnotation(other)))
		e.annotate(sidecar.VersionAltAnnotation(other), version)

		text, _ := e.current(sidecar.WorkingTwinsAnnotation)
		twins, _ := sidecar.ParseWorkingTwins(text)
		twins[change.hot] = next
		e.annotate(sidecar.WorkingTwinsAnnotation, twins.String())
	}
}

// recordImages notes what each container ran before this edit, which is how
// container.applied later tells that the kubelet has acted.
func (e *edit) recordImages(d *desired, changes []imageChange, now time.Time) {
	states, _ := sidecar.ParseUpdateStates(e.annotation(sidecar.UpdateStateAnnotation))
	state, upgradedBefore := states[d.Name]
	if !upgradedBefore {
		state = sidecar.UpdateState{Revision: d.Hash, UpdateTimestamp: metav1.NewTime(now)}
	}
	if state.LastContainerStatuses == nil {
		state.LastContainerStatuses = map[string]sidecar.LastStatus{}
	}
	writes := parseWrites(e.annotation(writesAnnotation))
	for _, change := range changes {
		if c := change.container; change.image != "" {
			state.LastContainerStatuses[c.name] = sidecar.LastStatus{ImageID: c.status.imageID}
			writes[c.name] = c.writeOf(c.id.fill(e.ownText), change.image)
			e.annotate(writesAnnotation, string(jsondoc.Encode(writes)))
		}
	}
	states[d.Name] = state
	e.annotate(sidecar.UpdateStateAnnotation, states.String())
}
