package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/internal/jsondoc"
)

// A podGenerator writes random sets and pods as YAML, from the fields that can make the two clash.
type podGenerator struct {
	*rand.Rand
	// envFiles says that the API server knows fileKeyRef.
	envFiles bool
}

func (g podGenerator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// maybe returns one of the choices with a chance in percent, followed by a comma.
func (g podGenerator) maybe(percent int, choices ...string) string {
	if g.IntN(100) >= percent {
		return ""
	}
	return g.oneOf(choices...) + ", "
}

// container returns the fields that the app's containers and sidecars have in common.
func (g podGenerator) container(name string, runs bool) string {
	env := g.maybe(30, `{name: HOST, value: a}`, `{name: HOST, value: b}`) + g.maybe(30, `{name: DIR, value: "$(HOST)/$(TENANT)"}`, `{name: TAGS, value: "$(DIR)"}`)
	if g.envFiles {
		env += g.maybe(4, `{name: F, valueFrom: {fileKeyRef: {volumeName: data, path: p, key: K}}}`)
	}
	fields := fmt.Sprintf(`name: %s, image: "i:1", env: [%s], `, name, env) +
		g.maybe(15, `envFrom: [{configMapRef: {name: settings}}]`) +
		g.maybe(25, `ports: [{name: web, containerPort: 80}]`, `ports: [{containerPort: 81, hostPort: 81}]`, `ports: [{containerPort: 82, hostPort: 81}]`,
			`ports: [{containerPort: 80, protocol: UDP}]`, `ports: [{containerPort: 80, hostIP: 127.0.0.1}]`, `ports: [{name: a, containerPort: 83}, {name: b, containerPort: 83}]`) +
		g.maybe(30, `volumeMounts: [{name: data, mountPath: /data}]`, `volumeMounts: [{name: data, mountPath: /data/, subPathExpr: "$(DIR)"}]`,
			`volumeMounts: [{name: conf, mountPath: /data}]`, `volumeMounts: [{name: disk, mountPath: /disk}]`) +
		g.maybe(10, `volumeDevices: [{name: disk, devicePath: /dev/a}]`, `volumeDevices: [{name: disk, devicePath: /data}]`, `volumeDevices: [{name: data, devicePath: /dev/b}]`) +
		g.maybe(20, `securityContext: {runAsUser: 1}`, `securityContext: {runAsNonRoot: true}`, `securityContext: {procMount: Unmasked}`, `securityContext: {privileged: true}`,
			`securityContext: {windowsOptions: {hostProcess: true}}`, `securityContext: {windowsOptions: {hostProcess: false}}`) +
		g.maybe(12, `resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]`, `resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]`)
	if runs {
		fields += g.maybe(20, `lifecycle: {preStop: {sleep: {seconds: 20}}}`, `lifecycle: {postStart: {sleep: {seconds: 45}}}`, `lifecycle: {stopSignal: SIGQUIT}`,
			`lifecycle: {preStop: {httpGet: {port: web}}}`) + g.maybe(15, `readinessProbe: {tcpSocket: {port: web}}`)
	}
	return fields
}

func (g podGenerator) resources() string {
	return g.maybe(55, `resources: {requests: {cpu: 300m}}`, `resources: {limits: {cpu: 500m, memory: 128Mi}}`, `resources: {requests: {memory: 200Mi}}`,
		`resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: 3, memory: 2Gi}}`, `resources: {limits: {memory: 64Mi, hugepages-2Mi: 4Mi}}`,
		`resources: {requests: {cpu: 100m}, claims: [{name: gpu}]}`)
}

func (g podGenerator) sidecar(name string, init bool) string {
	runs, fields := !init || g.IntN(2) == 0, ""
	if init && runs {
		fields = `restartPolicy: Always, `
	}
	fields += g.container(name, runs) + g.maybe(30, `podInjectPolicy: AfterAppContainer`, `podInjectPolicy: BeforeAppContainer`) +
		g.maybe(40, `shareVolumePolicy: {type: enabled}`) + g.maybe(30, `shareVolumeDevicePolicy: {type: enabled}`) +
		g.maybe(30, `transferEnv: [{sourceContainerName: app, envNames: [DIR, F, TAGS]}]`) +
		g.maybe(25, `upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "idle:1"}`)
	if g.IntN(4) == 0 {
		fields = strings.Replace(fields, `env: [`, `env: [{name: KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT, value: "true"}, `, 1)
	}
	if runs && g.IntN(4) == 0 {
		return "{" + fields + `resourcesPolicy: {resourcesExpr: {limits: {cpu: cpu/4, memory: memory*2}, requests: {cpu: "max(cpu/10, 200m)", memory: memory/8}}}}`
	}
	return "{" + fields + g.resources() + "}"
}

// set returns a set that selects the label layer=value. A pod can get one set of each layer.
func (g podGenerator) set(layer string, value int) string {
	volumes := g.maybe(70, `{name: data, emptyDir: {}}`) + g.maybe(70, `{name: conf, configMap: {name: ours}}`) + g.maybe(70, `{name: disk, persistentVolumeClaim: {claimName: ours}}`)
	return fmt.Sprintf(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: %s-%d},
		spec: {selector: {matchLabels: {%[1]s: "%[2]d"}}, containers: [%s], initContainers: [%s], volumes: [%s]}}`,
		layer, value, g.sidecar(layer, false), g.maybe(35, g.sidecar(layer+"-init", true)), volumes)
}

// pod returns a pod whose labels are the word LABELS. It has a controller, since Graft reads the sets afresh for a pod without one.
func (g podGenerator) pod() string {
	own := func(name, more string, runs bool) string {
		return "{" + more + g.container(name, runs) + g.resources() + "}"
	}
	const mounter = `{name: mounter, image: "i:1", securityContext: {privileged: true}, volumeMounts: [{name: data, mountPath: /m, mountPropagation: Bidirectional}]}`
	containers := g.oneOf(own("app", "", true), own("app", "", true), own("app", "", true), `{name: app, image: "i:1"}`, own(g.oneOf("app", "app", "log"), "", true)) + ", " +
		g.maybe(35, own("api", "", true), mounter, own(g.oneOf("log", "log-init", "log-2"), "", true))
	inits := g.maybe(15, own("native", "restartPolicy: Always, ", true)) + g.maybe(20, own(g.oneOf("setup", "setup", "setup", "log"), "", false))
	volumes := g.maybe(85, `{name: data, emptyDir: {}}`, `{name: data, emptyDir: {}}`, `{name: data, persistentVolumeClaim: {claimName: a}}`) +
		g.maybe(70, `{name: conf, secret: {secretName: a}}`) + g.maybe(80, `{name: disk, persistentVolumeClaim: {claimName: b}}`)
	spec := g.maybe(25, `hostNetwork: true`, `hostNetwork: true`, `hostNetwork: true`, `hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}`, `hostUsers: false`) +
		g.maybe(25, `os: {name: linux}`, `os: {name: linux}`, `os: {name: windows}`) + g.maybe(40, `restartPolicy: Never`, `restartPolicy: OnFailure`) +
		g.maybe(30, `terminationGracePeriodSeconds: 0`, `terminationGracePeriodSeconds: 10`, `terminationGracePeriodSeconds: 60`) +
		g.maybe(70, `resourceClaims: [{name: gpu, resourceClaimName: a}]`) +
		g.maybe(40, `resources: {limits: {cpu: 1, memory: 1Gi}}`, `resources: {limits: {cpu: 4}}`, `resources: {requests: {cpu: 500m, memory: 256Mi}}`,
			`resources: {requests: {memory: 256Mi}, limits: {memory: 4Gi}}`, `resources: {limits: {memory: 2Gi, hugepages-2Mi: 6Mi}}`)
	annotations := g.maybe(20, `resources.graft.dev/log: "limits: {memory: 100Mi}"`, `resources.graft.dev/log: "requests: {cpu: 700m}"`,
		`resources.graft.dev/mesh: "{limits: {cpu: 8}, requests: {cpu: 10m}}"`)
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {LABELS}, annotations: {%s},
			ownerReferences: [{apiVersion: batch/v1, kind: Job, name: web, uid: web, controller: true}]},
		spec: {automountServiceAccountToken: false, %s containers: [%s], initContainers: [%s], volumes: [%s]}}`, annotations, spec, containers, inits, volumes)
}

