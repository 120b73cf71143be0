package e2e

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/tools"
)

// TestDemo runs the demo with -keep, pastes the lines that it offers, and ends it.
func TestDemo(t *testing.T) {
	binary, scratch := filepath.Join(t.TempDir(), "demo"), t.TempDir()
	if _, err := tools.Run("", "go", "build", "-o", binary, "./demo"); err != nil {
		t.Fatal(err)
	}
	demo := exec.CommandContext(t.Context(), binary, "-keep")
	demo.Env = append(os.Environ(), "TMPDIR="+scratch, "GRAFT_E2E_BINARY="+cluster.Binary(t))
	demo.Stderr = t.Output()
	t.Parallel()
	out, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}

	transcript := ""
	for lines := bufio.NewScanner(out); !strings.HasSuffix(transcript, "/mutate\n"); transcript += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("the demo ended early (%v):\n%s", demo.Wait(), transcript)
		}
	}
	for _, want := range []string{"sidecarset/metrics-agent has stalled", "1 of 4", "rolled back", "successfully rolled out"} {
		if !strings.Contains(transcript, want) {
			t.Errorf("the demo does not show %q:\n%s", want, transcript)
		}
	}
	_, offered, _ := strings.Cut(transcript, "In another terminal:")
	pasted, err := tools.Run("", "sh", "-ec", offered)
	for _, want := range []string{"log-agent", "graft_", `"patchType":"JSONPatch"`} {
		if !strings.Contains(pasted, want) {
			t.Errorf("the offered lines print no %s (%v)", want, err)
		}
	}

	if err := demo.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](demo.Wait()); !ok || exit.ExitCode() != 130 {
		t.Errorf("after Ctrl-C: %v, want exit status 130", demo.ProcessState)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}
