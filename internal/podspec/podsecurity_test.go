package podspec

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestSecurityViolations(t *testing.T) {
	const tight = "allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}"
	for _, tc := range []struct{ level, container, want string }{
		{Baseline, "", ""},
		{Baseline, "securityContext: {privileged: false, runAsUser: 0, capabilities: {add: [CHOWN]}}", ""},
		{Baseline, "securityContext: {privileged: true, capabilities: {add: [SYS_ADMIN]}}", `"c" is privileged; "c" adds "SYS_ADMIN" to its capabilities`},
		{Baseline, "securityContext: {procMount: Unmasked, seLinuxOptions: {type: spc_t}}", `"c" has an unmasked procMount; "c" has custom seLinuxOptions`},
		{Baseline, "securityContext: {seccompProfile: {type: Unconfined}, appArmorProfile: {type: Unconfined}}", `"c" has an unconfined seccompProfile; "c" has an unconfined appArmorProfile`},
		{Baseline, "securityContext: {windowsOptions: {hostProcess: true}}", `"c" is a hostProcess`},
		{Baseline, "ports: [{containerPort: 1, hostPort: 1}], livenessProbe: {tcpSocket: {host: h, port: 1}}", `"c" uses a hostPort; "c" probes another host`},
		{Baseline, "volumeMounts: [{name: host, mountPath: /h}, {name: share, mountPath: /s}]", `volume "host" is of type hostPath`},
		{Restricted, "securityContext: {" + tight + "}", ""},
		{Restricted, "", `"c" does not drop ALL capabilities; "c" lacks allowPrivilegeEscalation: false`},
		{Restricted, "securityContext: {runAsUser: 0, " + strings.Replace(tight, "NET_BIND_SERVICE", "CHOWN", 1) + "}", `"c" adds "CHOWN" to its capabilities; "c" may run as root`},
		{Restricted, "securityContext: {" + tight + "}, volumeMounts: [{name: share, mountPath: /s}]", `volume "share" is of type nfs`},
	} {
		var pod corev1.PodSpec
		text := "initContainers: [{name: c, image: i, " + tc.container + "}], volumes: [{name: host, hostPath: {path: /}}, {name: share, nfs: {server: s, path: /}}]"
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &pod); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(SecurityViolations(pod.InitContainers, pod.Volumes, tc.level), "; "); got != tc.want {
			t.Errorf("%s, %s:\n got %s\nwant %s", tc.level, tc.container, got, tc.want)
		}
	}
}
