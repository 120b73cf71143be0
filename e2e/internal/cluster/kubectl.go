package cluster

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/graft/graft/e2e/internal/api"
)

const commandTimeout = 5 * time.Minute

// Kubectl runs kubectl from the checkout's root and returns what it printed.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	out, _, err := c.TryKubectl("", args...)
	c.must(err)
	return out
}

// Apply runs kubectl apply on YAML text, which may hold several documents.
func (c *Cluster) Apply(manifests string) string {
	c.t.Helper()
	// Older kubectls take text that starts with a brace for JSON.
	out, _, err := c.TryKubectl("---\n"+manifests, "apply", "-f", "-")
	c.must(err)
	return out
}

// TryKubectl runs kubectl. If that fails, the error is an *api.Refusal that
// holds its stderr.
func (c *Cluster) TryKubectl(stdin string, args ...string) (stdout, stderr string, err error) {
	// Manifests that name several namespaces need kubectl to be given none.
	if namespace := c.Namespace(); namespace != "" && namespace != "default" {
		args = append([]string{"-n", namespace}, args...)
	}
	return c.runCommand(c.programs["kubectl"], stdin, args)
}

// TryGraft runs a command of Graft's as the cluster's administrator, and fails
// as TryKubectl does. It adds no namespace to the arguments.
func (c *Cluster) TryGraft(args ...string) (stdout, stderr string, err error) {
	c.t.Helper()
	return c.runCommand(Binary(c.t), "", args)
}

// Run runs another program from the checkout's root, with kubectl on its PATH
// and the cluster in its KUBECONFIG, and returns what it printed.
func (c *Cluster) Run(program string, args ...string) string {
	c.t.Helper()
	out, _, err := c.runCommand(program, "", args)
	c.must(err)
	return out
}

func (c *Cluster) runCommand(program, stdin string, args []string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = Path(c.t), c.Environ()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	err = cmd.Run()
	if cmd.ProcessState != nil && cmd.ProcessState.ExitCode() > 0 {
		err = &api.Refusal{Code: cmd.ProcessState.ExitCode(), Message: strings.TrimSpace(errOut.String())}
	}
	return out.String(), errOut.String(), err
}

// KubectlDir returns the folder that holds the cluster's kubectl.
func (c *Cluster) KubectlDir() string { return filepath.Dir(c.programs["kubectl"]) }

// Environ returns an environment in which kubectl, on PATH, reaches the cluster.
func (c *Cluster) Environ() []string {
	return append(os.Environ(),
		"KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.Dir, "kubectl"), "KUBERC=off",
		"PATH="+c.KubectlDir()+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

// Install applies files, given as globs under deploy/, or with none the whole
// folder. It returns once their kinds are served.
func (c *Cluster) Install(globs ...string) {
	c.t.Helper()
	if len(globs) == 0 {
		globs = []string{"*.yaml"}
	}
	var files []string
	for _, glob := range globs {
		matches, err := filepath.Glob(Path(c.t, "deploy", glob))
		c.must(err)
		if len(matches) == 0 {
			c.t.Fatalf("nothing matches deploy/%s", glob)
		}
		files = append(files, matches...)
	}
	slices.Sort(files)
	args := []string{"apply"}
	for _, file := range slices.Compact(files) {
		args = append(args, "-f", file)
	}
	c.In("default").Kubectl(args...)
	c.AwaitCRDs()
}

// AwaitCRDs waits until every version of every CRD can be read.
func (c *Cluster) AwaitCRDs() {
	c.t.Helper()
	for _, crd := range c.List("/apis/apiextensions.k8s.io/v1/customresourcedefinitions") {
		for _, version := range crd.Items("spec.versions") {
			if version["served"] == true {
				client := c.API.At(crd.Str("spec.group") + "/" + version.Str("name"))
				c.Eventually(func() error { _, err := client.Get(crd.Str("spec.names.kind")); return err })
			}
		}
	}
}

// barrier is a webhook that cannot be called, for one dry-run ConfigMap.
const barrier = `
apiVersion: admissionregistration.k8s.io/v1
kind: %s
metadata: {name: %s}
webhooks:
- name: barrier.e2e.test
  clientConfig: {service: {namespace: default, name: no-such-service}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  objectSelector: {matchLabels: {barrier: %[2]s}}
  admissionReviewVersions: [v1]
  sideEffects: None
`

// AwaitWebhookConfigurations waits until the API server acts on the webhook
// configurations as they are now stored. It takes them in order, so this adds
// one more of each kind and waits for that to take effect.
func (c *Cluster) AwaitWebhookConfigurations() {
	c.t.Helper()
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		name := fmt.Sprint("barrier-", time.Now().UnixNano())
		c.Create(fmt.Sprintf(barrier, kind, name))
		probe := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default, labels: {barrier: %[1]s}}}", name)
		c.Eventually(func() error {
			if _, err := c.API.Admit(probe); api.Code(err) != http.StatusInternalServerError {
				return fmt.Errorf("a new %s has no effect (%w)", kind, err)
			}
			return nil
		})
		c.Delete(kind + "/" + name)
	}
}
