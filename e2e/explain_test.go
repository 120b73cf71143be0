package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/cluster"
)

const explainedRights = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: read}
rules: [{apiGroups: ["", apps, batch, policy, apps.kruise.io, apps.openyurt.io, jaegertracing.io, opentelemetry.io], resources: ["*"], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: read}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read}
subjects: [{kind: ServiceAccount, name: reader, namespace: %[1]s}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: read}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read}
subjects: [{kind: ServiceAccount, name: tenant, namespace: %[1]s}]
`

const explainedSet = `
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: proxy}
spec:
  selector: {matchLabels: {app: web}}
  containers: [{name: proxy, image: "proxy:1"}]
`

const explainedWorkloads = `
{apiVersion: v1, kind: Pod, metadata: {name: web-0, labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: db-0, labels: {app: db}}, spec: {containers: [{name: app, image: "app:1"}]}}
---
{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: main}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {sidecar.jaegertracing.io/inject: "true"}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: "app:1", env: [{name: OLD, value: "1"}]}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, annotations: {apps.openyurt.io/update-strategy: AdvancedRollingUpdate}}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: app, image: "agent:1"}]}
`

const explainedPools = `
{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: shop-41}, spec: {type: Edge}}
---
{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: shop-42}, spec: {type: Edge}}
---
apiVersion: apps.openyurt.io/v1beta1
kind: YurtAppSet
metadata: {name: till}
spec:
  pools: [shop-41, shop-42]
  workload:
    workloadTemplate:
      deploymentTemplate:
        spec:
          selector: {matchLabels: {app: till}}
          template:
            metadata: {labels: {app: till}}
            spec: {containers: [{name: till, image: "till:1"}]}
`

const explainedOverrider = `
apiVersion: apps.openyurt.io/v1alpha1
kind: YurtAppOverrider
metadata: {name: till}
subject: {kind: YurtAppSet, name: till}
entries:
  - pools: ["*"]
    patches: [{operation: add, path: /spec/template/spec/containers/0/env/-, value: {name: SHOP, value: "{{nodepool}}"}}]
