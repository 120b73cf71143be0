package sidecar

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// CustomVersionLabel is v1alpha1's spelling of spec.customVersion, and labels revisions.
const CustomVersionLabel = "apps.kruise.io/sidecarset-custom-version"

const (
	canaryAnnotation = "apps.kruise.io/sidecarset-canary"
	baseAnnotation   = "apps.kruise.io/sidecarset-base"
)

// A Set is a SidecarSet, ready for use. It comes from Decode and is read-only.
type Set struct {
	// ObjectMeta lacks the two hashes, and the manifest that kubectl apply keeps.
	metav1.ObjectMeta
	// Spec always has its strategy's defaults and RevisionHistoryLimit.
	Spec   Settings
	Status Status
	// Hash and ImagelessHash are those stored on the set, which an older release
	// may have computed otherwise; they are computed only if missing.
	Hash, ImagelessHash string
	// Err says why the set cannot be used. Such a set selects no pod.
	Err error

	pods, namespaces, canaries selector
	canariesErr                error
	// data is the template as a revision records it, and shares that revision's memory.
	data     compressedData
	template func() *Template
	// latest is compiled when the first pod needs it.
	latest func() *compiledRevision
	// pinMissed is when a pod first found the pinned revision missing.
	pinMissed *atomic.Pointer[time.Time]
}

// Decode reads a stored set of either version. It always returns a Set, with
// whatever could be read; Err tells whether it is usable.
func Decode(raw []byte) *Set {
	obj, err := jsondoc.Parse(raw)
	s := decodeSet(obj)
	if err != nil {
		s.Err = err
	}
	return s
}

func decodeSet(obj *jsondoc.Value) *Set {
	s := &Set{pinMissed: new(atomic.Pointer[time.Time])}
	s.latest = sync.OnceValue(func() *compiledRevision {
		return compileRevision(s.Name, s.latestRevisionName(), s.Template(), s.Hash, s.ImagelessHash)
	})
	metaErr := s.decodeMeta(obj)
	s.Status = decodeStatus(obj.Get("status"))
	var spec Spec
	_, errs := decodeSpec(obj.Get("spec"), &spec)
	spec.defaultStrategy()
	s.Hash, s.ImagelessHash = spec.trustedHashes(s.Annotations)
	s.Annotations = without(s.Annotations, HashAnnotation, ImagelessHashAnnotation, corev1.LastAppliedConfigAnnotation)
	s.Spec, s.data = spec.Settings, compress(spec.revisionData())
	s.template = func() *Template { return &spec.Template }
	s.Err = cmp.Or(metaErr, error(errs.ToAggregate()), s.compileSelectors(), spec.checkUsable())
	return s
}

// without returns a copy of m that lacks some keys. It is nil if none is left, since even an empty map is large.
func without(m map[string]string, keys ...string) (rest map[string]string) {
	for key, value := range m {
		if slices.Contains(keys, key) {
			continue
		}
		if rest == nil {
			rest = map[string]string{}
		}
		rest[key] = value
	}
	return rest
}

// Template returns what the set puts into pods. The caller must not change it.
func (s *Set) Template() *Template { return s.template() }

// releaseTemplate lets the garbage collector take the decoded template whenever nothing
// uses it. It is five times the size of its JSON, and among thousands of sets most are idle.
func (s *Set) releaseTemplate() {
	var mu sync.Mutex
	decoded := weak.Make(s.template())
	s.template = func() *Template {
		mu.Lock()
		defer mu.Unlock()
		t := decoded.Value()
		if t == nil {
			t, _ = decodeTemplate(s.RevisionData()) // it has been decoded once
			decoded = weak.Make(t)
		}
		return t
	}
}

func (s *Set) decodeMeta(obj *jsondoc.Value) error {
	err := obj.Get("metadata").Decode(&s.ObjectMeta)
	s.ManagedFields = nil
	if err != nil {
		return fmt.Errorf("metadata: %w", err)
	}
	return nil
}

// trustedHashes returns the hashes in a set's or revision's annotations. If they
// are missing, the object was stored without admission, so it defaults t and computes them.
func (t *Template) trustedHashes(annotations map[string]string) (hash, imageless string) {
	if hash, imageless = annotations[HashAnnotation], annotations[ImagelessHashAnnotation]; hash != "" && imageless != "" {
		return hash, imageless
	}
	t.setDefaults()
	return t.hashes()
}

// latestRevisionName is status.latestRevision, or what it is about to become.
func (s *Set) latestRevisionName() string {
	if s.Status.LatestRevision == "" || s.Status.ObservedGeneration == s.Generation {
		return s.Status.LatestRevision
	}
	return RevisionName(s.Name, s.RevisionData(), s.Status.CollisionCount)
}

// CustomVersion returns the author's name for the current revision, in either spelling.
func (s *Set) CustomVersion() string {
	return cmp.Or(s.Spec.CustomVersion, s.Labels[CustomVersionLabel])
}

// Base returns the set that this canary set stands in for, or "" if it is no canary.
func (s *Set) Base() string {
	if !s.isCanary() {
		return ""
	}
	return s.Annotations[baseAnnotation]
}

func (s *Set) isCanary() bool { return s.Annotations[canaryAnnotation] == "true" }

// Native reports whether an init container keeps running beside the app.
func (c *Container) Native() bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// Hot reports whether the container asks for hot upgrades. A plain init
// container never gets them, whatever it asks.
func (c *Container) Hot() bool { return c.UpgradeStrategy.UpgradeType == HotUpgrade }
