package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/tools"
)

const daemonSetNodes, daemonSetBudget = 10, 2

func TestDaemonSet(t *testing.T) {
	t.Parallel()
	options := cluster.Options{Deploy: cluster.Features("daemonset")}
	hasImageVolumes := apiServerHasGate(t, "ImageVolume")
	if hasImageVolumes {
		options.APIServerFlags = []string{"--feature-gates=ImageVolume=true"}
	}
	c := cluster.Start(t, options)
	for i := range daemonSetNodes {
		c.SetNode(cluster.Node{Name: fmt.Sprint("edge-", i)})
	}
	c.Graft = daemonSetFollowsPods(c.NewNamespace()) // a subtest would take its replicas with it
	// In order: the last leaves another leader.
	t.Run("OTA writes only on change", func(t *testing.T) { daemonSetOTAWrites(t, c.For(t).NewNamespace()) })
	t.Run("another writer removes the condition", func(t *testing.T) { daemonSetConditionUndone(c.For(t).NewNamespace()) })
	t.Run("a pre-pull of a large template", func(t *testing.T) { daemonSetLargePrePull(c.For(t).NewNamespace(), hasImageVolumes) })
	t.Run("a refused delete", func(t *testing.T) { daemonSetRefusedDelete(c.For(t).NewNamespace()) })
	t.Run("the leader is frozen, then killed", func(t *testing.T) { daemonSetFailover(t, c.For(t).NewNamespace()) })
}

func apiServerHasGate(t *testing.T, gate string) bool {
	programs, err := tools.ControlPlane()
	if err != nil {
		t.Fatal(err)
	}
	help, err := tools.Run("", programs["kube-apiserver"], "--help")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Contains(help, gate+"=true|false")
}

