package rollout

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestImageApplied(t *testing.T) {
	was := containerStatus{present: true, ready: true, image: "docker.io/library/proxy:1", imageID: "r@sha256:aa"}
	report := func(change func(*containerStatus)) containerStatus {
		s := was
		change(&s)
		return s
	}
	for _, tc := range []struct {
		name, image string
		status      containerStatus
		recorded    bool // by Graft, as opposed to OpenKruise
		want        bool
	}{
		{"no report yet", "proxy:2", was, true, false},
		{"no status", "proxy:2", containerStatus{}, true, false},
		{"a new image ID", "proxy:2", report(func(s *containerStatus) { s.imageID = "bb" }), true, true},
		{"the new name", "proxy:2", report(func(s *containerStatus) { s.image = "proxy:2" }), true, true},
		{"another tag, restarted", "proxy:2", report(func(s *containerStatus) { s.restarts = 1 }), true, true},
		{"another tag, a new container", "proxy:2", report(func(s *containerStatus) { s.newID = true }), true, true},
		{"the old process had the new name", "docker.io/library/proxy:1", was, true, false},
		{"back to the image that runs", "proxy:0", was, true, true},
		{"the old process had the new digest", "r@sha256:aa", was, true, false},
		{"the digest", "r@sha256:bb", report(func(s *containerStatus) { s.imageID = "x/r@sha256:bb" }), true, true},
		{"another digest", "r@sha256:bb", report(func(s *containerStatus) { s.imageID = "r@sha256:cc" }), true, false},
		{"another digest, restarted", "r@sha256:bb", report(func(s *containerStatus) { s.restarts = 1 }), true, true},
		{"unrecorded, no report yet", "proxy:2", was, false, false},
		{"unrecorded, the runtime's spelling", "proxy:1", was, false, true},
		{"unrecorded, started since", "proxy:2", report(func(s *containerStatus) { s.startedSinceUpgrade = true }), false, true},
		{"unrecorded, the digest", "r@sha256:aa", was, false, true},
		{"unrecorded, another digest", "r@sha256:bb", report(func(s *containerStatus) { s.imageID = "cc" }), false, false},
	} {
		c := container{image: "proxy:0", status: was, before: &imageBefore{imageID: was.imageID}}
		if tc.recorded {
			c.write = new(c.writeOf("one", tc.image))
		}
		c.image, c.status = tc.image, tc.status
		if got := c.applied([]*container{&c}); got != tc.want {
			t.Errorf("%s: applied = %v, want %v", tc.name, got, tc.want)
		}
	}
}

func TestANewProcessShowsByItsIDOrItsStart(t *testing.T) {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	startedAt := func(at time.Time) func(*fakePod) {
		return func(p *fakePod) {
			byOpenKruise(p)
			p.status("proxy").State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(at)}
		}
	}
	for name, tc := range map[string]struct {
		change func(*fakePod)
		want   bool
	}{
		"the same ID":    {func(*fakePod) {}, false},
		"no ID":          {func(p *fakePod) { p.status("proxy").ContainerID = "" }, false},
		"another ID":     {func(p *fakePod) { p.status("proxy").ContainerID = "containerd://cd" }, true},
		"started before": {startedAt(epoch), false},
		"started since":  {startedAt(epoch.Add(time.Second)), true},
	} {
		p := runningPod("a", v1).with(func(p *fakePod) { p.status("proxy").ContainerID = "containerd://ab" })
		if got := p.upgradeTo(v2).with(tc.change).match(v2).imageApplied; got != tc.want {
			t.Errorf("%s: applied = %v, want %v", name, got, tc.want)
		}
	}
}

func TestFullImageName(t *testing.T) {
	for image, want := range map[string]string{
		"proxy":                     "docker.io/library/proxy:latest",
		"team/proxy:1":              "docker.io/team/proxy:1",
		"docker.io/proxy:1":         "docker.io/library/proxy:1",
		"localhost/proxy":           "localhost/proxy:latest",
		"registry.example:5000/a/b": "registry.example:5000/a/b:latest",
		"proxy@sha256:aa":           "docker.io/library/proxy@sha256:aa",
	} {
		if got := fullImageName(image); got != want {
			t.Errorf("fullImageName(%q) = %q, want %q", image, got, want)
		}
	}
}

func TestRollbackBeforeTheKubeletActsNeedsNoRestart(t *testing.T) {
	v1, v2 := desiredFor(cold("proxy:1")), desiredFor(cold("proxy:2"))
	p := runningPod("a", v1).upgradeTo(v2).upgradeTo(v1).sync()
	if restarts := p.Status.ContainerStatuses[0].RestartCount; restarts != 0 || !p.match(v1).available() {
		t.Errorf("after %d restarts: %s", restarts, p.match(v1).whyUnavailable())
	}
}

func TestFailureIsOfThePresentImage(t *testing.T) {
	v1, typo, other := desiredFor(cold("proxy:1")), desiredFor(cold("typo:2")), desiredFor(cold("other:3"))
	p := runningPod("a", v1).upgradeTo(typo).with(pullFails)
	expect := func(when string, set *desired, want string) {
		t.Helper()
		if got := p.match(set).sidecars[0].failure(); got != want {
			t.Errorf("%s: failure = %q, want %q", when, got, want)
		}
	}
	expect("the pull fails", typo, "is in ImagePullBackOff")
	p.upgradeTo(other)
	expect("the kubelet has not seen the next image", other, "")
	status := &p.Status.ContainerStatuses[0]
	status.State.Waiting.Message = `Back-off pulling image "other:3"`
	expect("that pull fails too", other, "is in ImagePullBackOff")
	status.State.Waiting, status.RestartCount = nil, 1
	expect("it has started once", other, "")
	status.RestartCount = 2
	expect("it has crashed", other, "keeps restarting")
}
