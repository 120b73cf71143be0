package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// validatedKinds holds one object of each kind whose writes fail closed.
var validatedKinds = map[string]string{
	"sidecarset/spare": setForApp("spare"),
	"persistentpodstate/spare": `{apiVersion: apps.kruise.io/v1beta1, kind: PersistentPodState, metadata: {name: spare},
  spec: {targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: spare}, requiredPersistentTopology: {keys: [zone]}}}`,
	"nodepool/spare": `{apiVersion: apps.openyurt.io/v1beta1, kind: NodePool, metadata: {name: spare}, spec: {type: Edge}}`,
	"yurtappset/spare": `{apiVersion: apps.openyurt.io/v1beta1, kind: YurtAppSet, metadata: {name: spare}, spec: {pools: [none],
  workload: {workloadTemplate: {deploymentTemplate: ` + spareTemplate + `}}}}`,
	"yurtappdaemon/spare": `{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppDaemon, metadata: {name: spare}, spec: {selector: {matchLabels: {app: spare}},
  nodepoolSelector: {matchLabels: {none: none}}, workloadTemplate: {deploymentTemplate: ` + spareTemplate + `}}}`,
	"yurtappoverrider/spare": `{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppOverrider, metadata: {name: spare},
  subject: {apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppDaemon, name: spare}, entries: [{pools: [none], items: [{replicas: 2}]}]}`,
}

const spareTemplate = `{metadata: {labels: {app: spare}}, spec: {selector: {matchLabels: {app: spare}},
  template: {metadata: {labels: {app: spare}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`

