package tracing

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// A rewrite works out the edits that give a workload a sidecar or take it away.
// The same code does both: it keeps or adds each entry that is wanted, removes
// each recorded entry that is not, and leaves the user's entries alone.
type rewrite struct {
	*decider
	editLog
	want *sidecar // nil to remove
	// asRecorded keeps to a record of the first release: see rewriteFor.
	asRecorded bool
	next       record
	// annotations are the workload's after the edits.
	annotations      map[string]string
	missedConfigMaps []string
}

func (d *decider) rewrite(want *sidecar, asRecorded bool) *rewrite {
	r := &rewrite{decider: d, want: want, asRecorded: asRecorded}
	oldEnv := map[string][]corev1.EnvVar{}
	for _, c := range d.old.pod().Containers {
		oldEnv[c.Name] = c.Env
	}
	have := d.w.agent()
	for i, c := range d.w.pod().Containers {
		if have == nil || c.Name != have.Name {
			r.env(i, c, oldEnv[c.Name])
		}
	}
	r.container() // after env, whose paths it may shift
	r.volumes()
	r.pullSecrets()
	r.metadata()
	return r
}

func (r *rewrite) container() {
	name := func(c corev1.Container) string { return c.Name }
	pod := r.w.pod()
	containers := r.list(podPath("containers"), namesOf(pod.Containers, name), namesOf(r.old.pod().Containers, name))
	switch have := r.w.agent(); {
	case have == nil && r.want != nil:
		containers.add(r.want.container.Name, r.want.container, "container "+r.want.container.Name)
	case have == nil:
	case r.want == nil:
		containers.remove(containers.index(have.Name), "container "+have.Name)
	case !sameContainer(*have, r.want.container, pod.HostNetwork):
		containers.replace(have.Name, r.want.container, "container "+have.Name+changedFields(*have, r.want.container, pod.HostNetwork))
	}
}

func (r *rewrite) env(index int, app corev1.Container, before []corev1.EnvVar) {
	varName := func(v corev1.EnvVar) string { return v.Name }
	env := r.list(podPath("containers", strconv.Itoa(index), "env"), namesOf(app.Env, varName), namesOf(before, varName))
	describe := func(name string) string { return fmt.Sprintf("variable %s of container %s", name, quote(app.Name)) }
	// Backwards, so that a removal moves no entry that is yet to be looked at.
	for i, v := range slices.Backward(app.Env) {
		value, added := r.owned.Env[app.Name][v.Name]
		switch {
		case !added || i != indexOfVar(app.Env, v.Name, value):
		case v.ValueFrom != nil:
			// An apply has merged the user's valueFrom into our entry, which cannot have both.
			env.removeField(i, "value", "the injected value of "+describe(v.Name))
		case r.want == nil:
			env.remove(i, describe(v.Name))
		default:
			current := r.currentValue(v.Name, value)
			if current != value {
				env.setField(i, "value", current, describe(v.Name))
			}
			r.next.addVar(app.Name, v.Name, current)
		}
	}
	for _, name := range appVars {
		if r.want == nil || env.index(name) >= 0 {
			continue
		}
		if value, wanted := r.newVar(app, name); wanted {
			env.add(name, corev1.EnvVar{Name: name, Value: value}, describe(name))
			r.next.addVar(app.Name, name, value)
		}
	}
	env.dropIfEmptied()
}

// currentValue returns the value for a variable that Graft once set to recorded. It
// stays, unless the workload is a copy: web.shop becomes web.staging in staging.
func (r *rewrite) currentValue(name, recorded string) string {
	moved := !r.asRecorded && !strings.HasSuffix(recorded, "."+r.w.Metadata.Namespace)
	if value, known := r.w.serviceName(); name == serviceNameVar && known && (r.w.creating || moved) {
		return value
	}
	return recorded
}

func indexOfVar(env []corev1.EnvVar, name, value string) int {
	return slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == name && v.Value == value })
}

// newVar returns the value for a variable that the container's env lacks, and whether to add it.
func (r *rewrite) newVar(app corev1.Container, name string) (string, bool) {
	value, recorded := r.last.Env[app.Name][name]
	wanted := recorded
	if recorded {
		value = r.currentValue(name, value)
	} else {
		value, wanted = r.w.varValue(name)
	}
	for _, from := range app.EnvFrom {
		if !wanted || from.ConfigMapRef == nil {
			continue
		}
		keys, exists := r.configMapKeys(from.ConfigMapRef.Name)
		if !exists && !recorded && r.injectedBefore(app.Name) {
			// The variable was left out for a reason, and a restore may not have brought that ConfigMap yet.
			return "", false
		}
		if !exists {
			r.missedConfigMaps = append(r.missedConfigMaps, from.ConfigMapRef.Name)
		}
		wanted = !slices.ContainsFunc(keys, func(key string) bool { return from.Prefix+key == name })
	}
	return value, wanted
}

