package daemonset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	jobPrefix = "image-pre-pull-"
	// reportedAnnotation marks a failed Job once its pod has been told of the
	// failure. A request on that pod must then be a new one.
	reportedAnnotation = "graft.dev/failure-reported"
)

// A job pulls the new images onto one pod's node.
type job struct {
	kube.Identity
	id       ownerID
	podName  string
	complete bool
	failure  string // the reason, once it has failed
	reported bool
}

func decodeJob(key kube.Key, obj *jsondoc.Value) (*job, bool) {
	if !strings.HasPrefix(key.Name, jobPrefix) {
		return nil, false
	}
	j := &job{
		Identity: kube.IdentityOf(obj),
		id:       ownerIDOf(key.Namespace, obj.Get("metadata", "uid")),
		podName:  shortText(obj.Get("metadata", "ownerReferences", "0", "name")),
		complete: kube.ConditionOf(obj, "Complete").Get("status").Is("True"),
		reported: obj.Get("metadata", "annotations", reportedAnnotation).Present(),
	}
	// On a node that is offline the pod never ends, so Failed never follows FailureTarget.
	for _, conditionType := range []string{"FailureTarget", "Failed"} {
		if c := kube.ConditionOf(obj, conditionType); c.Get("status").Is("True") {
			j.failure = strings.TrimSuffix(conditionType+": "+shortText(c.Get("reason")), ": ")
		}
	}
	return j, true
}

// A pullStep is the next thing to do about one pod's pre-pull.
type pullStep int

const (
	pullNothing pullStep = iota
	pullStart
	pullReportSuccess
	pullReportFailure
	pullMarkReported
	pullClearFailed
)

func (v *view) asksForPull(p *pod) bool {
	return !p.Deleting && p.node != noNode && !v.isCurrent(p) && p.traits().imageReady.says("False", v.hash)
}

// nextPullStep decides from whether the pod asks for a pull, from its Job, which may be nil, and from that Job's pods.
func nextPullStep(asked bool, j *job, pullers []*pod) pullStep {
	switch {
	case !asked:
		if j != nil && j.failure != "" && !j.reported {
			return pullMarkReported
		}
	case j == nil:
		return pullStart
	case j.Deleting:
	case j.reported:
		return pullClearFailed
	// A container that cannot run "true" fails the Job, but its image has been pulled.
	case j.complete || slices.ContainsFunc(pullers, func(p *pod) bool { return p.pulled }):
		return pullReportSuccess
	case j.failure != "":
		return pullReportFailure
	}
	return pullNothing
}

func pullSucceeded(v *view, p *pod) []conditionPatch {
	change := conditionPatch{Type: imageReadyCondition, Status: "True", Reason: "PullImageSuccess", Message: revisionMessage(v.hash)}
	return []conditionPatch{change.since(p.traits().imageReady, v.now)}
}

func pullFailed(j *job) []conditionPatch {
	message := fmt.Sprintf("Job %s could not pull the images (%s)", j.Name, j.failure)
	return []conditionPatch{{Type: imageReadyCondition, Status: "False", Reason: "PullImageFail", Message: message}}
}
