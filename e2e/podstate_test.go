package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

func TestPersistentPodState(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.CRDsOnly, Replay: "testdata/takeover/kruise.yaml", NoGraft: true, NoControllers: true})
	// Another Kubernetes version hashes the template differently, and would replace the pod by itself.
	c.In("case-60c2a1").Patch("statefulset/db", `{spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}`)
	c.StartControllers()
	unchecked := c.NewNamespace()
	podStateStoreUnchecked(unchecked)
	// OpenKruise's manager sets this at run time, and it outlives the manager.
	c.Patch("customresourcedefinition/persistentpodstates.apps.kruise.io", `{spec: {conversion: {strategy: Webhook,
		webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: kruise-system, name: absent}}}}}}`)
	c.Install(cluster.Features("persistentpodstate")...)
	leader := c.StartGraft()
	c.SetNode(cluster.Node{Name: "home", Labels: map[string]string{"site": "home"}})

	// In order: the last ends with no Graft.
	t.Run("takeover", func(t *testing.T) { podStateTakeover(t, c.For(t).In("case-60c2a1")) })
	t.Run("objects that got past the validator", func(t *testing.T) { podStateUnchecked(unchecked.For(t)) })
	t.Run("a Kruise StatefulSet", func(t *testing.T) { podStateKruiseKind(c.For(t).NewNamespace()) })
	t.Run("a listed kind", func(t *testing.T) { podStateListedKind(t, c.For(t).NewNamespace(), leader) })
	t.Run("no pods are followed without a rule", func(t *testing.T) {
		c.For(t).Kubectl("delete", "herds.example.com,persistentpodstates", "--all", "--all-namespaces", "--ignore-not-found")
		c.For(t).Eventually(followsPodsAndNodes(leader, false))
	})
	t.Run("large objects", func(t *testing.T) { podStateLarge(t, c.For(t).NewNamespace()) })
	t.Run("the leader is frozen, then killed", func(t *testing.T) { podStateFailover(t, c.For(t).NewNamespace(), leader) })
	t.Run("Graft is dead", func(t *testing.T) { podStateGraftDead(t, c.For(t).NewNamespace(), leader) })
}

func podStateObject(name, apiVersion, kind, workload, rest string) string {
	return fmt.Sprintf(`{apiVersion: apps.kruise.io/v1beta1, kind: PersistentPodState, metadata: {name: %s},
		spec: {targetRef: {apiVersion: %s, kind: %s, name: %s}, requiredPersistentTopology: {keys: [kubernetes.io/hostname]}, %s}}`,
		name, apiVersion, kind, workload, rest)
}

func podStateSet(replicas int) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db},
		spec: {replicas: %d, serviceName: db, selector: {matchLabels: {app: db}},
			template: {metadata: {labels: {app: db}}, spec: {nodeSelector: {site: home}, containers: [{name: main, image: "db:1"}]}}}}`, replicas)
}

func podStatePod(owner api.Object, ordinal int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod,
		metadata: {name: %s-%d, ownerReferences: [{apiVersion: %s, kind: %s, name: %[1]s, uid: %[5]q, controller: true}]},
		spec: {nodeSelector: {site: home}, containers: [{name: main, image: "db:1"}]}}`,
		owner.Name(), ordinal, owner.Str("apiVersion"), owner.Str("kind"), owner.UID())
}

const podStatePinned = "{spec: {nodeSelector: {kubernetes.io/hostname: home}}}"

// podStateExpect waits for the reason of an object's condition, and for exactly these records.
func podStateExpect(c *cluster.Cluster, name, reason string, pods ...string) {
	records := "null"
	if len(pods) > 0 {
		const record = ": {nodeName: home, nodeTopologyLabels: {kubernetes.io/hostname: home}}"
		records = "{$exactly: {" + strings.Join(pods, record+", ") + record + "}}"
	}
	c.Expect("persistentpodstate/"+name, fmt.Sprintf("{status: {conditions: [{reason: %s}], podStates: %s}}", reason, records))
}

