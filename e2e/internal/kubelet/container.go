package kubelet

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// restartBackOff is how long a container stays down before it is restarted.
	restartBackOff = 2 * time.Second
	// A container's ID holds the time of its start, which startedAt has only to the second.
	containerIDFormat = "simulated://%d-%s"

	crashLoopBackOff = "CrashLoopBackOff"
	imagePullBackOff = "ImagePullBackOff"
)

// A container is a container's spec, with what its place in the pod implies.
type container struct {
	corev1.Container
	restartPolicy corev1.RestartPolicy
	// At most one is set. A plain init container completes as soon as it starts.
	nativeSidecar, plainInit bool
}

func (p *podSync) syncContainers() {
	for _, c := range p.spec.InitContainers {
		native := c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
		p.syncContainer(&p.status.InitContainerStatuses,
			&container{Container: c, restartPolicy: corev1.RestartPolicyAlways, nativeSidecar: native, plainInit: !native})
	}
	for _, c := range p.spec.Containers {
		policy := p.spec.RestartPolicy
		if c.RestartPolicy != nil {
			policy = corev1.RestartPolicy(*c.RestartPolicy)
		}
		p.syncContainer(&p.status.ContainerStatuses, &container{Container: c, restartPolicy: policy})
	}
}

func (p *podSync) syncContainer(statuses *[]corev1.ContainerStatus, c *container) {
	s := p.containerStatus(c.Name)
	switch {
	case s == nil:
		*statuses = append(*statuses, corev1.ContainerStatus{Name: c.Name, Image: c.Image})
		p.start(c, p.containerStatus(c.Name))
	case s.State.Terminated != nil && !c.plainInit:
		// Only a container that will not be restarted is left terminated.
	case s.State.Waiting != nil && s.State.Waiting.Reason == imagePullBackOff,
		s.Image != c.Image && !p.awaitsStartupProbe(c, s):
		p.start(c, s)
	case !c.plainInit:
		p.run(c, s)
	}
}

// awaitsStartupProbe reports whether a native sidecar must keep its old image for now.
func (p *podSync) awaitsStartupProbe(c *container, s *corev1.ContainerStatus) bool {
	probe := c.StartupProbe
	if !c.nativeSidecar || probe == nil || s.State.Running == nil || s.Started != nil && *s.Started {
		return false
	}
	return !p.hasRunFor(s, time.Duration(probe.InitialDelaySeconds+probe.FailureThreshold*probe.PeriodSeconds)*time.Second)
}

// start stops the container's process, if it has one, and starts the image in its spec.
func (p *podSync) start(c *container, s *corev1.ContainerStatus) {
	if strings.Contains(c.Image, "missing") {
		if s.State.Running != nil && c.restartPolicy != corev1.RestartPolicyAlways {
			terminate(s, 0)
		} else {
			wait(s, imagePullBackOff, fmt.Sprintf("Back-off pulling image %q", c.Image))
		}
		return
	}
	if s.ContainerID != "" {
		s.RestartCount++
	}
	s.Image, s.ImageID = c.Image, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(c.Image)))
	s.ContainerID = fmt.Sprintf(containerIDFormat, p.now.UnixNano(), rand.Text())
	_, slow := durationIn(c.Image, "slow")
	ready := !slow && !strings.Contains(c.Image, "broken")
	switch {
	case strings.Contains(c.Image, "crashloop"):
		wait(s, crashLoopBackOff, "")
	case c.plainInit:
		terminate(s, 0)
		s.Ready = ready
	default:
		s.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(p.now)}}
		s.Ready, s.Started = ready, new(ready || c.StartupProbe == nil)
	}
}

// run does what the name of the running image asks for, once its time has come.
func (p *podSync) run(c *container, s *corev1.ContainerStatus) {
	for exitCode, word := range []string{0: "exits", 1: "dies"} {
		lifetime, ends := durationIn(s.Image, word)
		if !ends || !p.hasRunFor(s, lifetime) {
			continue
		}
		switch {
		case c.restartPolicy == corev1.RestartPolicyNever, c.restartPolicy == corev1.RestartPolicyOnFailure && exitCode == 0:
			terminate(s, int32(exitCode))
		case p.hasRunFor(s, lifetime+restartBackOff):
			p.start(c, s)
		default:
			wait(s, crashLoopBackOff, "")
		}
		return
	}
	if delay, slow := durationIn(s.Image, "slow"); slow && p.hasRunFor(s, delay) {
		s.Ready, s.Started = true, new(true)
	}
}

// hasRunFor reports whether the container started at least d ago. If not, it has
// the pod looked at again then.
func (p *podSync) hasRunFor(s *corev1.ContainerStatus, d time.Duration) bool {
	var started int64
	// A container that was restored from another cluster counts as started long ago.
	_, _ = fmt.Sscanf(s.ContainerID, containerIDFormat, &started, new(string))
	left := time.Unix(0, started).Add(d).Sub(p.now)
	if left > 0 && (p.requeueAfter == 0 || left < p.requeueAfter) {
		p.requeueAfter = left
	}
	return left <= 0
}

var timedWord = regexp.MustCompile(`(slow|dies|exits)-(\d+s)`)

// durationIn reads the 3s of "app-slow-3s:1", given the word "slow".
func durationIn(image, word string) (d time.Duration, found bool) {
	for _, match := range timedWord.FindAllStringSubmatch(image, -1) {
		if match[1] == word {
			d, err := time.ParseDuration(match[2])
			return d, err == nil
		}
	}
	return 0, false
}

func wait(s *corev1.ContainerStatus, reason, message string) {
	s.Ready, s.Started = false, new(false)
	s.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func terminate(s *corev1.ContainerStatus, exitCode int32) {
	reason := "Completed"
	if exitCode != 0 {
		reason = "Error"
	}
	s.Ready, s.Started = false, new(false)
	s.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: exitCode, Reason: reason}}
}
