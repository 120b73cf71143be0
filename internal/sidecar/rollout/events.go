package rollout

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/sidecar"
)

func (p *pod) objectRef() kube.ObjectRef {
	return kube.ObjectRef{Resource: kube.Pods, Key: p.key(), UID: p.uid}
}

// announce records what a set's new status says that the stored one did not, so a
// restart or a new leader repeats nothing. p is nil if the pods were not planned.
func (c *controller) announce(set *sidecar.Set, st *sidecar.Status, now progress, p *plan) {
	events, about := c.env.Events, kube.ObjectRef{Resource: sidecar.Resource, Key: kube.Key{Name: set.Name}, UID: set.UID}
	was := &set.Status
	edited, before := was.ObservedGeneration != st.ObservedGeneration, was.Condition(sidecar.ReadyCondition)
	underWay := before.Reason != "" && before.Reason != reasonComplete && before.Reason != reasonNotUpdate
	switch {
	case now.stalled() && (edited || before.Reason != now.reason):
		events.Warning(about, "RolloutStalled", now.message)
	case edited && now.reason == reasonProgressing && len(p.duePods()) > 0:
		due, how := p.duePods(), "in place"
		if slices.ContainsFunc(due, func(m *matchedPod) bool { return m.action == evictWrite }) {
			how = "in place or by eviction"
		}
		events.Normal(about, "RolloutStarted", fmt.Sprintf("upgrading %s %s to revision %s", pods(len(due)), how, st.LatestRevision))
	case underWay && now.reason == reasonComplete:
		events.Normal(about, "RolloutComplete", now.message)
	}
	if p == nil {
		return
	}
	stranded := filter(p.pods.stranded, (*matchedPod).counted)
	if p.rolling() && len(stranded) > 0 && (edited || was.NotUpgradablePods == 0) {
		first := slices.MinFunc(stranded, comparePods)
		events.Normal(about, "NotUpgradablePods", fmt.Sprintf("%s must be recreated to get this change, such as %s: %s",
			pods(len(stranded)), first, p.whyStranded(first)))
	}
	if st.MissingPods > 0 && was.MissingPods == 0 {
		events.Warning(about, "MissingSidecars", fmt.Sprintf("%s the sidecars; only new pods are injected",
			message.Count(st.MissingPods, "selected pod lacks", "selected pods lack")))
	}
}

func (c *controller) announceWrite(p *plan, r *request) {
	events, about := c.env.Events, r.pod.objectRef()
	switch refused := isRefusal(r.err); {
	case r.kind == resetWrite && r.err == nil:
		events.Normal(about, "ResetContainerSucceed", fmt.Sprintf("SidecarSet %s gave the idle twin the empty image", p.Name))
	case r.kind == evictWrite && r.err == nil:
		events.Normal(about, "SidecarSetEviction", fmt.Sprintf("SidecarSet %s evicted the pod: %s", p.Name, p.whyRecreate(r.pod)))
	case r.kind == resetWrite && refused:
		events.Warning(about, "ResetContainerFailed", fmt.Sprintf("SidecarSet %s cannot give the idle twin the empty image: %s", p.Name, firstLine(r.err)))
	case slices.Contains([]writeKind{upgradeWrite, prepareWrite, resizeWrite, evictWrite}, r.kind) && refused:
		events.Warning(about, "SidecarUpgradeFailed", fmt.Sprintf("SidecarSet %s cannot upgrade the pod: %s", p.Name, firstLine(r.err)))
	}
}

// reportUnreadable gives one event to each pod that cannot be read or merged into.
func (c *controller) reportUnreadable(state *syncState, p *plan) {
	reported := map[types.UID]bool{}
	for _, m := range p.pods.all {
		if !m.injected() || m.parseErr == "" && p.unmergeable(m.pod) == "" {
			continue
		}
		reported[m.uid] = true
		switch {
		case state.reported[m.uid]:
		case m.parseErr != "":
			c.warnOfAnnotations(p, m.pod, "skips this pod: "+m.parseErr)
		default:
			c.reportUnmergeable(p, m.pod)
		}
	}
	state.reported = reported
}

func (c *controller) reportUnmergeable(p *plan, about *pod) {
	if key := p.unmergeable(about); key != "" {
		c.warnOfAnnotations(p, about, fmt.Sprintf("cannot merge into annotation %s, which is not JSON", key))
	}
}

func (c *controller) warnOfAnnotations(p *plan, about *pod, what string) {
	c.env.Events.Warning(about.objectRef(), "DamagedAnnotations", fmt.Sprintf("SidecarSet %s %s; fix it or recreate the pod", p.Name, what))
}
