package e2e

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// tracingExpectBackoff allows three attempts at once, and then one for each doubling of the
// time. An attempt is two patches.
func tracingExpectBackoff(t *testing.T, tally cluster.Tally, start time.Time) {
	t.Helper()
	patches := tally.Writes()["patch deployments"]
	if limit := 2 * (3 + int(math.Log2(time.Since(start).Seconds()+1))); patches > limit {
		t.Errorf("%d patches in %v, want at most %d", patches, time.Since(start), limit)
	}
}

func tracingRefused(_ *testing.T, c *cluster.Cluster) {
	c.Create(tracingInstance)
	c.Create(tracingDeployment("web", "true"))
	c.Expect("deployment/web", tracingInjected)
	thaw := freezeDeployments(c)
	c.Patch("jaeger/main", `{spec: {agent: {image: "agent:2"}}}`)
	c.Expect("event?fieldSelector=reason=SidecarNotApplied", `{message: {$regex: holidays}}`)
	thaw()
	c.Expect("deployment/web", tracingImage("agent:2"))
}

// freezeDeployments has a policy refuse updates of the Deployments in c's namespace, which must have one named web.
func freezeDeployments(c *cluster.Cluster) (thaw func()) {
	c.Create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: frozen}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE]}]},
  validations: [{expression: "request.namespace != '` + c.Namespace() + `'", message: frozen for the holidays}]}}`)
	c.Create(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: frozen},
  spec: {policyName: frozen, validationActions: [Deny]}}`)
	c.Eventually(func() error {
		_, err := c.API.Patch("deployment/web", `{}`)
		return tracingRefusal(err, "holidays")
	})
	return func() { c.Delete("validatingadmissionpolicybinding/frozen") }
}

func tracingRefusal(err error, phrase string) error {
	if code := api.Code(err); code != http.StatusForbidden && code != http.StatusUnprocessableEntity || !strings.Contains(err.Error(), phrase) {
		return fmt.Errorf("want a refusal with %q, got: %w", phrase, err)
	}
	return nil
}

