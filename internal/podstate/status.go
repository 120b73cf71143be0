package podstate

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graft/graft/internal/jsondoc"
)

// The reasons of the Ready condition. It is True only with the first.
const (
	reasonRecording       = "Recording"
	reasonNoWorkload      = "WorkloadNotFound"
	reasonDuplicate       = "Duplicate"
	reasonUnsupportedKind = "UnsupportedKind"
	reasonKindUnavailable = "KindUnavailable"
	reasonUnreadable      = "Unreadable"
)

// A readyCondition is whether an object is recording pods, and why.
type readyCondition struct{ reason, message string }

// whyInactive says why s may neither record nor steer; conflicting are all the objects with its target.
func whyInactive(s *state, conflicting []*state) (readyCondition, bool) {
	switch winner := activeState(conflicting); {
	case s.Deleting:
		return readyCondition{message: "it is being deleted"}, true
	case s.err != nil:
		return readyCondition{reasonUnreadable, s.err.Error()}, true
	case winner.Name != s.Name:
		return readyCondition{reasonDuplicate, fmt.Sprintf(
			"PersistentPodState %q also targets %s and came first, so this one does nothing; delete one of them", winner.Name, s.target())}, true
	}
	return readyCondition{}, false
}

func noWorkload(t target) readyCondition {
	return readyCondition{reasonNoWorkload, fmt.Sprintf("%s does not exist, or is being deleted", t)}
}

// nextStatus is what s should say about its workload, which is nil if absent, and that workload's pods.
func nextStatus(s *state, w *workload, pods []*pod, nodeNamed func(string) (*node, bool), now time.Time) status {
	if w == nil || w.Deleting {
		next := heldStatus(s, noWorkload(s.target()), now)
		next.WorkloadUID, next.PodStates = "", nil
		return next
	}
	next := heldStatus(s, readyCondition{reasonRecording, fmt.Sprintf("recording the pods of %s", s.target())}, now)
	next.WorkloadUID, next.PodStates = w.UID, map[string]record{}
	if s.belongsTo(w.UID) {
		maps.Copy(next.PodStates, s.status.PodStates)
	}
	nodeKeys, annotationKeys := s.spec.nodeKeys(), s.spec.annotationKeys()
	live := make(map[string]bool, len(pods))
	for _, p := range pods {
		if p.ownerUID != w.UID {
			continue
		}
		live[p.name] = true
		if n, ok := nodeNamed(p.node); ok && p.ready {
			next.PodStates[p.name] = record{n.name, pick(n.labels, nodeKeys), pick(p.annotations, annotationKeys)}
		}
	}
	if s.spec.RetentionPolicy != whenDeleted {
		maps.DeleteFunc(next.PodStates, func(name string, _ record) bool { return !live[name] && w.scaledAway(name) })
	}
	return next
}

// heldStatus gives s a readyCondition and leaves its records alone.
func heldStatus(s *state, v readyCondition, now time.Time) status {
	ready := condition{"Ready", "False", v.reason, v.message, now.UTC().Format(time.RFC3339)}
	if v.reason == reasonRecording {
		ready.Status = "True"
	}
	if was := s.status.Conditions; len(was) > 0 && was[0].Status == ready.Status && was[0].LastTransitionTime != "" {
		ready.LastTransitionTime = was[0].LastTransitionTime
	}
	next := s.status
	next.ObservedGeneration, next.Conditions = s.generation, []condition{ready}
	return next
}

func pick(from map[string]string, keys []string) map[string]string {
	picked := map[string]string{}
	for _, key := range keys {
		if value, ok := from[key]; ok {
			picked[key] = value
		}
	}
	return picked
}

// forgets reports whether going from one status to the next gives up any record.
func forgets(was, next status) bool {
	for name := range was.PodStates {
		if _, kept := next.PodStates[name]; !kept || was.WorkloadUID != "" && was.WorkloadUID != next.WorkloadUID {
			return true
		}
	}
	return false
}

func (r record) equal(other record) bool {
	return r.NodeName == other.NodeName && maps.Equal(r.Labels, other.Labels) && maps.Equal(r.Annotations, other.Annotations)
}

// statusPatch is a merge patch that holds only what differs, or nil if nothing does. It applies
// only to the version that was read, so it never undoes a user's edit or another leader's write.
func statusPatch(s *state, next status) jsondoc.Raw {
	was := s.status
	if was.ObservedGeneration == next.ObservedGeneration && was.WorkloadUID == next.WorkloadUID &&
		slices.Equal(was.Conditions, next.Conditions) && maps.EqualFunc(was.PodStates, next.PodStates, record.equal) {
		return nil
	}
	return conditionalPatch(s, "status", mergeDiff(jsondoc.Encode(was).Value(), jsondoc.Encode(next).Value()))
}

func conditionalPatch(s *state, part string, change jsondoc.Raw) jsondoc.Raw {
	patch := jsondoc.Edit(jsondoc.Raw("{}").Value())
	patch.Set(jsondoc.Path{"metadata", "resourceVersion"}, jsondoc.String(s.Version))
	patch.Set(jsondoc.Path{part}, change)
	return patch.Raw()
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

// templateConflicts says, for each pod that the workload wants, where its record defeats the template.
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
