package tracing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// Limits on the fields of a Jaeger that shape the sidecar. They bound the memory that decoding takes.
const (
	maxSpecBytes   = 128 << 10
	maxListEntries = 256
)

// An agentSpec is the part of an instance's spec that shapes the sidecar.
type agentSpec struct {
	Image           string                        `json:"image"`
	Resources       resources                     `json:"resources"`
	SecurityContext *corev1.SecurityContext       `json:"sidecarSecurityContext"`
	VolumeMounts    []corev1.VolumeMount          `json:"volumeMounts"`
	Volumes         []corev1.Volume               `json:"volumes"`
	PullSecrets     []corev1.LocalObjectReference `json:"imagePullSecrets"`
	Options         options                       `json:"options"`
}

type resources struct {
	Limits   corev1.ResourceList `json:"limits"`
	Requests corev1.ResourceList `json:"requests"`
}

// A specField is one field of a Jaeger's spec that shapes the sidecar, and where it is decoded to.
type specField struct {
	path   jsondoc.Path
	target any
}

func specFields(a *agentSpec, shared *resources) []specField {
	agent := jsondoc.Path{"agent"}
	return []specField{
		{jsondoc.Path{"resources"}, shared},
		{agent.Key("image"), &a.Image},
		{agent.Key("imagePullSecrets"), &a.PullSecrets},
		{agent.Key("options"), &a.Options},
		{agent.Key("resources"), &a.Resources},
		{agent.Key("sidecarSecurityContext"), &a.SecurityContext},
		{agent.Key("volumeMounts"), &a.VolumeMounts},
		{agent.Key("volumes"), &a.Volumes},
	}
}

// usedFields copies the specFields out of a spec, which may be absent.
func usedFields(spec *jsondoc.Value) (jsondoc.Raw, error) {
	if spec.Present() && spec.Kind() != jsondoc.KindObject {
		return nil, errors.New("spec: must be an object")
	}
	if agent := spec.Get("agent"); agent.Present() && agent.Kind() != jsondoc.KindObject {
		return nil, errors.New("spec.agent: must be an object")
	}
	used, size := jsondoc.Edit(jsondoc.Raw("{}").Value()), 0
	for _, f := range specFields(new(agentSpec), nil) {
		value := spec.Get(f.path...)
		size += len(value.Raw())
		switch {
		case size > maxSpecBytes:
			return nil, fmt.Errorf("spec.%s: the sidecar's fields come to more than %d KiB; shorten them", f.path, maxSpecBytes>>10)
		case len(value.Items()) > maxListEntries:
			return nil, fmt.Errorf("spec.%s: must have at most %d entries", f.path, maxListEntries)
		case value.Present():
			used.Set(f.path, value.Raw())
		}
	}
	return slices.Clone(used.Raw()), used.Err()
}

// decodeFields decodes what usedFields returned, as the user wrote it.
func decodeFields(used jsondoc.Raw) (a *agentSpec, shared resources, _ error) {
	a, spec := &agentSpec{}, used.Value()
	for _, f := range specFields(a, &shared) {
		err := podspec.Decode(spec.Get(f.path...), f.target)
		if _, hasPath := errors.AsType[*jsondoc.TypeError](err); hasPath {
			return nil, shared, fmt.Errorf("spec.%s.%w", f.path, err)
		}
		if err != nil {
			return nil, shared, fmt.Errorf("spec.%s: %w", f.path, err)
		}
	}
	return a, shared, nil
}

// decodeAgent returns the agent that the result of usedFields describes.
func decodeAgent(used jsondoc.Raw) (*agentSpec, error) {
	a, shared, err := decodeFields(used)
	if err == nil {
		a.complete(shared)
	}
	return a, err
}

// complete adds the resources that the agent leaves to spec.resources, and drops repeated names.
func (a *agentSpec) complete(shared resources) {
	a.Resources = resources{overlay(shared.Limits, a.Resources.Limits), overlay(shared.Requests, a.Resources.Requests)}
	a.Volumes = firstOfEachName(a.Volumes, volumeName)
	a.PullSecrets = firstOfEachName(a.PullSecrets, secretName)
}

// checkSpec validates a spec, and returns the fields of spec.agent that have no effect.
func checkSpec(spec *jsondoc.Value, used jsondoc.Raw) (ignoredFields, error) {
	a, shared, err := decodeFields(used)
	if err != nil {
		return nil, err
	}
	var ignored ignoredFields
	decoded := jsondoc.Encode(a).Value()
	for name, given := range spec.Get("agent").Members() {
		if name != "options" {
			ignored.find(jsondoc.Path{name}, given, decoded.Get(name))
		}
	}
	slices.Sort(ignored)
	a.complete(shared)
	return ignored, a.validate()
}

// validate finds the mistakes for which the API server would refuse a workload
// that has this agent. Such an agent is never injected, so that a mistake in a
// Jaeger resource cannot block another team's deployments.
func (a *agentSpec) validate() error {
	path := field.NewPath("spec", "agent")
	container := corev1.Container{
		Name:            agentName,
		Image:           cmp.Or(a.Image, lastAgentImage),
		Resources:       corev1.ResourceRequirements{Limits: a.Resources.Limits, Requests: a.Resources.Requests},
		SecurityContext: a.SecurityContext,
		VolumeMounts:    a.VolumeMounts,
	}
	errs := slices.Concat(
		podspec.ValidateContainer(&container, path, podspec.ContainerOptions{}),
		podspec.ValidateVolumes(a.Volumes, path.Child("volumes")))
	errs = errs[:min(len(errs), 3)] // a warning has no room for more
	for _, err := range errs {
		err.Field = strings.Replace(err.Field, "agent.securityContext", "agent.sidecarSecurityContext", 1)
	}
	return errs.ToAggregate()
}

// ignoredFields holds the paths of the first few unused or misspelt fields.
type ignoredFields []string

// find adds the fields that are set in given and were lost in decoding.
func (f *ignoredFields) find(at jsondoc.Path, given, decoded *jsondoc.Value) {
	const maxFields = 20
	switch {
	case isZero(given) || len(*f) == maxFields:
	case !decoded.Present():
		*f = append(*f, fmt.Sprintf("%.80s", at))
	default:
		for key, member := range given.Members() {
			f.find(at.Key(key), member, decoded.Get(key))
		}
		for i, item := range given.Items() {
			f.find(at.Index(i), item, decoded.Get(strconv.Itoa(i)))
		}
	}
}

// isZero recognises the zero values, which jaeger-operator writes into every instance.
func isZero(v *jsondoc.Value) bool {
	switch string(v.Raw()) {
	case `null`, `{}`, `[]`, `""`, `false`:
		return true
	}
	return false
}

func overlay(base, top corev1.ResourceList) corev1.ResourceList {
	if len(base) == 0 {
		return top
	}
	maps.Copy(base, top)
	return base
}

func firstOfEachName[T any](items []T, name func(T) string) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[name(item)]
		seen[name(item)] = true
		return repeated
	})
}

func volumeName(v corev1.Volume) string               { return v.Name }
func secretName(s corev1.LocalObjectReference) string { return s.Name }
