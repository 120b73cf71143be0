//go:build node

package node

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/proc"
	"github.com/graft/graft/e2e/internal/tools"
)

const (
	cniPlugins = "/usr/lib/cni"
	ready      = `{status: {conditions: {$has: [{type: Ready, status: "True"}]}}}`
)

// startNode returns a cluster with one real node, which has all the images. The
// sandbox has room for one node at a time.
func startNode(t *testing.T) *cluster.Cluster {
	c := cluster.Start(t, cluster.Options{RealNode: true, Deploy: cluster.Nothing, NoGraft: true})
	// Not t.TempDir: the kubelet's mounts in it last until the sandbox ends.
	work := filepath.Join(os.Getenv(workVariable), t.Name())
	if err := os.Mkdir(work, 0o755); err != nil {
		t.Fatal(err)
	}
	settings := strings.NewReplacer("$WORK", work, "$CNI", cniPlugins, "$SANDBOX", baseImage)
	configure := func(name string) string {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(work, name)
		if err := os.WriteFile(path, []byte(settings.Replace(string(text))), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	configure("pods.conflist")

	startDaemon(t, "containerd", "--config", configure("containerd.toml"))
	c.Eventually(func() error { _, err := tools.Run("", "ctr", "version"); return err })
	// Containers die with the sandbox, but their cgroups would outlive it.
	t.Cleanup(func() {
		for task := range strings.FieldsSeq(ctr(t, "tasks", "list", "-q")) {
			// containerd may be removing the task itself.
			_, _ = tools.Run("", "ctr", "--namespace", "k8s.io", "tasks", "delete", "--force", task)
		}
	})
	archives, err := filepath.Glob(filepath.Join(os.Getenv(workVariable), "*.image.tar"))
	if err != nil {
		t.Fatal(err)
	}
	for _, archive := range archives {
		ctr(t, "images", "import", archive)
	}

	startDaemon(t, os.Getenv(kubeletVariable), "--config", configure("kubelet.yaml"), "--kubeconfig", c.Kubeconfig,
		"--root-dir", filepath.Join(work, "kubelet"), "--cert-dir", filepath.Join(work, "kubelet-pki"),
		"--hostname-override", "real", "--node-ip", cluster.ServiceAddress)
	c.Expect("node/real", ready)
	// The node lifecycle controller, which would lift the not-ready taint, is off.
	c.Patch("node/real", "{spec: {taints: null}}")
	t.Cleanup(func() {
		if t.Failed() {
			pods, _, _ := c.TryKubectl("", "get", "pods", "--all-namespaces")
			t.Logf("pods:\n%s", pods)
			for _, pod := range c.List("/api/v1/pods?labelSelector=app.kubernetes.io/name=graft") {
				log, _, _ := c.In(pod.Namespace()).TryKubectl("", "logs", "--tail=40", pod.Name())
				t.Logf("the log of %s:\n%s", pod.Name(), log)
			}
		}
	})
	return c
}

func startDaemon(t *testing.T, program string, args ...string) {
	t.Helper()
	name := filepath.Base(program)
	p, err := proc.Start(exec.Command(program, args...), filepath.Join(os.Getenv(workVariable), t.Name(), name+".log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, p.Tail(20))
		}
	})
}

func ctr(t *testing.T, args ...string) string {
	t.Helper()
	out, err := tools.Run("", "ctr", append([]string{"--namespace", "k8s.io"}, args...)...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// byDigest makes a tagged image known by its digest too, and returns that name.
func byDigest(t *testing.T, tagged string) string {
	t.Helper()
	for field := range strings.FieldsSeq(ctr(t, "images", "list", "name=="+tagged)) {
		if strings.HasPrefix(field, "sha256:") {
			repository, _, _ := strings.Cut(tagged, ":")
			name := fmt.Sprintf("%s@%s", repository, field)
			ctr(t, "images", "tag", "--force", tagged, name)
			return name
		}
	}
	t.Fatalf("containerd has no digest for %s", tagged)
	return ""
}
