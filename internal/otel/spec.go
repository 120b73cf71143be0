package otel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/podspec"
)

const (
	// maxSpecBytes is for the spec without its config.
	maxSpecBytes  = 128 << 10
	maxImageBytes = 1024
)

// A spec has the fields of an instance that affect a sidecar, except its config.
type spec struct {
	raw *jsondoc.Value

	Image           string                      `json:"image"`
	ImagePullPolicy string                      `json:"imagePullPolicy"`
	Command         []string                    `json:"command"`
	Args            map[string]string           `json:"args"`
	Env             []corev1.EnvVar             `json:"env"`
	EnvFrom         []corev1.EnvFromSource      `json:"envFrom"`
	Ports           []containerPort             `json:"ports"`
	Resources       corev1.ResourceRequirements `json:"resources"`
	SecurityContext *corev1.SecurityContext     `json:"securityContext"`
	Lifecycle       *corev1.Lifecycle           `json:"lifecycle"`
	LivenessProbe   *corev1.Probe               `json:"livenessProbe"`
	ReadinessProbe  *corev1.Probe               `json:"readinessProbe"`
	StartupProbe    *corev1.Probe               `json:"startupProbe"`
	VolumeMounts    []corev1.VolumeMount        `json:"volumeMounts"`
	Volumes         []corev1.Volume             `json:"volumes"`
	ConfigMaps      []configMapMount            `json:"configmaps"`
	InitContainers  []corev1.Container          `json:"initContainers"`
}

type configMapMount struct {
	Name      string `json:"name"`
	MountPath string `json:"mountpath"`
}

var (
	specPath  = jsondoc.Path{"spec"}
	specShape = sync.OnceValue(jsondoc.ShapeOf[spec])

	// forbiddenFields describe a workload of the collector's own.
	forbiddenFields = []jsondoc.Path{
		{"tolerations"}, {"affinity"}, {"priorityClassName"}, {"additionalContainers"}, {"volumeClaimTemplates"},
		{"persistentVolumeClaimRetentionPolicy"}, {"targetAllocator", "enabled"},
		{"deploymentUpdateStrategy", "type"}, {"daemonSetUpdateStrategy", "type"}, {"updateStrategy", "type"},
	}
	// quietFields draw no warning. Those of the last line have no effect, but the operator's webhook writes them out.
	quietFields = sets.New(slices.Concat(copiedFields, probeFields, []string{
		"mode", "config", "image", "args", "env", "ports", "volumes", "configmaps", "initContainers",
		"replicas", "upgradeStrategy", "managementState", "ipFamilyPolicy", "configVersions", "targetAllocator", "networkPolicy", "podDisruptionBudget",
	})...)
)

