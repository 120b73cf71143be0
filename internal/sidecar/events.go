package sidecar

// RecordProblems writes each warning and refusal about a pod as an Event on the set
// that caused it, in the background. The answer to a review reaches only the pod's
// creator, which is usually a controller. The message has no pod name, so that the
// replicas of a workload share one Event.
func (f *Feature) RecordProblems(namespace string, warnings, errs []Problem) {
	record := func(reason string, problems []Problem) {
		for _, p := range problems {
			if p.Set != nil {
				f.env.Events.Warning(p.Set.objectRef(), reason, "In namespace "+namespace+": "+p.Message)
			}
		}
	}
	record("PodWarning", warnings)
	record("PodRefused", errs)
}
