package podstate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	injectedAnnotation = "kruise.io/injected-persistent-pod-state"
	restoreAnnotation  = "graft.dev/restore-annotations"

	whenScaled  = "WhenScaled"
	whenDeleted = "WhenDeleted"
	maxWeight   = 100
)

// maxReferenceSize is more than the apiVersion, kind, name and UID of any real
// object take. The API server sets no limit for a reference to one.
const maxReferenceSize = 1024

// A state is a PersistentPodState.
type state struct {
	kube.Identity
	created    string // RFC 3339 in UTC, which sorts as text
	generation int64
	ownerUID   types.UID
	owner      target
	orphaned   bool // it was generated, and has lost its owner reference
	generated  bool
	restores   bool
	spec       spec
	status     status // as stored
	backup     string // the value of backupAnnotation
	// records are those of the status, and those that a restored backup adds.
	records map[string]record
	// err says why the spec or the status cannot be read. Then the records are neither used nor changed.
	err error

	// trimmed is set if the cache has dropped the spec, the status and the records; see wholeState.
	trimmed     bool
	size        int // of the JSON behind those
	recordCount int
	reason      string // of the Ready condition
}

type spec struct {
	TargetRef       targetRef       `json:"targetRef"`
	Required        *topology       `json:"requiredPersistentTopology,omitempty"`
	Preferred       []preference    `json:"preferredPersistentTopology,omitempty"`
	Annotations     []annotationKey `json:"persistentPodAnnotations,omitempty"`
	RetentionPolicy string          `json:"persistentPodStateRetentionPolicy,omitempty"`
}

type targetRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// A topology holds one list in the spellings of v1beta1 and v1alpha1.
type topology struct {
	Keys             []string `json:"keys,omitempty"`
	NodeTopologyKeys []string `json:"nodeTopologyKeys,omitempty"`
}

type preference struct {
	Weight     int64    `json:"weight"`
	Preference topology `json:"preference"`
}

type annotationKey struct {
	Key string `json:"key"`
}

type status struct {
	ObservedGeneration int64             `json:"observedGeneration"`
	WorkloadUID        types.UID         `json:"workloadUID,omitempty"`
	PodStates          map[string]record `json:"podStates,omitempty"`
	Conditions         []condition       `json:"conditions,omitempty"`
}

