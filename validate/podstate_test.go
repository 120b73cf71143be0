package validate

import (
	"testing"
)

const podStateYAML = `{apiVersion: apps.kruise.io/v1beta1, kind: PersistentPodState, metadata: {name: db, namespace: shop},
	spec: {targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, requiredPersistentTopology: {keys: [zone]}},
	status: {podStates: {db-0: {nodeTopologyLabels: {zone: east}}}}}`

func TestPodStateValidation(t *testing.T) {
	annotated := func(annotation string) string {
		return rewritten(podStateYAML, "namespace: shop", "namespace: shop, annotations: {"+annotation+"}")
	}
	runCases(t, map[string]admissionCase{
		"valid":                {object: podStateYAML},
		"a malformed key":      {object: rewritten(podStateYAML, "[zone]", "[a b]"), denied: "spec.requiredPersistentTopology.keys[0]"},
		"a new target":         {object: rewritten(podStateYAML, "StatefulSet, name: db", "StatefulSet, name: cache"), old: podStateYAML, denied: "spec.targetRef"},
		"a mistaken opt-in":    {object: annotated("graft.dev/restore-annotations: 'True'"), warns: `write "true"`},
		"an unreadable backup": {object: annotated("graft.dev/pod-states: 'uid:cut'"), warns: "restores no record"},
	})
}

func TestRequirePlacement(t *testing.T) {
	const pod = `{apiVersion: v1, kind: Pod, spec: {nodeSelector: {zone: east}},
		metadata: {name: db-0, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]}}`
	stored := []string{podStateYAML}
	runCases(t, map[string]admissionCase{
		"placed":           {object: pod, stored: stored},
		"placed elsewhere": {object: rewritten(pod, "east", "west"), stored: stored, denied: `PersistentPodState "db"`},
		"with no record":   {object: rewritten(pod, "east", "west", "db-0", "db-1"), stored: stored},
	})
}
