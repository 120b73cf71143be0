package rollout

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

// restingVersion is the version of a twin that runs the empty image.
const restingVersion = "0"

// An edit is one write to a pod's images and annotations.
type edit struct {
	*pod
	images  map[string]string // by container
	changes map[string]string // to annotations
}

func editOf(p *pod) *edit {
	return &edit{pod: p, images: map[string]string{}, changes: map[string]string{}}
}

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

// setImage never writes an image that is already right.
func (e *edit) setImage(c *container, image string) {
	if c.image != image {
		e.images[c.name] = image
	}
}

// upgrade returns the write that brings an upgradable pod to t, whose latest
// revision is given. Nothing here fails to parse, since the pod is not damaged.
func (d *desired) upgrade(m *matchedPod, revision string, now time.Time) *edit {
	e := editOf(m.pod)
	for _, want := range d.sidecars {
		switch working, idle := m.containersOf(want); {
		case idle != nil:
			e.handOver(want, working, idle, d.ResourceVersion)
		case working != nil:
			e.setImage(working, want.image)
		}
	}
	hashes, _ := sidecar.ParseHashes(m.annotation(sidecar.HashAnnotation))
	hashes[d.Name] = sidecar.HashEntry{
		UpdateTimestamp: metav1.NewTime(now), Hash: d.Hash, SidecarSetName: d.Name,
		SidecarList: d.Spec.SidecarList(), ControllerRevision: revision,
	}
	e.annotate(sidecar.HashAnnotation, hashes.String())
	e.recordImages(d, now)
	return e
}

// handOver makes the twin that has or gets the wanted image the working one.
func (e *edit) handOver(want sidecarSpec, working, idle *container, version string) {
	if working.image == want.image {
		return
	}
	next, other := idle, working
	spare := idle.image == want.image || idle.image == want.emptyImage
	if !spare && (working.image == want.emptyImage || !working.status.ready && idle.status.ready) {
		// The last handover failed, and the idle twin is the one that still serves.
		next, other = working, idle
	}
	e.setImage(next, want.image)
	e.annotate(sidecar.VersionAnnotation(next.name), version)
	e.annotate(sidecar.VersionAltAnnotation(next.name), e.annotation(sidecar.VersionAnnotation(other.name)))
	e.annotate(sidecar.VersionAltAnnotation(other.name), version)

	text, _ := e.current(sidecar.WorkingTwinsAnnotation)
	twins, _ := sidecar.ParseWorkingTwins(text)
	twins[want.name] = next.name
	e.annotate(sidecar.WorkingTwinsAnnotation, twins.String())
}

// reset returns the write that ends a handover by emptying the idle twins.
func (d *desired) reset(m *matchedPod, now time.Time) *edit {
	e := editOf(m.pod)
	for _, want := range d.sidecars {
		if working, idle := m.containersOf(want); idle != nil && m.needsReset(want, idle) {
			e.setImage(idle, want.emptyImage)
			e.annotate(sidecar.VersionAnnotation(idle.name), restingVersion)
			e.annotate(sidecar.VersionAltAnnotation(working.name), restingVersion)
		}
	}
	e.recordImages(d, now)
	return e
}

// recordImages notes what each container ran before this edit, which is how
// imageApplied later tells that the kubelet has acted.
func (e *edit) recordImages(d *desired, now time.Time) {
	states, _ := sidecar.ParseUpdateStates(e.annotation(sidecar.UpdateStateAnnotation))
	state, upgradedBefore := states[d.Name]
	if !upgradedBefore {
		state = sidecar.UpdateState{Revision: d.Hash, UpdateTimestamp: metav1.NewTime(now)}
	}
	if state.LastContainerStatuses == nil {
		state.LastContainerStatuses = map[string]sidecar.LastStatus{}
	}
	writes := parseWrites(e.annotation(writesAnnotation))
	for name, image := range e.images {
		c := e.container(name)
		state.LastContainerStatuses[name] = sidecar.LastStatus{ImageID: c.status.imageID}
		writes[name] = c.writeOf(image)
	}
	states[d.Name] = state
	e.annotate(sidecar.UpdateStateAnnotation, states.String())
	if len(e.images) > 0 {
		e.annotate(writesAnnotation, string(jsondoc.Encode(writes)))
	}
}

// patch returns the edit as a strategic merge patch.
func (e *edit) patch() jsondoc.Raw {
	doc := e.guardedPatch()
	doc.Set(jsondoc.Path{"metadata", "annotations"}, jsondoc.Encode(e.changes))
	// In the pod's order, since the server orders a merged list by the patch.
	for _, c := range e.containers {
		image, changed := e.images[c.name]
		if !changed {
			continue
		}
		list := jsondoc.Path{"spec", "containers"}
		if c.native {
			list = jsondoc.Path{"spec", "initContainers"}
		}
		doc.Append(list, jsondoc.Encode(map[string]string{"name": c.name, "image": image}))
	}
	return doc.Raw()
}

// guardedPatch starts a patch that applies only to the pod as it was seen.
func (p *pod) guardedPatch() *jsondoc.Doc { return kube.PatchAt(p.resourceVersion) }
