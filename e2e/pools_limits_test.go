package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// poolsTopology is a v1alpha1 YurtAppSet with this many pools, whose container has the given argument.
func poolsTopology(name string, pools int, argument string) string {
	var list strings.Builder
	for i := range pools {
		fmt.Fprintf(&list, "{name: p%d, replicas: 0},", i)
	}
	template := strings.Replace(poolsTemplate("deployment", "till:1"), "name: app,", fmt.Sprintf("name: app, args: [%q],", argument), 1)
	return fmt.Sprintf(`{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppSet, metadata: {name: %s},
	  spec: {selector: {matchLabels: {app: till}}, topology: {pools: [%s]}, workloadTemplate: %s}}`, name, &list, template)
}

// TestPoolsLimits checks what one tenant, or another writer, can make Graft do.
func TestPoolsLimits(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{NoControllers: true, Deploy: cluster.Features("pools")})
	run := func(name string, test func(*testing.T, *cluster.Cluster)) {
		t.Run(name, func(t *testing.T) { test(t, c.For(t).NewNamespace()) })
	}
	run("a full quota", poolsUnderQuota)
	run("a webhook changes every write", poolsBesideMirror)
	run("another writer undoes a workload", poolsWorkloadUndone)
	run("another writer undoes a node", poolsNodeUndone)
	run("one new pool for many apps", poolsNewPoolForManyApps)
}

func poolsUnderQuota(t *testing.T, c *cluster.Cluster) {
	const apps, pools = 4, 40
	// With no controllers, the test sets the quota's status.
	setQuota := func(hard int) {
		c.Patch("resourcequota/few/status", fmt.Sprintf(`{status: {hard: {count/deployments.apps: %d}, used: {count/deployments.apps: 0}}}`, hard))
	}
	c.Create(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/deployments.apps: 0}}}`)
	setQuota(0)
	tally := c.Tally()
	for i := range apps {
		c.Create(poolsTopology(fmt.Sprint("app", i), pools, "x"))
	}
	c.ExpectCount("yurtappset", apps, `{status: {conditions: {$has: [{type: PoolProvisioned, status: "False", message: {$regex: quota}}]}}}`)
	other := c.NewNamespace()
	other.Create(poolsTopology("other", 1, "x"))
	other.ExpectCount("deployment", 1, "{}")

	// Each app sends 5 creates at 0, 1, 3 and 7 seconds, and then every 15.
	start := tally.Requests()[0].Time
	time.Sleep(time.Until(start.Add(4 * time.Second)))
	creates := tally.Writes()["create deployments"] - 1
	if limit := apps * 5 * (4 + int(time.Since(start)/(8*time.Second))); creates > limit {
		t.Errorf("%d creates were refused in %v, want at most %d", creates, time.Since(start), limit)
	}
	setQuota(1000)
	c.ExpectCount("yurtappset", apps, fmt.Sprintf(`{status: {totalWorkloads: %d, conditions: {$lacks: [{type: PoolFailure}]}}}`, pools))
}

func poolsBesideMirror(t *testing.T, c *cluster.Cluster) {
	c.StartMirror(cluster.MirrorOptions{Resources: []string{"deployments"}})
	c.Create(poolsTopology("till", 1, "x"))
	ref := "deployment/" + c.ExpectCount("deployment", 1, poolsRunning("mirror/till:1"))[0].Name()
	c.ExpectRest(time.Second)
	tally := c.Tally()
	c.Patch(ref, `{metadata: {labels: {team: retail}}}`)
	c.Stays(2*time.Second, func() error {
		if patches := tally.Writes()["patch deployments"]; patches > 0 {
			return fmt.Errorf("%d patches were sent that the mirror would change again", patches)
		}
		return nil
	})
	c.Expect("event?fieldSelector=reason=WriteAltered", `{message: {$regex: image}}`)

	c.Patch(ref, `[{op: replace, path: /spec/template/spec/containers/0/image, value: "other:1"}]`)
	c.Expect(ref, poolsRunning("mirror/till:1"))
}

// poolsFight plays a controller that sends undo whenever an object fits the pattern. It requires that Graft backs off and says so.
func poolsFight(c *cluster.Cluster, kind, name, pattern, undo string) {
	var undone atomic.Int32
	start := time.Now()
	stop := c.Watch(kind, func(event api.Event) {
		if event.Object.Name() == name && cluster.Match(event.Object, pattern) == nil {
			if _, err := c.API.Patch(kind+"/"+name, undo); err == nil {
				undone.Add(1)
			}
		}
	})
	defer stop()
	c.Stays(4*time.Second, func() error {
		// Graft writes 3 times at once, and then after 1, 2, 4 seconds and so on.
		if limit := 6 + int32(time.Since(start)/(4*time.Second)); undone.Load() > limit {
			return fmt.Errorf("%s was written %d times in %v", name, undone.Load(), time.Since(start))
		}
		return nil
	})
	c.Eventually(func() error {
		for _, event := range c.In("").List("event?fieldSelector=reason=WriteFailed") {
			about := event.Str("involvedObject.namespace")
			if strings.Contains(event.Str("message"), "keeps undoing") && (kind == "node") == (about == "") {
				return nil
			}
		}
		return fmt.Errorf("no event reports the other writer of %s", name)
	})
}

func poolsWorkloadUndone(_ *testing.T, c *cluster.Cluster) {
	c.Create(poolsTopology("till", 1, "x"))
	name := c.ExpectCount("deployment", 1, "{}")[0].Name()
	poolsFight(c, "deployment", name, poolsRunning("till:1"), `[{op: replace, path: /spec/template/spec/containers/0/image, value: "other:1"}]`)
	c.Patch("yurtappset/till", `{spec: {workloadTemplate: `+poolsTemplate("deployment", "till:2")+`}}`)
	c.Expect("deployment/"+name, poolsRunning("till:2"))
}

func poolsNodeUndone(_ *testing.T, c *cluster.Cluster) {
	c.Create(`{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: contested}, spec: {labels: {region: north}}}`)
	c.SetNode(cluster.Node{Name: "contested-1", Labels: map[string]string{"apps.openyurt.io/nodepool": "contested"}})
	poolsFight(c, "node", "contested-1", `{metadata: {labels: {region: north}}}`, `{metadata: {labels: {region: south}}}`)
}

// poolsNewPoolForManyApps requires that the apps of a namespace share their lists, whose size grows with their number.
func poolsNewPoolForManyApps(t *testing.T, c *cluster.Cluster) {
	const apps = 20
	for i := range apps {
		c.Create(strings.Replace(poolsAppSet("deployment", "late"), "name: till", fmt.Sprint("name: till", i), 1))
	}
	c.ExpectCount("yurtappset", apps, `{status: {totalWorkloads: 0}}`)
	tally := c.Tally()
	c.Create(poolsNodePool("late", "late"))
	c.ExpectCount("yurtappset", apps, `{status: {totalWorkloads: 1}}`)
	lists := 0
	for _, request := range tally.Requests() {
		if request.Verb == "list" && request.Namespace == c.Namespace() {
			lists++
		}
	}
	if lists > 6 { // two, unless a conflict or a timer repeats them
		t.Errorf("one new pool cost %d lists of the namespace", lists)
	}
}
