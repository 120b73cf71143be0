package podspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ContainerOptions describe the place of a container in its pod.
type ContainerOptions struct {
	// Init is set for a container in initContainers.
	Init bool
	// Volumes are those of the pod's volumes that are known. A container may use others too.
	Volumes []corev1.Volume
	// HasUnknownField reports whether the object at a path had a field that our
	// types lack. If it is nil, none had.
	HasUnknownField func(*field.Path) bool
}

// ValidateContainer returns the errors for which the API server would refuse
// every pod that holds the container. It leaves out the rules that depend on
// the rest of the pod, on the Kubernetes release or on a feature gate.
func ValidateContainer(container *corev1.Container, path *field.Path, options ContainerOptions) field.ErrorList {
	v := &validator{hasUnknownField: options.HasUnknownField}
	runsOnce := options.Init && !IsNativeSidecar(container)
	v.validateName(path.Child("name"), container.Name)
	v.required(path.Child("image"), container.Image)
	if container.Image != strings.TrimSpace(container.Image) {
		v.invalid(path.Child("image"), container.Image, "must not start or end with white space")
	}
	oneOf(v, path.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	oneOf(v, path.Child("terminationMessagePolicy"), container.TerminationMessagePolicy,
		corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError)
	oneOfIfSet(v, path.Child("restartPolicy"), container.RestartPolicy,
		corev1.ContainerRestartPolicyAlways, corev1.ContainerRestartPolicyOnFailure, corev1.ContainerRestartPolicyNever)
	v.validateRestartRules(path, container)
	v.validatePorts(path.Child("ports"), container.Ports)
	v.validateEnv(path, container)
	v.validateEnvFiles(path, container.Env, options.Volumes)
	v.validateResources(path.Child("resources"), container.Resources)
	v.validateResizePolicy(path.Child("resizePolicy"), container.ResizePolicy)
	v.validateMounts(path, container)
	v.validateDevicesAreClaims(path, container.VolumeDevices, options.Volumes)
	v.validateProbes(path, container, runsOnce)
	v.validateLifecycle(path.Child("lifecycle"), container.Lifecycle, runsOnce)
	v.validateSecurity(path.Child("securityContext"), container.SecurityContext)
	return v.errs
}

// IsNativeSidecar reports whether an init container keeps running beside the pod's containers.
func IsNativeSidecar(container *corev1.Container) bool {
	return container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func (v *validator) validateRestartRules(path *field.Path, container *corev1.Container) {
	const maxRules, maxExitCodes = 20, 255
	rules, rulesPath := container.RestartPolicyRules, path.Child("restartPolicyRules")
	if len(rules) > 0 && container.RestartPolicy == nil {
		v.add(field.Required(path.Child("restartPolicy"), "restartPolicyRules needs one"))
	}
	if len(rules) > maxRules {
		v.add(field.TooMany(rulesPath, len(rules), maxRules))
	}
	for i, rule := range rules {
		at := rulesPath.Index(i)
		oneOfIfSet(v, at.Child("action"), &rule.Action, corev1.ContainerRestartRuleActionRestart, corev1.ContainerRestartRuleActionRestartAllContainers)
		codes := rule.ExitCodes
		if codes == nil {
			v.add(field.Required(at.Child("exitCodes"), ""))
			continue
		}
		oneOfIfSet(v, at.Child("exitCodes", "operator"), &codes.Operator, corev1.ContainerRestartRuleOnExitCodesOpIn, corev1.ContainerRestartRuleOnExitCodesOpNotIn)
		if len(codes.Values) > maxExitCodes {
			v.add(field.TooMany(at.Child("exitCodes", "values"), len(codes.Values), maxExitCodes))
		}
	}
}

func (v *validator) validatePorts(path *field.Path, ports []corev1.ContainerPort) {
	names := map[string]bool{}
	for i, port := range ports {
		at := path.Index(i)
		v.invalid(at.Child("containerPort"), port.ContainerPort, validation.IsValidPortNum(int(port.ContainerPort))...)
		if port.HostPort != 0 {
			v.invalid(at.Child("hostPort"), port.HostPort, validation.IsValidPortNum(int(port.HostPort))...)
		}
		oneOf(v, at.Child("protocol"), port.Protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
		if port.Name != "" {
			v.invalid(at.Child("name"), port.Name, validation.IsValidPortName(port.Name)...)
			v.unique(at.Child("name"), port.Name, names)
		}
	}
}

// validateMounts checks mounts and devices, but not that their volumes exist.
func (v *validator) validateMounts(path *field.Path, container *corev1.Container) {
	paths, volumes := map[string]bool{}, map[string]bool{}
	for i, mount := range container.VolumeMounts {
		at := path.Child("volumeMounts").Index(i)
		v.validateName(at.Child("name"), mount.Name)
		v.required(at.Child("mountPath"), mount.MountPath)
		v.unique(at.Child("mountPath"), mount.MountPath, paths)
		v.validateSubPath(at.Child("subPath"), mount.SubPath)
		v.validateSubPath(at.Child("subPathExpr"), mount.SubPathExpr)
		if mount.SubPath != "" && mount.SubPathExpr != "" {
			v.add(field.Forbidden(at.Child("subPathExpr"), "cannot be combined with subPath"))
		}
		v.validatePropagation(at.Child("mountPropagation"), mount.MountPropagation, container.SecurityContext)
		v.validateRecursion(at.Child("recursiveReadOnly"), mount)
		volumes[mount.Name] = true
	}
	for i, device := range container.VolumeDevices {
		at := path.Child("volumeDevices").Index(i)
		v.validateName(at.Child("name"), device.Name)
		v.unique(at.Child("name"), device.Name, volumes)
		v.validateText(at.Child("devicePath"), device.DevicePath, backsteps)
		v.unique(at.Child("devicePath"), device.DevicePath, paths)
	}
}

func (v *validator) validateRecursion(path *field.Path, mount corev1.VolumeMount) {
	mode := mount.RecursiveReadOnly
	if mode == nil || *mode == corev1.RecursiveReadOnlyDisabled {
		return
	}
	oneOfIfSet(v, path, mode, corev1.RecursiveReadOnlyDisabled, corev1.RecursiveReadOnlyIfPossible, corev1.RecursiveReadOnlyEnabled)
	if !mount.ReadOnly || mount.MountPropagation != nil && *mount.MountPropagation != corev1.MountPropagationNone {
		v.add(field.Forbidden(path, "needs readOnly, and no mountPropagation"))
	}
}

func (v *validator) validateDevicesAreClaims(path *field.Path, devices []corev1.VolumeDevice, volumes []corev1.Volume) {
	for i, device := range devices {
		for j := range volumes {
			if volume := &volumes[j]; volume.Name == device.Name && volume.PersistentVolumeClaim == nil && volume.Ephemeral == nil {
				v.invalid(path.Child("volumeDevices").Index(i).Child("name"), device.Name, "must be a persistentVolumeClaim or ephemeral volume")
			}
		}
	}
}

func backsteps(path string) []string {
	if slices.Contains(strings.Split(path, "/"), "..") {
		return []string{"must not contain '..'"}
	}
	return nil
}

func (v *validator) validateSubPath(path *field.Path, subPath string) {
	if escapes(subPath) {
		v.invalid(path, subPath, "must be a relative path without '..'")
	}
}

func (v *validator) validatePropagation(path *field.Path, mode *corev1.MountPropagationMode, security *corev1.SecurityContext) {
	oneOfIfSet(v, path, mode, corev1.MountPropagationNone, corev1.MountPropagationHostToContainer, corev1.MountPropagationBidirectional)
	if mode != nil && *mode == corev1.MountPropagationBidirectional && !IsPrivileged(security) {
		v.add(field.Forbidden(path, "Bidirectional needs securityContext.privileged"))
	}
}

// escapes reports whether a path could lead out of the directory that it should be below.
func escapes(path string) bool { return strings.HasPrefix(path, "/") || len(backsteps(path)) > 0 }
