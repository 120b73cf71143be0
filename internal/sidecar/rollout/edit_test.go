package rollout

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/sidecar"
)

// Pods carry these formats from one release to the next.
func TestUpgradeWritesStableFormats(t *testing.T) {
	v2, v3 := desiredFor(cold("proxy:2")), desiredFor(cold("proxy:3"))
	p := runningPod("a", desiredFor(cold("proxy:1"))).upgradeTo(v2).sync()
	patch := p.take(v3, upgradeWrite, epoch.Add(time.Hour)).Value()
	want := map[string]string{
		"kruise.io/sidecarset-hash": `{"log":{"updateTimestamp":"2026-03-01T11:00:00Z","hash":"` + v3.Hash +
			`","sidecarSetName":"log","sidecarList":["proxy"],"controllerRevision":"log-rev"}}`,
		"graft.dev/sidecar-writes": `{"proxy":{"from":"proxy:2","to":"proxy:3","reportedImage":"docker.io/library/proxy:any","containerID":"proxy1","restartCount":1}}`,
		"graft.dev/sidecar-steps":  `{"log":{"open":true,"wasReady":true,"restarts":true,"pod":"a","upgradedAt":1772362800}}`,
	}
	if diff := cmp.Diff(want, patch.Get("metadata", "annotations").StringMap()); diff != "" {
		t.Error(diff)
	}
	state := `{"log":{"revision":"` + v2.Hash + `","updateTimestamp":"2026-03-01T10:00:00Z","lastContainerStatuses":{"proxy":{"imageID":"sha256:proxy"}}}}`
	if got := p.Annotations["kruise.io/sidecarset-inplace-update-state"]; got != state {
		t.Errorf("update state = %s, want %s", got, state)
	}
	if !patch.Get("metadata", "resourceVersion").Is("1") {
		t.Errorf("the patch has no precondition: %s", patch.Raw())
	}
}

func TestUpgradeWritesOnlyImagesThatChange(t *testing.T) {
	spec := func(a, b, setup string) string {
		return `containers: [{name: a, image: ` + a + `}], initContainers: [{name: b, image: ` + b + `, restartPolicy: Always}, {name: setup, image: ` + setup + `}]`
	}
	for next, want := range map[string]string{
		spec("a.2", "b.1", "s.1"): `{"containers":[{"image":"a.2","name":"a"}]}`,
		spec("a.1", "b.2", "s.1"): `{"initContainers":[{"image":"b.2","name":"b"}]}`,
		spec("a.1", "b.1", "s.2"): ``,
	} {
		p := runningPod("a", desiredFor(spec("a.1", "b.1", "s.1")))
		if got := p.take(desiredFor(next), upgradeWrite, epoch).Value().Get("spec").Raw(); string(got) != want {
			t.Errorf("spec patch = %s, want %s", got, want)
		}
	}
}

func TestImagesThatAWebhookRewroteAreLeftAlone(t *testing.T) {
	spec := func(a, b string) string {
		return "containers: [{name: a, image: " + a + "}, {name: b, image: " + b + "}]"
	}
	mirror := func(p *fakePod) {
		for i := range p.Spec.Containers {
			p.Spec.Containers[i].Image = "mirror/" + strings.TrimPrefix(p.Spec.Containers[i].Image, "mirror/")
		}
	}
	p := newPod("a", desiredFor(spec("a.1", "b.1"))).with(mirror).sync()
	for _, step := range []struct {
		to   *desired
		want string
	}{
		{desiredFor(spec("a.2", "b.1")), "a.2 mirror/b.1 mirror/app:1"},
		// With the revision lost, the pod's record still covers a. Nothing covers b.
		{desiredFor(spec("a.2", "b.2")).withoutRevisions(), "mirror/a.2 b.2 mirror/app:1"},
	} {
		if got := p.upgradeTo(step.to).images(); got != step.want {
			t.Errorf("wrote %s, want %s", got, step.want)
		}
		if p.with(mirror).match(step.to).available() || !p.sync().match(step.to).available() {
			t.Errorf("the upgrade to %s does not end with the restart", step.want)
		}
	}
	// The webhook turns this image into the one that runs, so nothing restarts.
	same := desiredFor(spec("a.3", "b.2"))
	p.upgradeTo(same).Spec.Containers[0].Image = "mirror/a.2"
	if got := carryOut(planFor(same, p), p); got != "release a" {
		t.Errorf("wrote %q, want a release", got)
	}
}

