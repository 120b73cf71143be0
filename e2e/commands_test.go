package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

const commandsSet = `{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: mesh},
  spec: {customVersion: stable, selector: {matchLabels: {app: web}}, containers: [{name: proxy, image: "proxy:1"}]}}`

// commandsTenant may read its own namespace, and nothing else.
const commandsTenant = `
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant}, rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
subjects: [{kind: User, name: tenant}]
`

// A shell runs graft commands, and keeps a transcript for a golden file.
type shell struct {
	*cluster.Cluster
	t          *testing.T
	transcript strings.Builder
}

// changing matches what differs between runs: addresses, dates, the leader's name, and the hashes of pool workloads.
var changing = regexp.MustCompile(`127\.\d+\.\d+\.\d+:\d+|\d{4}-\d\d-\d\d|(?m:(Leader +ok +).*$)|\d+( configurations)`)

// run records a command, its output and its exit status.
func (s *shell) run(line string) {
	stdout, stderr, err := s.TryGraft(strings.Fields(line)...)
	fmt.Fprintf(&s.transcript, "$ graft %s\n%s%s", line, stderr, stdout)
	if err != nil {
		fmt.Fprintf(&s.transcript, "[exit status %d]\n", api.Code(err))
	}
}

// expect requires an exit status, and that the output matches a regular expression.
func (s *shell) expect(status int, want, line string) {
	s.t.Helper()
	stdout, stderr, err := s.TryGraft(strings.Fields(line)...)
	if api.Code(err) != status || !regexp.MustCompile(want).MatchString(stdout+stderr) {
		s.t.Errorf("graft %s: want status %d and %q, got %v\n%s%s", line, status, want, err, stdout, stderr)
	}
}