// TestInjectionLeavesValidPodsValid takes the API server as the judge of 2,000 pairs of a valid pod and one or two sets.
func TestInjectionLeavesValidPodsValid(t *testing.T) {
	t.Parallel()
	const setsPerLayer, pods, pairsPerPod = 60, 250, 8
	g := podGenerator{Rand: rand.New(rand.NewPCG(1, 2))}
	options := cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true}
	if os.Getenv("GRAFT_E2E_KUBERNETES") == "" { // an older release does not start with gates that it lacks
		g.envFiles, options.APIServerFlags = true, []string{"--feature-gates=EnvFiles=true,ContainerStopSignals=true,ContainerRestartRules=true"}
	}
	c := cluster.Start(t, options)
	plain, ranged := c.NewNamespace(), c.NewNamespace()
	ranged.Create(`{apiVersion: v1, kind: LimitRange, metadata: {name: defaults}, spec: {limits: [{type: Container, defaultRequest: {cpu: 150m}}]}}`)
	ranged.Eventually(func() error {
		return cluster.Match(ranged.Admit(sidecarPod("")), `{spec: {containers: [{resources: {requests: {cpu: 150m}}}]}}`)
	})
	if g.envFiles {
		checkGatedRules(t, plain)
	}
	for _, layer := range []string{"log", "mesh"} {
		for n := 0; n < setsPerLayer; {
			_, err := c.API.Create(g.set(layer, n))
			if err == nil {
				n++
			} else if !strings.Contains(err.Error(), "denied the request") {
				t.Fatal(err)
			}
		}
	}

	_, _ = plain.API.Admit(sidecarPod("")) // a pod without a controller makes Graft's cache catch up

	var accepted, refused atomic.Int32
	var workers sync.WaitGroup
	defer workers.Wait()
	slots := make(chan struct{}, 4)
	for valid := 0; valid < pods && !t.Failed(); {
		namespace, pod := []*cluster.Cluster{plain, plain, plain, ranged}[g.IntN(4)], g.pod()
		alone, err := admitPod(namespace, strings.Replace(pod, "LABELS", "", 1))
		if api.Code(err) == http.StatusUnprocessableEntity {
			continue
		} else if err != nil {
			t.Fatalf("%v in %s", err, pod)
		}
		valid++
		for range pairsPerPod {
			labels := g.maybe(25, fmt.Sprintf(`mesh: "%d"`, g.IntN(setsPerLayer))) + fmt.Sprintf(`log: "%d"`, g.IntN(setsPerLayer))
			slots <- struct{}{}
			workers.Go(func() {
				defer func() { <-slots }()
				selected := strings.Replace(pod, "LABELS", labels, 1)
				switch err := checkInjection(namespace, selected, alone); {
				case err == nil:
					accepted.Add(1)
				case errors.Is(err, errRefusedByGraft):
					refused.Add(1)
				default:
					t.Errorf("%v\nin %s", err, selected)
				}
			})
		}
	}
	workers.Wait()
	t.Logf("%d pairs were accepted, and %d refused by Graft", accepted.Load(), refused.Load())
	if accepted.Load() < pods*pairsPerPod*4/10 || refused.Load() < pods*pairsPerPod/10 {
		t.Error("too few pairs ended in one of the two ways")
	}
}

