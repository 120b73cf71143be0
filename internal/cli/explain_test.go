package cli

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var updateGolden = flag.Bool("update", false, "rewrite the golden files in testdata")

func expectGolden(t *testing.T, path, got string) {
	t.Helper()
	if *updateGolden {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, path+", which go test . -update rewrites", got, string(want))
}

// withNoCluster hides any that the machine has.
func withNoCluster(t *testing.T) {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
}

func TestExplainEachFeature(t *testing.T) {
	withNoCluster(t)
	for _, feature := range []string{"sidecarset", "rollout", "tracing", "pools", "persistentpodstate", "daemonset"} {
		t.Run(feature, func(t *testing.T) {
			path := filepath.Join("testdata", "explain", feature)
			got := runWith(t, "", "explain", "-f", path+".yaml")
			if got.status != 0 || got.stderr != "" || !strings.Contains(got.stdout, "  yes  ") || !strings.Contains(got.stdout, "  no   ") {
				t.Errorf("want a rule that applies and one that does not, got %+v", got)
			}
			expectGolden(t, path+".txt", got.stdout)
		})
	}
}

func TestExplainOneObjectAsJSON(t *testing.T) {
	withNoCluster(t)
	got := runWith(t, documents(proxySet, webPod, webDeployment), "explain", "po", "web-0", "-f", "-", "-nshop", "-o", "json")
	type finding struct {
		Rule    string
		Applies bool
	}
	var explained []struct {
		Kind, Namespace, Name string
		Findings              []finding
	}
	if err := json.Unmarshal([]byte(got.stdout), &explained); err != nil || len(explained) != 1 {
		t.Fatalf("%v: %+v", err, got)
	}
	pod := explained[0]
	expectEqual(t, "the object", []string{pod.Kind, pod.Namespace, pod.Name}, []string{"Pod", "shop", "web-0"})
	expectEqual(t, "findings", pod.Findings, []finding{{"sidecarset/proxy", true}})
}

func TestExplainGoesOnPastARefusal(t *testing.T) {
	got := runWith(t, documents(strings.Replace(proxySet, "selector", "selecter", 1), webPod), "explain", "--local", "-f", "-")
	if got.status != 1 || !strings.Contains(got.stdout, "  refused: spec.selecter") || !strings.Contains(got.stdout, "pod/web-0 in shop") ||
		!strings.Contains(got.stderr, "standard input: document 1") {
		t.Errorf("got %+v", got)
	}
}

func TestExplainMistakes(t *testing.T) {
	withNoCluster(t)
	for _, tc := range []struct {
		args   string
		status int
		want   string
	}{
		{"", 2, "nothing to explain"},
		{"app.yaml", 2, "put -f before a file"},
		{"pod/", 2, "is not KIND/NAME"},
		{"pod/web-0 --local", 2, "--local needs -f"},
		{"pod/web-0 -o yaml", 2, "choose text or json"},
		{"pod/web-0", 1, "no kubeconfig"},
		{"-f - --context prod", 1, "--local explains the files"},
		{"-f - pod/web-0", 1, "pod/web-0 in default is not among the inputs"},
		{"-f - service/web", 1, `there is no kind "service"`},
	} {
		expectFailure(t, runWith(t, webPod, strings.Fields("explain "+tc.args)...), tc.status, tc.want)
	}
}
