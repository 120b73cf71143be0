package rollout

import (
	"time"

	"github.com/graft/graft/internal/jsondoc"
)

// A writeKind says why a pod is written to. It labels a metric.
type writeKind string

const (
	upgradeWrite    writeKind = "upgrade"
	resetWrite      writeKind = "reset"
	annotationWrite writeKind = "annotations"
	conditionWrite  writeKind = "condition" // the only one that goes to the pod's status
)

// A podWrite is one patch to make. It is encoded only when its turn comes.
type podWrite struct {
	kind  writeKind
	pod   *pod
	patch func() jsondoc.Raw
}

// writeInputs is what planning takes besides the set and its pods.
type writeInputs struct {
	now         time.Time
	revision    string // the set's latest
	unconfirmed func(*pod) bool
	// conflicting returns the other sets that keep a pod's annotations and come after this one.
	conflicting func(*pod) []*desired
}

// writes is the plan: what to write now, most urgent first. Each write is good
// only for the pod as it was seen, so no pod gets two.
func (d *desired) writes(s *podGroups, in writeInputs) []podWrite {
	var urgent, rest []podWrite
	annotator := d.newAnnotator(in.conflicting)
	taken := map[*matchedPod]bool{}
	for _, m := range d.nextPods(s, in.unconfirmed) {
		taken[m] = true
		urgent = append(urgent, podWrite{upgradeWrite, m.pod, func() jsondoc.Raw {
			e := d.upgrade(m, in.revision, in.now)
			annotator.onUpgrade(e)
			return e.patch()
		}})
	}
	for _, m := range s.matched {
		if taken[m] || m.parseErr != "" {
			continue
		}
		if d.rolling() && m.unreset && m.canReset() {
			urgent = append(urgent, podWrite{resetWrite, m.pod, func() jsondoc.Raw { return d.reset(m, in.now).patch() }})
		} else if v := d.upgradabilityOf(m); v != m.injectedRevision.upgradability {
			rest = append(rest, podWrite{conditionWrite, m.pod, func() jsondoc.Raw { return m.conditionPatch(v, in.now) }})
		} else if e := annotator.refresh(m); e != nil {
			rest = append(rest, podWrite{annotationWrite, m.pod, e.patch})
		}
	}
	return append(urgent, rest...)
}
