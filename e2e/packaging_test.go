package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/tools"
)

const (
	packagedSet = `
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: packaged}
spec:
  selector: {matchLabels: {app: packaged}}
  containers: [{name: agent, image: "agent:1"}]
`
	packagedPod = `
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: packaged}}
spec: {containers: [{name: app, image: "app:1"}]}
`
	packagedInjection = `{spec: {containers: [{name: agent, image: "agent:1"}, {name: app}]}}`
)

// TestPackaging runs Graft as its users get it, away from the checkout.
func TestPackaging(t *testing.T) {
	// Before t.Parallel, so that the compiler does not starve other tests.
	installed, unpacked := packagingGoInstall(t), packagingUnpack(t)
	t.Parallel()

	c := cluster.Start(t, cluster.Options{Deploy: cluster.Nothing, NoControllers: true, NoGraft: true})
	c.Kubectl("apply", "-f", filepath.Join(unpacked, "install.yaml"))
	c.AwaitCRDs()
	c.In(cluster.SystemNamespace).Expect("deployment/graft", `{spec: {template: {spec: {containers: [{image: "localhost/graft:v1.2.3"}]}}}}`)

	for name, folder := range map[string]string{"go install": installed, "archive": unpacked} {
		t.Run(name, func(t *testing.T) {
			c, binary := c.For(t), filepath.Join(folder, "graft")
			input := c.WriteFile("input.yaml", []byte(packagedSet+"---"+packagedPod))
			rendered, err := api.ParseAll([]byte(packagingRun(t, t.TempDir(), binary, "render", "-f", input)))
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(rendered, func(obj api.Object) bool {
				return obj["kind"] == "Pod" && cluster.Match(obj, packagedInjection) == nil
			}) {
				t.Errorf("render gave no injected pod: %v", rendered)
			}

			serve := exec.Command(binary, "serve")
			serve.Dir = t.TempDir()
			c.Launch(serve).AwaitReady()
			packagingExpectInjection(c)
		})
	}
}

// packagingGoInstall commits the working tree to a new repository, installs from
// a clone of that, and returns the folder with the binary. The clone is removed.
func packagingGoInstall(t *testing.T) string {
	repository, clone, bin := t.TempDir(), t.TempDir(), t.TempDir()
	git := func(args ...string) {
		packagingRun(t, cluster.Path(t), "git", append([]string{
			"--git-dir", repository, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false",
		}, args...)...)
	}
	packagingRun(t, repository, "git", "init", "--bare")
	git("add", "--all")
	git("commit", "--no-verify", "-m", "Snapshot")
	packagingRun(t, clone, "git", "clone", "file://"+repository, ".")
	packagingRun(t, clone, "env", "GOBIN="+bin, "go", "install", ".")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	return bin
}

// packagingUnpack builds a release for this machine, checks it and returns its unpacked archive.
func packagingUnpack(t *testing.T) string {
	dist := t.TempDir()
	packagingRun(t, cluster.Path(t), "go", "run", "./internal/release", "-out", dist,
		"-version", "v1.2.3", "-image", "localhost/graft:v1.2.3", "-platforms", runtime.GOOS+"/"+runtime.GOARCH)
	name := fmt.Sprintf("graft_v1.2.3_%s_%s", runtime.GOOS, runtime.GOARCH)
	if checked := packagingRun(t, dist, "sha256sum", "-c", "SHA256SUMS"); !strings.Contains(checked, name+".tar.gz: OK") {
		t.Errorf("SHA256SUMS does not cover the archive:\n%s", checked)
	}
	packagingRun(t, dist, "tar", "-xzf", name+".tar.gz")
	folder := filepath.Join(dist, name)
	if got := packagingRun(t, folder, "./graft", "version"); !strings.Contains(got, "v1.2.3") {
		t.Errorf("graft version prints %q, want v1.2.3", got)
	}
	return folder
}

func packagingRun(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	out, err := tools.Run(dir, program, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func packagingExpectInjection(c *cluster.Cluster) {
	c.AwaitWebhookConfigurations()
	c.Create(packagedSet)
	c.Eventually(func() error { return cluster.Match(c.Admit(packagedPod), packagedInjection) })
	c.Delete("sidecarset/packaged")
}

func TestKustomize(t *testing.T) {
	t.Parallel()
	const namespace = "platform-graft"
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Nothing, NoControllers: true, NoGraft: true})

	objects := func(source ...string) []string {
		names := strings.Fields(c.Kubectl(append([]string{"create", "--dry-run=client", "-o", "name"}, source...)...))
		slices.Sort(names)
		return names
	}
	if diff := cmp.Diff(objects("-f", "deploy"), objects("-k", "deploy")); diff != "" {
		t.Fatalf("deploy/Kustomization must list every file of deploy/ (-files +listed):\n%s", diff)
	}

	applied, err := api.Parse(c.Kubectl("apply", "-k", "examples/kustomize", "-o", "json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, obj := range applied.Items("items") {
		if obj["kind"] != "CustomResourceDefinition" && strings.Contains(obj.String(), cluster.SystemNamespace) {
			t.Errorf("%s %s still names %s; add it to examples/kustomize/Kustomization", obj["kind"], obj.Name(), cluster.SystemNamespace)
		}
	}
	c.In(namespace).Expect("deployment/graft", `{spec: {template: {spec: {containers: [{image: "localhost/graft:dev"}]}}}}`)

	c.AwaitCRDs()
	kubeconfig := c.WriteKubeconfig(c.Server, c.Token(namespace, "graft"))
	c.StartGraft("--kubeconfig", kubeconfig, "--namespace", namespace)
	packagingExpectInjection(c)
}

// TestMakeInstall has echo in place of Docker, and plays the Deployment's controller itself.
func TestMakeInstall(t *testing.T) {
	t.Parallel()
	const image = "localhost:5000/graft:v7"
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Nothing, NoControllers: true, NoGraft: true})
	system := c.In(cluster.SystemNamespace)
	t.Cleanup(system.Watch("deployment", func(event api.Event) {
		if event.Type == "ADDED" {
			_, err := system.API.Patch("/apis/apps/v1/namespaces/"+cluster.SystemNamespace+"/deployments/graft/status",
				"{status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}}")
			if err != nil {
				t.Error(err)
			}
		}
	}))
	out := c.Run("make", "--silent", "install", "IMAGE="+image, "VERSION=v7", "CONTAINER_TOOL=echo")
	if want := "build --build-arg VERSION=v7 -t " + image + " .\npush " + image + "\n"; !strings.Contains(out, want) {
		t.Errorf("make install did not build and push the image:\n%s", out)
	}
	system.Expect("deployment/graft", fmt.Sprintf("{spec: {template: {spec: {containers: [{image: %q}]}}}}", image))
}