// tracingUser returns a user who may write Jaegers and collectors in c's namespace, and use one verb on its Deployments.
func tracingUser(t *testing.T, c *cluster.Cluster, verb string) *api.Client {
	c.Create(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: ` + verb + `}}`)
	c.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: ` + verb + `}, rules: [
  {apiGroups: [jaegertracing.io, opentelemetry.io], resources: ["*"], verbs: ["*"]}, {apiGroups: [apps], resources: [deployments], verbs: [` + verb + `]}]}`)
	c.Create(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: ServiceAccount, name: %[1]s, namespace: %[2]s}]}`, verb, c.Namespace()))
	client := api.New(c.Server, c.CA, c.Token(c.Namespace(), verb))
	t.Cleanup(client.Close)
	user := client.In(c.Namespace())
	c.Eventually(func() error {
		_, err := user.List("jaeger")
		return err
	})
	return user
}

func tracingNamed(name string) string { return strings.Replace(tracingInstance, "main", name, 1) }

func tracingTenants(t *testing.T, c *cluster.Cluster) {
	const (
		restricted = `{metadata: {annotations: {graft.dev/scope: Namespace}}}`
		newImage   = `{spec: {agent: {image: "tenant:1"}}}`
	)
	must := func(_ api.Reply, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	refused := func(phrase string) func(api.Reply, error) {
		return func(_ api.Reply, err error) {
			t.Helper()
			if err := tracingRefusal(err, phrase); err != nil {
				t.Error(err)
			}
		}
	}
	reader, tenant, other := tracingUser(t, c, "get"), tracingUser(t, c, "patch"), c.NewNamespace()
	refused("patch deployments in this namespace")(reader.Create(tracingNamed("own")))

	// A tenant's unchanged YAML serves its own namespace, and no other hears of it.
	must(tenant.Create(tracingNamed("own")))
	c.Expect("jaeger/own", restricted)
	c.Create(tracingDeployment("web", "own"))
	c.Expect("deployment/web", tracingInjected)
	for _, inject := range []string{"own", "true"} {
		reply, err := other.API.Admit(tracingDeployment("web", inject))
		if err != nil || cluster.Match(reply.Object, tracingBare) != nil || strings.Contains(reply.Warnings, c.Namespace()) {
			t.Errorf("asking for %s elsewhere gave %s, warnings %q, error %v", inject, reply.Object, reply.Warnings, err)
		}
	}
	must(tenant.Patch("jaeger/own", `{metadata: {annotations: null}, spec: {agent: {image: "tenant:1"}}}`))
	c.Expect("jaeger/own", restricted)
	c.Expect("deployment/web", tracingImage("tenant:1"))
	refused("in all namespaces")(tenant.Patch("jaeger/own", `{metadata: {annotations: {graft.dev/scope: Cluster}}}`))

	// Only an administrator can open it to others.
	other.Create(tracingDeployment("web", "own"))
	c.Patch("jaeger/own", `{metadata: {annotations: null}, spec: {agent: {image: "admin:1"}}}`)
	other.Expect("deployment/web", tracingImage("admin:1"))
	refused("in all namespaces")(tenant.Patch("jaeger/own", newImage))
	must(reader.Patch("jaeger/own", `{metadata: {labels: {team: shop}}}`))

	// The tenant can take it back. The other namespace keeps the sidecar that it has.
	must(tenant.Patch("jaeger/own", restricted))
	must(tenant.Patch("jaeger/own", newImage))
	c.Expect("deployment/web", tracingImage("tenant:1"))
	other.Expect("event?fieldSelector=reason=InstanceNotFound", `{}`)
	other.Patch("deployment/web", `{spec: {replicas: 2}}`)
	other.Expect("deployment/web", tracingImage("admin:1"))
	other.Delete("deployment/web")

	// An instance from before this rule stays the tenant's to edit, if no other namespace uses it.
	c.Create(tracingNamed("earlier"))
	reply, err := tenant.Patch("jaeger/earlier", newImage)
	if err != nil || cluster.Match(reply.Object, restricted) != nil || !strings.Contains(reply.Warnings, "only its own namespace") {
		t.Errorf("got %s, warnings %q, error %v", reply.Object, reply.Warnings, err)
	}
}

// tracingStatusRefused gives the CRD the rule of jaeger-operator's, that a status has a version.
func tracingStatusRefused(t *testing.T, c *cluster.Cluster) {
	const crd, path = "customresourcedefinition/jaegers.jaegertracing.io", "/spec/versions/0/schema/openAPIV3Schema/properties/status/required"
	c.Create(tracingInstance)
	c.Expect("jaeger/main", `{status: {phase: Running}}`)
	c.Patch(crd, `[{op: add, path: `+path+`, value: [version]}]`)
	defer c.Patch(crd, `[{op: remove, path: `+path+`}]`)
	attempt := 0
	c.Eventually(func() error {
		attempt++
		_, err := c.API.Patch("jaeger/main/status", fmt.Sprintf(`{status: {attempt: %d}}`, attempt))
		return tracingRefusal(err, "version")
	})
	tally := c.Tally()
	c.Create(tracingNamed("operators"))
	attempts := func() (count int) {
		for _, r := range tally.Requests() {
			if r.Verb == "patch" && r.Name == "operators" {
				count++
			}
		}
		return count
	}
	c.Eventually(func() error {
		if attempts() == 0 {
			return errors.New("no status was sent")
		}
		return nil
	})
	time.Sleep(2 * time.Second)
	if got := attempts(); got != 1 {
		t.Errorf("the status was sent %d times", got)
	}
}

// tracingRestoredWhileDown starts Graft between the restore of a workload and that of its instance.
func tracingRestoredWhileDown(t *testing.T, c *cluster.Cluster) {
	replica := c.StartGraft()
	c.Create(tracingInstance)
	c.Create(tracingDeployment("web", "true"))
	saved := c.Expect("deployment/web", tracingInjected)[0]
	tenant := tracingUser(t, c, "patch")
	replica.Stop()
	c.Delete("deployment/web")
	c.Delete("jaeger/main")
	meta := saved.Map("metadata")
	saved["metadata"] = api.Object{"name": "web", "labels": meta["labels"], "annotations": meta["annotations"]}
	c.Create(saved)
	if _, err := tenant.Create(tracingInstance); tracingRefusal(err, "graft.dev/scope") != nil {
		t.Errorf("while Graft is down, a tenant's unrestricted instance got: %v", err)
	}

	c.StartGraft()
	c.Expect("event?fieldSelector=reason=InstanceNotFound", `{}`)
	c.Create(tracingInstance)
	c.Expect("jaeger/main", `{status: {phase: Running}}`)
	c.ExpectRest(time.Second)
	c.Expect("deployment/web", `{metadata: {generation: 1}}`)
}
