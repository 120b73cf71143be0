package rollout

import (
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/graft/graft/internal/sidecar"
)

func TestWriteMetricsIsInTheTextFormat(t *testing.T) {
	f := &Feature{metrics: newMetrics(prometheus.NewRegistry())}
	f.metrics.observe("proxy", &sidecar.Status{MatchedPods: 150_000}, progress{}, nil)
	f.metrics.observe("logs.v2", &sidecar.Status{MissingPods: 3}, progress{}, nil)
	var out strings.Builder
	f.WriteMetrics(&out)
	if problems, err := promlint.New(strings.NewReader(out.String())).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("got %v (%v) in:\n%s", problems, err, &out)
	}
	for _, want := range []string{
		"# TYPE graft_sidecarset_pods gauge",
		`graft_sidecarset_pods{sidecarset="proxy",state="matched"} 150000`,
		`graft_sidecarset_held_pods{reason="node",sidecarset="proxy"} 0`,
		`graft_sidecarset_missing_pods{sidecarset="logs.v2"} 3`,
	} {
		if !strings.Contains(out.String(), "\n"+want+"\n") {
			t.Errorf("%s is not in:\n%s", want, &out)
		}
	}
}
