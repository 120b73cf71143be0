package daemonset

import (
	"testing"
	"unique"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func TestFlagWritesOnlyWhatChanges(t *testing.T) {
	const stamp = `, lastTransitionTime: "2030-01-01T00:00:00Z"`
	patch := func(status, rest string) string {
		return `[{type: PodNeedUpgrade, message: "controllerrevision: new", status: "` + status + `"` + rest + `}]`
	}
	for _, tc := range []struct {
		phrase string
		was    condition
		want   string
	}{
		{"offline", condition{}, patch("True", stamp)},
		{"current", condition{}, patch("False", stamp)},
		{"", condition{"False", "controllerrevision: old"}, patch("True", stamp)},
		{"", condition{"True", "controllerrevision: between"}, patch("True", "")},
		{"", condition{"True", "controllerrevision: new"}, "null"},
	} {
		v := scene("1", tc.phrase)
		v.pods[0].sharedTraits = unique.Make(traits{hash: v.pods[0].traits().hash, needUpgrade: tc.was})
		wantJSON(t, jsondoc.Encode(needUpgradeChanges(v, v.pods[0])), tc.want)
	}
}

func TestUnflag(t *testing.T) {
	p := &pod{Identity: kube.Identity{Version: "7"}, sharedTraits: ofRevision("old", "1")}
	if changes := otaRemovals(p); changes != nil {
		t.Errorf("a pod with no conditions gets %v", changes)
	}
	p.sharedTraits = unique.Make(traits{imageReady: decodeCondition(parse(t, "{type: PodImageReady}"))})
	wantJSON(t, statusPatch(p, otaRemovals(p)), `{metadata: {resourceVersion: "7"},
		status: {conditions: [{type: PodNeedUpgrade, $patch: delete}, {type: PodImageReady, $patch: delete}]}}`)
}

func TestAsksForPull(t *testing.T) {
	request := condition{"False", "controllerrevision: new"}
	for _, tc := range []struct {
		phrase string
		is     condition
		want   bool
	}{
		{"", request, true},
		{"", condition{}, false},
		{"current", request, false},
		{"terminating", request, false},
		{"", condition{"False", "controllerrevision: older"}, false},
		{"", condition{"True", request.message}, false},
		{"", condition{"False", pullFailed(&job{})[0].Message}, false},
	} {
		v := scene("1", tc.phrase)
		v.pods[0].sharedTraits = unique.Make(traits{hash: v.pods[0].traits().hash, imageReady: tc.is})
		if v.asksForPull(v.pods[0]) != tc.want {
			t.Errorf("%q with %v: want %v", tc.phrase, tc.is, tc.want)
		}
	}
}

func TestNextPullStep(t *testing.T) {
	with := func(annotations, status string) *job {
		j, _ := decodeJob(kube.Key{Name: jobPrefix}, parse(t, "{metadata: {annotations: {"+annotations+"}}, status: {"+status+"}}"))
		return j
	}
	holds := func(conditionType string) string {
		return "conditions: [{type: " + conditionType + ", status: 'True'}]"
	}
	for name, tc := range map[string]struct {
		asked   bool
		job     *job
		pullers []*pod
		want    pullStep
	}{
		"not asked":                        {false, nil, nil, pullNothing},
		"asked":                            {true, nil, nil, pullStart},
		"a first attempt failed":           {true, with("", "failed: 1"), []*pod{{}}, pullNothing},
		"complete":                         {true, with("", holds("Complete")), nil, pullReportSuccess},
		"failed":                           {true, with("", holds("Failed")), nil, pullReportFailure},
		"failing on an offline node":       {true, with("", holds("FailureTarget")), nil, pullReportFailure},
		"pulled, but cannot run":           {true, with("", holds("Failed")), []*pod{{}, {pulled: true}}, pullReportSuccess},
		"answered but not marked":          {false, with("", holds("Failed")), nil, pullMarkReported},
		"answered":                         {false, with(reportedAnnotation+": 'true'", holds("Failed")), nil, pullNothing},
		"asked again":                      {true, with("graft.dev/failure-reported: 'true'", holds("Failed")), nil, pullClearFailed},
		"the failed Job is on its way out": {true, &job{Identity: kube.Identity{Deleting: true}, reported: true}, nil, pullNothing},
	} {
		if got := nextPullStep(tc.asked, tc.job, tc.pullers); got != tc.want {
			t.Errorf("%s: got step %d, want %d", name, got, tc.want)
		}
	}
}