// injectedBefore reports whether an app container already ran beside the sidecar.
func (r *rewrite) injectedBefore(app string) bool {
	if r.old.agent() != nil {
		return findContainer(r.old.pod().Containers, app) != nil
	}
	return r.w.agent() != nil
}

func (r *rewrite) volumes() {
	pod := r.w.pod()
	volumes := r.list(podPath("volumes"), namesOf(pod.Volumes, volumeName), namesOf(r.old.pod().Volumes, volumeName))
	var wanted []corev1.Volume
	if r.want != nil {
		wanted = r.want.volumes
	}
	for _, have := range pod.Volumes {
		switch what := "volume " + quote(have.Name); {
		case !r.owned.hasVolume(have) || len(sources(have)) > 1:
			r.dropMergedSource(volumes, have)
		case findVolume(wanted, have.Name) == nil && !r.w.appsMount(have.Name):
			volumes.remove(volumes.index(have.Name), what)
		}
	}
	for _, v := range wanted {
		switch have, what := findVolume(pod.Volumes, v.Name), "volume "+quote(v.Name); {
		case have == nil:
			volumes.add(v.Name, v, what)
		case !r.owned.hasVolume(*have):
			continue
		case !podspec.SameVolume(*have, v):
			volumes.replace(v.Name, v, what)
		}
		r.next.Volumes = append(r.next.Volumes, v)
	}
	volumes.dropIfEmptied()
}

// dropMergedSource drops our source from a volume into which an apply has merged the user's own.
func (r *rewrite) dropMergedSource(volumes *list, have corev1.Volume) {
	added := findVolume(r.owned.Volumes, have.Name)
	if added == nil || len(sources(have)) < 2 {
		return
	}
	for source := range sources(*podspec.DefaultedVolume(*added)) {
		if _, merged := sources(have)[source]; merged {
			volumes.removeField(volumes.index(have.Name), source, "the injected source of volume "+quote(have.Name))
		}
	}
}

func (r *rewrite) pullSecrets() {
	secrets := r.list(podPath("imagePullSecrets"), namesOf(r.w.pod().PullSecrets, secretName), namesOf(r.old.pod().PullSecrets, secretName))
	var wanted []string
	if r.want != nil {
		wanted = r.want.pullSecrets
	}
	for _, name := range r.owned.PullSecrets {
		if i := secrets.index(name); i >= 0 && !slices.Contains(wanted, name) {
			secrets.remove(i, "pull secret "+quote(name))
		}
	}
	for _, name := range wanted {
		if secrets.index(name) < 0 {
			secrets.add(name, corev1.LocalObjectReference{Name: name}, "pull secret "+quote(name))
		} else if !slices.Contains(r.owned.PullSecrets, name) {
			continue
		}
		r.next.PullSecrets = append(r.next.PullSecrets, name)
	}
	secrets.dropIfEmptied()
}

func (r *rewrite) metadata() {
	labels := r.stringMap("labels", "label", r.w.Metadata.Labels)
	annotations := r.stringMap("annotations", "annotation", r.w.Metadata.Annotations)
	for _, a := range scrapeAnnotations {
		value, present := annotations.values[a.key]
		switch ours := value == a.value && slices.Contains(r.owned.Annotations, a.key); {
		case r.want != nil && (ours || !present):
			annotations.set(a.key, a.value)
			r.next.Annotations = append(r.next.Annotations, a.key)
		case ours:
			annotations.remove(a.key)
		}
	}
	if r.lost.Instance == "" {
		annotations.remove(lostKey)
	} else {
		annotations.set(lostKey, string(jsondoc.Encode(r.lost)))
	}
	if r.want == nil {
		labels.remove(injectedKey)
		annotations.remove(recordKey)
		return
	}
	r.next.Instance, r.next.Restored = r.want.instance, r.want.restored
	if !r.asRecorded {
		r.next.Image = r.want.image
	}
	if name, isPrefix := r.taggedName(); isPrefix {
		r.next.GenerateName = name
	}
	labels.set(injectedKey, labelValue(nameIn(r.want.instance)))
	annotations.set(recordKey, r.next.String())
	r.annotations = annotations.values
}

// changedFields names the fields in which two containers differ, without their values.
func changedFields(a, b corev1.Container, hostNetwork bool) string {
	before := fieldsOf(defaultedContainer(a, hostNetwork))
	after := fieldsOf(defaultedContainer(b, hostNetwork))
	all := maps.Clone(before)
	maps.Copy(all, after)
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return bytes.Equal(before[name], after[name]) })
	return " (" + strings.Join(changed, ", ") + ")"
}

// sources returns the source fields that a volume sets, by their JSON names.
func sources(v corev1.Volume) map[string]json.RawMessage { return fieldsOf(v.VolumeSource) }

// fieldsOf returns the encoded fields of an API struct, by their JSON names.
func fieldsOf(value any) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(jsondoc.Encode(value), &fields)
	return fields
}
