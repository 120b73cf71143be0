package rollout

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

func (t *target) subject() kube.ObjectRef {
	return kube.ObjectRef{Resource: sidecar.Resource, Key: kube.Key{Name: t.Name}, UID: t.UID}
}

func (p *pod) subject() kube.ObjectRef {
	return kube.ObjectRef{Resource: kube.Pods, Key: p.key(), UID: types.UID(p.uid)}
}

// announce records what a new status says that the old did not. Going by the
// stored status, a restart or a new leader repeats nothing.
func (l *loop) announce(t *target, was, now *status, p progress, s *survey) {
	events, about := l.env.Events, t.subject()
	edited, before := was.ObservedGeneration != now.ObservedGeneration, was.ready()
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
	if t.rolling() && now.NotUpgradablePods > 0 && (edited || was.NotUpgradablePods == 0) {
		first := slices.MinFunc(s.notUpgradable, compareMembers)
		events.Normal(about, "NotUpgradablePods", fmt.Sprintf("%s must be recreated to get this change, such as %s: %s",
			pods(now.NotUpgradablePods), first, l.whyRecreate(t, first.stamp.imagelessHash)))
	}
	if now.MissingPods > 0 && was.MissingPods == 0 {
		events.Warning(about, "MissingSidecars", fmt.Sprintf("%s the sidecars; only new pods are injected",
			counted(now.MissingPods, "selected pod lacks", "selected pods lack")))
	}
}

func (l *loop) announceWrite(t *target, w podWrite, err error) {
	events, about := l.env.Events, w.pod.subject()
	switch {
	case w.kind == resetWrite && err == nil:
		events.Normal(about, "ResetContainerSucceed", fmt.Sprintf("SidecarSet %s gave the idle twin the empty image", t.Name))
	case w.kind == resetWrite && isRefusal(err):
		events.Warning(about, "ResetContainerFailed", fmt.Sprintf("SidecarSet %s cannot give the idle twin the empty image: %v", t.Name, err))
	case w.kind == upgradeWrite && isRefusal(err):
		events.Warning(about, "SidecarUpgradeFailed", fmt.Sprintf("SidecarSet %s cannot upgrade the pod: %v", t.Name, err))
	}
}

// reportDamage gives each pod whose annotations cannot be read one event.
func (l *loop) reportDamage(m *memory, s *survey) {
	reported := map[string]bool{}
	report := func(p *pod, message string) {
		if !m.reported[p.uid] && !reported[p.uid] {
			l.env.Events.Warning(p.subject(), "DamagedAnnotations", fmt.Sprintf("SidecarSet %s %s; mend it or recreate the pod", m.target.Name, message))
		}
		reported[p.uid] = true
	}
	for _, p := range s.damaged {
		report(p, "skips this pod: "+p.damage)
	}
	for _, member := range s.matched {
		if key := m.target.unmergeable(member.pod); key != "" {
			report(member.pod, fmt.Sprintf("cannot merge into annotation %s, which is not JSON", key))
		}
	}
	m.reported = reported
}
