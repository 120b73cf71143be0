package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// watchedBy returns a check that a replica watches the core's resources and, of others, at least one or none.
func watchedBy(r *cluster.Replica, others bool) func() error {
	core := []string{"configmaps", "secrets", "webhookconfigurations"}
	return func() error {
		watched := slices.Collect(maps.Keys(r.Metrics().Select("graft_cache_synced")))
		watched = slices.DeleteFunc(watched, func(series string) bool {
			return slices.ContainsFunc(core, func(resource string) bool { return strings.Contains(series, resource) })
		})
		if len(watched) > 0 != others {
			return fmt.Errorf("beyond the core, it watches %v", watched)
		}
		return nil
	}
}

func TestFeaturesComeAndGoWithTheirFiles(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features(), NoControllers: true})
	settled := func() error {
		for series, synced := range c.Graft.Metrics().Select("graft_cache_synced") {
			if synced != 1 {
				return fmt.Errorf("not synced: %s", series)
			}
		}
		for _, configuration := range graftConfigurations(c) {
			for _, webhook := range configuration.Items("webhooks") {
				if err := cluster.Match(webhook, "{clientConfig: {service: null, caBundle: {$not: null}}}"); err != nil {
					return fmt.Errorf("%s: %w", configuration.Name(), err)
				}
			}
		}
		return c.Graft.Ready()
	}

	c.Expect("/apis/coordination.k8s.io/v1/namespaces/graft-system/leases/graft", "{}")
	c.Stays(2*time.Second, watchedBy(c.Graft, false))
	for _, request := range c.Requests() {
		inCore := request.Namespace == cluster.SystemNamespace || request.Group == "admissionregistration.k8s.io"
		if !inCore || request.Code == 403 {
			t.Errorf("with no feature, Graft asked %+v", request)
		}
	}
	if got := len(graftConfigurations(c)); got != 3 {
		t.Errorf("with no feature there are %d webhook configurations, want 3", got)
	}

	// One at a time, so that none can lean on another's rights.
	for _, name := range []string{"sidecarset", "persistentpodstate", "pools", "daemonset", "tracing", "otel"} {
		c.Install("??-" + name + "*.yaml")
		c.Eventually(watchedBy(c.Graft, true))
		c.Eventually(settled)
		c.AwaitWebhookConfigurations()
		if name == "sidecarset" {
			installGuardedSet(c, "web")
		}
		c.Kubectl("delete", "-f", "deploy/20-"+name+".yaml")
		c.Eventually(watchedBy(c.Graft, false))
		c.Expect("validatingwebhookconfiguration/graft-guard", "{webhooks: [{rules: null}]}")
		if hasProxy(c.Admit(podOfApp("web"))) {
			t.Error("a pod is injected although the feature is gone")
		}
	}
}

// shipped returns what is stored of each object of deploy/, by kind and name.
func shipped(t *testing.T, c *cluster.Cluster) map[string]api.Object {
	t.Helper()
	list, err := api.Parse(c.Kubectl("get", "-f", "deploy/", "--ignore-not-found", "-o", "json"))
	if err != nil {
		t.Fatal(err)
	}
	objects := map[string]api.Object{}
	for _, obj := range list.Items("items") {
		// Whoever applies is noted in the metadata, and controllers write the status.
		delete(obj, "status")
		objects[obj.Str("kind")+"/"+obj.Name()] = obj
		obj["metadata"] = obj.Map("metadata.labels")
	}
	return objects
}