func podStateTakeover(t *testing.T, c *cluster.Cluster) {
	const record = "podStates: {$exactly: {db-0: {nodeName: a-60c2a1, " +
		"nodeTopologyLabels: {kubernetes.io/hostname: a-60c2a1, topology.kubernetes.io/zone: east}}}}"
	c.Expect("persistentpodstate/db-state", fmt.Sprintf("{status: {workloadUID: %q, %s}}", c.Get("statefulset/db").UID(), record))
	old := c.Get("pod/db-0")
	if old.Str("status.startTime") != "2026-12-25T10:18:12Z" {
		t.Errorf("the pod was restarted: %s", old)
	}
	c.Delete("pod/db-0")
	c.Expect("pod/db-0", fmt.Sprintf(`{metadata: {uid: {$not: %q}, annotations: {kruise.io/injected-persistent-pod-state: db-state}},
		spec: {nodeSelector: {$exactly: %s}, affinity: {$exactly: %s}}}`, old.UID(), old.Map("spec.nodeSelector"), old.Map("spec.affinity")))
}

// podStateStoreUnchecked stores, before there is a webhook, what a race or a looser CRD lets in.
func podStateStoreUnchecked(c *cluster.Cluster) {
	c.Create(podStateObject("first", "apps/v1", "StatefulSet", "db", "preferredPersistentTopology: [{weight: 200, preference: {keys: [kubernetes.io/hostname]}}]"))
	c.Create(podStateObject("second", "apps/v1", "StatefulSet", "db", ""))
	c.Patch("customresourcedefinition/persistentpodstates.apps.kruise.io", `[{op: replace,
		path: /spec/versions/1/schema/openAPIV3Schema/properties/spec/properties/persistentPodStateRetentionPolicy, value: {type: integer}}]`)
	c.Eventually(func() error {
		_, err := c.API.Create(podStateObject("odd", "apps/v1", "StatefulSet", "absent", "persistentPodStateRetentionPolicy: 3"))
		return err
	})
	c.Patch("persistentpodstate/odd/status", "{status: {podStates: {absent-0: {nodeName: home, nodeTopologyLabels: {kubernetes.io/hostname: home}}}}}")
}

func podStateUnchecked(c *cluster.Cluster) {
	set := c.Create(podStateSet(1))
	podStateExpect(c, "first", "Recording", "db-0")
	podStateExpect(c, "second", "Duplicate")
	podStateExpect(c, "odd", "Unreadable", "absent-0")
	c.Expect("event?fieldSelector=reason=Duplicate", "{involvedObject: {name: second}, message: {$regex: first}}")
	c.Expect("event?fieldSelector=reason=Unreadable", "{involvedObject: {name: odd}, message: {$regex: RetentionPolicy}}")

	old := c.Get("pod/db-0")
	c.Delete("pod/db-0")
	c.Expect("pod/db-0", fmt.Sprintf(`{metadata: {uid: {$not: %q}, annotations: {kruise.io/injected-persistent-pod-state: first}},
		spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100}]}}}}`, old.UID()))
	c.Patch("persistentpodstate/first", "{spec: {persistentPodStateRetentionPolicy: WhenDeleted}}") // the stored weight is no obstacle

	c.Delete("persistentpodstate/first")
	podStateExpect(c, "second", "Recording", "db-0")
	c.Expect("persistentpodstate/second", fmt.Sprintf("{status: {workloadUID: %q}}", set.UID()))
}

