//go:build node

package node

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/canary"
	"github.com/graft/graft/e2e/internal/cluster"
)

func TestRealNode(t *testing.T) {
	c := startNode(t)
	c.Kubectl("apply", "-f", "deploy/")
	awaitGraft(t, c, cluster.SystemNamespace)
	c.AwaitCRDs()

	t.Run("callers", func(t *testing.T) { testCallers(t, c.For(t)) })
	t.Run("canary", func(t *testing.T) { testCanary(t, c.For(t).NewNamespace()) })
	t.Run("upgrade", func(t *testing.T) { testUpgrades(t, c) })
	t.Run("inert pod", func(t *testing.T) { testInertPod(c.For(t).NewNamespace()) })
	t.Run("rolling restart", func(t *testing.T) { testRollingRestart(t, c.For(t).NewNamespace()) })
}

// awaitGraft waits until all replicas in a namespace run the Deployment's
// current template, and the ones before them are gone.
func awaitGraft(t *testing.T, c *cluster.Cluster, namespace string) {
	t.Helper()
	system := c.In(namespace)
	system.Kubectl("rollout", "status", "deployment/graft", "--timeout=4m")
	replicas := system.Get("deployment/graft").Int("spec.replicas")
	system.ExpectCount("pod", replicas, ready)
	system.ExpectCount("pod", replicas, "{status: {containerStatuses: [{restartCount: 0}]}}")
	system.Expect("endpointslice?labelSelector=kubernetes.io/service-name=graft", "{endpoints: {$has: [{conditions: {ready: true}}]}}")
	c.AwaitWebhookConfigurations()
	if got := system.Kubectl("exec", "deployment/graft", "--", "/graft", "version"); !strings.Contains(got, builtVersion) {
		t.Errorf("graft version prints %q, want %s", got, builtVersion)
	}
}

func testCanary(t *testing.T, c *cluster.Cluster) {
	if err := canary.Play(c, t.Output()); err != nil {
		t.Fatal(err)
	}
	for _, pod := range c.List("pod") {
		want := pod.Named("spec.containers", "log-agent").Str("image")
		if got := release(c, pod.Name(), "log-agent"); got != want {
			t.Errorf("%s runs %s, want %s", pod.Name(), got, want)
		}
	}
}

// release asks a running container which image it came from.
func release(c *cluster.Cluster, pod, container string) string {
	return c.Kubectl("exec", pod, "-c", container, "--", "cat", "/release")
}

// testRollingRestart replaces both replicas twice while pods are created: by a
// restart, and by an upgrade to the image and manifest of `make dist`.
func testRollingRestart(t *testing.T, c *cluster.Cluster) {
	replaceUnderLoad(t, c, cluster.SystemNamespace,
		func() { c.In(cluster.SystemNamespace).Kubectl("rollout", "restart", "deployment/graft") },
		func() { c.In("default").Kubectl("apply", "-f", filepath.Join(os.Getenv(workVariable), "install.yaml")) },
	)
	c.In(cluster.SystemNamespace).ExpectCount("pod", 2, fmt.Sprintf("{spec: {containers: [{image: %q}]}}", releasedImage))
}

// replaceUnderLoad makes changes, each of which replaces all of Graft's
// replicas in a namespace. No pod created meanwhile may be refused or missed.
func replaceUnderLoad(t *testing.T, c *cluster.Cluster, namespace string, changes ...func()) {
	c.Create(fmt.Sprintf(`
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: load}
spec:
  selector: {matchLabels: {app: load}}
  containers: [{name: sidecar, image: %q}]`, sidecar1))
	c.Expect("sidecarset/load", "{status: {observedGeneration: 1}}")
	c.Eventually(func() error { return createInjected(c) })

	var created atomic.Int64
	var stopped atomic.Bool
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for ; !stopped.Load(); time.Sleep(50 * time.Millisecond) {
				if err := createInjected(c); err != nil {
					t.Errorf("after %d creates: %v", created.Load(), err)
					return
				}
				created.Add(1)
			}
		})
	}
	defer func() {
		stopped.Store(true)
		clients.Wait()
		t.Logf("%d pods created and injected", created.Load())
	}()

	system := c.In(namespace)
	for i, change := range changes {
		old, before := system.List("pod"), created.Load()
		change()
		awaitGraft(t, c, namespace)
		for _, pod := range old {
			system.ExpectGone("pod/" + pod.Name())
		}
		if created.Load() == before {
			t.Errorf("no pod was created during change %d", i+1)
		}
	}
}

// createInjected creates a pod that no scheduler takes, and deletes it again.
func createInjected(c *cluster.Cluster) error {
	reply, err := c.API.Create(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {generateName: load-, labels: {app: load}}
spec: {schedulerName: none, containers: [{name: app, image: %q}]}`, baseImage))
	if err != nil {
		return err
	}
	if _, err := c.API.Delete("pod/" + reply.Object.Name()); err != nil {
		return err
	}
	return cluster.Match(reply.Object, "{spec: {containers: [{name: sidecar}, {name: app}]}}")
}