func podOfStatefulSet(name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %[1]s, uid: "1", controller: true}]},
  spec: {containers: [{name: app, image: "app:1"}]}}`, name)
}

func TestEveryReplicaDead(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{NoControllers: true})
	meshed := c.NewNamespace()
	for _, ref := range []string{"sidecarset", "persistentpodstate", "nodepool", "yurtappset", "yurtappdaemon", "yurtappoverrider"} {
		c.Create(validatedKinds[ref+"/spare"])
	}
	c.Create(strings.Replace(setForApp("mesh"), "spec: {", "spec: {namespaceSelector: {matchLabels: {mesh: enabled}}, ", 1))
	installGuardedSet(c, "web")
	c.Patch("namespace/"+meshed.Namespace(), "{metadata: {labels: {mesh: enabled}}}")
	expectGuarded(c, meshed.Namespace())
	expectGuarded(c, "StatefulSet/spare")
	running := []string{c.Create(podOfApp("web")).Name(), c.Create(podOfApp("web")).Name()}
	c.Graft.Kill()

	goesThrough := func(t *testing.T, what string) func(api.Reply, error) {
		return func(_ api.Reply, err error) {
			t.Helper()
			if err != nil {
				t.Errorf("%s: %v", what, err)
			}
		}
	}
	isRefused := func(t *testing.T, what string) func(api.Reply, error) {
		return func(_ api.Reply, err error) {
			t.Helper()
			if api.Code(err) != http.StatusInternalServerError || !strings.Contains(err.Error(), "graft.dev") {
				t.Errorf("%s: got %v, want a failed call to Graft", what, err)
			}
		}
	}

	t.Run("selected pods are refused", func(t *testing.T) {
		isRefused(t, "by label")(c.API.Create(podOfApp("web")))
		isRefused(t, "by its namespace's label")(meshed.API.Create(podOfApp("mesh")))
		isRefused(t, "by owner")(c.API.Create(podOfStatefulSet("spare")))
	})

	t.Run("other pods and workloads go through", func(t *testing.T) {
		goesThrough(t, "another label")(c.API.Create(podOfApp("other")))
		goesThrough(t, "another namespace")(c.API.Create(podOfApp("mesh")))
		goesThrough(t, "another owner")(c.API.Create(podOfStatefulSet("other")))
		goesThrough(t, "kube-system")(c.API.In("kube-system").Create(podOfApp("web")))
		c.Create("{apiVersion: v1, kind: Namespace, metadata: {name: kruise-system, labels: {control-plane: openkruise}}}")
		goesThrough(t, "OpenKruise's namespace")(c.API.In("kruise-system").Create(podOfApp("web")))
		own := c.For(t).In(cluster.SystemNamespace).Get("deployment/graft").Map("spec.template")
		own["apiVersion"], own["kind"], own.Map("metadata")["name"], own.Map("metadata.labels")["app"] = "v1", "Pod", "graft", "web"
		goesThrough(t, "Graft's own pod")(c.API.In(cluster.SystemNamespace).Create(own))
		goesThrough(t, "pod update")(c.API.Patch("pod/"+running[0], "{metadata: {annotations: null}}"))
		goesThrough(t, "pod delete")(c.API.Delete("pod/" + running[0]))
		goesThrough(t, "eviction")(c.API.Do(http.MethodPost, "pod/"+running[1]+"/eviction", "",
			"{apiVersion: policy/v1, kind: Eviction, metadata: {name: "+running[1]+"}}"))
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
			goesThrough(t, kind+" create")(c.API.Create(strings.Replace(deploymentOfApp("web"), "Deployment", kind, 1)))
			goesThrough(t, kind+" update")(c.API.Patch(kind+"/web",
				`{metadata: {annotations: {sidecar.jaegertracing.io/inject: "true", apps.openyurt.io/update-strategy: OTA}}}`))
			goesThrough(t, kind+" delete")(c.API.Delete(kind + "/web"))
		}
	})

	t.Run("our kinds can be read and deleted but not written", func(t *testing.T) {
		for ref, manifest := range validatedKinds {
			c.For(t).Get(ref)
			isRefused(t, "update of "+ref)(c.API.Patch(ref, "{metadata: {labels: {changed: x}}}"))
			isRefused(t, "create of "+ref)(c.API.Create(strings.ReplaceAll(manifest, "spare", "fresh")))
			if ref == "nodepool/spare" {
				isRefused(t, "delete of "+ref)(c.API.Delete(ref))
				continue
			}
			goesThrough(t, "delete of "+ref)(c.API.Delete(ref))
			c.For(t).ExpectGone(ref)
		}
	})

	t.Run("one switch makes it all fail open, until it is undone", func(t *testing.T) {
		c := c.For(t)
		allGoesThrough := func() {
			c.AwaitWebhookConfigurations()
			goesThrough(t, "a selected pod")(c.API.Create(podOfApp("web")))
			for ref, manifest := range validatedKinds {
				goesThrough(t, "create of "+ref)(c.API.Admit(strings.ReplaceAll(manifest, "spare", "fresh")))
			}
		}
		runInShell(t, c, documented(t, `"value":"Ignore"`))
		allGoesThrough()
		goesThrough(t, "delete of a NodePool")(c.API.Delete("nodepool/spare"))

		pointAtService(c)
		c.Install()
		again := c.StartGraft()
		closed := len(c.List("mutatingwebhookconfiguration?labelSelector=graft.dev/fail-closed")) +
			len(c.List("validatingwebhookconfiguration?labelSelector=graft.dev/fail-closed"))
		c.Eventually(metricReaches(again, float64(closed), "graft_webhooks_switched_open"))
		again.Kill()
		allGoesThrough()

		runInShell(t, c, documented(t, `"value":"Fail"`))
		c.AwaitWebhookConfigurations()
		isRefused(t, "a selected pod")(c.API.Create(podOfApp("web")))
		isRefused(t, "a SidecarSet")(c.API.Create(setForApp("fresh")))
		goesThrough(t, "another pod")(c.API.Create(podOfApp("other")))
	})
}

// pointAtService undoes --url, which leaves the webhooks as they are in a
// cluster, so that deploy/ can be applied again. Graft must not be running.
func pointAtService(c *cluster.Cluster) {
	for _, kind := range []string{"mutatingwebhookconfiguration", "validatingwebhookconfiguration"} {
		for _, configuration := range c.List(kind + graftsOwn) {
			for i, webhook := range configuration.Items("webhooks") {
				path := strings.TrimPrefix(webhook.Str("clientConfig.url"), c.WebhookURL())
				c.Patch(kind+"/"+configuration.Name(), fmt.Sprintf(`[{op: remove, path: /webhooks/%d/clientConfig/url},
{op: add, path: /webhooks/%[1]d/clientConfig/service, value: {namespace: graft-system, name: graft, path: %s}}]`, i, path))
			}
		}
	}
}
