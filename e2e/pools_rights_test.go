package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// poolsRights checks that nobody creates, edits or deletes a workload through Graft without the right to do it directly.
func poolsRights(t *testing.T, c *cluster.Cluster, besideOpenYurt bool) {
	user := func(name, workloads, verbs string) *api.Client {
		c.Create(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: ` + name + `}}`)
		c.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: ` + name + `}, rules: [
		  {apiGroups: [apps.openyurt.io], resources: ["*"], verbs: ["*"]}, {apiGroups: [apps], resources: [` + workloads + `], verbs: [` + verbs + `]}]}`)
		c.Create(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
		  roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: %[2]s}]}`, name, c.Namespace()))
		client := api.New(c.Server, c.CA, c.Token(c.Namespace(), name))
		t.Cleanup(client.Close)
		return client.In(c.Namespace())
	}
	var (
		nobody  = user("nobody", "daemonsets", `"*"`)
		creator = user("creator", "deployments", "create")
		editor  = user("editor", "deployments, statefulsets", "update")
		grower  = user("grower", "deployments", "create, patch")
		pruner  = user("pruner", "deployments", "patch, delete")
	)
	// expect requires a refusal for lack of a right, such as "patch deployments", or success if lacks is empty.
	expect := func(lacks string, request func() (api.Reply, error)) {
		t.Helper()
		c.Eventually(func() error {
			_, err := request()
			if lacks == "" {
				return err
			}
			if api.Code(err) != http.StatusForbidden || !strings.Contains(err.Error(), "must be allowed to "+lacks) {
				return fmt.Errorf("want a refusal for lack of %q, got: %w", lacks, err)
			}
			return nil
		})
	}
	topology := `{apiVersion: apps.openyurt.io/v1alpha1, kind: YurtAppSet, metadata: {name: zones},
	  spec: {selector: {matchLabels: {app: till}}, topology: {pools: [{name: a, replicas: 0}]}, workloadTemplate: ` + poolsTemplate("deployment", "till:1") + `}}`
	for _, try := range []struct {
		who         *api.Client
		body, lacks string
	}{
		{nobody, poolsAppSet("deployment", "none"), "create deployments"},
		{nobody, poolsDaemon("deployment", "none"), "create deployments"},
		{creator, poolsAppSet("statefulset", "none"), "create statefulsets"},
		{creator, strings.Replace(topology, "deploymentTemplate", "statefulSetTemplate", 1), "create statefulsets"},
		{creator, poolsAppSet("deployment", "none"), ""},
		{creator, poolsOverrider("YurtAppSet", "[]"), "patch deployments"},
		{grower, poolsOverrider("YurtAppSet", "[]"), "patch statefulsets"},
		{editor, poolsOverrider("YurtAppSet", "[]"), ""},
	} {
		expect(try.lacks, func() (api.Reply, error) { return try.who.Admit(try.body) })
	}

	// Beside OpenYurt it is OpenYurt that adopts workloads, and Graft is not asked about apps.
	if !besideOpenYurt {
		// A new app edits the workloads that it adopts, even if their NodePool comes later.
		c.Create(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: orphan, labels: {app: till, apps.openyurt.io/pool-name: a, apps.openyurt.io/ref-yurtappset: till}},
	  spec: {selector: {matchLabels: {app: till}}, template: {metadata: {labels: {app: till}}, spec: {containers: [{name: app, image: "till:0"}]}}}}`)
		updater := user("updater", "deployments", "create, update")
		for _, app := range []string{poolsAppSet("deployment", "none"), poolsDaemon("deployment", "none"), topology} {
			if _, err := creator.Admit(app); !strings.Contains(fmt.Sprint(err), "must be allowed to patch deployments") || !strings.Contains(fmt.Sprint(err), "take over orphan") {
				t.Errorf("want a refusal that names the workload, got: %v", err)
			}
			for _, who := range []*api.Client{grower, updater, c.API} {
				expect("", func() (api.Reply, error) { return who.Admit(app) })
			}
			expect("", func() (api.Reply, error) { return creator.Admit(strings.ReplaceAll(app, "till", "other")) })
		}
		expect("", func() (api.Reply, error) { return creator.Admit(strings.Replace(topology, "name: a,", "name: b,", 1)) })
		c.Delete("deployment/orphan")
	}

	c.Create(strings.Replace(poolsAppSet("deployment", "none"), "nodepoolSelector", "pools: [a], nodepoolSelector", 1))
	c.Create(topology)
	c.Create(poolsOverrider("YurtAppSet", "[]"))

	const set, zones, overrider = "yurtappset/till", "yurtappset/zones", "yurtappoverrider/local"
	const label, owner = `{metadata: {labels: {team: retail}}}`, `{metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: gone, uid: gone}]}}`
	for _, try := range []struct {
		who               *api.Client
		ref, patch, lacks string // no patch means a delete
	}{
		{nobody, set, label, ""},
		{creator, set, poolsNewImage("deployment", "till:2"), "patch deployments"},
		{editor, set, poolsNewImage("deployment", "till:2"), ""},
		{pruner, set, `{spec: {pools: [a, b]}}`, "create deployments"},
		{grower, set, `{spec: {pools: [b, a]}}`, ""},
		{grower, set, `{spec: {pools: null}}`, "delete deployments"},
		{pruner, set, `{spec: {pools: null}}`, ""},
		{grower, set, `{spec: {nodepoolSelector: {matchLabels: {chain: other}}}}`, "delete deployments"},
		{grower, zones, `{spec: {topology: {pools: [{name: b, replicas: 0}]}}}`, "delete deployments"},
		{grower, set, owner, "delete deployments"},
		{grower, set, "", "delete deployments"},
		{pruner, set, "", ""},
		{nobody, overrider, label, ""},
		{creator, overrider, `{entries: [{pools: [a]}]}`, "patch deployments"},
		{creator, overrider, owner, "patch deployments"},
		{creator, overrider, "", "patch deployments"},
		{editor, overrider, "", ""},
	} {
		expect(try.lacks, func() (api.Reply, error) {
			if try.patch == "" {
				return try.who.Do(http.MethodDelete, try.ref+"?dryRun=All", "", nil)
			}
			return try.who.Patch(try.ref+"?dryRun=All", try.patch)
		})
	}

	// The namespace controller may delete workloads, but not patch them.
	c.Delete("namespace/" + c.Namespace())
	expect("", func() (api.Reply, error) { return nobody.Delete(overrider) })
}
