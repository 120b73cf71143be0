package sidecar

import (
	"iter"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
)

// injectedEnv marks a container as a sidecar.
const injectedEnv = "IS_INJECTED"

// A compiledRevision is one revision of a set, encoded ahead of time so that injecting it is
// mostly copying bytes. It is read-only.
type compiledRevision struct {
	setName string
	// revision is empty for a set whose first revision has not been written yet.
	revision string
	// sidecars holds the init containers and then the others, with both twins of a hot one.
	sidecars    []sidecar
	volumes     []named
	pullSecrets []named
	patches     []MetadataPatch
	hot         []string

	hash, imageless hashTemplate
}

type named struct {
	name string
	raw  jsondoc.Raw
}

// A sidecar is one container as it goes into a pod, before what depends on the pod.
type sidecar struct {
	named
	revision *compiledRevision
	spec     *Container
	init     bool
	before   bool
	// volumes are those that its own mounts and devices name.
	volumes []string
	// lastEnv are the variables of raw that stay last, whatever is added.
	lastEnv []jsondoc.Raw
	sizer   *sizer
}

// A position is a container's place in a template.
type position struct {
	init  bool
	index int
}

func listName(init bool) string {
	if init {
		return "initContainers"
	}
	return "containers"
}

func (p position) path() *field.Path { return specPath.Child(listName(p.init)).Index(p.index) }

// each iterates over the init containers and then the others.
func (t *Template) each() iter.Seq2[position, *Container] {
	return func(yield func(position, *Container) bool) {
		for i := range t.InitContainers {
			if !yield(position{true, i}, &t.InitContainers[i]) {
				return
			}
		}
		for i := range t.Containers {
			if !yield(position{false, i}, &t.Containers[i]) {
				return
			}
		}
	}
}

func (c *Container) hasTwins(at position) bool { return c.Hot() && (!at.init || c.Native()) }

// checkUsable finds what would keep a template from being compiled, before any pod needs one.
func (t *Template) checkUsable() error {
	if len(t.Containers)+len(t.InitContainers) == 0 {
		return errNoContainers
	}
	for at, c := range t.each() {
		if c.ResourcesPolicy == nil {
			continue
		}
		if _, faults := c.ResourcesPolicy.compile(at.path().Child("resourcesPolicy")); len(faults) > 0 {
			return faults.ToAggregate()
		}
	}
	return nil
}

// compileRevision compiles a template that checkUsable has passed.
func compileRevision(set, revision string, t *Template, hash, imageless string) *compiledRevision {
	k := &compiledRevision{setName: set, revision: revision, patches: t.PatchPodMetadata}
	entry := HashEntry{Hash: imageless, SidecarSetName: set, SidecarList: t.SidecarList()}
	k.imageless = newHashTemplate(entry)
	entry.Hash, entry.ControllerRevision = hash, revision
	k.hash = newHashTemplate(entry)

	encoded := t.encoded()
	k.volumes = namedItems(encoded.Get("volumes"))
	k.pullSecrets = namedItems(encoded.Get("imagePullSecrets"))
	for at, c := range t.each() {
		k.add(at, c, encoded.Get(listName(at.init), strconv.Itoa(at.index)))
	}
	return k
}

func namedItems(list *jsondoc.Value) (items []named) {
	for _, item := range list.Items() {
		items = append(items, named{item.Get("name").Str(), item.Clone().Raw()})
	}
	return items
}

// ownFields are those of a Container that mean nothing to a pod.
var ownFields = []string{
	"podInjectPolicy", "upgradeStrategy", "shareVolumePolicy", "shareVolumeDevicePolicy", "transferEnv", "resourcesPolicy",
}

func (k *compiledRevision) add(at position, c *Container, encoded *jsondoc.Value) {
	doc := jsondoc.Edit(encoded.Clone())
	for _, key := range ownFields {
		doc.Remove(jsondoc.Path{key})
	}
	doc.Append(envPath, jsondoc.Encode(corev1.EnvVar{Name: injectedEnv, Value: "true"}))
	s := sidecar{
		named: named{c.Name, doc.Raw()}, revision: k, spec: c, init: at.init, volumes: c.volumeNames(),
		before: c.PodInjectPolicy == beforeApp || c.PodInjectPolicy != afterApp && !at.init,
	}
	if c.ResourcesPolicy != nil {
		s.sizer, _ = c.ResourcesPolicy.compile(at.path())
	}
	if !c.hasTwins(at) {
		k.sidecars = append(k.sidecars, s)
		return
	}
	working, idle := Twins(c.Name)
	k.sidecars = append(k.sidecars, s.twin(working, c.Image), s.twin(idle, c.UpgradeStrategy.HotUpgradeEmptyImage))
	k.hot = append(k.hot, c.Name)
}

func (c *Container) volumeNames() (names []string) {
	for _, mount := range c.VolumeMounts {
		names = append(names, mount.Name)
	}
	for _, device := range c.VolumeDevices {
		names = append(names, device.Name)
	}
	return names
}

func (s sidecar) twin(name, image string) sidecar {
	doc := jsondoc.Edit(s.raw.Value())
	doc.Set(jsondoc.Path{"name"}, jsondoc.String(name))
	doc.Set(jsondoc.Path{"image"}, jsondoc.String(image))
	s.lastEnv = []jsondoc.Raw{
		envFromAnnotation("SIDECARSET_VERSION", VersionAnnotation(name)),
		envFromAnnotation("SIDECARSET_VERSION_ALT", VersionAltAnnotation(name)),
	}
	for _, variable := range s.lastEnv {
		doc.Append(envPath, variable)
	}
	s.named = named{name, doc.Raw()}
	return s
}

func envFromAnnotation(name, key string) jsondoc.Raw {
	ref := &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.annotations['" + key + "']"}
	return jsondoc.Encode(corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: ref}})
}

// isIn reports whether a pod has this very revision, given its hash entry for the set.
// A set that has never changed has only one, so there the revision's name may be unknown.
func (k *compiledRevision) isIn(pod *jsondoc.Value, entry HashEntry, unchanged bool) bool {
	want := &k.hash.entry
	sameRevision := entry.ControllerRevision == k.revision || unchanged && (entry.ControllerRevision == "" || k.revision == "")
	if !sameRevision || entry.Hash != want.Hash || entry.SidecarSetName != k.setName || !slices.Equal(entry.SidecarList, want.SidecarList) {
		return false
	}
	return !slices.ContainsFunc(k.sidecars, func(s sidecar) bool {
		return pod.Get("spec", listName(s.init)).IndexOf("name", s.name) < 0
	})
}
