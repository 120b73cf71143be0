package pool

import (
	"strings"
	"testing"

	"github.com/graft/graft/internal/feature"
)

func TestReports(t *testing.T) {
	seen := func(conditions string) string {
		return edited(till, `{status: {observedGeneration: 1, conditions: [`+conditions+`]}}`)
	}
	running := func(patch string) string { return edited(rendered(t, ""), patch) }
	const ready = `{status: {replicas: 2, readyReplicas: 2, updatedReplicas: 2}}`
	for name, c := range map[string]struct {
		objects       []string
		state         feature.State
		done, stalled bool
		message       string
	}{
		"done":             {[]string{seen(""), running(ready)}, feature.Updated, true, false, "1 of 1 pools"},
		"not seen yet":     {[]string{till, running(ready)}, feature.Updated, false, false, "not seen this generation"},
		"no workload":      {[]string{seen("")}, feature.Missing, false, false, "pool north: deployment/till-north-"},
		"a refused create": {[]string{seen(`{reason: CreateWorkloadError, message: quota}`)}, feature.Missing, false, true, "quota"},
		"a new overrider":  {[]string{seen(""), running(ready), local}, feature.Outdated, false, false, "has not been updated yet"},
		"rolling":          {[]string{seen(""), running(`{status: {replicas: 3, readyReplicas: 2, updatedReplicas: 1}}`)}, feature.Updating, false, false, "1 of 2 pods updated"},
		"paused":           {[]string{seen(""), running(`{spec: {paused: true}}`)}, feature.Held, true, false, "0 of 1 pools"},
		"stuck": {[]string{seen(""), running(`{status: {conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}}`)},
			feature.Failed, false, true, "progress deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			report := holding(t, nil, append(c.objects, northPool)...).Reports()[0]
			item, rollout := report.Items()[0], report.Rollout
			if item.State != c.state || rollout.Done != c.done || rollout.Stalled != c.stalled ||
				!strings.Contains(rollout.Message, c.message) || (report.Attention != "") != c.stalled {
				t.Errorf("got %+v and %+v", item, rollout)
			}
		})
	}
}
