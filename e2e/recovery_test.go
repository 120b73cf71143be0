package e2e

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

const controlPlaneAbsence = 60 * time.Second

// injectsDirectly is injects for one replica, with no API server between.
func injectsDirectly(r *cluster.Replica, app string) func() error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	return func() error {
		review, err := api.Encode(`{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: "1", operation: CREATE, namespace: default,
  kind: {version: v1, kind: Pod}, resource: {version: v1, resource: pods}, object: ` + podOfApp(app) + `}}`)
		if err != nil {
			return err
		}
		response, err := client.Post("https://"+r.Address+"/mutate", "application/json", bytes.NewReader(review))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		var answer struct{ Response struct{ Patch []byte } }
		if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
			return fmt.Errorf("%s: %w", response.Status, err)
		}
		if !bytes.Contains(answer.Response.Patch, []byte("proxy:1")) {
			return fmt.Errorf("a pod of %s got no sidecar", app)
		}
		return nil
	}
}

func TestControlPlaneAway(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true})
	installGuardedSet(c, "web")
	age := func() float64 {
		return c.Graft.Metrics().Sum("graft_cache_age_seconds", `resource="sidecarsets.apps.kruise.io"`)
	}

	for name, component := range map[string]*cluster.Component{"apiserver": c.APIServer, "etcd": c.Etcd} {
		component.Kill()
		late := c.LaunchGraft("--shutdown-delay=0s")
		c.Stays(controlPlaneAbsence, func() error {
			if late.Ready() == nil {
				return fmt.Errorf("a replica that started without %s is ready", name)
			}
			time.Sleep(time.Second)
			_, alive := late.Fetch("/healthz")
			return errors.Join(alive, c.Graft.Ready(), injectsDirectly(c.Graft, "web")())
		})
		if got := age(); got < controlPlaneAbsence.Seconds()/2 {
			t.Errorf("without %s for %v, the cache's age is %v s", name, controlPlaneAbsence, got)
		}

		component.Start()
		logDuration(t, name+": the API server took a write", func() {
			c.Eventually(func() error {
				if _, err := c.API.Create(setForApp(name)); api.Code(err) != http.StatusConflict {
					return err
				}
				return nil
			})
		})
		logDuration(t, name+": the cache had it", func() { c.Eventually(injectsDirectly(c.Graft, name)) })
		logDuration(t, name+": the late replica was ready", late.AwaitReady)
		c.Eventually(injectsDirectly(late, name))
		logDuration(t, name+": a leader had guarded it", func() { expectGuarded(c, "app="+name) })
		c.Eventually(func() error {
			if got := age(); got > controlPlaneAbsence.Seconds()/2 {
				return fmt.Errorf("the cache's age is still %v s", got)
			}
			return nil
		})
		late.Stop()
	}
}

func TestRecoversByItself(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("sidecarset"), NoControllers: true, NoGraft: true})
	system := c.In(cluster.SystemNamespace)
	oldToken := c.Token(cluster.SystemNamespace, "graft")
	tokenFile, kubeconfig := c.WriteFile("token", []byte(oldToken)), c.WriteKubeconfig(c.Server, "TOKEN")
	text, err := os.ReadFile(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	kubeconfig = c.WriteFile("kubeconfig-file", []byte(strings.Replace(string(text), `"token":"TOKEN"`, fmt.Sprintf(`"tokenFile":%q`, tokenFile), 1)))
	r := c.StartGraft("--kubeconfig", kubeconfig)
	installGuardedSet(c, "web")

	t.Run("from a rotated token", func(t *testing.T) {
		c := c.For(t)
		system.Delete("serviceaccount/graft")
		c.Install("01-rbac.yaml")
		c.WriteFile("token", []byte(c.Token(cluster.SystemNamespace, "graft")))
		old := api.New(c.Server, c.CA, oldToken)
		defer old.Close()
		c.Eventually(func() error {
			if _, err := old.Get("/api"); api.Code(err) != http.StatusUnauthorized {
				return fmt.Errorf("the old token is not refused yet: %w", err)
			}
			return nil
		})
		logDuration(t, "wrote again", func() { installGuardedSet(c, "token") })
	})

	t.Run("from a deleted Lease", func(t *testing.T) {
		system := system.For(t)
		underLoad(t, func() {
			system.Delete("lease/graft")
			logDuration(t, "led again", func() { system.Expect("lease/graft", "{spec: {holderIdentity: {$regex: .}}}") })
			installGuardedSet(c.For(t), "lease")
		}, injects(c, "web"))
	})

	t.Run("from a deleted CRD", func(t *testing.T) {
		c := c.For(t)
		c.Kubectl("annotate", "-f", "deploy/10-sidecarset-crds.yaml", "graft.dev/purge=true")
		c.Kubectl("delete", "-f", "deploy/10-sidecarset-crds.yaml")
		c.Expect("validatingwebhookconfiguration/graft-guard", "{webhooks: [{rules: null, matchConditions: null}]}")
		if pod := c.Admit(podOfApp("web")); hasProxy(pod) || r.Ready() != nil {
			t.Errorf("with the CRD gone: ready: %v, pod: %s", r.Ready(), pod)
		}
		c.Install("10-sidecarset-crds.yaml")
		logDuration(t, "injected again", func() { installGuardedSet(c, "again") })
	})

	t.Run("and never narrows the guard from a cache that is not synced", func(t *testing.T) {
		c := c.For(t)
		r.Stop()
		c.Delete("clusterrolebinding/graft-sidecarset")
		blind := c.LaunchGraft()
		c.Eventually(func() error { _, err := blind.Fetch("/healthz"); return err })
		c.Eventually(metricReaches(blind, 1, "graft_leader"))
		c.Stays(3*time.Second, func() error {
			return cluster.Match(c.Get("validatingwebhookconfiguration/graft-guard"), "{webhooks: [{matchConditions: [{expression: {$regex: app=again}}]}]}")
		})
	})
}