func daemonSetCreate(c *cluster.Cluster, strategy string, minReadySeconds int) {
	c.Create(fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet,
		metadata: {name: agent, annotations: {apps.openyurt.io/update-strategy: %s, apps.openyurt.io/max-unavailable: "%d"}},
		spec: {updateStrategy: {type: OnDelete}, minReadySeconds: %d, selector: {matchLabels: {app: agent}},
			template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: "agent:1"}]}}}}`,
		strategy, daemonSetBudget, minReadySeconds))
	c.Expect("daemonset/agent", fmt.Sprintf("{status: {numberAvailable: %d}}", daemonSetNodes))
}

func daemonSetPublish(c *cluster.Cluster, image string) {
	c.Patch("daemonset/agent", fmt.Sprintf(`[{op: replace, path: /spec/template/spec/containers/0/image, value: %q}]`, image))
}

func daemonSetExpectGauge(c *cluster.Cluster, name, label string, want float64) {
	c.Eventually(func() error {
		if got := c.Graft.Metrics().Select(name, fmt.Sprintf("namespace=%q", c.Namespace()), label); len(got) != 1 || got.Sum(name) != want {
			return fmt.Errorf("%s{%s} is %v, want %v", name, label, got, want)
		}
		return nil
	})
}

func daemonSetExpectEvent(c *cluster.Cluster, reason, message string) {
	c.Expect("event?fieldSelector=reason="+reason, fmt.Sprintf("{message: {$regex: %q}}", message))
}

// followsPodsAndNodes returns a check that a replica watches both, or neither.
func followsPodsAndNodes(r *cluster.Replica, want bool) func() error {
	return func() error {
		for _, resource := range []string{"pods", "nodes"} {
			if got := len(r.Metrics().Select("graft_cache_synced", fmt.Sprintf("resource=%q", resource))) > 0; got != want {
				return fmt.Errorf("the replica follows %s: %t, want %t", resource, got, want)
			}
		}
		return nil
	}
}

// daemonSetFollowsPods replaces the leader, and returns the new one.
func daemonSetFollowsPods(c *cluster.Cluster) *cluster.Replica {
	const marked, unmarked = "{status: {conditions: {$has: [{type: PodNeedUpgrade}]}}}", "{status: {conditions: {$not: {$has: [{type: PodNeedUpgrade}]}}}}"
	setStrategy := func(value string) {
		c.Patch("daemonset/agent", "{metadata: {annotations: {apps.openyurt.io/update-strategy: "+value+"}}}")
	}
	c.Stays(time.Second, followsPodsAndNodes(c.Graft, false))
	daemonSetCreate(c, "OTA", 0)
	c.ExpectCount("pod", daemonSetNodes, marked)
	setStrategy("null")
	c.ExpectCount("pod", daemonSetNodes, unmarked)
	c.Eventually(followsPodsAndNodes(c.Graft, false))

	setStrategy("OTA")
	c.ExpectCount("pod", daemonSetNodes, marked)
	c.Eventually(followsPodsAndNodes(c.Graft, true))
	follower := c.StartGraft()
	c.Eventually(followsPodsAndNodes(follower, false))
	follower.Stop()

	// The DaemonSet leaves the strategy while there is no leader.
	c.Graft.Stop()
	setStrategy("null")
	leader := c.StartGraft()
	c.ExpectCount("pod", daemonSetNodes, unmarked)
	c.Eventually(followsPodsAndNodes(leader, false))
	c.Delete("daemonset/agent")
	return leader
}

func daemonSetOTAWrites(t *testing.T, c *cluster.Cluster) {
	daemonSetCreate(c, "OTA", 0)
	c.ExpectCount("pod", daemonSetNodes, `{status: {conditions: {$has: [{type: PodNeedUpgrade, status: "False"}]}}}`)
	c.ExpectRest(time.Second)

	tally := c.Tally()
	daemonSetPublish(c, "agent:2")
	c.ExpectCount("pod", daemonSetNodes, `{status: {conditions: {$has: [{type: PodNeedUpgrade, status: "True"}]}}}`)
	daemonSetExpectGauge(c, "graft_daemonset_nodes", `state="outdated"`, daemonSetNodes)
	daemonSetExpectGauge(c, "graft_daemonset_rollout_stalled", `daemonset="agent"`, 0)
	c.ExpectRest(time.Second)
	if writes := tally.Writes(); writes["patch pods/status"] != daemonSetNodes || writes["delete pods"] != 0 {
		t.Errorf("flagging %d pods took %v", daemonSetNodes, writes)
	}

	c.Patch("daemonset/agent", "{metadata: {annotations: {apps.openyurt.io/update-strategy: OTB}}}")
	daemonSetExpectGauge(c, "graft_daemonset_misconfigured", `daemonset="agent"`, 1)
	c.Delete("daemonset/agent")
	c.Eventually(func() error {
		for series := range c.Graft.Metrics() {
			if strings.HasPrefix(series, "graft_daemonset_") && strings.Contains(series, c.Namespace()) {
				return fmt.Errorf("%s outlives its DaemonSet", series)
			}
		}
		return nil
	})
}

func daemonSetConditionUndone(c *cluster.Cluster) {
	daemonSetCreate(c, "OTA", 0)
	const marked = `{spec: {nodeName: edge-0}, status: {conditions: {$has: [{type: PodNeedUpgrade}]}}}`
	stop := c.Watch("pod", func(e api.Event) {
		if cluster.Match(e.Object, marked) == nil {
			// If this fails, the event below does not come.
			_, _ = c.API.Do(http.MethodPatch, "pod/"+e.Object.Name()+"/status", api.StrategicPatch,
				"{status: {conditions: [{type: PodNeedUpgrade, $patch: delete}]}}")
		}
	})
	daemonSetExpectEvent(c, "FailedUpdate", "edge-0: another writer keeps undoing")
	c.ExpectRest(2 * time.Second)
	stop()
	c.Delete("daemonset/agent")
}

// daemonSetLargePrePull has more tolerations than the cache keeps, and an image volume where Kubernetes has those.
func daemonSetLargePrePull(c *cluster.Cluster, hasImageVolumes bool) {
	daemonSetCreate(c, "OTA", 0)
	tolerations := make([]string, 300)
	for i := range tolerations {
		tolerations[i] = fmt.Sprintf("{key: example.com/taint-%d, operator: Exists}", i)
	}
	volumes, mounts, wantVolumes := "null", "null", "null"
	if hasImageVolumes {
		volumes, wantVolumes = `[{name: model, image: {reference: "model:2"}}]`, `[{image: {reference: "model:2"}}]`
		mounts = "[{name: model, mountPath: /model}]"
	}
	c.Patch("daemonset/agent", fmt.Sprintf(`{spec: {template: {spec: {tolerations: [%s], volumes: %s,
		containers: [{name: main, image: "agent:2", volumeMounts: %s}]}}}}`, strings.Join(tolerations, ","), volumes, mounts))
	pod := c.Expect("pod?fieldSelector=spec.nodeName=edge-0", `{status: {conditions: {$has: [{type: PodNeedUpgrade, status: "True"}]}}}`)[0]
	hash := c.Expect("controllerrevision?labelSelector=controller-revision-hash!="+pod.Str("metadata.labels.controller-revision-hash"), "{}")[0].
		Str("metadata.labels.controller-revision-hash")
	c.Patch("pod/"+pod.Name()+"/status", fmt.Sprintf(
		`[{op: add, path: /status/conditions/-, value: {type: PodImageReady, status: "False", message: "controllerrevision: %s"}}]`, hash))
	c.Expect("job", fmt.Sprintf("{spec: {template: {spec: {volumes: %s, tolerations: {$has: [{key: example.com/taint-299}]}}}}}", wantVolumes))
	c.Expect("pod/"+pod.Name(), `{status: {conditions: {$has: [{type: PodImageReady, status: "True"}]}}}`)
	c.Delete("daemonset/agent")
}

func daemonSetRefusedDelete(c *cluster.Cluster) {
	daemonSetCreate(c, "Auto", 0)
	c.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: protect}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [DELETE]}]}
  validations: [{expression: "!(oldObject.spec.nodeName in ['edge-0', 'edge-1'])", message: protected}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: protect}
spec: {policyName: protect, validationActions: [Deny]}
`)
	protected := c.List("pod?fieldSelector=spec.nodeName=edge-0")[0].Name()
	c.Eventually(func() error {
		if _, _, err := c.TryKubectl("", "delete", "pod", protected, "--dry-run=server"); !strings.Contains(fmt.Sprint(err), "protected") {
			return fmt.Errorf("the policy does not act yet: %w", err)
		}
		return nil
	})
	daemonSetPublish(c, "agent:2")
	daemonSetExpectEvent(c, "FailedDelete", "protected")
	daemonSetExpectGauge(c, "graft_daemonset_nodes", `state="updated"`, daemonSetNodes-2)
	c.Delete("validatingadmissionpolicybinding/protect")
	c.ExpectCount("pod", daemonSetNodes, `{spec: {containers: [{image: "agent:2"}]}}`)
}