func podStateDefineKind(c *cluster.Cluster, group, version, kind string) {
	c.Create(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[4]ss.%[1]s},
		spec: {group: %[1]s, scope: Namespaced, names: {kind: %[3]s, plural: %[4]ss}, versions: [{name: %[2]s, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, version, kind, strings.ToLower(kind)))
	c.AwaitCRDs()
}

func podStateKruiseKind(c *cluster.Cluster) {
	const apiVersion = "apps.kruise.io/v1beta1"
	c.Create(podStateObject("db", apiVersion, "StatefulSet", "db", ""))
	podStateExpect(c, "db", "KindUnavailable")

	podStateDefineKind(c, "apps.kruise.io", "v1beta1", "StatefulSet")
	set := c.Create("{apiVersion: " + apiVersion + ", kind: StatefulSet, metadata: {name: db}, spec: {replicas: 1, reserveOrdinals: [0]}}")
	c.Create(podStatePod(set, 0))
	c.Create(podStatePod(set, 1))
	podStateExpect(c, "db", "Recording", "db-0", "db-1")
	c.Delete("pod")
	c.ExpectGone("pod")
	podStateExpect(c, "db", "Recording", "db-1")
	c.Delete("customresourcedefinition/statefulsets.apps.kruise.io")
	c.ExpectGone("customresourcedefinition/statefulsets.apps.kruise.io")
}

func podStateListedKind(t *testing.T, c *cluster.Cluster, graft *cluster.Replica) {
	list := func(text string) {
		c.In(cluster.SystemNamespace).Apply(fmt.Sprintf(
			"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kruise-configuration}\ndata: {PPS_Watch_Custom_Workload_WhiteList: %q}", text))
	}
	object := podStateObject("cows", "example.com/v1", "Herd", "cows", "")
	if _, err := c.API.Create(object); !strings.Contains(fmt.Sprint(err), "targetRef") {
		t.Fatalf("a kind that is not listed: got %v", err)
	}
	list(`{"workloads":[{"group":"example.com","version":"v1","kind":"Herd"}]}`)
	c.Eventually(func() error { _, err := c.API.Create(object); return err })
	c.Patch("persistentpodstate/cows/status", "{status: {podStates: {cows-1: {nodeName: home, nodeTopologyLabels: {kubernetes.io/hostname: home}}}}}")

	// The kind is missing, then forbidden.
	podStateExpect(c, "cows", "KindUnavailable", "cows-1")
	podStateDefineKind(c, "example.com", "v1", "Herd")
	herd := c.Create("{apiVersion: example.com/v1, kind: Herd, metadata: {name: cows}, spec: {replicas: 2}}")
	c.Eventually(func() error {
		if !strings.Contains(graft.Log(), "herds.example.com is forbidden") {
			return errors.New("the log does not name the missing right")
		}
		return graft.Ready()
	})
	podStateExpect(c, "cows", "KindUnavailable", "cows-1")

	c.Kubectl("create", "clusterrole", "graft-herds", "--verb=get,list,watch", "--resource=herds.example.com")
	c.Kubectl("create", "clusterrolebinding", "graft-herds", "--clusterrole=graft-herds", "--serviceaccount=graft-system:graft")
	c.Create(podStatePod(herd, 0))
	podStateExpect(c, "cows", "Recording", "cows-0", "cows-1")

	list("{not JSON")
	c.Create(`{apiVersion: example.com/v1, kind: Herd, spec: {replicas: 1}, metadata: {name: goats,
		annotations: {kruise.io/auto-generate-persistent-pod-state: "true", kruise.io/required-persistent-topology: site}}}`)
	podStateExpect(c, "goats", "Recording")
	if err := cluster.Match(c.Admit(podStatePod(herd, 1)), podStatePinned); err != nil {
		t.Error(err)
	}

	list("{}")
	podStateExpect(c, "cows", "UnsupportedKind", "cows-0", "cows-1")
}

// podStateLarge has a workload and records that are too large for the cache, and then for etcd.
func podStateLarge(t *testing.T, c *cluster.Cluster) {
	const replicas = 8
	c.Create(podStateObject("db", "apps/v1", "StatefulSet", "db", "persistentPodAnnotations: [{key: state}]"))
	c.Patch("persistentpodstate/db", `{metadata: {annotations: {graft.dev/restore-annotations: "true"}}}`)
	c.Create(strings.Replace(podStateSet(replicas), "nodeSelector: {site: home}", "nodeSelector: {site: home}, affinity: {nodeAffinity: "+
		"{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: site, operator: In, values: [home"+
		strings.Repeat(", elsewhere", 500)+"]}]}]}}}", 1))
	c.Expect("statefulset/db", fmt.Sprintf("{status: {readyReplicas: %d}}", replicas))
	state := strings.Repeat("x", 200<<10)
	annotate := func(ordinal int) {
		c.Patch(fmt.Sprint("pod/db-", ordinal), api.Object{"metadata": api.Object{"annotations": api.Object{"state": state}}})
	}
	annotate(0)
	c.Expect("persistentpodstate/db", "{status: {conditions: [{reason: Recording}], podStates: {db-0: {annotations: {state: {$not: null}}}}}}")
	old := c.Get("pod/db-0")
	c.Delete("pod/db-0")
	pod := c.Expect("pod/db-0", fmt.Sprintf("{metadata: {uid: {$not: %q}}}", old.UID()))[0]
	if err := cluster.Match(pod, podStatePinned); err != nil || pod.Str("metadata.annotations.state") != state {
		t.Errorf("the new pod lacks its placement (%v) or its annotation", err)
	}

	for ordinal := range replicas {
		annotate(ordinal)
	}
	c.Expect("persistentpodstate/db", `{status: {conditions: [{status: "False", reason: TooLarge}], podStates: {db-7: {nodeName: home}}}}`)
	c.Patch("persistentpodstate/db", "{spec: {persistentPodAnnotations: null}}")
	c.Expect("persistentpodstate/db", `{status: {conditions: [{status: "True"}]}}`)
	c.Delete("statefulset/db")
	podStateExpect(c, "db", "WorkloadNotFound")
}

func podStateFailover(t *testing.T, c *cluster.Cluster, first *cluster.Replica) {
	c.Create(podStateObject("db", "apps/v1", "StatefulSet", "db", ""))
	c.Create(podStateSet(2))
	podStateExpect(c, "db", "Recording", "db-0", "db-1")
	second := c.StartGraft()
	c.Eventually(followsPodsAndNodes(first, true))
	c.Eventually(followsPodsAndNodes(second, false))
	most := 0
	stop := c.Watch("persistentpodstate", func(e api.Event) {
		records := len(e.Object.Map("status.podStates"))
		if most = max(most, records); records < most {
			t.Errorf("a record was lost: %s", e.Object)
		}
	})
	// grow rolls every pod and adds one, so records are without their pods while the leader changes.
	grow := func(replicas int, fault func()) {
		image := fmt.Sprint("db:", replicas)
		c.Patch("statefulset/db", fmt.Sprintf("{spec: {template: {spec: {containers: [{name: main, image: %q}]}}}}", image))
		fault()
		c.Patch("statefulset/db", fmt.Sprintf("{spec: {replicas: %d}}", replicas))
		c.Within(2*time.Minute, func() error {
			if err := cluster.Match(c.Get("statefulset/db"), fmt.Sprintf("{status: {updatedReplicas: %d, readyReplicas: %[1]d}}", replicas)); err != nil {
				return err
			}
			return cluster.Match(c.Get("persistentpodstate/db"), fmt.Sprintf("{status: {podStates: {db-%d: {nodeName: home}}}}", replicas-1))
		})
		for ordinal := range replicas - 1 {
			c.Expect(fmt.Sprint("pod/db-", ordinal), podStatePinned)
		}
	}
	grow(3, first.Freeze)
	first.Thaw() // its cache has two replicas, and db-2 is not among them
	first.AwaitReady()
	c.Eventually(func() error {
		const records = "graft_podstate_records"
		if stale, current := first.Metrics().Sum(records), second.Metrics().Sum(records); stale != current || current == 0 {
			return fmt.Errorf("the thawed replica knows %v of %v records", stale, current)
		}
		return nil
	})
	grow(4, second.Kill)
	podStateExpect(c, "db", "Recording", "db-0", "db-1", "db-2", "db-3")
	stop()
}

func podStateGraftDead(t *testing.T, c *cluster.Cluster, last *cluster.Replica) {
	set := c.Create(podStateSet(0))
	c.Patch("statefulset/db", `{metadata: {annotations: {kruise.io/auto-generate-persistent-pod-state: "true", kruise.io/required-persistent-topology: site}}}`)
	podStateExpect(c, "db", "Recording")
	c.Eventually(func() error {
		if !strings.Contains(c.Get("validatingwebhookconfiguration/graft-guard").String(), c.Namespace()) {
			return errors.New("the guard does not know the workload yet")
		}
		return nil
	})
	c.AwaitWebhookConfigurations()
	last.Kill()

	if _, err := c.API.Admit(podStatePod(set, 0)); !strings.Contains(fmt.Sprint(err), "graft.dev") {
		t.Errorf("a pod of the workload: got %v", err)
	}
	if _, err := c.API.Patch("persistentpodstate/db", "{spec: {persistentPodStateRetentionPolicy: WhenDeleted}}"); !strings.Contains(fmt.Sprint(err), "graft.dev") {
		t.Errorf("an update: got %v", err)
	}
	c.Kubectl("delete", "statefulset.apps/db", "--cascade=orphan", "--timeout=2m")
	c.Kubectl("delete", "persistentpodstate/db", "--cascade=foreground", "--timeout=2m")
}