func (s *shell) addPod(name, app string) {
	s.Create(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %s}}, spec: {nodeName: a, containers: [{name: app, image: "app:1"}]}}`, name, app))
}

// TestCommands runs its steps in order on one cluster. Each starts from what the last one left.
func TestCommands(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	c.SetNode(cluster.Node{Name: "a", Labels: map[string]string{"apps.openyurt.io/nodepool": "north"}})
	c.Create(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
	for _, step := range []struct {
		name string
		run  func(*shell)
	}{
		{"status", showStatus},
		{"history-and-undo", changeAndUndo},
		{"mistakes", makeMistakes},
		{"tenant", askAsTenant},
		{"twins", explainTwins},
		{"daemonset", waitForDaemonSet},
		{"pools", waitForPools},
		{"health", breakHealth},
	} {
		t.Run(step.name, func(t *testing.T) {
			s := &shell{Cluster: c.For(t).In("shop"), t: t}
			step.run(s)
			if s.transcript.Len() > 0 {
				expectGolden(t, "commands-"+step.name, changing.ReplaceAllString(s.transcript.String(), "${1}*${2}"))
			}
		})
	}
}

func showStatus(s *shell) {
	s.addPod("old", "web")
	s.Create(commandsSet)
	s.Expect("sidecarset/mesh", `{status: {missingPods: 1}}`)
	s.addPod("web-0", "web")
	s.addPod("web-1", "web")
	s.Expect("sidecarset/mesh", `{status: {updatedReadyPods: 2, conditions: {$has: [{type: Ready, status: "True"}]}}}`)
	s.run("status")
	s.run("status sidecarset/mesh")
	s.run("status sidecarsets -n default")
	s.run("-n shop status sidecarset mesh --state missing -o json")
	s.run("status sidecarset/mesh --state updated,held -oname")
	s.run("rollout status sidecarset/mesh")

	dir := s.t.TempDir()
	if err := os.Symlink(cluster.Binary(s.t), filepath.Join(dir, "kubectl-graft")); err != nil {
		s.t.Fatal(err)
	}
	plugin := exec.CommandContext(s.t.Context(), filepath.Join(s.KubectlDir(), "kubectl"), "graft", "status", "-o", "json")
	plugin.Env = append(s.Environ(), "PATH="+dir)
	out, err := plugin.Output()
	var overview struct{ Health, Objects []api.Object }
	if err != nil || json.Unmarshal(out, &overview) != nil || len(overview.Health) < 6 || len(overview.Objects) != 1 {
		s.t.Errorf("kubectl graft status: %v\n%s", err, out)
	}
}

func changeAndUndo(s *shell) {
	const set = "sidecarset/mesh"
	settled := func() {
		s.t.Helper()
		s.Expect(set, fmt.Sprintf(`{status: {observedGeneration: %d}}`, s.Get(set).Int("metadata.generation")))
	}
	s.run("set image sidecarset/mesh proxy=proxy:2 --dry-run")
	s.run("set image sidecarset/mesh proxy=proxy:2 --dry-run=client")
	s.run("rollout pause sidecarset/mesh --dry-run=server")
	s.Expect(set, `{metadata: {generation: 1}}`)

	s.Patch(set, `{spec: {customVersion: next, containers: [{name: proxy, image: "proxy:2"}], imagePullSecrets: [{name: key}],
  updateStrategy: {partition: 1, maxUnavailable: 2}}}`)
	s.expect(0, `successfully rolled out.*\n(.*\n)?Passed over pod/web-\d in shop: kept back by updateStrategy.partition`, "rollout status sidecarset/mesh --timeout 90s")
	s.expect(0, `^pod/web-\d\n$`, "status sidecarset/mesh --state outdated -o name")
	s.run("rollout history sidecarset/mesh")

	s.run("rollout pause sidecarset/mesh")
	s.run("rollout pause sidecarset/mesh")
	s.run("rollout undo sidecarset/mesh")
	s.Expect(set, `{spec: {customVersion: stable, containers: [{image: "proxy:1"}], imagePullSecrets: null,
  updateStrategy: {partition: 1, maxUnavailable: 2, paused: true}}}`)
	s.Patch(set, `{spec: {updateStrategy: {partition: 0}}}`)
	settled()
	s.expect(1, `timed out waiting for sidecarset/mesh: .*paused`, "rollout status sidecarset/mesh --timeout 1s")
	s.run("rollout resume sidecarset/mesh")
	s.expect(0, "successfully rolled out", "rollout status sidecarset/mesh --timeout 90s")
	s.run("rollout history sidecarset/mesh")
	s.run("rollout undo sidecarset/mesh --to-revision 3")

	// The stored status says Complete, but it is about the generation before.
	s.Graft.Freeze()
	defer s.Graft.Thaw()
	s.Patch(set+"/status", `{status: {conditions: [{type: Ready, status: "True", reason: Complete, message: old,
  observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}]}}`)
	s.expect(0, `^Waiting for sidecarset/mesh: Graft has not seen`, "rollout status sidecarset/mesh --watch=false")
}

func makeMistakes(s *shell) {
	before := s.Get("sidecarset/mesh").Int("metadata.generation")
	s.run("set image sidecarset/mesh proxy=proxy:3 prxy=proxy:3")
	s.run("set image sidecarset/absent proxy=proxy:3")
	s.run("set image deployment/web app=app:2")
	s.run("set image sidecarset/mesh proxy=proxy:3 --as tenant")
	s.run("rollout undo sidecarset/mesh --to-revision 9")
	s.run("rollout resume sidecarset/mesh")
	s.run("rollout status ds/absent -n shop")
	s.run("rollout status sidecarset/mesh --as tenant")
	s.run("status pod/web-0")
	s.expect(1, `^graft: cannot use the cluster at https://127.*refused\n$`, "status --kubeconfig "+s.WriteKubeconfig("https://"+s.FreeAddress(), "none"))
	s.Expect("sidecarset/mesh", fmt.Sprintf(`{metadata: {generation: %d}}`, before))
}

func askAsTenant(s *shell) {
	s.Apply(commandsTenant)
	s.Eventually(func() error { _, _, err := s.TryKubectl("", "get", "pods", "--as", "tenant"); return err })
	s.expect(0, `(?s)Replicas +unknown.*sidecarset/mesh +2 injected +cannot tell`, "status -n shop --as tenant")
	s.expect(0, `shop +pod/web-0 +mesh-\w+ +injected +runs proxy=proxy:1`, "status sidecarset/mesh -n shop --as tenant")
	s.expect(0, `yes  sidecarset/mesh: has injected revision mesh-\w+ \(proxy=proxy:1\)\n  \?    sidecarset: cannot tell: not allowed to list sidecarsets`,
		"explain pod/web-0 -n shop --as tenant")
}