`

// contextIn copies a kubeconfig, giving its context a namespace.
func contextIn(t *testing.T, c *cluster.Cluster, kubeconfig, namespace string) string {
	t.Helper()
	content, err := os.ReadFile(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	path := c.WriteFile("kubeconfig-"+rand.Text(), content)
	c.In("").Kubectl("--kubeconfig", path, "config", "set-context", "--current", "--namespace", namespace)
	return path
}

// expectSaid retries a command until it succeeds and each phrase is on its standard output or error.
func expectSaid(t *testing.T, c *cluster.Cluster, kubeconfig string, args []string, phrases ...string) {
	t.Helper()
	c.For(t).Eventually(func() error {
		stdout, stderr, err := runGraft(t, []string{"KUBECONFIG=" + kubeconfig}, append([]string{"explain"}, args...)...)
		for _, phrase := range phrases {
			if text, unwanted := strings.CutPrefix(phrase, "!"); err == nil && strings.Contains(stdout+stderr, text) == unwanted {
				err = fmt.Errorf("want %q", phrase)
			}
		}
		if err != nil {
			return fmt.Errorf("explain %s: %w\n%s%s", args, err, stdout, stderr)
		}
		return nil
	})
}

func TestExplainOnALiveCluster(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{NoControllers: true}).NewNamespace()
	ns := c.Namespace()
	c.Apply(fmt.Sprintf(explainedRights, ns))
	c.Apply(explainedSet)
	c.Expect("sidecarset/proxy", `{status: {latestRevision: {$not: null}}}`)
	c.Apply(explainedWorkloads)
	c.Expect("pod/web-0", `{spec: {containers: [{name: proxy}, {name: app}]}}`)
	c.Expect("deployment/web", `{spec: {template: {spec: {containers: [{name: app}, {name: jaeger-agent}]}}}}`)
	bare := c.WriteKubeconfig(c.Server, c.Token(ns, "reader"))
	reader := contextIn(t, c, bare, ns)
	file := func(text string) []string { return []string{"-f", c.WriteFile(rand.Text()+".yaml", []byte(text))} }

	t.Run("objects", func(t *testing.T) {
		expectSaid(t, c, bare, []string{"pod/web-0", "-n", ns}, "yes  sidecarset/proxy", "proxy:1", "!Warning")
		expectSaid(t, c, reader, []string{"po", "db-0"}, "no   sidecarset/proxy", "app=web")
		expectSaid(t, c, reader, []string{"deployments.apps/web"}, "yes  jaeger/main", "a new pod", "yes  sidecarset/proxy", "!would be")
		expectSaid(t, c, reader, []string{"sidecarset/proxy"}, "yes  sidecarset/proxy", "of 1 pod", "!would be")
		expectSaid(t, c, reader, []string{"ds/agent"}, "AdvancedRollingUpdate")
		if _, stderr, err := runGraft(t, nil, "explain", "pod/gone", "--kubeconfig", reader); err == nil || !strings.Contains(stderr, "pod/gone in "+ns+" was not found") {
			t.Errorf("a missing pod gave %v: %s", err, stderr)
		}
	})

	t.Run("files over the cluster", func(t *testing.T) {
		expectSaid(t, c, reader, file(strings.Replace(explainedSet, "proxy:1", "proxy:2", 1)),
			"sidecarset/proxy: would be changed", "-  - image: proxy:1", "+  - image: proxy:2", ": would be created", "0 of 1 pod")
		expectSaid(t, c, reader, file(strings.Replace(explainedWorkloads, `, env: [{name: OLD, value: "1"}]`, "", 1)),
			"deployment/web in "+ns+": would be changed", "- name: OLD", "pod/web-0 in "+ns+": unchanged")
		expectSaid(t, c, reader, file(`{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: main}, spec: {agent: {image: "agent:9"}}}`),
			"deployment/web in "+ns+": would be changed", "image: agent:9", "!daemonset/agent")

		// Only an update is refused for this.
		hot := strings.Replace(explainedSet, `"proxy:1"`, `"proxy:1", upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "empty:1"}`, 1)
		if _, stderr, err := runGraft(t, nil, append([]string{"explain", "--kubeconfig", reader}, file(hot)...)...); err == nil || !strings.Contains(stderr, "upgradeType") {
			t.Errorf("a change of upgradeType gave %v: %s", err, stderr)
		}
		expectSaid(t, c, reader, append(file(hot), "--local"), "yes  sidecarset/proxy")
	})

	t.Run("pools over the cluster", func(t *testing.T) {
		c.For(t).Apply(explainedPools + "---" + explainedOverrider)
		c.For(t).ExpectCount("deployment?labelSelector=apps.openyurt.io/pool-name", 2, `{spec: {template: {spec: {containers: [{env: [{name: SHOP}]}]}}}}`)
		expectSaid(t, c, reader, []string{"yas/till"}, "yes  nodepool/shop-41", "entries[0]", "!would be")
		narrower := strings.NewReplacer(`"*"`, "shop-41", "SHOP", "STORE").Replace(explainedOverrider)
		expectSaid(t, c, reader, file(narrower), "deployment/till-shop-41-", "-        - name: SHOP", "+        - name: STORE", "deployment/till-shop-42-")
		expectSaid(t, c, reader, file(strings.Replace(explainedPools, "[shop-41, shop-42]", "[shop-41]", 1)), "would be deleted")
	})

	t.Run("rights in one namespace", func(t *testing.T) {
		tenant := contextIn(t, c, c.WriteKubeconfig(c.Server, c.Token(ns, "tenant")), ns)
		expectSaid(t, c, tenant, []string{"deployment/web"},
			"yes  jaeger/main", "not allowed to read", "sidecarsets.apps.kruise.io", "only in namespace "+ns, "!not installed")
	})

	t.Run("as a kubectl plugin, with a credential plugin", func(t *testing.T) {
		dir := t.TempDir()
		if err := os.Symlink(cluster.Binary(t), filepath.Join(dir, "kubectl-graft")); err != nil {
			t.Fatal(err)
		}
		credential := fmt.Sprintf(`{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":%q}}`, c.Token(ns, "reader"))
		config := contextIn(t, c, bare, "elsewhere")
		c.In("").Kubectl("--kubeconfig", config, "config", "set-credentials", "login", "--exec-command=cat",
			"--exec-arg="+c.WriteFile("credential.json", []byte(credential)), "--exec-api-version=client.authentication.k8s.io/v1", "--exec-interactive-mode=Never")
		c.In("").Kubectl("--kubeconfig", config, "config", "set-context", "login", "--cluster=e2e", "--user=login", "--namespace="+ns)

		cmd := exec.CommandContext(t.Context(), filepath.Join(c.KubectlDir(), "kubectl"), "graft", "explain", "pod/web-0", "--context", "login")
		cmd.Env = append(c.Environ(), "KUBECONFIG="+config, "PATH="+dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "yes  sidecarset/proxy") {
			t.Errorf("kubectl graft explain: %v\n%s", err, out)
		}
	})

	t.Run("a feature that is not installed", func(t *testing.T) {
		c.For(t).In(cluster.SystemNamespace).Delete("configmap/graft-feature-daemonset")
		expectSaid(t, c, reader, []string{"ds/agent"}, "not installed in graft-system: daemonset;")
	})
}

// Before a switch, the cluster holds what upstream left, and nothing of Graft's runs.
func TestExplainBeforeASwitch(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.CRDsOnly, NoControllers: true, NoGraft: true})
	explained := map[string]bool{}
	for _, file := range []string{"kruise.yaml", "openyurt.yaml", "jaeger-operator.yaml"} {
		for _, obj := range c.Replay(cluster.Path(t, "e2e", "testdata", "takeover", file)) {
			args := []string{refOf(obj), "-n", obj.Namespace(), "--system-namespace", "kruise-system"}
			switch kind := obj.Str("kind"); {
			case kind == "SidecarSet":
				expectSaid(t, c, c.Kubeconfig, args, "the pinned revision", "not installed in kruise-system: sidecarset", "!would be created")
			case kind == "YurtAppSet", kind == "YurtAppDaemon", kind == "Deployment" && file == "jaeger-operator.yaml":
				expectSaid(t, c, c.Kubeconfig, args, "no pod restarts", "!replaces its pods", "!would be created", "!would be deleted")
			default:
				continue
			}
			explained[obj.Str("kind")] = true
		}
	}
	if len(explained) != 4 {
		t.Errorf("explained only %v", explained)
	}
}