func admitPod(c *cluster.Cluster, body any) (pod corev1.Pod, _ error) {
	reply, err := c.API.Admit(body)
	if err != nil {
		return pod, err
	}
	err = jsondoc.Encode(reply.Object).Value().Decode(&pod)
	return pod, err
}

var errRefusedByGraft = errors.New("refused by Graft, naming a set")

// checkInjection admits a pod that sets select, and compares the result with the same pod alone.
func checkInjection(c *cluster.Cluster, selected string, alone corev1.Pod) error {
	injected, err := admitPod(c, selected)
	if err != nil {
		_, reason, _ := strings.Cut(err.Error(), "denied the request")
		if strings.Contains(reason, `SidecarSet "`) && !strings.Contains(reason, "no chance to inject") {
			return errRefusedByGraft
		}
		return err
	}
	if injected.Annotations["kruise.io/sidecarset-injected-list"] == "" {
		return errors.New("the pod got no sidecar")
	}
	for _, lists := range [][2][]corev1.Container{{alone.Spec.Containers, injected.Spec.Containers}, {alone.Spec.InitContainers, injected.Spec.InitContainers}} {
		if diff := cmp.Diff(appContainers(lists[0]), appContainers(lists[1])); diff != "" {
			return fmt.Errorf("the app's containers changed: %s", diff)
		}
	}
	// Only the limits that were written count: newer API servers derive others from all containers.
	var written corev1.Pod
	if err := yaml.Unmarshal([]byte(selected), &written); err != nil {
		return err
	}
	if written.Spec.Resources != nil {
		for name, limit := range written.Spec.Resources.Limits {
			if !limit.Equal(injected.Spec.Resources.Limits[name]) {
				return fmt.Errorf("the pod's %s limit changed", name)
			}
		}
	}
	meta := metav1.ObjectMeta{Name: injected.Name, Labels: injected.Labels, Annotations: injected.Annotations, OwnerReferences: injected.OwnerReferences}
	again, err := admitPod(c, string(jsondoc.Encode(corev1.Pod{TypeMeta: injected.TypeMeta, ObjectMeta: meta, Spec: injected.Spec})))
	if err != nil {
		return fmt.Errorf("the second time: %w", err)
	}
	if diff := cmp.Diff(injected.Spec, again.Spec) + cmp.Diff(injected.Annotations, again.Annotations); diff != "" {
		return fmt.Errorf("the second time changed the pod: %s", diff)
	}
	return nil
}

