// Package cases runs the YAML scenarios that e2e/testdata/cases/README.md describes.
package cases

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// timeoutVariable sets how long an expect step waits, such as "60s".
const timeoutVariable = "GRAFT_E2E_TIMEOUT"

// A Case plays steps in a namespace of its own, and deletes what they made when
// its test ends.
type Case struct {
	// Cluster is the view from the case's namespace.
	Cluster *cluster.Cluster
	// Vars holds NS, ID, SYSTEM and what steps have saved.
	Vars api.Object

	t       cluster.T
	timeout time.Duration
	created []string // paths
	nodes   []string
	mirror  *cluster.Mirror

	// The first always step to fail cancels invariants, with its error as the cause.
	invariants context.Context
	violate    context.CancelCauseFunc
	watching   bool
}

// New starts a case. A Go test can mix its steps with faults of its own.
func New(t cluster.T, c *cluster.Cluster) *Case {
	t.Helper()
	random := make([]byte, 3)
	rand.Read(random)
	id := hex.EncodeToString(random)
	k := &Case{
		Cluster: c.For(t).In("case-" + id),
		Vars:    api.Object{"ID": id, "NS": "case-" + id, "SYSTEM": cluster.SystemNamespace},
		t:       t,
		timeout: 20 * time.Second,
	}
	if setting := os.Getenv(timeoutVariable); setting != "" {
		var err error
		if k.timeout, err = time.ParseDuration(setting); err != nil {
			t.Fatalf("%s: %v", timeoutVariable, err)
		}
	}
	k.invariants, k.violate = context.WithCancelCause(context.Background())
	k.Cluster.Create("{apiVersion: v1, kind: Namespace, metadata: {name: case-" + id + "}}")
	k.created = []string{"namespace/case-" + id}
	t.Cleanup(k.finish)
	return k
}

// PlayFile plays the steps of a case file.
func (k *Case) PlayFile(file string) {
	k.t.Helper()
	steps, err := readSteps(file)
	if err != nil {
		k.t.Fatalf("%v", err)
	}
	k.play(steps)
}

// Play plays a YAML list of steps.
func (k *Case) Play(text string) {
	k.t.Helper()
	var steps []map[string]any
	if err := decodeYAML([]byte(text), &steps); err != nil {
		k.t.Fatalf("steps: %v", err)
	}
	k.play(steps)
}

func (k *Case) play(steps []map[string]any) {
	k.t.Helper()
	if len(steps) == 0 {
		k.t.Fatalf("the case has no steps")
	}
	for i, raw := range steps {
		if err := k.run(raw); err != nil {
			k.t.Fatalf("step %d: %v", i+1, err)
		}
	}
}

func (k *Case) run(raw map[string]any) error {
	raw = fill(raw, k.Vars).(map[string]any)
	verb, err := validateStep(raw)
	if err != nil {
		return err
	}
	var s step
	if err := api.Object(raw).Decode(&s); err != nil {
		return err
	}
	err = verbs[verb].do(k, &s)
	if err := cmp.Or(k.violation(), err); err != nil {
		return fmt.Errorf("%s: %w", title(verb, raw[verb]), err)
	}
	return nil
}

// title names a step in an error, as in "create Pod" or "expect pod/web".
func title(verb string, arg any) string {
	if obj, ok := arg.(map[string]any); ok {
		arg = obj["kind"]
	}
	return verb + " " + asText(arg)
}

// finish ends the always steps, which cleaning up would break, and then cleans up.
func (k *Case) finish() {
	k.t.Helper()
	if k.watching {
		time.Sleep(settle)
	}
	err := k.violation()
	k.violate(nil)
	k.clean()
	if err != nil && !k.t.Failed() {
		k.t.Fatalf("after the last step: %v", err)
	}
}

func (k *Case) clean() {
	for _, node := range k.nodes {
		k.Cluster.Kubelet.Forget(node)
	}
	slices.Reverse(k.created)
	for _, path := range append(k.created, "pod") {
		// A refusal means that the case removed it, or that it was never accepted.
		_, _ = k.Cluster.API.Do(http.MethodDelete, path, "", "{gracePeriodSeconds: 0, propagationPolicy: Background}")
	}
}
