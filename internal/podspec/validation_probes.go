package podspec

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const onlyIfNative = "an init container can have this only with restartPolicy Always"

func (v *validator) validateProbes(path *field.Path, container *corev1.Container, runsOnce bool) {
	probes := map[string]*corev1.Probe{
		"livenessProbe": container.LivenessProbe, "readinessProbe": container.ReadinessProbe, "startupProbe": container.StartupProbe,
	}
	for _, name := range slices.Sorted(maps.Keys(probes)) {
		switch probe, at := probes[name], path.Child(name); {
		case probe == nil:
		case runsOnce:
			v.add(field.Forbidden(at, onlyIfNative))
		default:
			v.validateProbe(at, probe)
			if probe == container.ReadinessProbe && probe.TerminationGracePeriodSeconds != nil {
				v.add(field.Forbidden(at.Child("terminationGracePeriodSeconds"), "a readiness probe ends no container"))
			}
			if probe != container.ReadinessProbe && probe.SuccessThreshold > 1 {
				v.invalid(at.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
			}
		}
	}
}

func (v *validator) validateProbe(path *field.Path, probe *corev1.Probe) {
	v.exactlyOne(path, probe.ProbeHandler, "of exec, httpGet, tcpSocket and grpc")
	v.validateActions(path, probe.Exec, probe.HTTPGet, probe.TCPSocket)
	if probe.GRPC != nil {
		v.validatePort(path.Child("grpc", "port"), intstr.FromInt32(probe.GRPC.Port))
	}
	v.notNegative(path.Child("initialDelaySeconds"), probe.InitialDelaySeconds)
	v.notNegative(path.Child("timeoutSeconds"), probe.TimeoutSeconds)
	v.notNegative(path.Child("periodSeconds"), probe.PeriodSeconds)
	v.notNegative(path.Child("successThreshold"), probe.SuccessThreshold)
	v.notNegative(path.Child("failureThreshold"), probe.FailureThreshold)
	if grace := probe.TerminationGracePeriodSeconds; grace != nil && *grace <= 0 {
		v.invalid(path.Child("terminationGracePeriodSeconds"), *grace, "must be greater than 0")
	}
}

func (v *validator) notNegative(path *field.Path, n int32) {
	if n < 0 {
		v.invalid(path, n, "must not be negative")
	}
}

func (v *validator) validateLifecycle(path *field.Path, lifecycle *corev1.Lifecycle, runsOnce bool) {
	if lifecycle == nil {
		return
	}
	if runsOnce {
		v.add(field.Forbidden(path, onlyIfNative))
	}
	v.validateHook(path.Child("postStart"), lifecycle.PostStart)
	v.validateHook(path.Child("preStop"), lifecycle.PreStop)
	if signal := lifecycle.StopSignal; signal != nil && !signals.MatchString(string(*signal)) {
		v.invalid(path.Child("stopSignal"), *signal, "must be the name of a signal, such as SIGTERM or SIGQUIT")
	}
}

// signals matches the constants of corev1.Signal.
var signals = regexp.MustCompile(`^SIG(ABRT|ALRM|BUS|CHLD|CLD|CONT|FPE|HUP|ILL|INT|IO|IOT|KILL|PIPE|POLL|PROF|PWR|QUIT|SEGV|STKFLT|STOP|SYS|TERM|TRAP|` +
	`TSTP|TTIN|TTOU|URG|USR[12]|VTALRM|WINCH|XCPU|XFSZ|RTMIN(\+([1-9]|1[0-5]))?|RTMAX(-([1-9]|1[0-4]))?)$`)

func (v *validator) validateHook(path *field.Path, hook *corev1.LifecycleHandler) {
	if hook == nil {
		return
	}
	v.exactlyOne(path, hook, "of exec, httpGet and sleep")
	v.validateActions(path, hook.Exec, hook.HTTPGet, hook.TCPSocket)
	if hook.Sleep != nil && hook.Sleep.Seconds < 0 {
		v.invalid(path.Child("sleep", "seconds"), hook.Sleep.Seconds, "must not be negative")
	}
}

func (v *validator) validateActions(path *field.Path, exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) {
	if exec != nil && len(exec.Command) == 0 {
		v.add(field.Required(path.Child("exec", "command"), ""))
	}
	if get != nil {
		v.validatePort(path.Child("httpGet", "port"), get.Port)
		oneOf(v, path.Child("httpGet", "scheme"), get.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
		for i, header := range get.HTTPHeaders {
			v.invalid(path.Child("httpGet", "httpHeaders").Index(i).Child("name"), header.Name, validation.IsHTTPHeaderName(header.Name)...)
		}
	}
	if socket != nil {
		v.validatePort(path.Child("tcpSocket", "port"), socket.Port)
	}
}

func (v *validator) validatePort(path *field.Path, port intstr.IntOrString) {
	if port.Type == intstr.String {
		v.invalid(path, port.StrVal, validation.IsValidPortName(port.StrVal)...)
	} else {
		v.invalid(path, port.IntVal, validation.IsValidPortNum(int(port.IntVal))...)
	}
}