// A daemonSetObserver follows, pod event by pod event, which nodes have a Ready pod.
type daemonSetObserver struct {
	mu       sync.Mutex
	serving  map[string]string // the image, by the pod's name
	mostDown int
}

func (o *daemonSetObserver) see(e api.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if e.Type != "DELETED" && cluster.Match(e.Object, `{metadata: {deletionTimestamp: null}, status: {conditions: {$has: [{type: Ready, status: "True"}]}}}`) == nil {
		o.serving[e.Object.Name()] = e.Object.Str("spec.containers.0.image")
	} else {
		delete(o.serving, e.Object.Name())
		o.mostDown = max(o.mostDown, daemonSetNodes-len(o.serving))
	}
}

func (o *daemonSetObserver) count(image string) (n int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, served := range o.serving {
		if served == image {
			n++
		}
	}
	return n
}

func daemonSetFailover(t *testing.T, c *cluster.Cluster) {
	daemonSetCreate(c, "AdvancedRollingUpdate", 1)
	first, second := c.Graft, c.StartGraft()
	observer := &daemonSetObserver{serving: map[string]string{}}
	stop := c.Watch("pod", observer.see)
	await := func(image string, count int) {
		c.Within(2*time.Minute, func() error {
			if got := observer.count(image); got < count {
				return fmt.Errorf("%d nodes serve %s, want %d", got, image, count)
			}
			return nil
		})
	}
	// interrupt strikes when the leader has spent the budget, and its pods are still terminating.
	interrupt := func(from, image string, fault func()) {
		c.Kubelet.Pause()
		defer c.Kubelet.Resume()
		daemonSetPublish(c, image)
		c.Eventually(func() error {
			if got := observer.count(from); got > daemonSetNodes-daemonSetBudget {
				return fmt.Errorf("%d nodes still serve %s", got, from)
			}
			return nil
		})
		fault()
	}

	interrupt("agent:1", "agent:2", first.Freeze)
	await("agent:2", 2*daemonSetBudget)
	first.Thaw() // with a stale cache, in the middle of its successor's work
	await("agent:2", daemonSetNodes)

	interrupt("agent:2", "agent:3", second.Kill)
	await("agent:3", daemonSetNodes)

	stop()
	if observer.mostDown != daemonSetBudget {
		t.Errorf("up to %d nodes were down at once, with a budget of %d", observer.mostDown, daemonSetBudget)
	}
}
