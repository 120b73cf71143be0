package tracing

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/podspec"
)

// adopt makes a record for a workload that jaeger-operator injected, which keeps
// none. An entry counts as the operator's if it has the value that injection gives
// and no field manager owns it, because what a webhook adds has no manager.
func adopt(w *workload, c cluster) record {
	r := record{Instance: operatorsInstance(w, c.instances)}
	managed := parseManagedFields(w.Metadata.ManagedFields, "Apply", "Update")
	for _, app := range w.apps() {
		for _, name := range appVars {
			value, ok := w.varValue(name)
			if ok && indexOfVar(app.Env, name, value) >= 0 && !managed.ownsVar(app.Name, name) {
				r.addVar(app.Name, name, value)
			}
		}
	}
	for _, a := range scrapeAnnotations {
		if w.Metadata.Annotations[a.key] == a.value && !managed.ownsAnnotation(a.key) {
			r.Annotations = append(r.Annotations, a.key)
		}
	}
	in := c.instances.serving(r.Instance, w.Metadata.Namespace)
	if in == nil || in.problem != "" {
		return r.withoutClaimed(w)
	}
	agent, err := c.agentOf(in)
	if err != nil {
		return r.withoutClaimed(w) // tryInstance gets the same error, and then no record is written
	}
	for _, v := range agent.Volumes {
		if have := findVolume(w.pod().Volumes, v.Name); have != nil && podspec.SameVolume(*have, v) && !managed.ownsVolume(v.Name) {
			r.Volumes = append(r.Volumes, v)
		}
	}
	for _, s := range agent.PullSecrets {
		if slices.Contains(w.pod().PullSecrets, s) && !managed.ownsPullSecret(s.Name) {
			r.PullSecrets = append(r.PullSecrets, s.Name)
		}
	}
	return r.withoutClaimed(w)
}

// operatorsInstance returns the key of the instance that the operator injected.
// Its label has only the name; the collector's address gives the namespace.
func operatorsInstance(w *workload, instances instanceIndex) string {
	label := w.Metadata.Labels[injectedKey]
	candidates := instances.sortedByNamespace.where(func(in *instance) bool {
		return labelValue(in.Name) == label && in.scope.Serves(w.Metadata.Namespace)
	})
	namespace, addressed := collectorNamespace(w.agent(), label)
	if !addressed {
		namespace = w.Metadata.Namespace
	}
	if local := candidates.where(func(in *instance) bool { return in.Namespace == namespace }); len(local) > 0 {
		return local[0].key()
	}
	if !addressed && len(candidates) == 1 {
		return candidates[0].key()
	}
	return namespace + "/" + label
}

func collectorNamespace(agent *corev1.Container, instanceName string) (string, bool) {
	if agent == nil {
		return "", false
	}
	for _, arg := range agent.Args {
		if rest, ok := strings.CutPrefix(arg, "--"+collectorFlag+"="+collectorPrefix(instanceName)); ok {
			return strings.CutSuffix(rest, collectorSuffix)
		}
	}
	return "", false
}
