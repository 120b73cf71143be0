package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/kubelet"
)

var restoreWorkloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet"}

// TestRestore backs up a cluster that uses every feature, and restores it in
// several orders. To save time, it empties one target cluster again and again.
// That works only without Kubernetes' controllers, so they run in the last restore alone.
func TestRestore(t *testing.T) {
	t.Parallel()
	var backup []api.Object
	var records api.Object
	if !t.Run("backup", func(t *testing.T) {
		backup, records = restoreBackUp(t, cluster.Start(t, cluster.Options{}).In("shop"))
	}) {
		return
	}
	reversed := slices.Clone(backup)
	slices.Reverse(reversed)
	shuffled := func(seed uint64) []api.Object {
		objects := slices.Clone(backup)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		return objects
	}

	target := cluster.Start(t, cluster.Options{NoControllers: true, NoGraft: true})
	target.Create("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	for _, run := range []struct {
		name                   string
		objects                []api.Object
		graftLast, controllers bool
	}{
		{name: "alphabetical", objects: backup},
		{name: "reversed", objects: reversed},
		{name: "seed 1", objects: shuffled(1)},
		{name: "seed 2", objects: shuffled(2)},
		{name: "seed 3", objects: shuffled(3)},
		{name: "alphabetical, Graft last", objects: backup, graftLast: true},
		{name: "reversed, Graft last", objects: reversed, graftLast: true},
		{name: "seed 4, Graft last", objects: shuffled(4), graftLast: true},
		{name: "alphabetical, with controllers", objects: backup, controllers: true},
	} {
		t.Run(run.name, func(t *testing.T) {
			c := target.For(t).In("shop")
			restoreEmpty(c)
			if run.controllers {
				c.StartControllers()
			}
			start := func() {
				c.Install("03-*.yaml", "20-*.yaml")
				replica := c.StartGraft()
				t.Cleanup(replica.Stop) // this hands over the lease, which a kill would not
				c.Eventually(func() error {
					if replica.Metrics().Sum("graft_leader") != 1 {
						return fmt.Errorf("the replica does not lead yet")
					}
					return nil
				})
			}
			stopWatching := restoreWatchWorkloads(t, c, backup)
			if !run.graftLast {
				start()
			}
			restoreObjects(t, c, run.objects)
			if run.graftLast {
				start()
			}
			restoreExpectWhole(t, c, backup, records, !run.controllers)
			stopWatching()
		})
	}
}

