package tracing

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

// An instance is what the sidecar needs of one Jaeger resource.
type instance struct {
	kube.Identity
	generation int64

	agent agentSpec
	// ignored lists the fields of spec.agent that are set and do not reach a sidecar.
	ignored []string
	// problem says why no sidecar can be made from the instance. It still
	// counts as existing, so that its sidecars stay.
	problem string
}

// key names the instance in records and messages.
func (in *instance) key() string { return in.Key().String() }

func (in *instance) is(key string) bool {
	namespace, name, _ := strings.Cut(key, "/")
	return in.Name == name && in.Namespace == namespace
}

func (in *instance) sameVersion(other *instance) bool {
	return in.UID == other.UID && in.generation == other.generation && in.Deleting == other.Deleting
}

// unusable speaks of the problem to a workload's owner, and problemText to the instance's.
func (in *instance) unusable() string {
	return "the Jaeger instance " + in.key() + " cannot be used: " + in.problem
}

func (in *instance) problemText() string {
	return "no sidecar is injected or updated from this instance until it is mended: " + in.problem
}

func (in *instance) ignoredText() string {
	return "these fields of spec.agent have no effect on sidecars: " + strings.Join(in.ignored, ", ")
}

// An agentSpec is the part of an instance's spec that shapes the sidecar.
type agentSpec struct {
	Image           string
	Resources       resources
	SecurityContext *corev1.SecurityContext
	VolumeMounts    []corev1.VolumeMount
	Volumes         []corev1.Volume
	PullSecrets     []corev1.LocalObjectReference
	Options         options
}

type resources struct {
	Limits   corev1.ResourceList `json:"limits"`
	Requests corev1.ResourceList `json:"requests"`
}

// readSpec fills the instance from its encoded spec, which may be absent.
func (in *instance) readSpec(spec []byte) {
	if len(spec) == 0 {
		return
	}
	if err := in.decodeSpec(spec); err != nil {
		in.agent, in.problem = agentSpec{}, strings.Join(strings.Fields(err.Error()), " ")
	}
}

func (in *instance) decodeSpec(encoded []byte) error {
	var spec struct {
		Resources json.RawMessage `json:"resources"`
		Agent     json.RawMessage `json:"agent"`
	}
	var shared resources
	var fields map[string]json.RawMessage
	if err := decodeField("spec", encoded, &spec); err != nil {
		return err
	}
	if err := decodeField("spec.resources", spec.Resources, &shared); err != nil {
		return err
	}
	if err := decodeField("spec.agent", spec.Agent, &fields); err != nil {
		return err
	}
	a := &in.agent
	targets := map[string]any{
		"image": &a.Image, "resources": &a.Resources, "sidecarSecurityContext": &a.SecurityContext, "options": &a.Options,
		"volumeMounts": &a.VolumeMounts, "volumes": &a.Volumes, "imagePullSecrets": &a.PullSecrets,
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var kept *jsondoc.Value
		if target, used := targets[name]; used {
			if err := decodeField("spec.agent."+name, fields[name], target); err != nil {
				return err
			}
			kept = jsondoc.Encode(target).Value()
		}
		if name != "options" {
			in.noteIgnored(jsondoc.Path{name}, jsondoc.Raw(fields[name]).Value(), kept)
		}
	}
	a.Resources = resources{overlay(shared.Limits, a.Resources.Limits), overlay(shared.Requests, a.Resources.Requests)}
	a.Volumes = firstOfEachName(a.Volumes, volumeName)
	a.PullSecrets = firstOfEachName(a.PullSecrets, secretName)
	return a.validate()
}

func decodeField(path string, encoded []byte, into any) error {
	if len(encoded) == 0 {
		return nil
	}
	err := podspec.Decode(jsondoc.Raw(encoded).Value(), into)
	if wrong, ok := errors.AsType[*jsondoc.TypeError](err); ok {
		return fmt.Errorf("%s.%w", path, wrong)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// noteIgnored lists what is set in given and was lost in decoding: unused and misspelt fields.
func (in *instance) noteIgnored(at jsondoc.Path, given, kept *jsondoc.Value) {
	const most = 20
	switch {
	case isEmpty(given) || string(given.Raw()) == "false" || len(in.ignored) == most:
	case !kept.Present():
		in.ignored = append(in.ignored, at.String())
	default:
		for key, member := range given.Members() {
			in.noteIgnored(at.Key(key), member, kept.Get(key))
		}
		for i, item := range given.Items() {
			in.noteIgnored(at.Index(i), item, kept.Get(strconv.Itoa(i)))
		}
	}
}

// isEmpty recognises the zero values, which the operator writes into every instance.
func isEmpty(v *jsondoc.Value) bool {
	return slices.Contains([]string{`null`, `{}`, `[]`, `""`}, string(v.Raw()))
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
