package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/cluster"
)

// ownedPodOfApp is podOfApp as a ReplicaSet would create it.
func ownedPodOfApp(app string) string {
	owner := `ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: "1", controller: true}], `
	return strings.Replace(podOfApp(app), "metadata: {", "metadata: {"+owner, 1)
}

// Its 20 clients and the control plane keep two cores busy. It is not parallel,
// since that would starve the other tests.
func TestAPodFollowsItsSetAtOnce(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset")})
	c.StartGraft()

	t.Run("1000 bare pods", func(t *testing.T) {
		const clients, each = 20, 50
		var missed atomic.Int64
		var running sync.WaitGroup
		for client := range clients {
			running.Go(func() {
				for i := range each {
					app := fmt.Sprint("bare-", client, "-", i)
					_, setErr := c.API.Create(setForApp(app))
					reply, podErr := c.API.Admit(podOfApp(app))
					_, deleteErr := c.API.Delete("sidecarset/" + app)
					if err := errors.Join(setErr, podErr, deleteErr); err != nil {
						t.Error(err)
					} else if !hasProxy(reply.Object) {
						missed.Add(1)
					}
				}
			})
		}
		running.Wait()
		if missed.Load() > 0 {
			t.Errorf("%d of %d pods got no sidecar", missed.Load(), clients*each)
		}
	})

	t.Run("200 Deployments", func(t *testing.T) {
		c := c.For(t).NewNamespace()
		var file strings.Builder
		for i := range 200 {
			app := fmt.Sprint("app-", i)
			fmt.Fprintf(&file, "---\n%s\n---\n%s\n", setForApp(app), deploymentOfApp(app))
		}
		c.Apply(file.String())
		for _, pod := range c.ExpectCount("pod", 200, "{}") {
			if !hasProxy(pod) {
				t.Errorf("%s got no sidecar", pod.Name())
			}
		}
	})
}

// A laggingWatch delivers each event late.
type laggingWatch struct{ http.ResponseWriter }

func (w laggingWatch) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w laggingWatch) Write(events []byte) (int, error) {
	time.Sleep(300 * time.Millisecond)
	return w.ResponseWriter.Write(events)
}

func TestBarePodsDoNotDependOnTheWatch(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset", "persistentpodstate"), NoControllers: true, NoGraft: true})
	c.StartGraft("--kubeconfig", c.Interpose(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if req.URL.Query().Has("watch") {
			w = laggingWatch{w}
		}
		server.ServeHTTP(w, req)
	}))
	c = c.NewNamespace()
	wantImage := func(after, want string) {
		t.Helper()
		if got := c.Admit(podOfApp("web")).Named("spec.containers", "proxy").Str("image"); got != want {
			t.Errorf("right after %s, the sidecar's image is %q, want %q", after, got, want)
		}
	}

	c.Create(setForApp("web"))
	wantImage("the set's creation", "proxy:1")
	c.Patch("sidecarset/web", `{spec: {containers: [{name: proxy, image: "proxy:2"}]}}`)
	wantImage("an edit", "proxy:2")
	c.Patch("sidecarset/web", `{spec: {namespaceSelector: {matchLabels: {mesh: enabled}}}}`)
	wantImage("a narrower selector", "")
	c.Patch("namespace/"+c.Namespace(), "{metadata: {labels: {mesh: enabled}}}")
	wantImage("the namespace got its label", "proxy:2")
	c.Delete("sidecarset/web")
	wantImage("the set's deletion", "")

	c.Create(validatedKinds["persistentpodstate/spare"])
	installGuardedSet(c, "web")
	expectGuarded(c, "StatefulSet/spare")
	readsDuring := func(admit func()) (reads int) {
		tally := c.Tally()
		admit()
		for _, request := range tally.Requests() {
			if request.Verb == "list" {
				reads++
			}
		}
		return reads
	}
	// A starved replica may take its watches for unhealthy for a moment, and then reads.
	c.Eventually(func() error {
		if reads := readsDuring(func() { c.Admit(ownedPodOfApp("web")); c.Admit(podOfStatefulSet("spare")) }); reads > 0 {
			return fmt.Errorf("two controllers' pods cost %d reads", reads)
		}
		return nil
	})
	if reads := readsDuring(func() { c.Admit(podOfApp("web")) }); reads != 1 {
		t.Errorf("a bare pod cost %d reads, want 1", reads)
	}
}
