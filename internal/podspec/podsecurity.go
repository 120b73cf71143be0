package podspec

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// EnforceLabel is the namespace label that sets the Pod Security level.
const EnforceLabel = "pod-security.kubernetes.io/enforce"

// The Pod Security levels that refuse some pods.
const (
	Baseline   = "baseline"
	Restricted = "restricted"
)

var (
	baselineCapabilities = []corev1.Capability{
		"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
		"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
	}
	baselineSELinuxTypes = []string{"", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"}
	restrictedVolumes    = []string{
		"configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret",
	}
)

// SecurityViolations lists what gets every pod with these containers refused at
// a Pod Security level. A volume counts only if one of the containers uses it.
// runAsNonRoot and seccompProfile may be missing, because the pod can set them.
func SecurityViolations(containers []corev1.Container, volumes []corev1.Volume, level string) []string {
	var found []string
	used := map[string]bool{}
	for _, c := range containers {
		context := c.SecurityContext
		if context == nil {
			context = &corev1.SecurityContext{}
		}
		own := slices.Concat(baselineViolations(context), hostViolations(&c), capabilityViolations(context.Capabilities, level))
		if level == Restricted {
			own = append(own, restrictedViolations(context)...)
		}
		for _, violation := range own {
			found = append(found, fmt.Sprintf("%q %s", c.Name, violation))
		}
		for _, mount := range c.VolumeMounts {
			used[mount.Name] = true
		}
		for _, device := range c.VolumeDevices {
			used[device.Name] = true
		}
	}
	for _, volume := range volumes {
		for source := range jsondoc.Encode(volume.VolumeSource).Value().Members() {
			if used[volume.Name] && (source == "hostPath" || level == Restricted && !slices.Contains(restrictedVolumes, source)) {
				found = append(found, fmt.Sprintf("volume %q is of type %s", volume.Name, source))
			}
		}
	}
	return found
}

// violations collects the findings whose condition holds.
type violations []string

func (f *violations) add(holds bool, finding string) {
	if holds {
		*f = append(*f, finding)
	}
}

func is[T comparable](field *T, value T) bool { return field != nil && *field == value }

func baselineViolations(c *corev1.SecurityContext) (f violations) {
	f.add(is(c.Privileged, true), "is privileged")
	f.add(c.WindowsOptions != nil && is(c.WindowsOptions.HostProcess, true), "is a hostProcess")
	f.add(is(c.ProcMount, corev1.UnmaskedProcMount), "has an unmasked procMount")
	f.add(c.SeccompProfile != nil && c.SeccompProfile.Type == corev1.SeccompProfileTypeUnconfined, "has an unconfined seccompProfile")
	f.add(c.AppArmorProfile != nil && c.AppArmorProfile.Type == corev1.AppArmorProfileTypeUnconfined, "has an unconfined appArmorProfile")
	if o := c.SELinuxOptions; o != nil {
		f.add(o.User != "" || o.Role != "" || !slices.Contains(baselineSELinuxTypes, o.Type), "has custom seLinuxOptions")
	}
	return f
}

func hostViolations(c *corev1.Container) (f violations) {
	f.add(slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 }), "uses a hostPort")
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			f.add(probe.HTTPGet != nil && probe.HTTPGet.Host != "" || probe.TCPSocket != nil && probe.TCPSocket.Host != "", "probes another host")
		}
	}
	return slices.Compact(f)
}

func capabilityViolations(c *corev1.Capabilities, level string) (f violations) {
	if c == nil {
		c = &corev1.Capabilities{}
	}
	for _, added := range c.Add {
		allowed := added == "NET_BIND_SERVICE" || level == Baseline && slices.Contains(baselineCapabilities, added)
		f.add(!allowed, fmt.Sprintf("adds %q to its capabilities", added))
	}
	f.add(level == Restricted && !slices.Contains(c.Drop, "ALL"), "does not drop ALL capabilities")
	return f
}

func restrictedViolations(c *corev1.SecurityContext) (f violations) {
	f.add(!is(c.AllowPrivilegeEscalation, false), "lacks allowPrivilegeEscalation: false")
	f.add(is(c.RunAsNonRoot, false) || is(c.RunAsUser, 0), "may run as root")
	return f
}
