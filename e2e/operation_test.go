package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// What the tests of installing and operating Graft share.

// graftsOwn selects every object of deploy/.
const graftsOwn = "?labelSelector=app.kubernetes.io/name=graft"

// documented returns the command of the operation page that holds these words.
func documented(t *testing.T, words string) string {
	t.Helper()
	return documentedIn(t, "docs/operation.md", words)
}

func documentedIn(t *testing.T, file, words string) string {
	t.Helper()
	page, err := os.ReadFile(cluster.Path(t, file))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(page), "\\\n", "")) {
		if strings.HasPrefix(strings.TrimSpace(line), "kubectl ") && strings.Contains(line, words) {
			return line
		}
	}
	t.Fatalf("%s has no command with %q", file, words)
	return ""
}

func runInShell(t *testing.T, c *cluster.Cluster, command string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = cluster.Path(t), c.Environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

// setForApp is a SidecarSet that gives the pods labelled app=NAME a sidecar.
func setForApp(app string) string {
	return fmt.Sprintf(`{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {name: %s},
  spec: {selector: {matchLabels: {app: %[1]s}}, containers: [{name: proxy, image: "proxy:1"}]}}`, app)
}

func podOfApp(app string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {generateName: %s-, labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:1"}]}}`, app)
}

func deploymentOfApp(app string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`, app)
}

func hasProxy(pod api.Object) bool { return pod.Named("spec.containers", "proxy") != nil }

// injects returns a check that a new pod of app would get its sidecar.
func injects(c *cluster.Cluster, app string) func() error {
	return func() error {
		reply, err := c.API.Admit(podOfApp(app))
		if err == nil && !hasProxy(reply.Object) {
			return fmt.Errorf("a pod of %s got no sidecar", app)
		}
		return err
	}
}

// installGuardedSet returns once the set for app is injected, and guarded.
func installGuardedSet(c *cluster.Cluster, app string) {
	c.Create(setForApp(app))
	c.Eventually(injects(c, app))
	expectGuarded(c, "app="+app)
}

func expectGuarded(c *cluster.Cluster, fact string) {
	c.Expect("validatingwebhookconfiguration/graft-guard", `{webhooks: [{matchConditions: [{expression: {$regex: "`+fact+`"}}]}]}`)
	c.AwaitWebhookConfigurations()
}

func graftConfigurations(c *cluster.Cluster) []api.Object {
	return append(c.List("mutatingwebhookconfiguration"+graftsOwn), c.List("validatingwebhookconfiguration"+graftsOwn)...)
}

// metricReaches returns a check that the sum of a metric is want.
func metricReaches(r *cluster.Replica, want float64, name string, labels ...string) func() error {
	return func() error {
		if got := r.Metrics().Sum(name, labels...); got != want {
			return fmt.Errorf("%s%v = %v, want %v", name, labels, got, want)
		}
		return nil
	}
}

// underLoad runs each request again and again, from before during begins until
// after it ends, and fails the test if one of them does.
func underLoad(t testing.TB, during func(), requests ...func() error) {
	t.Helper()
	var (
		stop         atomic.Bool
		sent, failed atomic.Int64
		begun, ended sync.WaitGroup
	)
	send := func(request func() error) {
		sent.Add(1)
		// Resting as long as it took keeps the load from starving the other tests.
		defer func(start time.Time) { time.Sleep(10*time.Millisecond + time.Since(start)) }(time.Now())
		if err := request(); err != nil && failed.Add(1) <= 3 {
			t.Errorf("under load: %v", err)
		}
	}
	for _, request := range requests {
		begun.Add(1)
		ended.Go(func() {
			send(request)
			begun.Done()
			for last := false; !last; {
				last = stop.Load()
				send(request)
			}
		})
	}
	defer func() {
		stop.Store(true)
		ended.Wait()
		t.Logf("%d of %d requests failed", failed.Load(), sent.Load())
	}()
	begun.Wait()
	during()
}

// logDuration notes how long a recovery took. It asserts nothing, since tests share their machine.
func logDuration(t *testing.T, what string, wait func()) {
	t.Helper()
	start := time.Now()
	wait()
	t.Logf("%s after %v", what, time.Since(start).Round(10*time.Millisecond))
}
