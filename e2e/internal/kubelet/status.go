package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A podSync works out one pod's status at one moment.
type podSync struct {
	spec   *corev1.PodSpec
	status *corev1.PodStatus
	now    time.Time
	// requeueAfter is the time until the status changes by itself, or 0.
	requeueAfter time.Duration
}

// nextStatus returns the status that a pod has now on a node, and the time after
// which to ask again, which is 0 if only a change to the pod or node can alter it.
func nextStatus(pod *corev1.Pod, node Node, now time.Time) (*corev1.PodStatus, time.Duration) {
	p := &podSync{spec: &pod.Spec, status: pod.Status.DeepCopy(), now: now}
	switch phase := p.status.Phase; {
	case !node.Ready && phase == corev1.PodRunning:
		p.setCondition(corev1.PodReady, false)
	case node.Ready && phase != corev1.PodSucceeded && phase != corev1.PodFailed:
		p.status.ObservedGeneration = pod.Generation
		p.syncContainers()
		p.syncPhase()
		p.syncReadiness()
		p.syncResources(node.CPU)
	}
	return p.status, p.requeueAfter
}

func (p *podSync) syncPhase() {
	if p.status.StartTime == nil {
		p.status.StartTime = &metav1.Time{Time: p.now}
	}
	p.status.Phase = corev1.PodSucceeded
	for _, s := range p.status.ContainerStatuses {
		if s.State.Terminated == nil {
			p.status.Phase = corev1.PodRunning
			return
		}
		if s.State.Terminated.ExitCode != 0 {
			p.status.Phase = corev1.PodFailed
		}
	}
	// Native sidecars stop with the last regular container.
	for i := range p.status.InitContainerStatuses {
		terminate(&p.status.InitContainerStatuses[i], 0)
	}
}

func (p *podSync) syncReadiness() {
	ready := !slices.ContainsFunc(slices.Concat(p.status.InitContainerStatuses, p.status.ContainerStatuses),
		func(s corev1.ContainerStatus) bool { return !s.Ready })
	gated := slices.ContainsFunc(p.spec.ReadinessGates,
		func(gate corev1.PodReadinessGate) bool { return !p.isTrue(gate.ConditionType) })
	p.setCondition(corev1.PodInitialized, true)
	p.setCondition(corev1.ContainersReady, ready)
	p.setCondition(corev1.PodReady, ready && !gated)
}

// syncResources reports each container's resources, unless the pod has outgrown its node.
func (p *podSync) syncResources(nodeCPU resource.Quantity) {
	containers := slices.Concat(p.spec.InitContainers, p.spec.Containers)
	var requested resource.Quantity
	for _, c := range containers {
		requested.Add(*c.Resources.Requests.Cpu())
	}
	if requested.Cmp(nodeCPU) > 0 {
		p.setCondition(corev1.PodResizePending, true).Reason = corev1.PodReasonInfeasible
		return
	}
	p.status.Conditions = slices.DeleteFunc(p.status.Conditions,
		func(c corev1.PodCondition) bool { return c.Type == corev1.PodResizePending })
	for _, c := range containers {
		s := p.containerStatus(c.Name)
		// Even if they are empty, or else the API server refuses a resize.
		s.Resources, s.AllocatedResources = &c.Resources, c.Resources.Requests
	}
}

func (p *podSync) containerStatus(name string) *corev1.ContainerStatus {
	for _, statuses := range [][]corev1.ContainerStatus{p.status.InitContainerStatuses, p.status.ContainerStatuses} {
		if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
			return &statuses[i]
		}
	}
	return nil
}

func (p *podSync) isTrue(kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(p.status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == kind && c.Status == corev1.ConditionTrue
	})
}

func (p *podSync) setCondition(kind corev1.PodConditionType, isTrue bool) *corev1.PodCondition {
	value := corev1.ConditionFalse
	if isTrue {
		value = corev1.ConditionTrue
	}
	i := slices.IndexFunc(p.status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		i = len(p.status.Conditions)
		p.status.Conditions = append(p.status.Conditions, corev1.PodCondition{Type: kind})
	}
	condition := &p.status.Conditions[i]
	if condition.Status != value {
		condition.Status, condition.LastTransitionTime = value, metav1.NewTime(p.now)
	}
	return condition
}