func TestInstallation(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	system := c.In(cluster.SystemNamespace)

	t.Run("Graft's own pods meet the restricted level", func(t *testing.T) {
		system.For(t).ExpectCount("pod"+graftsOwn, 2, "{}")
	})

	t.Run("an upstream webhook on the same objects is reported", func(t *testing.T) {
		c := c.For(t)
		c.Create(openKruiseWebhook(c))
		c.Expect("event?fieldSelector=reason=UpstreamWebhook", "{type: Warning, message: {$regex: 'mpod.kb.io.*restores its webhooks'}}")
		c.Eventually(metricReaches(c.Graft, 1, "graft_upstream_webhooks", `upstream="OpenKruise"`))
		c.Expect("mutatingwebhookconfiguration/kruise-mutating-webhook-configuration", "{metadata: {generation: 1}}")
		c.Delete("mutatingwebhookconfiguration/kruise-mutating-webhook-configuration")
		c.Eventually(metricReaches(c.Graft, 0, "graft_upstream_webhooks"))
	})

	c.SetNode(cluster.Node{Name: "edge", Labels: map[string]string{"apps.openyurt.io/nodepool": "spare"}})
	installGuardedSet(c, "spare")
	c.Create(validatedKinds["nodepool/spare"])
	c.Create(strings.Replace(validatedKinds["yurtappset/spare"], "[none]", "[spare]", 1))
	pod := c.ExpectCount("pod", 1, "{status: {phase: Running}, spec: {containers: {$has: [{name: proxy}]}}}")[0]
	revision := system.ExpectCount("controllerrevision", 1, "{}")[0]
	podIsUntouched := func(c *cluster.Cluster) func() error {
		return func() error {
			return cluster.Match(c.Get("pod/"+pod.Name()), "{metadata: {deletionTimestamp: null}, status: {phase: Running}}")
		}
	}
	c.Graft.Stop()
	pointAtService(c)

	t.Run("applying it again changes nothing", func(t *testing.T) {
		c := c.For(t)
		before := shipped(t, c)
		for _, how := range []string{"--server-side=false", "--server-side"} {
			for line := range strings.Lines(c.Kubectl("apply", how, "-f", "deploy/")) {
				// kubectl sends a budget's selector, and a null in a CRD, every time.
				if strings.Contains(line, " configured") && !strings.HasPrefix(line, "poddisruptionbudget") && !strings.HasPrefix(line, "customresourcedefinition") {
					t.Errorf("a field that the server defaults is missing from a list or map that apply replaces whole: %s", line)
				}
			}
			if diff := cmp.Diff(before, shipped(t, c)); diff != "" {
				t.Errorf("apply %s (-before +after):\n%s", how, diff)
			}
		}
	})

	t.Run("uninstalling leaves users' things, the CRDs and the revisions", func(t *testing.T) {
		c, system := c.For(t), system.For(t)
		r := c.StartGraft("--shutdown-delay=0s")
		for range 2 {
			if _, complaints, _ := c.TryKubectl("", "delete", "-f", "deploy/"); !strings.Contains(complaints, "graft.dev/purge=true") {
				t.Errorf("kubectl does not say what was kept: %s", complaints)
			}
			time.Sleep(2 * time.Second) // for the API server to notice a deleted policy
		}
		r.Stop()
		for name, obj := range shipped(t, c) {
			if kind := obj.Str("kind"); kind != "Namespace" && kind != "CustomResourceDefinition" && !strings.HasSuffix(name, "/graft-keep-data") {
				t.Errorf("%s is left", name)
			}
		}
		system.ExpectGone("pod")
		c.AwaitWebhookConfigurations()
		c.Admit(podOfApp("spare"))
		c.Get("sidecarset/spare")
		c.Get("yurtappset/spare")
		system.Get("controllerrevision/" + revision.Name())
		c.Stays(2*time.Second, podIsUntouched(c))
	})

	t.Run("a user's namespace can be deleted, whatever its labels", func(t *testing.T) {
		c := c.For(t)
		c.Create("{apiVersion: v1, kind: Namespace, metadata: {name: namesake, labels: {app.kubernetes.io/name: graft}}}")
		c.Delete("namespace/namesake")
	})

	t.Run("a later install carries on", func(t *testing.T) {
		c := c.For(t)
		c.Install()
		c.StartGraft("--kubeconfig", c.WriteKubeconfig(c.Server, c.Token(cluster.SystemNamespace, "graft")))
		c.Eventually(injects(c, "spare"))
		c.Expect("sidecarset/spare", "{status: {latestRevision: "+revision.Name()+"}}")
		c.Stays(2*time.Second, podIsUntouched(c))
	})

	t.Run("purging deletes everything", func(t *testing.T) {
		c := c.For(t)
		for _, words := range []string{"annotate crds", "annotate namespace", "finalizers", "delete --ignore-not-found"} {
			runInShell(t, c, documented(t, words))
		}
		if left := c.Kubectl("get", "--ignore-not-found", "-f", "deploy/", "-o", "name"); left != "" {
			t.Errorf("left are:\n%s", left)
		}
	})
}

func TestInstallBesideOpenKruise(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Nothing, NoControllers: true, NoGraft: true})
	runInShell(t, c, documentedIn(t, "docs/install.md", "beside-openkruise"))
	c.AwaitCRDs()
	c.Create(openKruiseWebhook(c))
	r := c.StartGraft()
	if crds := c.Kubectl("get", "crds", "-o", "name"); strings.Contains(crds, "kruise.io") || !strings.Contains(crds, "nodepools") {
		t.Errorf("the install has these CRDs:\n%s", crds)
	}
	c.Create(validatedKinds["nodepool/spare"])
	c.Stays(time.Second, metricReaches(r, 0, "graft_upstream_webhooks"))
	c.Expect("namespace/graft-system", "{metadata: {labels: {control-plane: openkruise}}}")
}

func openKruiseWebhook(c *cluster.Cluster) string {
	return `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: kruise-mutating-webhook-configuration},
webhooks: [{name: mpod.kb.io, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore, clientConfig: {url: "https://` + c.FreeAddress() + `"},
rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}`
}