// A record says where the pod of one name was last Ready.
type record struct {
	NodeName    string            `json:"nodeName,omitempty"`
	Labels      map[string]string `json:"nodeTopologyLabels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	LastTransitionTime string `json:"lastTransitionTime"`
}

func decodeState(obj *jsondoc.Value) *state {
	meta, owner := obj.Get("metadata"), controllerOf(obj)
	annotations := meta.Get("annotations")
	s := &state{
		Identity:   kube.IdentityOf(obj),
		created:    meta.Get("creationTimestamp").Str(),
		generation: meta.Get("generation").Int(),
		ownerUID:   types.UID(owner.Get("uid").Str()),
		owner:      refOf(owner).in(meta.Get("namespace").Str()),
		generated:  annotations.Get(generatedAnnotation).Is("true"),
		restores:   annotations.Get(restoreAnnotation).Is("true"),
		backup:     annotations.Get(backupAnnotation).Str(),
		reason:     fmt.Sprintf("%.64s", kube.ConditionOf(obj, "Ready").Get("reason").Text()),
	}
	s.orphaned = s.generated && len(meta.Get("ownerReferences").Items()) == 0
	s.size = len(obj.Get("spec").Raw()) + len(obj.Get("status").Raw()) + len(s.backup)
	// Decoding carries on past a field of the wrong type, so the target and the conditions are known even then.
	if err := obj.Get("status").Decode(&s.status); err != nil {
		s.err = fmt.Errorf("status cannot be read: %.300s", err.Error())
	}
	if err := obj.Get("spec").Decode(&s.spec); err != nil {
		s.err = fmt.Errorf("spec cannot be read: %.300s", err.Error())
	}
	if len(obj.Get("spec", "targetRef").Raw()) > maxReferenceSize {
		s.spec.TargetRef, s.err = targetRef{}, errors.New("spec.targetRef is too long to name a workload")
	}
	if len(s.status.WorkloadUID) > maxReferenceSize {
		s.status.WorkloadUID = "unknown"
	}
	s.records = s.status.PodStates
	if s.err == nil && s.isRestored() {
		// Validate warns of a copy that cannot be read.
		if restored, size, _ := decodeBackup(s.backup); restored != nil {
			maps.Copy(restored, s.status.PodStates)
			s.records, s.size = restored, s.size+size
		}
	}
	s.recordCount = len(s.records)
	return s
}

func (s *state) ref() kube.ObjectRef { return s.ObjectRef(stateResource) }

// controllerOf is kube.ControllerOf, but ignores a reference that is too long to name a real object.
func controllerOf(obj *jsondoc.Value) *jsondoc.Value {
	if owner := kube.ControllerOf(obj); len(owner.Raw()) <= maxReferenceSize {
		return owner
	}
	return nil
}

// keys returns the list in whichever spelling it has. OpenKruise stored only one.
func (t *topology) keys() []string {
	switch {
	case t == nil:
		return nil
	case len(t.Keys) > 0:
		return t.Keys
	}
	return t.NodeTopologyKeys
}

// means reports whether two specs ask for the same, however their keys are spelt.
func (s *spec) means(other *spec) bool {
	samePreference := func(a, b preference) bool {
		return a.Weight == b.Weight && slices.Equal(a.Preference.keys(), b.Preference.keys())
	}
	return s.TargetRef == other.TargetRef && s.RetentionPolicy == other.RetentionPolicy &&
		slices.Equal(s.Required.keys(), other.Required.keys()) && slices.Equal(s.Annotations, other.Annotations) &&
		slices.EqualFunc(s.Preferred, other.Preferred, samePreference)
}

func (s *spec) nodeKeys() []string {
	keys := slices.Clone(s.Required.keys())
	for _, p := range s.Preferred {
		keys = append(keys, p.Preference.keys()...)
	}
	return keys
}

func (s *spec) annotationKeys() []string {
	keys := make([]string, len(s.Annotations))
	for i, a := range s.Annotations {
		keys[i] = a.Key
	}
	return keys
}

// A target is a workload, in whichever version it is served.
type target struct {
	schema.GroupKind
	namespace, name string
}

func groupOf(apiVersion string) string {
	if group, _, hasGroup := strings.Cut(apiVersion, "/"); hasGroup {
		return group
	}
	return ""
}

func (r targetRef) in(namespace string) target {
	return target{schema.GroupKind{Group: groupOf(r.APIVersion), Kind: r.Kind}, namespace, r.Name}
}

func (s *state) target() target { return s.spec.TargetRef.in(s.Namespace) }

func (t target) String() string { return t.Kind + " " + t.name }

// key is the target's place in an index.
func (t target) key() string { return t.namespace + "/" + t.Group + "/" + t.Kind + "/" + t.name }

// ownerKey is refOf(owner).in(namespace).key() in one allocation, because every new pod needs it.
func ownerKey(namespace string, owner *jsondoc.Value) string {
	group, _, _ := bytes.Cut(owner.Get("apiVersion").Text(), []byte("/"))
	return namespace + "/" + string(group) + "/" + string(owner.Get("kind").Text()) + "/" + string(owner.Get("name").Text())
}

// refOf reads an owner reference.
func refOf(owner *jsondoc.Value) targetRef {
	return targetRef{owner.Get("apiVersion").Str(), owner.Get("kind").Str(), owner.Get("name").Str()}
}

func sortedByName(states []*state) []*state {
	slices.SortFunc(states, func(a, b *state) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return states
}

// activeState picks the one that counts among the objects that target a workload:
// the oldest, then the first by name. It is nil if all are being deleted.
func activeState(states []*state) *state {
	var winner *state
	for _, s := range states {
		if !s.Deleting && (winner == nil || cmp.Or(cmp.Compare(s.created, winner.created), cmp.Compare(s.Name, winner.Name)) < 0) {
			winner = s
		}
	}
	return winner
}
