package podspec

import (
	"fmt"

	"github.com/graft/graft/internal/jsondoc"
)

// problems collects phrases about one sidecar. Each reads as the rest of a
// sentence that starts with the sidecar's name, and ends with what to change.
type problems []string

func (p *problems) addf(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

// CheckSidecar returns the reasons for which the API server would refuse this pod
// because of one of its sidecars, given that ValidateContainer accepts the sidecar.
// Each reason is a phrase to put after the sidecar's name: `uses the volume "data" ...`.
func (p Pod) CheckSidecar(c Container) []string {
	var found problems
	p.checkName(c, &found)
	p.checkVolumes(c, &found)
	p.checkClaims(c, &found)
	p.checkOS(c, &found)
	p.checkHostProcess(c, &found)
	p.checkUserNamespace(c, &found)
	p.checkHostPorts(c, &found)
	p.checkPodLimits(c, &found)
	return found
}

func (p Pod) checkName(c Container, found *problems) {
	other := ListName(!c.Init)
	for _, item := range p.Spec.Get(other).Items() {
		if jsondoc.Equal(item.Get("name"), c.Get("name")) {
			found.addf("has the name of one of the pod's %s: rename one of the two", other)
		}
	}
}

func (p Pod) checkVolumes(c Container, found *problems) {
	volumes := nameFinder{list: p.Spec.Get("volumes").Items()}
	for use, name := range c.Volumes {
		switch volume := volumes.find(name.Text()); {
		case volume == nil:
			found.addf("uses the volume %q in %s, but the pod has no such volume: add it to the pod or to the sidecar's volumes", name.Str(), use)
		case use == UseDevice && !volume.Get("persistentVolumeClaim").Present() && !volume.Get("ephemeral").Present():
			found.addf("uses the volume %q as a block device: make it a persistentVolumeClaim or an ephemeral volume", name.Str())
		case use == UseEnvFile && !volume.Get("emptyDir").Present() && len(volume.Fields()) > 1: // a bare name means emptyDir
			found.addf("has a fileKeyRef to the volume %q: make that an emptyDir", name.Str())
		}
	}
}

// A nameFinder looks the items of a list up by name. It searches the list for the first few,
// which allocates nothing, and then builds a map, so that a pod with thousands of
// mounts and volumes does not take quadratic time.
type nameFinder struct {
	list     []*jsondoc.Value
	searches int
	byName   map[string]*jsondoc.Value
}

func (f *nameFinder) find(name []byte) *jsondoc.Value {
	const maxSearches = 32
	f.searches++
	if f.searches <= maxSearches {
		for _, item := range f.list {
			if item.Has("name", string(name)) {
				return item
			}
		}
		return nil
	}
	if f.byName == nil {
		f.byName = make(map[string]*jsondoc.Value, len(f.list))
		for _, item := range f.list {
			f.byName[item.Get("name").Str()] = item
		}
	}
	return f.byName[string(name)]
}

func (p Pod) checkClaims(c Container, found *problems) {
	claims := nameFinder{list: p.Spec.Get("resourceClaims").Items()}
	for _, claim := range c.Get("resources", "claims").Items() {
		if name := claim.Get("name"); claims.find(name.Text()) == nil {
			found.addf("uses the resource claim %q: add it to the pod's resourceClaims", name.Str())
		}
	}
}

func (p Pod) checkOS(c Container, found *problems) {
	const fix = "remove it, or keep the sidecar out of such pods"
	switch os := p.Spec.Get("os", "name"); {
	case os.Is("linux") && c.Get("securityContext", "windowsOptions").Present():
		found.addf("has securityContext.windowsOptions, which a Linux pod forbids: %s", fix)
	case os.Is("windows"):
		for key, value := range c.Get("securityContext").Members() {
			if value.Present() && key != "windowsOptions" && key != "runAsNonRoot" {
				found.addf("has securityContext.%s, which a Windows pod forbids: %s", key, fix)
			}
		}
		if signal := c.Get("lifecycle", "stopSignal"); signal.Present() && !signal.Is("SIGKILL") && !signal.Is("SIGTERM") {
			found.addf("has the stopSignal %s, but a Windows pod allows only SIGKILL and SIGTERM: %s", signal.Str(), fix)
		}
	}
}

// checkHostProcess applies the rule that either all of a pod's containers are Windows host processes, or none is.
func (p Pod) checkHostProcess(c Container, found *problems) {
	ofPod := hostProcessOf(p.Spec)
	effective := func(c Container) bool {
		if own := hostProcessOf(c.Value); own.Present() {
			return own.Bool()
		}
		return ofPod.Bool()
	}
	want := effective(p.App())
	if ofPod.Present() {
		want = ofPod.Bool()
	}
	if effective(c) != want {
		found.addf("must agree with the pod on securityContext.windowsOptions.hostProcess: set it to %t, or keep the sidecar out of such pods", want)
	}
}

func hostProcessOf(podOrContainer *jsondoc.Value) *jsondoc.Value {
	return podOrContainer.Get("securityContext", "windowsOptions", "hostProcess")
}

func (p Pod) checkUserNamespace(c Container, found *problems) {
	hostUsers := p.Spec.Get("hostUsers")
	ownUsers := hostUsers.Present() && !hostUsers.Bool()
	if !ownUsers && c.Get("securityContext", "procMount").Is("Unmasked") {
		found.addf("has procMount: Unmasked: remove it, or give the pod hostUsers: false")
	}
	if ownUsers && len(c.Get(string(UseDevice)).Items()) > 0 {
		found.addf("has volumeDevices, which a pod with hostUsers: false forbids: remove one of the two")
	}
}
