package cli

import (
	"io"
	"os"
	"strings"
	"testing"
)

func newProgram(stdin string, out, messages io.Writer) *Program {
	return &Program{Version: "dev", Deploy: os.DirFS("../.."), In: strings.NewReader(stdin), Out: out, Err: messages}
}

func TestCommandLine(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for _, c := range []struct {
		line     string
		status   int
		out, err string
	}{
		{"", 2, "", "Commands:"},
		{"--help", 0, "Commands:", ""},
		{"help serve", 0, "--ops-listen ADDRESS", ""},
		{"serve -h", 0, "(default :8443)", ""},
		{"version", 0, "graft dev (go1.", ""},
		{"rollout", 2, "", "rollout undo"},
		{"rollout --help", 0, "rollout undo", ""},
		{"help rollout undo", 0, "--to-revision N", ""},
		{"rollout restart", 2, "", `there is no command "rollout restart"`},
		{"-n shop rollout --context=prod undo", 2, "", `See "graft rollout undo --help"`},
		{"rollout undo sidecarset/a --to-revision -1", 2, "", "must not be negative"},
		{"rollout pause sidecarset/a --dry-run=maybe", 2, "", "choose server, client or none"},
		{"set image sidecarset/a", 2, "", "CONTAINER=IMAGE"},
		{"set image sidecarset/a proxy=", 2, "", "CONTAINER=IMAGE"},
		{"status --state stale", 2, "", "choose updated, updating"},
		{"status -o yaml", 2, "", "choose text, json or name"},
		{"switch from istio", 2, "", "kruise, openyurt or jaeger-operator"},
		{"status --kubeconfig testdata/absent", 1, "", "testdata/absent"},
		{"srve", 2, "", `there is no command "srve"`},
		{"serve --port 1", 2, "", `See "graft serve --help"`},
		{"serve now", 2, "", `only flags, not "now"`},
		{"serve --tls-cert a.crt", 2, "", "give both or neither"},
		{"serve --log-level loud", 2, "", "log-level"},
		{"serve --log-format xml", 2, "", "must be text or json"},
		{"serve --url http://127.0.0.1:8443", 2, "", "--url must look like"},
		{"serve --url https://127.0.0.1:8443/mutate", 2, "", "--url must look like"},
		{"serve", 1, "", "pass --kubeconfig"},
		{"serve --kubeconfig testdata/absent", 1, "", "testdata/absent"},
	} {
		var out, messages strings.Builder
		status := newProgram("", &out, &messages).Run(t.Context(), strings.Fields(c.line))
		holds := func(got, want string) bool { return strings.Contains(got, want) && (want == "") == (got == "") }
		if status != c.status || !holds(out.String(), c.out) || !holds(messages.String(), c.err) {
			t.Errorf("graft %s: status %d, output %q, messages %q", c.line, status, out.String(), messages.String())
		}
	}
}

func TestGCPercentFollowsTheLiveHeap(t *testing.T) {
	for mebibytes, want := range map[uint64]int{0: 200, 8: 200, 16: 100, 32: 50, 1000: 25} {
		if got := gcPercentFor(mebibytes << 20); got != want {
			t.Errorf("with %d MiB live, got %d%%, want %d%%", mebibytes, got, want)
		}
	}
}
