package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/tools"
)

// releasedObjects is what the release had stored when TestUpgradeFromTheRelease
// upgraded it. That test writes the file if it is missing.
const releasedObjects = "testdata/takeover/graft.yaml"

// upgradeKinds lists owners before what they own.
var upgradeKinds = []string{
	"namespace/shop", "node", "sidecarset", "jaeger", "nodepool", "yurtappset", "yurtappdaemon", "yurtappoverrider",
	"deployment", "statefulset", "daemonset", "persistentpodstate", "replicaset", "controllerrevision", "pod",
}

func TestUpgradeFromTheRelease(t *testing.T) {
	t.Parallel()
	release, err := tools.Release()
	if errors.Is(err, tools.ErrNoHistory) {
		fmt.Println("NOTE: the release cannot be built, so only TestObjectsThatTheReleaseStored tests the upgrade:", err)
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	c := startServiceNetwork(t).Cluster
	c.Kubectl("apply", "-f", filepath.Join(release, "deploy"))
	c.AwaitCRDs()
	c.StartControllers()
	var released []*cluster.Replica
	for range 2 {
		replica := c.Launch(exec.Command(filepath.Join(release, "graft"), "serve", "--url="))
		replica.AwaitReady()
		released = append(released, replica)
	}
	c.AwaitWebhookConfigurations()

	upgradeUseEveryFeature(t, c.In("shop"))
	stored, ca := upgradeStoredObjects(c), c.In(cluster.SystemNamespace).Get("secret/graft-ca").Map("data")
	if _, err := os.Stat(releasedObjects); errors.Is(err, os.ErrNotExist) {
		upgradeWriteFixture(t, stored)
	}

	runInShell(t, c, documentedIn(t, "CHANGELOG.md", "last-applied-configuration"))
	c.Install()
	for _, old := range released {
		c.StartGraft("--url=")
		old.Stop()
	}
	upgradeExpectNothingLost(t, c.In("shop"), stored)
	if err := cluster.Match(c.In(cluster.SystemNamespace).Get("secret/graft-ca"), api.Object{"data": ca}.String()); err != nil {
		t.Errorf("the CA has changed: %.80s", err.Error())
	}
}

// TestObjectsThatTheReleaseStored needs no git history. It runs without
// Kubernetes' controllers, whose hashes of a template differ between versions.
func TestObjectsThatTheReleaseStored(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: []string{"00-*", "*-crds.yaml"}, NoGraft: true, NoControllers: true})
	c.Kubelet.Pause()
	originals := cluster.ReadObjects(t, releasedObjects)
	stored := c.Restore(originals)
	for i, original := range originals {
		if err := cluster.Match(stored[i], api.Object{"spec": original["spec"]}.String()); err != nil {
			t.Errorf("%s cannot be stored whole: %v", original["kind"], err)
		}
	}
	c.Install()
	c.StartGraft()
	upgradeExpectNothingLost(t, c.In("shop"), stored)
}

// upgradeUseEveryFeature ends with the kubelet paused, and two sidecar rollouts waiting for it.
func upgradeUseEveryFeature(t *testing.T, c *cluster.Cluster) {
	for _, name := range []string{"east", "west"} {
		c.SetNode(cluster.Node{Name: name, Labels: map[string]string{"topology.kubernetes.io/zone": name, "apps.openyurt.io/nodepool": name}})
	}
	for _, obj := range cluster.ReadObjects(t, "testdata/every-feature.yaml") {
		c.Create(obj)
		if obj["kind"] == "SidecarSet" {
			c.Expect("sidecarset/"+obj.Name(), "{status: {observedGeneration: 1}}")
		}
	}
	c.ExpectCount("pod", 17, `{status: {conditions: {$has: [{type: Ready, status: "True"}]}}}`)
	c.Expect("persistentpodstate/db", "{status: {podStates: {db-1: {annotations: {example.com/role: member}}}}}")
	c.Expect("persistentpodstate/queue", "{status: {podStates: {queue-0: {}}}}")
	c.Expect("deployment/checkout", "{spec: {template: {spec: {containers: [{name: app}, {name: jaeger-agent}]}}}}")

	// A record without a pod, a pod that waits for its owner, and a pin.
	c.Patch("statefulset/db", "{spec: {replicas: 1}}")
	c.ExpectGone("pod/db-1")
	c.Patch("daemonset/kiosk", `[{op: replace, path: /spec/template/spec/containers/0/image, value: "kiosk:2"}]`)
	c.Expect("pod?labelSelector=app=kiosk", `{status: {conditions: {$has: [{type: PodNeedUpgrade, status: "True"}]}}}`)
	c.Patch("sidecarset/audit", `{spec: {customVersion: next, containers: [{name: audit, image: "audit:2"}],
		injectionStrategy: {revision: {customVersion: stable}}, updateStrategy: {paused: true}}}`)

	c.Patch("sidecarset/log", `{spec: {containers: [{name: log, image: "log:2"}], updateStrategy: {partition: 2}}}`)
	c.Expect("sidecarset/log", "{status: {observedGeneration: 2, updatedReadyPods: 2}}")
	c.Kubelet.Pause()
	c.Patch("sidecarset/log", "{spec: {updateStrategy: {partition: 0}}}")
	c.Patch("sidecarset/proxy", `[{op: replace, path: /spec/containers/0/image, value: "proxy:2"}]`)
	c.Expect("sidecarset/log", "{status: {updatedPods: 3}}")
	c.Expect("pod?labelSelector=app=checkout", `{spec: {containers: {$has: [{image: "proxy:2"}]}}}`)
	c.ExpectRest(time.Second)
}

