package podstate

import (
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// The reasons of the Ready condition. It is True only with the first.
const (
	reasonRecording       = "Recording"
	reasonNoWorkload      = "WorkloadNotFound"
	reasonDuplicate       = "Duplicate"
	reasonUnsupportedKind = "UnsupportedKind"
	reasonKindUnavailable = "KindUnavailable"
	reasonUnreadable      = "Unreadable"
	reasonTooLarge        = "TooLarge"
	reasonWriteFailed     = "WriteFailed"
)

// A readyCondition says whether an object is recording pods, and why.
type readyCondition struct{ reason, message string }

// whyInactive says why s may neither record nor steer. states are all the objects with its target.
func whyInactive(s *state, states []*state) (readyCondition, bool) {
	switch active := activeState(states); {
	case s.Deleting || active == nil:
		return readyCondition{message: "it is being deleted"}, true
	case s.err != nil:
		return readyCondition{reasonUnreadable, s.err.Error()}, true
	case active.Name != s.Name:
		return readyCondition{reasonDuplicate, fmt.Sprintf(
			"PersistentPodState %q also targets %s and came first, so this one does nothing; delete one of them", active.Name, s.target())}, true
	}
	return readyCondition{}, false
}

func recording(t target) readyCondition {
	return readyCondition{reasonRecording, fmt.Sprintf("recording the pods of %s", t)}
}

func noWorkload(t target) readyCondition {
	return readyCondition{reasonNoWorkload, fmt.Sprintf("%s does not exist, or is being deleted", t)}
}

func writeFailed(err error) readyCondition {
	why := readyCondition{reasonWriteFailed, fmt.Sprintf("the records cannot be written: %.512s", err.Error())}
	if apierrors.IsRequestEntityTooLargeError(err) {
		why.reason = reasonTooLarge
	}
	return why
}

// A nodeLookup returns the labels of a node, and whether the node exists.
type nodeLookup func(name string) (kube.LabelSet, bool)

// recordedPods returns the pods whose records follow them: those that are Ready on a node that exists.
func recordedPods(pods []*pod, labelsOf nodeLookup) []*pod {
	return slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool {
		_, exists := labelsOf(p.node.Value())
		return !p.ready || !exists
	})
}

// nextRecords returns the records that follow from the earlier ones and from a
// workload's live pods. recordAnnotations fills in new values of annotations.
func nextRecords(s *spec, earlier map[string]record, w *workload, pods []*pod, labelsOf nodeLookup) map[string]record {
	records := make(map[string]record, len(earlier))
	maps.Copy(records, earlier)
	nodeKeys, annotationKeys := s.nodeKeys(), s.annotationKeys()
	for _, p := range recordedPods(pods, labelsOf) {
		nodeLabels, _ := labelsOf(p.node.Value())
		records[p.name] = record{p.node.Value(), pick(nodeKeys, nodeLabels.Lookup), pick(annotationKeys, labels.Set(earlier[p.name].Annotations).Lookup)}
	}
	if s.RetentionPolicy != whenDeleted {
		live := sets.New[string]()
		for _, p := range pods {
			live.Insert(p.name)
		}
		maps.DeleteFunc(records, func(name string, _ record) bool { return !live.Has(name) && w.scaledAway(name) })
	}
	return records
}

func pick(keys []string, lookup func(key string) (string, bool)) map[string]string {
	picked := map[string]string{}
	for _, key := range keys {
		if value, ok := lookup(key); ok {
			picked[key] = value
		}
	}
	return picked
}

func dropsAny(earlier, next map[string]record) bool {
	for name := range earlier {
		if _, kept := next[name]; !kept {
			return true
		}
	}
	return false
}

// statusWith returns the status of s with these records and this condition.
func (s *state) statusWith(records map[string]record, why readyCondition, now time.Time) status {
	ready := condition{"Ready", "False", why.reason, why.message, now.UTC().Format(time.RFC3339)}
	if why.reason == reasonRecording {
		ready.Status = "True"
	}
	if was := s.status.Conditions; len(was) > 0 && was[0].Status == ready.Status && was[0].LastTransitionTime != "" {
		ready.LastTransitionTime = was[0].LastTransitionTime
	}
	return status{s.generation, s.status.WorkloadUID, records, []condition{ready}}
}

// goal identifies a status for the back-off. It leaves out the time, which differs with each try.
func (st status) goal() string {
	reason := st.Conditions[0].Reason
	st.Conditions = nil
	return reason + string(jsondoc.Encode(st))
}

func (r record) equal(other record) bool {
	return r.NodeName == other.NodeName && maps.Equal(r.Labels, other.Labels) && maps.Equal(r.Annotations, other.Annotations)
}

// statusChange returns the merge patch from one status to the next, or nil if they are equal.
func statusChange(was, next status) jsondoc.Raw {
	if was.ObservedGeneration == next.ObservedGeneration && was.WorkloadUID == next.WorkloadUID &&
		slices.Equal(was.Conditions, next.Conditions) && maps.EqualFunc(was.PodStates, next.PodStates, record.equal) {
		return nil
	}
	return mergeDiff(jsondoc.Encode(was).Value(), jsondoc.Encode(next).Value())
}

// mergeDiff returns the merge patch that turns one value into another.
func mergeDiff(from, to *jsondoc.Value) jsondoc.Raw {
	if from.Kind() != jsondoc.KindObject || to.Kind() != jsondoc.KindObject {
		return to.Raw()
	}
	old, changes := maps.Collect(from.Members()), map[string]jsondoc.Raw{}
	for key, value := range to.Members() {
		if !jsondoc.Equal(old[key], value) {
			changes[key] = mergeDiff(old[key], value)
		}
		delete(old, key)
	}
	for key := range old {
		changes[key] = jsondoc.Raw("null")
	}
	return jsondoc.Encode(changes)
}

// templateConflicts names each wanted pod whose record overrides what the template asks for.
func templateConflicts(s *state, records map[string]record, w *workload) []string {
	var messages []string
	for name, r := range records {
		for _, key := range s.spec.Required.keys() {
			if value, ok := r.Labels[key]; ok && w.excludes(key, value) && !w.scaledAway(name) {
				messages = append(messages, fmt.Sprintf(
					"pod %s stays pinned to %s=%s, though the template of %s asks for other nodes; remove its record to let it move",
					name, key, value, s.target()))
			}
		}
	}
	slices.Sort(messages)
	return messages
}
