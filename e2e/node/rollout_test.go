//go:build node

package node

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

func TestRollouts(t *testing.T) {
	c := startNode(t)
	c.Kubectl("apply", "-f", "deploy/")
	awaitGraft(t, c, cluster.SystemNamespace)
	c.AwaitCRDs()
	for name, test := range map[string]func(*testing.T, *cluster.Cluster){
		"bad images": testBadImages, "eviction": testEviction, "job": testJobCompletes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c.For(t).NewNamespace())
		})
	}
}

// A service is a Deployment of three whose PodDisruptionBudget asks for two. Its
// SidecarSet would take all three at once, so only that budget protects it.
type service struct {
	*cluster.Cluster
	set string
}

// startService also fails the test if fewer than two pods are ever ready.
func startService(t *testing.T, c *cluster.Cluster, policy string) service {
	s := service{c, "sidecarset/" + c.Namespace()}
	c.Apply(fmt.Sprintf(`
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: %s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  updateStrategy: {maxUnavailable: 100%%, podUpdatePolicy: %s}
  containers:
    - name: sidecar
      image: %q
      env: [{name: MODE, value: old}]
      readinessProbe:
        exec: {command: [sh, -c, 'case $(cat /release) in *sidecar*) ;; *) exit 1; esac']}
        initialDelaySeconds: 2
        periodSeconds: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: %[4]q}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 2, selector: {matchLabels: {app: %[1]s}}}`, c.Namespace(), policy, sidecar1, baseImage))
	s.awaitComplete(sidecar1)

	var mu sync.Mutex
	serving := map[string]bool{}
	note := func(pod api.Object, deleted bool) {
		serving[pod.Name()] = true
		if deleted || pod.Get("metadata.deletionTimestamp") != nil || cluster.Match(pod, ready) != nil {
			delete(serving, pod.Name())
		}
	}
	for _, pod := range c.List("pod") {
		note(pod, false)
	}
	t.Cleanup(c.Watch("pod", func(event api.Event) {
		mu.Lock()
		defer mu.Unlock()
		note(event.Object, event.Type == "DELETED")
		if len(serving) < 2 {
			t.Errorf("only %d pods are ready, after a change to %s", len(serving), event.Object.Name())
		}
	}))
	return s
}

func (s service) change(path, value string) {
	s.Kubectl("patch", s.set, "--type=json", "-p", fmt.Sprintf(`[{"op":"replace","path":"/spec/containers/0/%s","value":%q}]`, path, value))
}

func (s service) awaitComplete(image string) {
	s.Within(4*time.Minute, func() error {
		set := s.Get(s.set)
		return cluster.Match(set, fmt.Sprintf("{status: {observedGeneration: %d, matchedPods: 3, updatedReadyPods: 3}}", set.Int("metadata.generation")))
	})
	s.ExpectCount("pod", 3, fmt.Sprintf("{spec: {containers: [{image: %q}, {}]}}", image))
	s.ExpectCount("pod", 3, ready)
}

// awaitOnlyOne waits until one pod has an image, and sees that it stays the only one.
func (s service) awaitOnlyOne(image string) {
	onlyOne := func() error {
		images := s.Kubectl("get", "pods", "-o", "jsonpath={.items[*].spec.containers[0].image}")
		if strings.Count(images, image) != 1 {
			return fmt.Errorf("the sidecars are %s, want one of %s", images, image)
		}
		return nil
	}
	s.Eventually(onlyOne)
	s.Stays(8*time.Second, onlyOne)
}

func testBadImages(t *testing.T, c *cluster.Cluster) {
	s := startService(t, c, "InPlaceOnly")
	s.change("image", sidecar2)
	s.awaitComplete(sidecar2)

	s.change("image", idleImage) // never passes the probe
	s.awaitOnlyOne(idleImage)
	killLeader(t, c)
	s.change("image", "localhost/absent:1")
	s.awaitOnlyOne("localhost/absent:1")

	s.change("image", sidecar2)
	s.awaitComplete(sidecar2)
	c.ExpectCount("pod", 3, "{status: {containerStatuses: {$has: [{name: app, restartCount: 0}]}}}")
}

// killLeader gives the leader no chance to hand over its Lease, and waits for the next.
func killLeader(t *testing.T, c *cluster.Cluster) {
	system := c.In(cluster.SystemNamespace)
	holder := func() string { return system.Get("lease/graft").Str("spec.holderIdentity") }
	old := holder()
	for _, pod := range system.List("pod") {
		if strings.HasPrefix(old, pod.Name()) {
			id := pod.Named("status.containerStatuses", "graft").Str("containerID")
			ctr(t, "tasks", "kill", "--signal", "SIGKILL", strings.TrimPrefix(id, "containerd://"))
		}
	}
	c.Eventually(func() error {
		if holder() == old {
			return fmt.Errorf("%s still leads", old)
		}
		return nil
	})
}

func testEviction(t *testing.T, c *cluster.Cluster) {
	s := startService(t, c, "InPlaceIfPossible")
	s.change("env/0/value", "new")
	s.awaitComplete(sidecar1)
	for _, pod := range c.List("pod") {
		if got := c.Kubectl("exec", pod.Name(), "-c", "sidecar", "--", "sh", "-c", "echo $MODE"); strings.TrimSpace(got) != "new" {
			t.Errorf("the sidecar of %s has MODE=%s", pod.Name(), got)
		}
	}
}

func testJobCompletes(_ *testing.T, c *cluster.Cluster) {
	c.Apply(fmt.Sprintf(`
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: %s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  containers:
    - {name: sidecar, image: %q, env: [{name: KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT, value: "true"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {restartPolicy: Never, containers: [{name: app, image: %[3]q, command: [sleep, "1"]}]}`, c.Namespace(), sidecar1, baseImage))
	c.Expect("job/once", "{status: {succeeded: 1}}")
	c.Expect("pod", "{status: {phase: Succeeded, initContainerStatuses: [{name: sidecar, state: {terminated: {}}}]}}")
}