func TestHotUpgrade(t *testing.T) {
	// Each step is an image to upgrade to, or "reset". The state is the images, the
	// working twin, and each twin's version and alternate version.
	for _, tc := range []struct{ steps, want string }{
		{"proxy:2", "proxy:1 proxy:2 app:1, proxy-2, 1/70 70/1"},
		{"proxy:2 reset", "idle:1 proxy:2 app:1, proxy-2, 0/70 70/0"},
		{"proxy:2 reset proxy:3 reset", "proxy:3 idle:1 app:1, proxy-1, 70/0 0/70"},
		{"proxy:2 proxy:3", "proxy:3 proxy:2 app:1, proxy-1, 70/70 70/70"},
		{"broken:2 reset", "proxy:1 broken:2 app:1, proxy-2, 1/70 70/1"},
		{"broken:2 proxy:3 reset", "idle:1 proxy:3 app:1, proxy-2, 0/70 70/0"},
		{"broken:2 proxy:1", "proxy:1 broken:2 app:1, proxy-1, 70/70 70/70"},
		{"broken:2 proxy:1 reset", "proxy:1 idle:1 app:1, proxy-1, 70/0 0/70"},
	} {
		desired := desiredFor(hot("proxy:1"))
		p := runningPod("a", desired)
		for step := range strings.FieldsSeq(tc.steps) {
			if step != "reset" {
				desired = desiredFor(hot(step))
				if m := p.upgradeTo(desired).match(desired); m.available() || m.canReset() && p.started[m.sidecars[0].name] != step {
					t.Errorf("%s: the handover to %s ended before the kubelet acted", tc.steps, step)
				}
			} else if m := p.match(desired); m.canReset() {
				p.take(desired, resetWrite, epoch)
			}
			p.sync()
		}
		versions := func(twin string) string {
			return p.Annotations[sidecar.VersionAnnotation(twin)] + "/" + p.Annotations[sidecar.VersionAltAnnotation(twin)]
		}
		working := must(sidecar.ParseWorkingTwins(p.Annotations[sidecar.WorkingTwinsAnnotation]))["proxy"]
		if got := p.images() + ", " + working + ", " + versions("proxy-1") + " " + versions("proxy-2"); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.steps, got, tc.want)
		}
	}
}

func TestANewEmptyImageRestartsNoIdleTwin(t *testing.T) {
	desired := desiredFor(strings.Replace(hot("proxy:1"), "idle:1", "idle:2", 1))
	if m := runningPod("a", desiredFor(hot("proxy:1"))).match(desired); m.canReset() || !m.available() || m.change != recreate {
		t.Errorf("reset %v, available %v, change %v", m.canReset(), m.available(), m.change)
	}
}

func TestConditionKeepsOtherSets(t *testing.T) {
	desired := desiredFor(cold("proxy:1"))
	m := runningPod("a", desired).match(desired)
	for _, tc := range []struct {
		was           string
		upgradability upgradability
		want          string
	}{
		{"", cannotUpgrade, `{"lastTransitionTime":"2026-03-01T10:00:00Z","message":"{\"log\":false}","reason":"UpdateImmutableField","status":"False","type":"SidecarSetUpgradable"}`},
		{`{"a":false,"log":false}`, canUpgrade, `{"message":"{\"a\":false,\"log\":true}","reason":"UpdateImmutableField","status":"False","type":"SidecarSetUpgradable"}`},
		{`{"a":true,"log":false}`, canUpgrade, `{"lastTransitionTime":"2026-03-01T10:00:00Z","message":"{\"a\":true,\"log\":true}","reason":"AllSidecarsetUpgradable","status":"True","type":"SidecarSetUpgradable"}`},
	} {
		m.upgradableMessage = tc.was
		if got := m.condition(tc.upgradability, epoch).Value(); !jsondoc.Equal(got, jsondoc.Raw(tc.want).Value()) {
			t.Errorf("after %s: got %s, want %s", tc.was, got.Raw(), tc.want)
		}
	}
}

// Anyone who may annotate a pod chooses these values.
func FuzzPodAnnotations(f *testing.F) {
	keys := []string{
		sidecar.HashAnnotation, sidecar.ImagelessHashAnnotation, sidecar.UpdateStateAnnotation,
		sidecar.WorkingTwinsAnnotation, sidecar.InjectedAnnotation, writesAnnotation, stepsAnnotation,
	}
	for i := range keys {
		for _, value := range []string{"", "null", "{", `{"log":null}`, `{"log":"x"}`, `{"proxy":"app"}`, `{"log":{"resizing":true,"resizeFrom":{"name":"x"}}}`, `{"log":{"lastContainerStatuses":{"app":{}}}}`} {
			f.Add(uint(i), value)
		}
	}
	v1, v2 := desiredFor(hot("proxy:1")), desiredFor(hot("proxy:2"))
	f.Fuzz(func(t *testing.T, key uint, value string) {
		p := runningPod("a", v1)
		p.Annotations[keys[key%uint(len(keys))]] = value
		if !strings.Contains(carryOut(planFor(v2, p), p), "upgrade") {
			return
		}
		if after := p.match(v2); after.change != upToDate || after.parseErr != "" || p.images() != "proxy:1 proxy:2 app:1" {
			t.Errorf("upgraded to %s with %v", p.images(), p.Annotations)
		}
	})
}