// restoreBackUp returns a cluster's objects as a backup tool would restore them,
// in alphabetical order of their kinds, and the records of the PersistentPodState db.
func restoreBackUp(t *testing.T, c *cluster.Cluster) (objects []api.Object, records api.Object) {
	upgradeUseEveryFeature(t, c)
	c.Kubelet.Resume()

	// A workload that was taken over under another name, and one that was scaled by hand.
	c.Create(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: till-east-x7k2p, labels: {app: till, apps.openyurt.io/pool-name: east}},
	  spec: {replicas: 0, selector: {matchLabels: {app: till, apps.openyurt.io/pool-name: east}},
	    template: {metadata: {labels: {app: till, apps.openyurt.io/pool-name: east}}, spec: {containers: [{name: app, image: "till:1"}]}}}}`)
	c.Create(`{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppSet, metadata: {name: till}, spec: {selector: {matchLabels: {app: till}},
	  topology: {pools: [{name: east, replicas: 0}]}, workloadTemplate: ` + poolsTemplate("statefulset", "till:1") + `}}`)
	scanner := c.ExpectCount("deployment?labelSelector=apps.openyurt.io/pool-name=west", 1, "{}")[0]
	c.Patch("deployment/"+scanner.Name()+"/scale", "{spec: {replicas: 0}}")
	c.ExpectGone("pod?labelSelector=app=scanner,apps.openyurt.io/pool-name=west")
	c.Expect("yurtappset/till", "{status: {totalWorkloads: 1}}")
	c.Expect("sidecarset/log", "{status: {updatedReadyPods: 4}}")
	c.Expect("pod?labelSelector=app=checkout", `{status: {containerStatuses: {$has: [{name: proxy-1, image: "empty:1"}]}}}`)
	c.ExpectRest(2 * time.Second)

	objects = slices.DeleteFunc(upgradeStoredObjects(c), func(obj api.Object) bool { return obj["kind"] == "Namespace" })
	for _, obj := range objects {
		delete(obj, "status")
		maps.DeleteFunc(obj.Map("metadata"), func(key string, _ any) bool {
			return !slices.Contains([]string{"name", "namespace", "labels", "annotations"}, key)
		})
	}
	plural := func(obj api.Object) string { return strings.ToLower(obj.Str("kind")) + "s" }
	slices.SortStableFunc(objects, func(a, b api.Object) int { return strings.Compare(plural(a), plural(b)) })
	return objects, c.Get("persistentpodstate/db").Map("status.podStates")
}

// restoreEmpty removes Graft's webhooks and every object that a restore brings.
func restoreEmpty(c *cluster.Cluster) {
	c.Delete("mutatingwebhookconfiguration")
	c.Delete("validatingwebhookconfiguration")
	c.AwaitWebhookConfigurations()
	for _, obj := range upgradeStoredObjects(c) {
		if obj["kind"] == "Namespace" {
			continue
		}
		c.Eventually(func() error {
			path, err := c.API.PathOf(obj)
			if err == nil {
				_, err = c.API.Do(http.MethodDelete, path, "", api.Object{"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
			}
			return err
		})
	}
}

func restoreName(obj api.Object) string { return obj.Str("kind") + "/" + obj.Name() }

// restoreObjects creates each object, and like a backup tool skips one that exists already.
func restoreObjects(t *testing.T, c *cluster.Cluster, objects []api.Object) {
	var refusedPods []api.Object
	for _, obj := range objects {
		_, err := c.API.Create(obj)
		isWorkload := slices.Contains(restoreWorkloadKinds, obj.Str("kind"))
		switch {
		case err == nil, api.Code(err) == http.StatusConflict && !isWorkload:
		case obj["kind"] == "Pod" && obj.Str("metadata.labels.app") == "checkout":
			refusedPods = append(refusedPods, obj) // its SidecarSet is pinned to a revision that has not arrived
		default:
			t.Errorf("%s cannot be restored: %v", restoreName(obj), err)
		}
		if obj["kind"] == "Node" {
			c.Kubelet.SetNode(obj.Name(), kubelet.Node{Ready: true})
			c.SetNode(cluster.Node{Name: obj.Name()})
		}
		// A real restore takes minutes, so give Graft a chance to act on each incomplete state.
		if obj["kind"] != "Pod" && obj["kind"] != "ReplicaSet" {
			time.Sleep(100 * time.Millisecond)
		}
	}
	for _, pod := range refusedPods {
		c.Eventually(func() error { _, err := c.API.Create(pod); return err })
	}
}

// restoreWatchWorkloads fails the test if, at any moment, a workload is not in
// the backup, is deleted or has another spec, or a node has other labels.
func restoreWatchWorkloads(t *testing.T, c *cluster.Cluster, backup []api.Object) (stop func()) {
	saved := map[string]api.Object{}
	for _, obj := range backup {
		saved[restoreName(obj)] = obj
	}
	var stops []func()
	for _, kind := range append([]string{"Node"}, restoreWorkloadKinds...) {
		path := "spec"
		if kind == "Node" {
			path = "metadata.labels"
		}
		stops = append(stops, c.Watch(kind, func(event api.Event) {
			name := kind + "/" + event.Object.Name()
			if event.Type == "DELETED" || saved[name] == nil {
				t.Errorf("%s was %s", name, strings.ToLower(event.Type))
			} else if diff := cmp.Diff(saved[name].Get(path), event.Object.Get(path)); diff != "" {
				t.Errorf("%s has changed (-backup +now):\n%s", name, diff)
			}
		}))
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
	}
}

// restoreExpectWhole waits until Graft has taken charge of everything, and checks the records and the pin.
func restoreExpectWhole(t *testing.T, c *cluster.Cluster, backup []api.Object, records api.Object, samePods bool) {
	for _, kind := range poolsKinds {
		c.Expect(kind+"?labelSelector=apps.openyurt.io/pool-name", "{metadata: {ownerReferences: [{controller: true}]}}")
	}
	c.Expect("yurtappset/ledger", "{status: {totalWorkloads: 2}}")
	c.Expect("yurtappset/till", `{metadata: {annotations: {graft.dev/pool-workloads: {$json: {names: {east: till-east-x7k2p}}}}}}`)
	c.Expect("sidecarset", "{status: {observedGeneration: 1}}")
	c.Expect("persistentpodstate/db", api.Object{"status": api.Object{"podStates": records}}.String())
	c.Expect("persistentpodstate/queue", "{}")
	c.ExpectRest(time.Second)

	placed := c.Admit(podStatePod(c.Get("statefulset/db"), 1))
	if zone := placed.Str("spec.nodeSelector", "topology.kubernetes.io/zone"); zone != records.Str("db-1.nodeName") {
		t.Errorf("db-1 would start in the zone %q", zone)
	}
	pinned := c.Admit(`{apiVersion: v1, kind: Pod, metadata: {name: new, labels: {app: checkout}}, spec: {containers: [{name: app, image: "app:1"}]}}`)
	if image := pinned.Named("spec.containers", "audit").Str("image"); image != "audit:1" {
		t.Errorf("a new pod gets %q, not the pinned revision", image)
	}
	for _, obj := range backup {
		if obj["kind"] != "Pod" || !samePods {
			continue
		}
		images := func(pod api.Object) (images []string) {
			for _, container := range pod.Items("spec.containers") {
				images = append(images, container.Str("image"))
			}
			return slices.Sorted(slices.Values(images))
		}
		if diff := cmp.Diff(images(obj), images(c.Get("pod/"+obj.Name()))); diff != "" {
			t.Errorf("the images of %s have changed (-backup +now):\n%s", obj.Name(), diff)
		}
	}
}
