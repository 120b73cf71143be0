package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// TestMain ends a run of the whole suite by checking that it needed every rule
// that deploy/ grants, going by the API servers' audit logs.
func TestMain(m *testing.M) {
	status := m.Run()
	if !slices.ContainsFunc([]string{"run", "skip", "list"}, func(name string) bool { return flag.Lookup("test."+name).Value.String() != "" }) {
		if err := checkEveryRuleWasNeeded(); err != nil {
			fmt.Println("FAIL:", err)
			status = 1
		}
	}
	os.Exit(status)
}

func checkEveryRuleWasNeeded() error {
	files, _ := filepath.Glob("../deploy/*.yaml")
	variants, _ := filepath.Glob("../deploy/*/*.yaml")
	var rules int
	var needless []string
	for _, file := range append(files, variants...) {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		objects, err := api.ParseAll(text)
		if err != nil {
			return err
		}
		for _, obj := range objects {
			var role rbacv1.Role
			// The roles that add to the built-in ones are for people. TestBuiltInRoles covers them.
			if !strings.HasSuffix(obj.Str("kind"), "Role") || strings.Contains(obj.String(), "aggregate-to-") {
				continue
			} else if err := obj.Decode(&role); err != nil {
				return err
			}
			for _, rule := range role.Rules {
				rules++
				for _, part := range unusedPartsOf(rule) {
					needless = append(needless, fmt.Sprintf("%s: %s in %v", role.Name, part, rule.Resources))
				}
			}
		}
	}
	if rules == 0 || len(needless) > 0 {
		return fmt.Errorf("of %d RBAC rules, no test needed:\n  %s", rules, strings.Join(needless, "\n  "))
	}
	return nil
}

// unusedPartsOf returns the verbs and resources of a rule that no request named.
func unusedPartsOf(rule rbacv1.PolicyRule) (unused []string) {
	used := map[string]bool{}
	for _, verb := range rule.Verbs {
		for _, resource := range rule.Resources {
			// No request names finalizers. The API server asks for that right when an
			// object is created with an owner, which the pools' rights test has it enforce.
			asked := strings.HasSuffix(resource, "/finalizers")
			if asked || slices.ContainsFunc(rule.APIGroups, func(group string) bool {
				return cluster.Used(cluster.Right{Verb: verb, Group: group, Resource: resource})
			}) {
				used[verb], used[resource] = true, true
			}
		}
	}
	return slices.DeleteFunc(slices.Concat(rule.Verbs, rule.Resources), func(part string) bool { return used[part] })
}
