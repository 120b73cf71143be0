package rollout

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/sidecar"
)

func (d *desired) objectRef() kube.ObjectRef {
	return kube.ObjectRef{Resource: sidecar.Resource, Key: kube.Key{Name: d.Name}, UID: d.UID}
}

func (p *pod) objectRef() kube.ObjectRef {
	return kube.ObjectRef{Resource: kube.Pods, Key: p.key(), UID: types.UID(p.uid)}
}

// announce records what a new status says that the old did not. Going by the
// stored status, a restart or a new leader repeats nothing.
func (c *controller) announce(d *desired, was, now *sidecar.Status, p progress, s *podGroups) {
	events, about := c.env.Events, d.objectRef()
	edited, before := was.ObservedGeneration != now.ObservedGeneration, was.Condition(sidecar.ReadyCondition)
	underWay := before.Reason != "" && before.Reason != reasonComplete && before.Reason != reasonNotUpdate
	switch changed := edited || before.Reason != p.reason; {
	case changed && p.stalled():
		events.Warning(about, "RolloutStalled", p.message)
	case edited && p.reason == reasonProgressing && s.due() > 0:
		events.Normal(about, "RolloutStarted", fmt.Sprintf("upgrading %s in place to revision %s", pods(s.due()), now.LatestRevision))
	case underWay && p.reason == reasonComplete:
		events.Normal(about, "RolloutComplete", p.message)
	}
	if s == nil {
		return
	}
	if d.rolling() && now.NotUpgradablePods > 0 && (edited || was.NotUpgradablePods == 0) {
		first := slices.MinFunc(s.notUpgradable, comparePods)
		events.Normal(about, "NotUpgradablePods", fmt.Sprintf("%s must be recreated to get this change, such as %s: %s",
			pods(now.NotUpgradablePods), first, c.whyRecreate(d, first.injectedRevision.imagelessHash)))
	}
	if now.MissingPods > 0 && was.MissingPods == 0 {
		events.Warning(about, "MissingSidecars", fmt.Sprintf("%s the sidecars; only new pods are injected",
			message.Count(now.MissingPods, "selected pod lacks", "selected pods lack")))
	}
}

func (c *controller) announceWrite(d *desired, w podWrite, err error) {
	events, about := c.env.Events, w.pod.objectRef()
	switch {
	case w.kind == resetWrite && err == nil:
		events.Normal(about, "ResetContainerSucceed", fmt.Sprintf("SidecarSet %s gave the idle twin the empty image", d.Name))
	case w.kind == resetWrite && isRefusal(err):
		events.Warning(about, "ResetContainerFailed", fmt.Sprintf("SidecarSet %s cannot give the idle twin the empty image: %v", d.Name, err))
	case w.kind == upgradeWrite && isRefusal(err):
		events.Warning(about, "SidecarUpgradeFailed", fmt.Sprintf("SidecarSet %s cannot upgrade the pod: %v", d.Name, err))
	}
}

// reportDamage gives each pod whose annotations cannot be read one event.
func (c *controller) reportDamage(m *syncState, s *podGroups) {
	reported := map[string]bool{}
	report := func(p *pod, message string) {
		if !m.reported[p.uid] && !reported[p.uid] {
			c.env.Events.Warning(p.objectRef(), "DamagedAnnotations", fmt.Sprintf("SidecarSet %s %s; mend it or recreate the pod", m.desired.Name, message))
		}
		reported[p.uid] = true
	}
	for _, p := range s.damaged {
		report(p, "skips this pod: "+p.parseErr)
	}
	for _, matchedPod := range s.matched {
		if key := m.desired.unmergeable(matchedPod.pod); key != "" {
			report(matchedPod.pod, fmt.Sprintf("cannot merge into annotation %s, which is not JSON", key))
		}
	}
	m.reported = reported
}
