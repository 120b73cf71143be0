package tracing

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// adopt writes the record that the operator never kept. An entry is taken to
// be the operator's if it has the value that injection gives and no field
// manager owns it, since what a webhook adds has no manager.
func adopt(w *workload, instances instanceIndex) record {
	r := record{Instance: operatorsInstance(w, instances)}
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
	in := instances.get(r.Instance)
	if in == nil {
		return r.withoutClaimed(w)
	}
	for _, v := range in.agent.Volumes {
		if have := findVolume(w.pod().Volumes, v.Name); have != nil && sameVolume(*have, v) && !managed.ownsVolume(v.Name) {
			r.Volumes = append(r.Volumes, v)
		}
	}
	for _, s := range in.agent.PullSecrets {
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
	candidates := instances.byNamespace.where(func(in *instance) bool { return labelValue(in.Name) == label })
	namespace, addressed := collectorNamespace(w.agent(), label)
	if !addressed {
		namespace = w.Metadata.Namespace
	}
	if local := candidates.where(func(in *instance) bool { return in.Namespace == namespace }); len(local) > 0 {
		return local[0].key()
	}
	if !addressed && len(candidates) > 0 {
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
