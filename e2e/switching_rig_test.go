package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// A switchingRig runs graft switch, and the other commands of docs/switching.md, on a cluster.
type switchingRig struct {
	*cluster.Cluster
	t *testing.T
	// folder is the user's: it holds deploy/.
	folder string
	// blocks holds the page's commands by heading, and unused those not yet run.
	blocks map[string][]string
	unused map[string]bool
}

var headingOrBlock = regexp.MustCompile("(?ms)^#+ ([^\n]+)$|^```sh\n(.*?)^```$")

func newSwitchingRig(t *testing.T, c *cluster.Cluster) switchingRig {
	r := switchingRig{Cluster: c, t: t, folder: t.TempDir(), blocks: map[string][]string{}, unused: map[string]bool{}}
	r.must(os.Symlink(cluster.Path(t, "deploy"), filepath.Join(r.folder, "deploy")))
	page, err := os.ReadFile(cluster.Path(t, "docs", "switching.md"))
	r.must(err)
	heading := ""
	for _, match := range headingOrBlock.FindAllStringSubmatch(string(page), -1) {
		if match[1] != "" {
			heading = match[1]
			continue
		}
		r.blocks[heading] = append(r.blocks[heading], match[2])
		if !strings.HasPrefix(match[2], "graft switch") {
			r.unused[match[2]] = true
		}
	}
	return r
}

func (r switchingRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// step runs a subtest, which starts from what the last one left.
func (r switchingRig) step(name string, test func(switchingRig)) {
	r.t.Run(name, func(t *testing.T) {
		r.Cluster, r.t = r.For(t), t
		test(r)
	})
}

// follow runs the nth block under a heading.
func (r switchingRig) follow(heading string, n int) {
	r.t.Helper()
	if n > len(r.blocks[heading]) {
		r.t.Fatalf("the page has no block %d under %q", n, heading)
	}
	block := r.blocks[heading][n-1]
	delete(r.unused, block)
	shell := exec.CommandContext(r.t.Context(), "bash", "-euo", "pipefail", "-c", block)
	shell.Dir, shell.Env = r.folder, r.Environ()
	out, err := shell.CombinedOutput()
	r.t.Logf("%s, block %d:\n%s", heading, n, out)
	r.must(err)
}

// plan requires that a dry run prints a golden plan, and returns its warnings.
func (r switchingRig) plan(golden string, args ...string) string {
	r.t.Helper()
	stdout, stderr, err := r.TryGraft(append([]string{"switch", "--dry-run"}, args...)...)
	r.must(err)
	expectGolden(r.t, golden, strings.ReplaceAll(stdout, r.Server, "SERVER"))
	return stderr
}

// expectRefusal requires that a switch fails with one line, before it has written anything.
func (r switchingRig) expectRefusal(want string, args ...string) {
	r.t.Helper()
	before := fmt.Sprint(r.In(cluster.SystemNamespace).List("configmap"))
	stdout, stderr, err := r.TryGraft(append([]string{"switch"}, args...)...)
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	if api.Code(err) != 1 || !strings.Contains(lines[len(lines)-1], want) || strings.Contains(stdout, "[1/") ||
		before != fmt.Sprint(r.In(cluster.SystemNamespace).List("configmap")) {
		r.t.Errorf("switch %s: want a refusal with %q, got %v\n%s", args, want, err, stdout)
	}
}

// switchKilled runs a switch again and again. It kills each run at its first
// write that no earlier run made, before the answer arrives, and then calls
// check. The last run must succeed.
func (r switchingRig) switchKilled(check func(), args ...string) {
	r.t.Helper()
	var (
		mu   sync.Mutex
		kill context.CancelFunc
		seen = map[string]bool{}
	)
	token := r.Token("default", "operator")
	kubeconfig := r.Interpose(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		req.Header.Set("Authorization", "Bearer "+token)
		if req.Method == http.MethodGet || strings.HasSuffix(req.URL.Path, "accessreviews") {
			server.ServeHTTP(w, req)
			return
		}
		if req.Method == http.MethodDelete && !deletable.MatchString(req.URL.Path) {
			r.t.Errorf("the switch deletes %s", req.URL.Path)
		}
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		defer mu.Unlock()
		write := req.Method + req.URL.Path + string(body)
		if seen[write] {
			server.ServeHTTP(w, req)
			return
		}
		seen[write] = true
		server.ServeHTTP(httptest.NewRecorder(), req)
		kill()
		<-req.Context().Done()
	})
	for kills := range 100 {
		ctx, cancel := context.WithCancel(r.t.Context())
		mu.Lock()
		kill = cancel
		mu.Unlock()
		out, err := exec.CommandContext(ctx, cluster.Binary(r.t), append([]string{"switch", "--yes", "--timeout=90s", "--kubeconfig", kubeconfig}, args...)...).CombinedOutput()
		killed := ctx.Err() != nil
		cancel()
		if !killed {
			if err != nil || kills < 3 {
				r.t.Fatalf("switch %s, after %d kills: %v\n%s", args, kills, err, out)
			}
			r.t.Logf("switch %s ended after %d kills", args, kills)
			return
		}
		if check != nil {
			check()
		}
	}
	r.t.Fatalf("switch %s keeps making new writes", args)
}

