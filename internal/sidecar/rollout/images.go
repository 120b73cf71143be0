package rollout

import "github.com/graft/graft/internal/sidecar"

// restingVersion is the version of a twin that runs the empty image.
const restingVersion = "0"

// An imageChange is what a step does to one sidecar.
type imageChange struct {
	container *container
	// image is empty if the container keeps its image, as a twin does that only goes back to work.
	image string
	// If the sidecar is hot, hot is its name and other is the container's twin.
	hot   string
	other *container
}

// upgradeImages returns the changes that give a pod the set's images.
//
// Another webhook may rewrite images, to a mirror for example. So the set's image
// is compared with the one that Graft last asked for, and not with the pod's spec.
// Otherwise "mirror/tracer:1" would never equal "tracer:1", and an upgrade of any
// sidecar would restart all of them.
func (d *desired) upgradeImages(m *matchedPod) (changes []imageChange) {
	recorded := d.imagesOf(m.revision.hash)
	for i := range d.sidecars {
		want := &d.sidecars[i]
		working, idle := m.containersOf(want)
		switch {
		case working == nil || working.has(want.image, recorded[want.name]):
		case idle == nil:
			changes = append(changes, imageChange{container: working, image: want.image})
		default:
			changes = append(changes, handOver(want, working, idle))
		}
	}
	return changes
}

// has reports whether c has been given an image. recorded is the image that the
// pod's revision gives c, or empty if that is not known.
func (c *container) has(image, recorded string) bool {
	if recorded == "" && c.write != nil {
		recorded = c.write.To
	}
	return c.image == image || recorded == image
}

// imagesOf returns each sidecar's image in the revision with a hash. It is empty
// if that revision is not on record.
func (d *desired) imagesOf(hash string) map[string]string {
	images, found := d.imagesByHash[hash]
	if !found {
		images = map[string]string{}
		if template := d.findTemplate(sidecar.HashAnnotation, hash); template != nil {
			for _, c := range sidecarsOf(template) {
				images[c.name] = c.image
			}
		}
		d.imagesByHash[hash] = images
	}
	return images
}

// handOver picks the twin that works next. That is usually the idle one.
func handOver(want *sidecarSpec, working, idle *container) imageChange {
	switch {
	case !idle.resting && idle.has(want.image, ""):
		return imageChange{container: idle, hot: want.name, other: working}
	case !idle.resting && (working.resting || !working.status.ready && idle.status.ready):
		// The last handover failed, and the idle twin is the one that still serves.
		return imageChange{working, want.image, want.name, idle}
	}
	return imageChange{idle, want.image, want.name, working}
}

// resetImages returns the changes that end a handover by emptying the idle twins.
func (d *desired) resetImages(m *matchedPod) (changes []imageChange) {
	for i := range d.sidecars {
		want := &d.sidecars[i]
		if working, idle := m.containersOf(want); m.needsReset(idle) {
			change := imageChange{container: idle, hot: want.name, other: working}
			if idle.image != want.emptyImage {
				change.image = want.emptyImage
			}
			changes = append(changes, change)
		}
	}
	return changes
}
