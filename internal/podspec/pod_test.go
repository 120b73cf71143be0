package podspec

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/jsondoc"
)

// A podCase gives YAML fields of a sidecar, of the app behind it and of their pod, and a phrase of the one expected message.
type podCase struct {
	sidecar, app, pod string
	init              bool
	want              string
}

func (c podCase) build(t *testing.T) (Pod, Container) {
	t.Helper()
	sidecar, app := "{name: sidecar, "+c.sidecar+"}", "{name: app, "+c.app+"}"
	text := fmt.Sprintf("{containers: [%s, %s], %s}", sidecar, app, c.pod)
	if c.init {
		text = fmt.Sprintf("{initContainers: [%s], containers: [%s], %s}", sidecar, app, c.pod)
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	pod := Pod{Spec: jsondoc.Raw(data).Value()}
	pod.Sidecars = []Container{pod.Find("sidecar", c.init)}
	return pod, pod.Sidecars[0]
}

func testPodCases(t *testing.T, check func(Pod, Container) []string, cases []podCase) {
	t.Helper()
	for _, c := range cases {
		got := strings.Join(check(c.build(t)), "\n")
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestCheckSidecar(t *testing.T) {
	const (
		device   = `volumeDevices: [{name: v}]`
		fromFile = `env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v}}}]`
		claim    = `volumes: [{name: v, persistentVolumeClaim: {}}]`
		windows  = `os: {name: windows}`
		process  = `securityContext: {windowsOptions: {hostProcess: true}}`
		ordinary = `securityContext: {windowsOptions: {hostProcess: false}}`
		port     = `ports: [{containerPort: 80}]`
		onHost   = `ports: [{containerPort: 80, hostPort: 81}]`
		network  = `hostNetwork: true`
	)
	manyMounts := `volumeMounts: [` + strings.Repeat(`{name: v}, `, 40)
	testPodCases(t, Pod.CheckSidecar, []podCase{
		{},
		{pod: `initContainers: [{name: sidecar}]`, want: "initContainers"},
		{sidecar: `volumeMounts: [{name: v}]`, want: `volume "v" in volumeMounts`},
		{sidecar: manyMounts + `]`, pod: claim},
		{sidecar: manyMounts + `{name: w}]`, pod: claim, want: `volume "w"`},
		{sidecar: device, want: "no such volume"},
		{sidecar: device, pod: claim},
		{sidecar: device, pod: `volumes: [{name: v, ephemeral: {}}]`},
		{sidecar: device, pod: `volumes: [{name: v, emptyDir: {}}]`, want: "block device"},
		{sidecar: device, pod: claim + `, hostUsers: false`, want: "hostUsers"},
		{sidecar: fromFile, want: "in fileKeyRef"},
		{sidecar: fromFile, pod: `volumes: [{name: v, emptyDir: {}}]`},
		{sidecar: fromFile, pod: claim, want: "emptyDir"},
		{sidecar: `resources: {claims: [{name: gpu}]}`, want: `claim "gpu"`},
		{sidecar: `resources: {claims: [{name: gpu}]}`, pod: `resourceClaims: [{name: gpu}]`},
		{sidecar: `securityContext: {runAsUser: 0}`, pod: windows, want: "runAsUser"},
		{sidecar: `securityContext: {runAsNonRoot: true, windowsOptions: {}}, lifecycle: {stopSignal: SIGTERM}`, pod: windows},
		{sidecar: `lifecycle: {stopSignal: SIGQUIT}`, pod: windows, want: "SIGQUIT"},
		{sidecar: `securityContext: {windowsOptions: {}}`, pod: `os: {name: linux}`, want: "Linux"},
		{app: process, want: "set it to true"},
		{sidecar: process, want: "set it to false"},
		{sidecar: process, app: process},
		{pod: process},
		{sidecar: ordinary, pod: process, want: "set it to true"},
		{sidecar: `securityContext: {procMount: Unmasked}`, want: "procMount"},
		{sidecar: `securityContext: {procMount: Unmasked}`, pod: `hostUsers: false`},
		{sidecar: port, app: port},
		{sidecar: port, app: port, pod: network, want: `80/TCP, which container "app"`},
		{sidecar: port, app: port, pod: network, init: true},
		{sidecar: port, app: `ports: [{containerPort: 80, protocol: UDP}, {containerPort: 80, hostIP: 10.0.0.1}]`, pod: network},
		{sidecar: `ports: [{containerPort: 80}, {containerPort: 80}]`, pod: network, init: true, want: `container "sidecar"`},
		{sidecar: onHost, app: onHost, want: "81/TCP"},
		{sidecar: onHost, pod: network, want: "hostNetwork"},
		{sidecar: `resources: {requests: {cpu: 1}}`, app: `resources: {limits: {cpu: 1}}`, pod: `resources: {limits: {cpu: 2}}`},
		{sidecar: `resources: {requests: {cpu: 1}}`, app: `resources: {limits: {cpu: 2}}`, pod: `resources: {limits: {cpu: 2}}`, want: "total to 3"},
		{sidecar: `resources: {requests: {cpu: 1}, limits: {cpu: 3}}`, pod: `resources: {limits: {cpu: 2}}`, want: "cpu limit of 3"},
		{sidecar: `resources: {limits: {hugepages-2Mi: 4Mi}}`, pod: `resources: {limits: {hugepages-2Mi: 2Mi}}`, want: "hugepages-2Mi"},
		{app: `resources: {limits: {cpu: 3}}`, pod: `resources: {limits: {cpu: 2}}`},
	})
}

func TestPortWarnings(t *testing.T) {
	const web, native = `ports: [{name: web}]`, `restartPolicy: Always, `
	testPodCases(t, Pod.PortWarnings, []podCase{
		{sidecar: web, app: web, want: `as container "app" does`},
		{sidecar: web, app: `ports: [{name: web, protocol: UDP}, {name: api}]`},
		{sidecar: `ports: [{containerPort: 1}]`, app: `ports: [{containerPort: 1}]`},
		{sidecar: native + web, app: web, init: true},
		{sidecar: web, pod: `initContainers: [{name: own, ` + native + web + `}]`, want: `container "own"`},
		{sidecar: web, pod: `initContainers: [{name: own, ` + web + `}]`},
	})
}

func TestResourceWarnings(t *testing.T) {
	const guaranteed, burstable = `resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 1000m}}`, `resources: {requests: {cpu: 1, memory: 1Gi}}`
	testPodCases(t, func(p Pod, c Container) []string { return p.ResourceWarnings(c, nil) }, []podCase{
		{},
		{sidecar: guaranteed, app: guaranteed},
		{sidecar: burstable, app: guaranteed, want: "Guaranteed"},
		{app: guaranteed, init: true, want: "Guaranteed"},
		{sidecar: burstable, app: guaranteed, pod: `initContainers: [{name: own}]`},
		{app: guaranteed, pod: `resources: {limits: {cpu: 2}}`},
		{sidecar: `resources: {limits: {cpu: 1}}`, app: burstable, pod: `initContainers: [{name: own}]`, want: "no memory request"},
		{app: burstable, pod: `initContainers: [{name: own, restartPolicy: Always}]`},
		{app: burstable, init: true},
	})
	pod, sidecar := podCase{app: guaranteed}.build(t)
	if got := pod.ResourceWarnings(sidecar, jsondoc.Raw(`{"kubernetes.io/limit-ranger":"set"}`).Value()); got != nil {
		t.Errorf("under a LimitRange: %q", got)
	}
}

func TestTotalRequest(t *testing.T) {
	const native, plain = `{restartPolicy: Always, resources: {requests: {cpu: 2}}}`, `{resources: {limits: {cpu: 4}}}`
	for inits, want := range map[string]string{"": "1", native: "3", plain: "4", native + "," + plain: "6", plain + "," + native: "4"} {
		pod, _ := podCase{app: `resources: {requests: {cpu: 1}}`, pod: `initContainers: [` + inits + `]`}.build(t)
		if got := pod.TotalRequest("cpu"); got.String() != want {
			t.Errorf("%s: got %s, want %s", inits, &got, want)
		}
	}
}