// deletable matches Graft's own objects and upstream's webhooks.
var deletable = regexp.MustCompile(`/graft-[\w-]+$|-webhook-configuration$`)

func (r switchingRig) switchAtOnce(args ...string) string {
	r.t.Helper()
	stdout, _, err := r.TryGraft(append([]string{"switch", "--yes", "--timeout=90s"}, args...)...)
	r.must(err)
	return stdout
}

// workloads describes, by name, all that a switch must leave alone in the takeover files' namespaces.
func (r switchingRig) workloads() map[string]string {
	all := map[string]string{}
	for _, kind := range []string{"pod", "replicaset", "deployment", "statefulset"} {
		for _, obj := range r.In("").List(kind) {
			if !strings.HasPrefix(obj.Namespace(), "case-") {
				continue
			}
			state := obj.UID() + obj.Map("spec").String()
			if kind == "pod" {
				state += obj.Map("metadata.labels").String() + obj.Map("metadata.annotations").String()
			}
			all[obj.Namespace()+"/"+obj.Name()] = state
		}
	}
	return all
}

// settled returns the workloads once Graft and the controllers have finished with them.
func (r switchingRig) settled() (now map[string]string) {
	r.t.Helper()
	r.Eventually(func() error {
		before := r.workloads()
		r.ExpectRest(2 * time.Second)
		for _, d := range r.In("").List("deployment") {
			want := d.Int("spec.replicas")
			if strings.HasPrefix(d.Namespace(), "case-") && (d.Int("status.observedGeneration") != d.Int("metadata.generation") ||
				d.Int("status.replicas") != want || d.Int("status.updatedReplicas") != want) {
				return fmt.Errorf("%s is still rolling", d.Name())
			}
		}
		for _, pod := range r.In("").List("pod") {
			if pod.Str("metadata.deletionTimestamp") != "" || len(pod.Items("status.conditions")) == 0 && pod.Str("spec.nodeName") == "" {
				return fmt.Errorf("%s is still coming or going", pod.Name())
			}
		}
		if now = r.workloads(); !cmp.Equal(before, now) {
			return fmt.Errorf("the workloads keep changing:\n%s", cmp.Diff(before, now))
		}
		return nil
	})
	return now
}

// expectUntouched requires the workloads to be as before, but for those whose names start with one of except.
func (r switchingRig) expectUntouched(before map[string]string, except ...string) {
	r.t.Helper()
	others := func(all map[string]string) map[string]string {
		rest := map[string]string{}
		for name, state := range all {
			rest[name] = state
			for _, prefix := range except {
				if strings.HasPrefix(name, prefix) {
					delete(rest, name)
				}
			}
		}
		return rest
	}
	if diff := cmp.Diff(others(before), others(r.settled())); diff != "" {
		r.t.Errorf("workloads changed (-before +after):\n%s", diff)
	}
}

// expectNoWrites requires that Graft has written none of these resources, nor their status.
func (r switchingRig) expectNoWrites(tally cluster.Tally, resources ...string) {
	r.t.Helper()
	for write := range tally.Writes() {
		for _, resource := range resources {
			if strings.Contains(write, " "+resource) {
				r.t.Errorf("the switch made the write %q", write)
			}
		}
	}
}