func (s *spec) hasVariable(name string) bool {
	return slices.ContainsFunc(s.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
}

// findings are what is wrong with an instance.
type findings struct {
	errs     field.ErrorList
	warnings []string
}

func (f *findings) add(errs ...*field.Error) { f.errs = append(f.errs, errs...) }

func (f *findings) invalid(path jsondoc.Path, format string, args ...any) {
	f.add(field.Invalid(fieldAt(path), field.OmitValueType{}, fmt.Sprintf(format, args...)))
}

// addDecodeError adds an error, which may be nil, from reading the value at path.
func (f *findings) addDecodeError(path jsondoc.Path, err error) {
	if mistyped, ok := errors.AsType[*jsondoc.TypeError](err); ok {
		f.invalid(path.Key(mistyped.Path...), "%s", mistyped.Problem)
	} else if err != nil {
		f.invalid(path, "%v", err)
	}
}

func (f *findings) warnf(format string, args ...any) {
	f.warnings = append(f.warnings, fmt.Sprintf(format, args...))
}

func fieldAt(path jsondoc.Path) *field.Path { return field.NewPath(path.String()) }

// decodeSpec decodes a spec, and checks the fields that do not reach the container as they are.
func decodeSpec(value *jsondoc.Value, found *findings) *spec {
	s := &spec{raw: value}
	if len(value.Raw())-len(value.Get("config").Raw()) > maxSpecBytes {
		found.invalid(specPath, "is larger than 128 KiB without its config: move long values to a ConfigMap or Secret")
		return s
	}
	// The shape's errors have list indexes, which the decoder's lack.
	_, err := jsondoc.ParseAs(value.Raw(), specShape())
	if err == nil {
		err = podspec.Decode(value, s)
	}
	if err != nil {
		found.addDecodeError(specPath, err)
		return s
	}
	s.checkOtherFields(found)
	s.checkPorts(found)
	if len(s.Image) > maxImageBytes {
		found.add(field.TooLong(field.NewPath("spec", "image"), "", maxImageBytes))
	}
	for i, m := range s.ConfigMaps {
		at := specPath.Key("configmaps").Index(i)
		for _, problem := range validation.IsDNS1123Subdomain(m.Name) {
			found.add(field.Invalid(fieldAt(at.Key("name")), m.Name, problem))
		}
		if !value.Get(at[1:].Key("mountpath")...).Present() {
			found.add(field.Required(fieldAt(at.Key("mountpath")), "it is spelt in lower case"))
		}
	}
	return s
}

func (s *spec) checkOtherFields(found *findings) {
	const forbidden = "a sidecar has no workload of its own: remove this field, or set it on the pods"
	for _, path := range forbiddenFields {
		if !isEmpty(s.raw.Get(path...)) {
			found.add(field.Forbidden(fieldAt(specPath.Key(path...)), forbidden))
		}
	}
	if s.raw.Get("ingress", "type").Is("ingress") {
		found.add(field.Forbidden(field.NewPath("spec", "ingress", "type"), forbidden))
	}
	var ignored []string
	for key, value := range s.raw.Members() {
		if !quietFields.Has(key) && isSet(value) {
			ignored = append(ignored, fmt.Sprintf("spec.%.80s", key))
		}
	}
	if len(ignored) > 0 {
		found.warnf("%s: no effect with mode: sidecar; set what a pod needs in the pod", message.List(ignored, ", ", 20))
	}
}

// isEmpty reports whether a value is absent, null, false, "", [] or {}.
func isEmpty(value *jsondoc.Value) bool {
	return value.Kind() != jsondoc.KindNumber && !value.Bool() && len(value.Text())+len(value.Items())+len(value.Fields()) == 0
}

// isSet also looks into objects, so it is false for {metrics: {}}.
func isSet(value *jsondoc.Value) bool {
	if value.Kind() == jsondoc.KindObject {
		return slices.ContainsFunc(value.Fields(), isSet)
	}
	return !isEmpty(value)
}

func (s *spec) checkPorts(found *findings) {
	protocols := []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}
	for i, p := range s.Ports {
		at := field.NewPath("spec", "ports").Index(i)
		check := func(name string, value any, problems []string) {
			if len(problems) > 0 {
				found.add(field.Invalid(at.Child(name), value, strings.Join(problems, ", and ")))
			}
		}
		check("name", p.Name, validation.IsValidPortName(p.Name))
		check("port", p.Port, validation.IsValidPortNum(int(p.Port)))
		if p.HostPort != 0 {
			check("hostPort", p.HostPort, validation.IsValidPortNum(int(p.HostPort)))
		}
		if !slices.Contains(protocols, p.port().protocol) {
			found.add(field.NotSupported(at.Child("protocol"), p.Protocol, protocols))
		}
	}
}

// decode returns the collector's containers, with otc-container last, and its volumes.
// The base's parts have all been decoded as a spec before, so this cannot fail.
func (c *collector) decode(image string) (containers []corev1.Container, volumes []corev1.Volume) {
	for _, item := range append(slices.Clone(c.initContainers), named{raw: c.base.Raw}) {
		containers = append(containers, corev1.Container{})
		_ = podspec.Decode(item.raw.Value(), &containers[len(containers)-1])
	}
	containers[len(containers)-1].Image = image
	volumes = make([]corev1.Volume, len(c.volumes))
	for i, item := range c.volumes {
		_ = podspec.Decode(item.raw.Value(), &volumes[i])
	}
	return containers, volumes
}

// validate adds the errors for which the API server would refuse every pod with this collector.
func (c *collector) validate(s *spec, found *findings) {
	containers, volumes := c.decode(cmp.Or(s.Image, builtInImage))
	root, options := field.NewPath("spec"), podspec.ContainerOptions{Init: true, Volumes: volumes}
	found.add(podspec.ValidateVolumes(volumes, root.Child("volumes"))...)
	found.add(podspec.ValidateContainer(&containers[len(containers)-1], root, options)...)
	names := sets.New(containerName)
	for i := range c.initContainers {
		at := root.Child("initContainers").Index(i)
		found.add(podspec.ValidateContainer(&containers[i], at, options)...)
		if names.Has(containers[i].Name) {
			found.add(field.Duplicate(at.Child("name"), containers[i].Name))
		}
		names.Insert(containers[i].Name)
	}
	hostPorts := sets.New[port]()
	for i, p := range s.Ports {
		onHost := port{p.HostPort, p.port().protocol}
		if p.HostPort != 0 && hostPorts.Has(onHost) {
			found.add(field.Duplicate(root.Child("ports").Index(i).Child("hostPort"), p.HostPort))
		}
		hostPorts.Insert(onHost)
	}
}
