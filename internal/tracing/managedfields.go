package tracing

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// withoutClaimed returns the record without the entries that the user's applied
// manifest now holds too, because removing those would take away what the user wrote.
// A manifest that holds the agent was copied from the cluster, and claims nothing.
func (r record) withoutClaimed(w *workload) record {
	applied := slices.DeleteFunc(parseManagedFields(w.Metadata.ManagedFields, "Apply"), func(set fieldSet) bool {
		return managedSets{set}.pod().child("f:containers").item(agentName) != nil
	})
	manifest, err := decodeWorkload(w.kind, "", []byte(w.Metadata.Annotations[corev1.LastAppliedConfigAnnotation]))
	if err != nil || manifest.agent() != nil {
		manifest = &workload{}
	}
	kept := record{Instance: r.Instance}
	for container, added := range r.Env {
		declared := findContainer(manifest.pod().Containers, container)
		for name, value := range added {
			if !applied.ownsVar(container, name) && (declared == nil || indexOfVar(declared.Env, name, value) < 0) {
				kept.addVar(container, name, value)
			}
		}
	}
	kept.Volumes = slices.DeleteFunc(slices.Clone(r.Volumes), func(v corev1.Volume) bool {
		have := findVolume(w.pod().Volumes, v.Name)
		merged := have != nil && len(sources(*have)) > 1 // our source is still to be dropped
		return !merged && (applied.ownsVolume(v.Name) || findVolume(manifest.pod().Volumes, v.Name) != nil)
	})
	kept.PullSecrets = slices.DeleteFunc(slices.Clone(r.PullSecrets), func(name string) bool {
		return applied.ownsPullSecret(name) || slices.Contains(namesOf(manifest.pod().PullSecrets, secretName), name)
	})
	kept.Annotations = slices.DeleteFunc(slices.Clone(r.Annotations), func(key string) bool {
		return applied.ownsAnnotation(key) || manifest.Metadata.Annotations[key] != ""
	})
	return kept
}

// managedSets is one place in the field sets of all managers that own it or something below it.
type managedSets []fieldSet

type fieldSet map[string]fieldSet

// parseManagedFields returns the sets of the managers that used one of the operations.
func parseManagedFields(encoded json.RawMessage, operations ...string) (sets managedSets) {
	var entries []struct {
		Operation string   `json:"operation"`
		Fields    fieldSet `json:"fieldsV1"`
	}
	_ = json.Unmarshal(encoded, &entries) // absent in files, and then nothing is owned
	for _, entry := range entries {
		if slices.Contains(operations, entry.Operation) {
			sets = append(sets, entry.Fields)
		}
	}
	return sets
}

func (m managedSets) child(key string) (children managedSets) {
	for _, set := range m {
		if child, ok := set[key]; ok {
			children = append(children, child)
		}
	}
	return children
}

// item steps into the list entry of that name.
func (m managedSets) item(name string) managedSets {
	quoted, _ := json.Marshal(name)
	return m.child(`k:{"name":` + string(quoted) + `}`)
}

func (m managedSets) pod() managedSets { return m.child("f:spec").child("f:template").child("f:spec") }

func (m managedSets) ownsVar(container, name string) bool {
	return m.pod().child("f:containers").item(container).child("f:env").item(name).child("f:value") != nil
}

func (m managedSets) ownsVolume(name string) bool {
	return m.pod().child("f:volumes").item(name) != nil
}

func (m managedSets) ownsPullSecret(name string) bool {
	return m.pod().child("f:imagePullSecrets").item(name) != nil
}

func (m managedSets) ownsAnnotation(key string) bool {
	return m.child("f:metadata").child("f:annotations").child("f:"+key) != nil
}
