package cases

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

func TestFill(t *testing.T) {
	vars := api.Object{"N": 12345678.0, "S": "x", "L": []any{"a"}}
	got := fill(map[string]any{"${S}-key": []any{"${N}", "n=${N}", "${L}", "${UNKNOWN}", "S"}}, vars)
	want := map[string]any{"x-key": []any{12345678.0, "n=12345678", []any{"a"}, "${UNKNOWN}", "S"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyARealRefusalCountsAsDenied(t *testing.T) {
	if err := checkRefusal("spec.name", &api.Refusal{Code: 422, Message: "Spec.Name: required"}); err != nil {
		t.Error(err)
	}
	for _, outcome := range []error{
		nil,
		errors.New("spec.name: connection reset"),
		&api.Refusal{Code: 422, Message: "spec.image: required"},
		&api.Refusal{Code: 500, Message: "failed calling webhook: spec.name"},
	} {
		if checkRefusal("spec.name", outcome) == nil {
			t.Errorf("%v counts as denied", outcome)
		}
	}
}

// TestSteps checks the runner and the simulated kubelet on Kubernetes alone.
func TestSteps(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Nothing, NoGraft: true})
	for name, test := range map[string]func(*testing.T, *cluster.Cluster){
		"verbs":   testVerbs,
		"kubelet": func(t *testing.T, c *cluster.Cluster) { New(t, c).PlayFile("testdata/kubelet.yaml") },
		"always":  testAlways,
		"mirror":  testMirror,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func testVerbs(t *testing.T, c *cluster.Cluster) {
	k := New(t, c)
	k.PlayFile("testdata/steps.yaml")

	for text, want := range map[string]string{
		`{expect: configmap/settings, match: {data: {a: other}}, timeout: 0}`: `.data.a: want "other", got "2"`,
		`{expect: configmap/settings, count: 0, timeout: 0}`:                  "want 0, got 1",
		`{expect: configmap/absent, timeout: 0}`:                              "got 0",
		`{expect: configmap/settings, save: {X: data.b}, timeout: 0}`:         "nothing to save",
		`{expect: configmap, where: {$hass: []}, count: 0}`:                   "unknown operator",
		`{expect: configmap/settings, mach: {}}`:                              `no option "mach"`,
		`{expect: configmap/settings, denied: any}`:                           `no option "denied"`,
		`{expect: configmap/settings, sleep: 1}`:                              `no option "sleep"`,
		`{graft: [no-such-command]}`:                                          "no-such-command",
		`{quiet: 1}`:                                                          "needs a mirror",
		`{always: pod, that: no bound}`:                                       "atMost or atLeast",
		`{always: configmap/settings, that: named, atMost: 0}`:                "no name",
		`{expect: nosuchkind, count: 0, timeout: 0}`:                          "does not serve",
		`{patch: configmap/settings, body: {}, denied: any}`:                  "accepted",
		`{patch: configmap/settings, body: {}, warns: any}`:                   "warnings",
		`{kubectl: [get, configmap/absent]}`:                                  "not found",
		`{match: {}}`:                                                         "no verb",
	} {
		expectFailure(t, k, text, want)
	}
}

func expectFailure(t *testing.T, k *Case, step, want string) {
	t.Helper()
	var raw map[string]any
	if err := decodeYAML([]byte(step), &raw); err != nil {
		t.Fatal(err)
	}
	if err := k.run(raw); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", step, err, want)
	}
}

// A recorder keeps the failure with which a case ends, and lets the test go on.
type recorder struct {
	*testing.T
	failure string
}

func (r *recorder) Fatalf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

func testAlways(t *testing.T, c *cluster.Cluster) {
	const start = `
- create: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {counted: "yes"}}, data: {state: up}}
- create: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: {counted: "yes"}}, data: {state: down}}
- {always: configmap, that: one is up, labels: counted, where: {data: {state: up}}, atLeast: 1, atMost: 1}
- create: {apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {state: up}}`
	for want, change := range map[string]func(c *cluster.Cluster){
		"found 0 []": func(c *cluster.Cluster) { c.Delete("configmap/a") },
		"found 2 [a b]": func(c *cluster.Cluster) { // for a moment only
			c.Patch("configmap/b", "{data: {state: up}}")
			c.Patch("configmap/b", "{data: {state: down}}")
		},
	} {
		r := &recorder{}
		t.Run(want, func(t *testing.T) {
			r.T = t
			k := New(r, c)
			k.Play(start)
			if r.failure != "" {
				t.Fatal(r.failure)
			}
			change(k.Cluster)
			expectFailure(t, k, "{expect: configmap/absent, timeout: 90}", `broke "one is up": `+want)
		})
		if !strings.Contains(r.failure, want) {
			t.Errorf("the case ended with %q, want %q", r.failure, want)
		}
	}
}

func testMirror(t *testing.T, c *cluster.Cluster) {
	k := New(t, c)
	k.Play(`
- mirror: [pods, deployments]
- admit: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {initContainers: [{name: a, image: a}], containers: [{name: b, image: mirror/b}]}}
  match: {spec: {initContainers: [{image: mirror/a}], containers: [{image: mirror/b}]}}
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 0
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}
  match: {spec: {template: {spec: {containers: [{image: mirror/app}]}}}}
- expect: deployment/web
  timeout: 90
  match: {status: {conditions: {$has: [{reason: NewReplicaSetAvailable}]}}}
- quiet: 0.5`)

	// An update that changes nothing is still one too many.
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			_, _ = k.Cluster.API.Patch("deployment/web", "{}") // quiet shows whether it arrived
		}
	}()
	c.For(t).Eventually(func() error {
		if err := k.run(map[string]any{"quiet": 0.5}); err == nil || !strings.Contains(err.Error(), "asked about an update") {
			return fmt.Errorf("quiet returned: %w", err)
		}
		return nil
	})
}
