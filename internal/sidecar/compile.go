package sidecar

import (
	"iter"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// InjectedEnv marks a container as a sidecar.
const InjectedEnv = "IS_INJECTED"

// A compiledRevision is one revision of a set, encoded ahead of time so that
// injecting it is mostly copying bytes. It is read-only.
type compiledRevision struct {
	setName string
	// revision is empty for a set whose first revision has not been written yet.
	revision string
	// sidecars holds the init containers and then the others, with both twins of a hot one.
	sidecars []sidecar
	// jobSidecars takes the place of sidecars in a pod that runs to completion.
	jobSidecars []sidecar
	// volumes holds those that the sidecars use, in order of use.
	volumes     []volume
	pullSecrets []named
	patches     []MetadataPatch
	// hot holds the names of the sidecars that have twins.
	hot []string

	hash, imageless hashTemplate
}

// named is an encoded item of one of a pod's lists.
type named struct {
	name string
	raw  jsondoc.Raw
}

type volume struct {
	named
	spec *corev1.Volume
	// firstUser is the name of a sidecar that uses it.
	firstUser string
}

// equals reports whether a pod's volume is this one, apart from defaults.
func (v volume) equals(ofPod *jsondoc.Value) bool {
	var other corev1.Volume
	return podspec.Decode(ofPod, &other) == nil && podspec.SameVolume(*v.spec, other)
}

// A sidecar is one container as it goes into a pod, without what depends on the pod.
type sidecar struct {
	name string
	jsondoc.Indexed
	spec *Container
	// init says which of the pod's lists it goes into, and before on which side of the pod's own containers.
	init, before bool
	stage        stage
	secondTwin   bool
	// trailingEnv counts the variables at the end of env that stay last, whatever is added.
	trailingEnv  int
	sizer        *sizer
	resourcesKey string
}

// A stage orders the sidecars of a pod by when they start.
type stage int

const (
	initStage stage = iota
	// jobStage is for containers that become native sidecars. They still start after every init container.
	jobStage
	mainStage
)

// A position is a container's place in a template.
type position struct {
	init  bool
	index int
}

func (p position) path() *field.Path { return specPath.Child(podspec.ListName(p.init)).Index(p.index) }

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

// checkUsable finds what would keep a template from being compiled, before any pod needs it.
func (t *Template) checkUsable() error {
	if len(t.Containers)+len(t.InitContainers) == 0 {
		return errNoContainers
	}
	for at, c := range t.each() {
		if c.ResourcesPolicy == nil {
			continue
		}
		if _, errs := c.ResourcesPolicy.compile(at.path().Child("resourcesPolicy")); len(errs) > 0 {
			return errs.ToAggregate()
		}
	}
	return nil
}

// compileRevision compiles a template that checkUsable has passed.
func compileRevision(set, revision string, t *Template, hash, imageless string) *compiledRevision {
	r := &compiledRevision{setName: set, revision: revision, patches: t.PatchPodMetadata}
	entry := HashEntry{Hash: imageless, SidecarSetName: set, SidecarList: t.SidecarList()}
	r.imageless = newHashTemplate(entry)
	entry.Hash, entry.ControllerRevision = hash, revision
	r.hash = newHashTemplate(entry)

	encoded := t.encoded()
	for _, secret := range encoded.Get("imagePullSecrets").Items() {
		r.pullSecrets = append(r.pullSecrets, namedItem(secret))
	}
	for at, c := range t.each() {
		r.addSidecar(at, c, encoded.Get(podspec.ListName(at.init), strconv.Itoa(at.index)))
		for _, name := range c.volumeNames() {
			i := encoded.Get("volumes").IndexOf("name", name)
			if i >= 0 && !slices.ContainsFunc(r.volumes, func(v volume) bool { return v.name == name }) {
				r.volumes = append(r.volumes, volume{namedItem(encoded.Get("volumes").Items()[i]), &t.Volumes[i], c.Name})
			}
		}
	}
	r.jobSidecars = forJobs(r.sidecars)
	return r
}

func namedItem(item *jsondoc.Value) named { return named{item.Get("name").Str(), item.Clone().Raw()} }

// setOnlyFields are those of a Container that a pod's container does not have.
var setOnlyFields = []string{
	"podInjectPolicy", "upgradeStrategy", "shareVolumePolicy", "shareVolumeDevicePolicy", "transferEnv", "resourcesPolicy",
}

func (r *compiledRevision) addSidecar(at position, c *Container, encoded *jsondoc.Value) {
	doc := jsondoc.Edit(encoded.Clone())
	for _, key := range setOnlyFields {
		doc.Remove(jsondoc.Path{key})
	}
	doc.Append(jsondoc.Path{"env"}, jsondoc.Encode(corev1.EnvVar{Name: InjectedEnv, Value: "true"}))
	s := sidecar{
		name: c.Name, Indexed: jsondoc.Index(doc.Raw()), spec: c, init: at.init, resourcesKey: ResourcesAnnotationPrefix + c.Name,
		before: c.PodInjectPolicy == beforeApp || c.PodInjectPolicy != afterApp && !at.init,
	}
	if !at.init {
		s.stage = mainStage
	}
	if c.ResourcesPolicy != nil {
		s.sizer, _ = c.ResourcesPolicy.compile(at.path())
	}
	if !c.hasTwins(at) {
		r.sidecars = append(r.sidecars, s)
		return
	}
	firstName, secondName := Twins(c.Name)
	first, second := s.twin(firstName, c.Image), s.twin(secondName, c.UpgradeStrategy.HotUpgradeEmptyImage)
	second.secondTwin = true
	r.sidecars = append(r.sidecars, first, second)
	r.hot = append(r.hot, c.Name)
}

// volumeNames returns the volumes that the container uses, in order of use.
func (c *Container) volumeNames() (names []string) {
	for _, name := range (podspec.Container{Value: jsondoc.Encode(c.Container).Value()}).Volumes {
		names = append(names, name.Str())
	}
	return names
}

func (s sidecar) twin(name, image string) sidecar {
	doc := jsondoc.Edit(s.Raw.Value())
	doc.Set(jsondoc.Path{"name"}, jsondoc.String(name))
	doc.Set(jsondoc.Path{"image"}, jsondoc.String(image))
	doc.Append(jsondoc.Path{"env"}, envFromAnnotation("SIDECARSET_VERSION", VersionAnnotation(name)))
	doc.Append(jsondoc.Path{"env"}, envFromAnnotation("SIDECARSET_VERSION_ALT", VersionAltAnnotation(name)))
	s.name, s.Indexed, s.trailingEnv = name, jsondoc.Index(doc.Raw()), 2
	return s
}

func envFromAnnotation(name, key string) jsondoc.Raw {
	ref := &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.annotations['" + key + "']"}
	return jsondoc.Encode(corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: ref}})
}

// isIn reports whether a pod has exactly this revision, given its hash entry for the set.
// A set that has never changed has only one revision, so the names need not both be known.
func (r *compiledRevision) isIn(pod *jsondoc.Value, entry HashEntry, unchanged bool) bool {
	want := &r.hash.entry
	sameRevision := entry.ControllerRevision == r.revision || unchanged && (entry.ControllerRevision == "" || r.revision == "")
	if !sameRevision || entry.Hash != want.Hash || entry.SidecarSetName != r.setName || !slices.Equal(entry.SidecarList, want.SidecarList) {
		return false
	}
	return !slices.ContainsFunc(r.sidecarsFor(pod), func(s sidecar) bool {
		return pod.Get("spec", podspec.ListName(s.init)).IndexOf("name", s.name) < 0
	})
}
