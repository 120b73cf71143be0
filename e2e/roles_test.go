package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/cluster"
)

func TestBuiltInRoles(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{NoGraft: true})
	for _, role := range []string{"view", "edit", "admin"} {
		c.Kubectl("create", "clusterrolebinding", role, "--clusterrole", role, "--user", role)
	}
	may := func(role, verb, group, resource string) bool {
		resource, subresource, _ := strings.Cut(resource, "/")
		return c.Create(fmt.Sprintf(`{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview,
  spec: {user: %s, resourceAttributes: {verb: %s, group: %s, resource: %s, subresource: %q}}}`,
			role, verb, group, resource, subresource)).Get("status.allowed") == true
	}
	crds := c.List("/apis/apiextensions.k8s.io/v1/customresourcedefinitions")
	if len(crds) == 0 {
		t.Fatal("no CRD is installed")
	}
	for _, crd := range crds {
		group, resource, namespaced := crd.Str("spec.group"), crd.Str("spec.names.plural"), crd.Str("spec.scope") == "Namespaced"
		c.Eventually(func() error {
			for _, check := range []struct {
				role, verb, resource string
				want                 bool
			}{
				{"view", "list", resource, namespaced},
				{"view", "patch", resource, false},
				{"edit", "create", resource, namespaced},
				{"admin", "delete", resource, namespaced},
				{"admin", "get", resource, namespaced},
				{"admin", "patch", resource + "/status", false},
			} {
				if got := may(check.role, check.verb, group, check.resource); got != check.want {
					return fmt.Errorf("may %s %s %s? %t", check.role, check.verb, check.resource, got)
				}
			}
			return nil
		})
	}
}