// expectWarning waits until Graft has reported an upstream webhook in all three ways.
func (r switchingRig) expectWarning(upstream, webhook string) {
	r.t.Helper()
	r.Eventually(func() error {
		events := fmt.Sprint(r.In("").List("event?fieldSelector=reason=UpstreamWebhook"))
		if r.upstreamWebhooks(upstream) == 0 || !strings.Contains(r.Graft.Log(), webhook) || !strings.Contains(events, webhook) {
			return fmt.Errorf("%s is missing from the metric, the log or the events", webhook)
		}
		return nil
	})
}

func (r switchingRig) expectNoWarning(upstream string) {
	r.t.Helper()
	r.Eventually(func() error {
		if count := r.upstreamWebhooks(upstream); count > 0 {
			return fmt.Errorf("%v webhooks of %s are still reported", count, upstream)
		}
		return nil
	})
}

func (r switchingRig) upstreamWebhooks(upstream string) float64 {
	return r.Graft.Metrics().Sum("graft_upstream_webhooks", fmt.Sprintf("upstream=%q", upstream))
}

// specs returns the spec, webhooks and labels of each named object.
func (r switchingRig) specs(refs ...string) map[string]any {
	all := map[string]any{}
	for _, ref := range refs {
		obj := r.Get(ref)
		all[ref] = []any{obj["spec"], obj["webhooks"], obj.Get("metadata.labels")}
	}
	return all
}

// expectRestored requires that objects are as they were when specs described them.
func (r switchingRig) expectRestored(before map[string]any) {
	r.t.Helper()
	for ref, want := range before {
		if diff := cmp.Diff(want, r.specs(ref)[ref]); diff != "" {
			r.t.Errorf("%s is not as upstream left it (-before +after):\n%s", ref, diff)
		}
	}
}

// upstreamCRD is a stand-in that stores its first version, and has no annotation of kubectl's.
func upstreamCRD(group, kind, scope string, versions ...string) string {
	var list []string
	for i, version := range versions {
		list = append(list, fmt.Sprintf(`{name: %s, served: true, storage: %t, subresources: {status: {}},
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`, version, i == 0))
	}
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %[1]s.%[2]s, labels: {app.kubernetes.io/managed-by: Helm}},
  spec: {group: %[2]s, scope: %[3]s, names: {plural: %[1]s, kind: %[4]s}, versions: [%[5]s]}}`,
		strings.ToLower(kind)+"s", group, scope, kind, strings.Join(list, ", "))
}

// goneService is upstream's, which does not exist.
const goneService = `{service: {namespace: default, name: gone}}`

const goneConversion = `{spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: ` + goneService + `}}}}`

type upstreamHook struct{ name, group, resource string }

// upstreamConfiguration is a stand-in of the type Mutating or Validating. Like
// upstream's, it spares the namespaces that the managers run in.
func upstreamConfiguration(typ, prefix, failurePolicy string, hooks ...upstreamHook) string {
	var list []string
	for _, hook := range hooks {
		list = append(list, fmt.Sprintf(`{name: %s, clientConfig: %s, failurePolicy: %s, sideEffects: None, admissionReviewVersions: [v1],
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kruise-system, kube-system]}]},
  rules: [{apiGroups: [%q], apiVersions: ["*"], resources: [%s], operations: [CREATE, UPDATE]}]}`,
			hook.name, goneService, failurePolicy, hook.group, hook.resource))
	}
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration,
  metadata: {name: %s-%s-webhook-configuration}, webhooks: [%s]}`, typ, prefix, strings.ToLower(typ), strings.Join(list, ", "))
}

// addWebhooks installs an upstream's two configurations until the step ends, and returns their refs.
func (r switchingRig) addWebhooks(prefix, failurePolicy string, hooks ...upstreamHook) (refs []string) {
	for _, typ := range []string{"Mutating", "Validating"} {
		created := r.Create(upstreamConfiguration(typ, prefix, failurePolicy, hooks...))
		refs = append(refs, created.Str("kind")+"/"+created.Name())
	}
	r.t.Cleanup(func() {
		for _, ref := range refs {
			if _, err := r.API.Delete(ref); api.Code(err) != http.StatusNotFound {
				r.must(err)
			}
		}
		r.AwaitWebhookConfigurations()
	})
	r.AwaitWebhookConfigurations()
	return refs
}