func explainTwins(s *shell) {
	s.Create(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: hot}, spec: {selector: {matchLabels: {app: hot}},
  containers: [{name: envoy, image: "envoy:1", upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "empty:1"}}]}}`)
	s.Expect("sidecarset/hot", `{status: {observedGeneration: 1}}`)
	s.addPod("hot", "hot")
	s.Expect("sidecarset/hot", `{status: {updatedReadyPods: 1}}`)
	s.expect(0, "image updated", "set image sidecarset/hot *=envoy:2")
	s.expect(0, "successfully rolled out", "rollout status sidecarset/hot --timeout 90s")
	s.expect(0, `has injected the latest revision \S+ \(envoy-1=empty:1 \(idle\), envoy-2=envoy:2 \(working\)\)`, "explain pod/hot -n shop")
}

func waitForDaemonSet(s *shell) {
	s.SetNode(cluster.Node{Name: "edge"})
	s.Create(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, annotations: {apps.openyurt.io/update-strategy: AdvancedRollingUpdate}},
  spec: {updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: agent}},
    template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: "agent:1"}]}}}}`)
	s.Expect("daemonset/agent", `{status: {numberReady: 2}}`)
	s.SetNode(cluster.Node{Name: "edge", NotReady: true})
	s.Kubectl("set", "image", "daemonset/agent", "agent=agent:broken")
	s.Expect("pod?labelSelector=app=agent&fieldSelector=spec.nodeName=a", `{spec: {containers: [{image: "agent:broken"}]}}`)
	s.expect(1, `timed out waiting for daemonset/agent: .*pod agent-\w+`, "rollout status ds/agent -n shop --timeout 1s")
	s.Kubectl("set", "image", "daemonset/agent", "agent=agent:2")
	s.expect(0, `successfully rolled out.*\nPassed over node/edge: `, "rollout status ds/agent -n shop --timeout 90s")
	s.expect(0, `node/a +\w+ +updated.*\nnode/edge +\w+ +held`, "status ds/agent -n shop")
}

func waitForPools(s *shell) {
	s.Create(`{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: north}, spec: {type: Edge}}`)
	const app = `{apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, metadata: {name: till}, spec: {pools: [north], workload: {workloadTemplate: {
  deploymentTemplate: {spec: {selector: {matchLabels: {app: till}}, template: {metadata: {labels: {app: till}}, spec: {containers: [{name: till, image: %q}]}}}}}}}}`
	s.Apply(fmt.Sprintf(app, "till:broken"))
	s.Expect("pod?labelSelector=app=till", `{status: {phase: Running}}`)
	s.expect(1, `timed out waiting for yurtappset/till: pool north: .*; pod shop/till-north-\S+ is not ready`, "rollout status yas/till -n shop --timeout 1s")
	s.Apply(fmt.Sprintf(app, "till:1"))
	s.expect(0, "successfully rolled out", "rollout status yas/till -n shop --timeout 90s")
	s.Expect("deployment?labelSelector=apps.openyurt.io/pool-name", `{spec: {template: {spec: {containers: [{image: "till:1"}]}}}, status: {readyReplicas: 1}}`)

	s.Create(`{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: main}}`)
	s.Create(`{apiVersion: apps.kruise.io/v1beta1, kind: PersistentPodState, metadata: {name: db},
  spec: {targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}, requiredPersistentTopology: {keys: [zone]}}}`)
	s.expect(0, `^daemonset/agent\njaeger/main\npersistentpodstate/db\nsidecarset/hot\nsidecarset/mesh\nyurtappset/till\n$`, "status -o name")
	s.expect(0, `nodepool/north +\S+ +updated`, "status yas/till -n shop")
}

func breakHealth(s *shell) {
	s.Patch("validatingwebhookconfiguration/graft-guard", `[{op: add, path: /webhooks/0/failurePolicy, value: Ignore}]`)
	s.Create(upstreamConfiguration("Mutating", "kruise", "Ignore", kruiseHooks...))
	s.In(cluster.SystemNamespace).Delete("configmap/graft-feature-pools")
	s.Graft.Stop()
	s.expect(0, `(?s)Leader +problem +no replica leads.*Failing open problem +graft-guard.*Upstream +problem +.*OpenKruise.*yurtappset/till.*pools is not installed`, "status")
}
