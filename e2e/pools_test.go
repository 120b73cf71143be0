package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

var poolsKinds = []string{"deployment", "statefulset"}

func poolsNodePool(name, chain string) string {
	return fmt.Sprintf(`{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: %s, labels: {chain: %s}}}`, name, chain)
}

func poolsTemplate(kind, image string) string {
	return fmt.Sprintf(`{%sTemplate: {metadata: {labels: {app: till}}, spec: {selector: {matchLabels: {app: till}},
	  template: {metadata: {labels: {app: till}}, spec: {containers: [{name: app, image: %q}]}}}}}`, strings.Replace(kind, "set", "Set", 1), image)
}

func poolsAppSet(kind, chain string) string {
	return fmt.Sprintf(`{apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, metadata: {name: till},
	  spec: {nodepoolSelector: {matchLabels: {chain: %s}}, workload: {workloadTemplate: %s}}}`, chain, poolsTemplate(kind, "till:1"))
}

func poolsDaemon(kind, chain string) string {
	return fmt.Sprintf(`{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppDaemon, metadata: {name: till},
	  spec: {selector: {matchLabels: {app: till}}, nodepoolSelector: {matchLabels: {chain: %s}}, workloadTemplate: %s}}`, chain, poolsTemplate(kind, "till:1"))
}

func poolsOverrider(subjectKind, entries string) string {
	return fmt.Sprintf(`{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppOverrider, metadata: {name: local},
	  subject: {kind: %s, name: till}, entries: %s}`, subjectKind, entries)
}

func poolsNewImage(kind, image string) string {
	return `{spec: {workload: {workloadTemplate: ` + poolsTemplate(kind, image) + `}}}`
}

func poolsRunning(image string) string {
	return fmt.Sprintf(`{spec: {template: {spec: {containers: {$has: [{name: app, image: %q}]}}}}}`, image)
}