// upgradeStoredObjects returns users' objects, and Graft's revisions.
func upgradeStoredObjects(c *cluster.Cluster) (objects []api.Object) {
	for _, kind := range upgradeKinds {
		list := c.In("").Get(kind)
		if list["items"] == nil {
			objects = append(objects, list)
		}
		for _, obj := range list.Items("items") {
			obj["apiVersion"], obj["kind"] = list["apiVersion"], strings.TrimSuffix(list.Str("kind"), "List")
			if obj.Namespace() != cluster.SystemNamespace || kind == "controllerrevision" {
				objects = append(objects, obj)
			}
		}
	}
	return objects
}

func upgradeWriteFixture(t *testing.T, objects []api.Object) {
	text := bytes.NewBufferString("# Stored by Graft at " + tools.ReleasedCommit + ". Written by TestUpgradeFromTheRelease; do not edit.\n")
	for _, obj := range objects {
		// Graft reads the managed fields of workloads only.
		if !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, obj.Str("kind")) {
			delete(obj.Map("metadata"), "managedFields")
		}
		document, err := yaml.Marshal(obj)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(text, "---\n%s", document)
	}
	if err := os.WriteFile(releasedObjects, text.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

// upgradeFacts returns, for each object, what an upgrade must not change.
func upgradeFacts(objects []api.Object) map[string]api.Object {
	facts := map[string]api.Object{}
	for _, obj := range objects {
		kept := api.Object{"uid": obj.UID(), "labels": obj.Get("metadata.labels"), "owners": obj.Get("metadata.ownerReferences")}
		for _, path := range []string{"spec", "entries", "data", "revision", "status.podStates", "status.latestRevision"} {
			kept[path] = obj.Get(path)
		}
		if obj["kind"] == "Pod" {
			delete(kept, "spec")
			for _, container := range obj.Items("status.containerStatuses") {
				if name := container.Str("name"); name != "log" && !strings.HasPrefix(name, "proxy") {
					kept[name] = container["containerID"]
				}
			}
		}
		facts[obj.Str("kind")+" "+obj.Namespace()+"/"+obj.Name()] = kept
	}
	return facts
}

// upgradeExpectNothingLost takes over from where upgradeUseEveryFeature ended.
func upgradeExpectNothingLost(t *testing.T, c *cluster.Cluster, stored []api.Object) {
	// Only the new leader writes this annotation.
	c.Expect("persistentpodstate/db", "{metadata: {annotations: {graft.dev/pod-states: {$not: null}}}}")
	c.ExpectRest(2 * time.Second)
	upgraded := slices.DeleteFunc(c.List("pod"), func(pod api.Object) bool { return pod.Named("spec.containers", "log").Str("image") != "log:2" })
	if len(upgraded) != 3 {
		t.Errorf("%d pods have the new sidecar, but the third should still hold the budget of 1", len(upgraded))
	}

	c.Kubelet.Resume()
	c.Expect("sidecarset/log", "{status: {matchedPods: 4, updatedReadyPods: 4}}")
	c.Expect("pod?labelSelector=app=web", `{status: {containerStatuses: {$has: [{name: log, image: "log:2", restartCount: 1}]}}}`)
	c.Expect("pod?labelSelector=app=checkout", `{status: {containerStatuses: {$has: [
		{name: proxy-1, image: "empty:1", restartCount: 1}, {name: proxy-2, image: "proxy:2", restartCount: 1}]}}}`)
	c.ExpectRest(2 * time.Second)
	if diff := cmp.Diff(upgradeFacts(stored), upgradeFacts(upgradeStoredObjects(c))); diff != "" {
		t.Errorf("the upgrade changed stored objects (-before +after):\n%s", diff)
	}

	// The pin and the record still decide what new pods get.
	pinned := c.Admit(`{apiVersion: v1, kind: Pod, metadata: {name: new, labels: {app: checkout}}, spec: {containers: [{name: app, image: "app:1"}]}}`)
	if image := pinned.Named("spec.containers", "audit").Str("image"); image != "audit:1" {
		t.Errorf("a new pod gets %q, not the pinned revision", image)
	}
	zone := c.Get("persistentpodstate/db").Str("status.podStates.db-1.nodeName")
	steered := c.Admit(podStatePod(c.Get("statefulset/db"), 1))
	if err := cluster.Match(steered, fmt.Sprintf("{spec: {nodeSelector: {topology.kubernetes.io/zone: %s}}}", zone)); err != nil {
		t.Error(err)
	}
}
