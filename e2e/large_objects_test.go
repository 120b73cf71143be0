package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/cluster"
)

func TestListsOfHugeObjectsStayWithinBoundedMemory(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{NoControllers: true, NoGraft: true})
	// etcd stores 1.3 MB of each, and the API server's JSON escapes that to 7.8 MB.
	containers := `"containers":[{"name":"app","image":"app:1","args":["` + strings.Repeat("<", 1_300_000) + `"]}]`
	template := `"selector":{"matchLabels":{"app":"a"}},"template":{"metadata":{"labels":{"app":"a"}},"spec":{` + containers + `}}`
	for kind, spec := range map[string]string{"pod": containers, "deployment": template, "statefulset": template, "daemonset": template} {
		for i := range 2 {
			if _, err := c.API.Do(http.MethodPost, kind, "", fmt.Sprintf(`{"metadata":{"name":"huge-%d"},"spec":{%s}}`, i, spec)); err != nil {
				t.Fatal(err)
			}
		}
	}

	r := c.StartGraft()
	c.Eventually(metricReaches(r, 1, "graft_leader"))
	c.ExpectRest(5 * time.Second) // a new leader lists everything again
	peak := r.Usage().PeakRSS >> 20
	t.Logf("peak RSS: %d MiB", peak)
	if peak > 128 {
		t.Errorf("the peak RSS is %d MiB, want at most 128", peak)
	}
}
