package rollout

import (
	"slices"
	"strings"
)

// A container is a regular container or a native sidecar of a pod.
type container struct {
	name, image     string
	id              sharedText // only of a container that a set may upgrade
	status          containerStatus
	resourcesDigest uint32

	native   bool
	injected bool // by some set, as opposed to one of the app's
	twin     bool // one of the two containers of a hot sidecar
	idle     bool // the twin that is not the working one
	resting  bool // a twin whose version is 0, so it was given the empty image

	// These are set once an upgrade has written the image. Only Graft records the write.
	before *imageBefore
	write  *imageWrite
}

// A containerStatus is what the kubelet last reported about a container.
type containerStatus struct {
	restarts       int64
	image, imageID string // only of a container that a set may upgrade
	waiting        string // the reason, such as ImagePullBackOff

	present, ready, terminated bool
	newID                      bool // it has another ID than its imageWrite recorded
	startedSinceUpgrade        bool // by the clocks of its node and of the upgrade's writer
	probing                    bool // it runs, and its startup probe has not passed
	waitsForImage              bool // the waiting message names the image in the spec
	staleResources             bool // its CPU or memory are not yet those of the spec
}

// An imageBefore is a container's entry in OpenKruise's update state.
type imageBefore struct{ set, imageID string }

// An imageWrite identifies the process that ran when Graft wrote an image, so
// that its replacement can be told from it. It is stored on the pod.
type imageWrite struct {
	From          string `json:"from"` // the image that the process was started from
	To            string `json:"to"`   // the image that Graft asked for, which a webhook may have rewritten
	ReportedImage string `json:"reportedImage,omitempty"`
	ContainerID   string `json:"containerID,omitempty"` // the cache keeps containerStatus.newID instead
	RestartCount  int64  `json:"restartCount"`
	Failing       bool   `json:"failing,omitempty"`
}

// replaced reports whether the process that w identifies has a successor.
func (w *imageWrite) replaced(s containerStatus) bool {
	return s.restarts > w.RestartCount || s.newID
}

// writeOf returns the record for giving c, which has an ID, a new image.
func (c *container) writeOf(id, image string) imageWrite {
	from := c.image
	if c.write != nil && !c.write.replaced(c.status) {
		from = c.write.From
	}
	return imageWrite{from, image, c.status.image, id, c.status.restarts, c.status.erring()}
}

// applied reports whether the kubelet has acted on the image that was last
// written. Until it has, the pod's readiness is that of the old process.
// sidecars are all the containers of c's set.
func (c *container) applied(sidecars []*container) bool {
	s := c.status
	if !s.present || c.before == nil {
		return s.present
	}
	// If the set names all its images by digest, a new image ID must carry that digest.
	byDigest := !slices.ContainsFunc(sidecars, func(c *container) bool { return !strings.Contains(c.image, "@") })
	moved := s.imageID != c.before.imageID
	if c.write == nil {
		// Clocks differ, so start times serve only where there is no record.
		if s.startedSinceUpgrade {
			return true
		}
		if byDigest {
			return c.runsDigest()
		}
		return moved || fullImageName(s.image) == fullImageName(c.image)
	}
	// If the stored image is the one that the process already runs, nothing restarts.
	if c.write.replaced(s) || c.write.From == c.image {
		return true
	}
	// One image can have several names, so the old process may have had the new
	// name or digest all along: only a change proves anything.
	if byDigest {
		return moved && c.runsDigest()
	}
	return moved || s.image == c.image && s.image != c.write.ReportedImage
}

func (c *container) runsDigest() bool {
	_, digest, found := strings.Cut(c.image, "@")
	return found && strings.HasSuffix(c.status.imageID, digest)
}

// fullImageName spells an image as a container runtime reports it.
func fullImageName(image string) string {
	host, path, found := strings.Cut(image, "/")
	if !found || !strings.ContainsAny(host, ".:") && host != "localhost" {
		host, path = "docker.io", image
	}
	if host == "docker.io" && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	if !strings.ContainsAny(path, ":@") {
		path += ":latest"
	}
	return host + "/" + path
}

func (s containerStatus) erring() bool {
	return s.waiting != "" && s.waiting != "ContainerCreating" && s.waiting != "PodInitializing"
}

// failure says how the kubelet has tried to run c's present image and could not, or returns "".
func (c *container) failure() string {
	s, w := c.status, c.write
	switch {
	case w != nil && w.Failing && !w.replaced(s) && !s.waitsForImage:
		return "" // the kubelet still reports on the previous image
	case s.erring():
		return "is in " + s.waiting
	case w != nil && !s.ready && s.restarts > w.RestartCount+1:
		return "keeps restarting" // between two spells of CrashLoopBackOff
	}
	return ""
}