// appContainers leaves out the containers that are named like a sidecar, which a sidecar may replace.
func appContainers(all []corev1.Container) (own []corev1.Container) {
	for _, c := range all {
		if !strings.HasPrefix(c.Name, "log") && !strings.HasPrefix(c.Name, "mesh") {
			own = append(own, c)
		}
	}
	return own
}

// checkGatedRules asks the API server about the rules that package podspec is tested with.
func checkGatedRules(t *testing.T, c *cluster.Cluster) {
	text, err := os.ReadFile(cluster.Path(t, "internal/podspec/testdata/gated-rules.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var rules []struct{ Container, Refusal string }
	if err := yaml.Unmarshal(text, &rules); err != nil || len(rules) == 0 {
		t.Fatalf("%d rules: %v", len(rules), err)
	}
	for _, r := range rules {
		_, err := c.API.Admit(`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {os: {name: linux}, containers: [{name: a, image: i, ` + r.Container + `}],
			volumes: [{name: v}, {name: c, configMap: {name: c}}], resourceClaims: [{name: gpu, resourceClaimName: a}]}}`)
		if refused := api.Code(err) == http.StatusUnprocessableEntity; refused != (r.Refusal != "") || !refused && err != nil {
			t.Errorf("%s: Graft says %q, and the API server %v", r.Container, r.Refusal, err)
		}
	}
}
