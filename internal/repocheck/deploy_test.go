package repocheck

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheChartHasTheManifestsOfDeploy(t *testing.T) {
	read := func(patterns ...string) map[string]string {
		texts := map[string]string{}
		for _, pattern := range patterns {
			paths, err := filepath.Glob(pattern)
			if err != nil || len(paths) == 0 {
				t.Fatalf("nothing matches %s: %v", pattern, err)
			}
			for _, path := range paths {
				texts[filepath.Base(path)] = textOf(t, path)
			}
		}
		return texts
	}
	want := read("deploy/*.yaml", "deploy/cert-manager/*", "deploy/monitoring/*.yaml", "deploy/monitoring/grafana/*")
	if diff := cmp.Diff(want, read("deploy/chart/files/*")); diff != "" {
		t.Errorf("run make chart (-deploy +chart):\n%s", diff)
	}
}

// Without the annotation, AKS rewrites a webhook's namespaceSelector.
func TestEveryWebhookOptsOutOfAKSsEnforcer(t *testing.T) {
	paths, err := filepath.Glob("deploy/[0-9]*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var manifests string
	for _, path := range append(paths, "deploy/beside-openyurt/20-pools.yaml") {
		manifests += textOf(t, path)
	}
	for _, metadata := range mustFind(t, `(?m)^kind: \w+WebhookConfiguration\nmetadata:\n((?:  .*\n)+)`, manifests) {
		if !strings.Contains(metadata, `admissions.enforcer/disabled: "true"`) {
			t.Errorf("this webhook configuration lacks admissions.enforcer/disabled:\n%s", metadata)
		}
	}
}