// poolsStamp is a workload as OpenYurt's controller writes it, under a random name.
func poolsStamp(kind, pool string, owner api.Object, revision, image string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %[1]s,
	  metadata: {generateName: till-%[2]s-, annotations: {apps.openyurt.io/ref-nodepool: %[2]s},
	    labels: {app: till, apps.openyurt.io/pool-name: %[2]s, apps.openyurt.io/controller-revision-hash: %[3]s},
	    ownerReferences: [{apiVersion: apps.openyurt.io/v1alpha1, kind: %[5]s, name: till, uid: %[6]q, controller: true}]},
	  spec: {replicas: 1, selector: {matchLabels: {app: till, apps.openyurt.io/pool-name: %[2]s}}, template: {
	    metadata: {labels: {app: till, apps.openyurt.io/pool-name: %[2]s, apps.openyurt.io/controller-revision-hash: %[3]s}},
	    spec: {nodeSelector: {apps.openyurt.io/nodepool: %[2]s}, containers: [{name: app, image: %[4]q}]}}}}`,
		map[string]string{"deployment": "Deployment", "statefulset": "StatefulSet"}[kind], pool, revision, image, owner.Str("kind"), owner.UID())
}

// TestPools shares one control plane among the tests that need no controllers.
func TestPools(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{
		NoControllers:  true,
		APIServerFlags: []string{"--enable-admission-plugins=OwnerReferencesPermissionEnforcement"},
	})
	c.Create(poolsNodePool("north", "two"))
	c.Create(poolsNodePool("south", "two"))
	run := func(name string, test func(*testing.T, *cluster.Cluster)) {
		poolsEnsureGraft(c)
		t.Run(name, func(t *testing.T) { test(t, c.For(t).NewNamespace()) })
	}
	run("rights", func(t *testing.T, c *cluster.Cluster) { poolsRights(t, c, false) })
	run("a workload that lost its label is not made twice", poolsLostLabel)
	run("tracing and pools share a workload", poolsWithTracing)
	run("the second way to install wins", poolsBothInstalled)
	run("while Graft is down", poolsWhileDown)
	run("undecodable objects", poolsUndecodable)
	run("a leader that is killed or frozen", poolsFailover)
}

func poolsLostLabel(_ *testing.T, c *cluster.Cluster) {
	for _, kind := range poolsKinds {
		c := c.NewNamespace()
		c.Create(poolsNodePool("late-"+kind, "none"))
		set := c.Create(poolsAppSet(kind, "late-"+kind))
		c.Expect("yurtappset/till", `{status: {totalWorkloads: 0}}`)
		stray, _ := api.Parse(poolsStamp(kind, "late-"+kind, set, "theirs", "till:1"))
		delete(stray.Map("metadata.labels"), "apps.openyurt.io/pool-name")
		stray = c.Create(stray)
		c.Patch("nodepool/late-"+kind, `{metadata: {labels: {chain: late-`+kind+`}}}`)
		c.ExpectCount(kind, 1, `{metadata: {name: `+stray.Name()+`, labels: {apps.openyurt.io/pool-name: late-`+kind+`}}}`)
		c.Delete("nodepool/late-" + kind)
		c.ExpectGone(kind)
	}
}

func poolsWithTracing(t *testing.T, c *cluster.Cluster) {
	c.Create(`{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: traces}, spec: {agent: {volumes: [{name: certs, emptyDir: {}}]}}}`)
	c.Create(poolsDaemon("deployment", "two"))
	c.Create(poolsOverrider("YurtAppDaemon", `[{pools: ["*"], patches: [{operation: add, path: /metadata/annotations/sidecar.jaegertracing.io~1inject, value: traces}]}]`))
	const traced = `{metadata: {labels: {sidecar.jaegertracing.io/injected: traces}}, spec: {template: {spec: {volumes: [{name: certs}],
	  containers: [{image: %q, env: [{name: JAEGER_SERVICE_NAME}, {name: JAEGER_PROPAGATION}]}, {name: jaeger-agent}]}}}}`
	c.ExpectCount("deployment", 2, fmt.Sprintf(traced, "till:1"))
	c.ExpectRest(2 * time.Second)

	tally := c.Tally()
	c.Patch("yurtappdaemon/till", `{spec: {workloadTemplate: `+poolsTemplate("deployment", "till:2")+`}}`)
	c.ExpectCount("deployment", 2, fmt.Sprintf(traced, "till:2"))
	c.ExpectRest(2 * time.Second)
	if writes := tally.Writes(); writes["patch deployments"] != 2 {
		t.Errorf("a new image for two pools cost %v", writes)
	}
	c.Delete("yurtappoverrider/local")
	c.ExpectCount("deployment", 2, `{spec: {template: {spec: {volumes: null, containers: [{name: app, env: null}]}}}}`)
}

func poolsAllRun(c *cluster.Cluster, count int, image string) error {
	all := c.List("deployment")
	for _, workload := range all {
		if got := workload.Str("spec.template.spec.containers.0.image"); got != image {
			return fmt.Errorf("%s runs %s, want %s", workload.Name(), got, image)
		}
	}
	if len(all) != count {
		return fmt.Errorf("%d workloads, want %d", len(all), count)
	}
	return nil
}

// poolsEnsureGraft starts a replica if the last subtest left none; those that it started ended with it.
func poolsEnsureGraft(c *cluster.Cluster) {
	if !slices.ContainsFunc(c.Replicas(), func(r *cluster.Replica) bool { return r.Running() }) {
		c.StartGraft()
	}
}

func poolsStopGraft(c *cluster.Cluster) {
	for _, replica := range c.Replicas() {
		if replica.Running() {
			replica.Stop()
		}
	}
}

func poolsWhileDown(t *testing.T, c *cluster.Cluster) {
	set := c.Create(poolsAppSet("deployment", "two"))
	c.Create(poolsDaemon("statefulset", "two"))
	c.Create(poolsOverrider("YurtAppSet", "[]"))
	c.Patch("yurtappoverrider/local", fmt.Sprintf(
		`{metadata: {ownerReferences: [{apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, name: till, uid: %q}]}}`, set.UID()))
	workload := c.ExpectCount("deployment", 2, "{}")[0]
	poolsStopGraft(c)

	if _, err := c.API.Patch("yurtappset/till", poolsNewImage("deployment", "till:2")); err == nil {
		t.Error("a subject was changed unchecked")
	}
	if _, err := c.API.Delete("nodepool/north"); err == nil {
		t.Error("a NodePool was deleted unchecked")
	}
	c.Patch("deployment/"+workload.Name(), `{spec: {replicas: 2}}`)
	c.SetNode(cluster.Node{Name: "till-1", Labels: map[string]string{"apps.openyurt.io/nodepool": "north"}})
	// The garbage collector makes these patches when it orphans an owner's dependents.
	c.Patch("yurtappoverrider/local", `{metadata: {ownerReferences: null}}`)
	for _, ref := range []string{"yurtappset/till", "yurtappdaemon/till", "yurtappoverrider/local"} {
		c.Kubectl("delete", ref, "-n", c.Namespace(), "--cascade=orphan", "--wait=false")
		c.Patch(ref, `{metadata: {finalizers: null}}`)
		c.ExpectGone(ref)
	}
}

func poolsUndecodable(_ *testing.T, c *cluster.Cluster) {
	sound := c.NewNamespace()
	sound.Create(poolsAppSet("deployment", "two"))
	c.Create(poolsAppSet("deployment", "two"))
	c.Create(poolsOverrider("YurtAppDaemon", `[{pools: ["*"], items: [{image: {containerName: app, imageClaim: "till:9"}}]}]`))
	c.Create(poolsDaemon("statefulset", "two"))
	c.ExpectCount("deployment", 2, "{}")
	c.ExpectCount("statefulset", 2, poolsRunning("till:9"))

	// This is how objects come to be stored that admission and the schema would refuse.
	c.Patch("validatingwebhookconfiguration/graft-pools", `[{op: add, path: /webhooks/0/objectSelector, value: {matchLabels: {never: "true"}}}]`)
	c.Patch("customresourcedefinition/yurtappoverriders.apps.openyurt.io",
		`[{op: replace, path: /spec/versions/0/schema/openAPIV3Schema/properties/entries, value: {x-kubernetes-preserve-unknown-fields: true}}]`)
	c.AwaitWebhookConfigurations()
	c.Patch("yurtappset/till", `{spec: {nodepoolSelector: {matchExpressions: [{key: a, operator: Near}]}}}`)
	c.Eventually(func() error {
		_, err := c.API.Patch("yurtappoverrider/local", `{entries: 7}`)
		return err
	})

	c.Expect("yurtappset/till", `{status: {totalWorkloads: 2, conditions: {$has: [{type: AppUpdated, status: "False", message: {$regex: nodepoolSelector}}]}}}`)
	c.Expect("yurtappdaemon/till", `{status: {conditions: {$has: [{type: WorkLoadUpdated, status: "False", message: {$regex: local}}]}}}`)
	for _, kind := range []string{"YurtAppSet", "YurtAppOverrider"} {
		c.Expect("event?fieldSelector=reason=Invalid,involvedObject.kind="+kind, `{type: Warning}`)
	}
	sound.Patch("yurtappset/till", poolsNewImage("deployment", "till:2"))
	sound.ExpectCount("deployment", 2, poolsRunning("till:2"))
	c.ExpectCount("deployment", 2, poolsRunning("till:1"))
	c.ExpectCount("statefulset", 2, poolsRunning("till:9"))
	c.ExpectRest(2 * time.Second)
}

func poolsBothInstalled(_ *testing.T, c *cluster.Cluster) {
	c.Install("beside-openyurt/*.yaml")
	c.Eventually(func() error {
		for _, replica := range c.Replicas() {
			if replica.Running() && len(replica.Metrics().Select("graft_pool_workloads", `state="wanted"`)) > 0 {
				return fmt.Errorf("the plain loop still runs")
			}
		}
		return nil
	})
	c.Create(poolsAppSet("deployment", "two"))
	c.Stays(2*time.Second, func() error { return poolsAllRun(c, 0, "") })
	c.In(cluster.SystemNamespace).Kubectl("delete", "-f", "deploy/beside-openyurt")
	c.ExpectCount("deployment", 2, "{}")
}
