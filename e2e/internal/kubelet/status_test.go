package kubelet

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/graft/graft/e2e/internal/api"
)

func TestContainerLifecycle(t *testing.T) {
	const (
		probe  = "startupProbe: {failureThreshold: 3, periodSeconds: 2}"
		app    = "containers: [{name: app, image: app}]"
		native = "name: c, restartPolicy: Always"
	)
	// At a second after the start, the first container gets a new image, if one is given.
	type step struct {
		second      int
		image, want string
	}
	for name, test := range map[string]struct {
		spec  string
		steps []step
	}{
		"a new image restarts": {"containers: [{name: c, image: a}]", []step{
			{0, "", "Running: a running started ready"},
			{1, "broken", "Running: broken running started restarts=1"},
			{2, "crashloop", "Running: crashloop CrashLoopBackOff restarts=2"},
			{99, "", "Running: crashloop CrashLoopBackOff restarts=2"},
		}},
		"slow": {"containers: [{name: c, image: slow-3s}]", []step{
			{0, "", "Running: slow-3s running started, again in 3s"},
			{3, "", "Running: slow-3s running started ready"},
		}},
		"dies and is restarted": {"restartPolicy: OnFailure, containers: [{name: c, image: dies-5s}]", []step{
			{0, "", "Running: dies-5s running started ready, again in 5s"},
			{5, "", "Running: dies-5s CrashLoopBackOff, again in 2s"},
			{7, "", "Running: dies-5s running started ready restarts=1, again in 5s"},
		}},
		"dies for good": {"restartPolicy: Never, containers: [{name: c, image: dies-1s}]", []step{
			{0, "", "Running: dies-1s running started ready, again in 1s"},
			{1, "", "Failed: dies-1s exit=1"},
		}},
		"the container's restartPolicy wins": {"containers: [{name: c, image: exits-1s, restartPolicy: Never}, {name: app, image: app}]", []step{
			{0, "", "Running: exits-1s running started ready, again in 1s"},
			{1, "", "Running: exits-1s exit=0"},
		}},
		"a native sidecar stops with the pod": {"restartPolicy: OnFailure, initContainers: [{" + native + ", image: a}], containers: [{name: app, image: exits-1s}]", []step{
			{0, "", "Running: a running started ready, again in 1s"},
			{1, "", "Succeeded: a exit=0"},
		}},
		"a plain init container completes": {"initContainers: [{name: c, image: a}], " + app, []step{
			{0, "", "Running: a exit=0 ready"},
		}},
		"missing": {"containers: [{name: c, image: a}]", []step{
			{0, "", "Running: a running started ready"},
			{1, "missing", "Running: a ImagePullBackOff"},
			{2, "a", "Running: a running started ready restarts=1"},
		}},
		"missing stops a container for good": {"restartPolicy: Never, containers: [{name: c, image: a}, {name: app, image: app}]", []step{
			{0, "", "Running: a running started ready"},
			{1, "missing", "Running: a exit=0"},
			{2, "b", "Running: a exit=0"},
		}},
		"a native sidecar waits for its startup probe": {"initContainers: [{" + native + ", image: broken, " + probe + "}], " + app, []step{
			{0, "", "Running: broken running"},
			{1, "a", "Running: broken running, again in 5s"},
			{6, "", "Running: a running started ready restarts=1"},
		}},
		"a regular container does not": {"containers: [{name: c, image: broken, " + probe + "}]", []step{
			{0, "", "Running: broken running"},
			{1, "a", "Running: a running started ready restarts=1"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			pod := corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways}}
			spec, err := api.Parse("{" + test.spec + "}")
			if err != nil {
				t.Fatal(err)
			}
			if err := spec.Decode(&pod.Spec); err != nil {
				t.Fatal(err)
			}
			first := &pod.Spec.Containers[0]
			if len(pod.Spec.InitContainers) > 0 {
				first = &pod.Spec.InitContainers[0]
			}
			node := Node{Ready: true, CPU: resource.MustParse("1")}
			for _, step := range test.steps {
				if step.image != "" {
					first.Image = step.image
				}
				now := time.Unix(int64(1e9+step.second), 0)
				status, _ := nextStatus(&pod, node, now)
				pod.Status = *status
				// The write comes back through the watch, and must not lead to another.
				again, requeueAfter := nextStatus(&pod, node, now)
				if !equality.Semantic.DeepEqual(again, status) {
					t.Errorf("second %d: a second look changes the status", step.second)
				}
				if got := describe(status, requeueAfter); got != step.want {
					t.Errorf("second %d: got %q, want %q", step.second, got, step.want)
				}
			}
		})
	}
}

// describe sums up the phase and the first container.
func describe(status *corev1.PodStatus, requeueAfter time.Duration) string {
	s := slices.Concat(status.InitContainerStatuses, status.ContainerStatuses)[0]
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s ", status.Phase, s.Image)
	switch {
	case s.State.Waiting != nil:
		text.WriteString(s.State.Waiting.Reason)
	case s.State.Terminated != nil:
		fmt.Fprint(&text, "exit=", s.State.Terminated.ExitCode)
	default:
		text.WriteString("running")
	}
	if *s.Started {
		text.WriteString(" started")
	}
	if s.Ready {
		text.WriteString(" ready")
	}
	if s.RestartCount > 0 {
		fmt.Fprint(&text, " restarts=", s.RestartCount)
	}
	if requeueAfter > 0 {
		fmt.Fprint(&text, ", again in ", requeueAfter)
	}
	return text.String()
}
