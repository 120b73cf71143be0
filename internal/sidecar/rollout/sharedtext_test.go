package rollout

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestASharedTextGivesBackAnyText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := append([]string{`":`, `":"`, `"`, ",", "}", "cri-o://", "://", "ab", "AB", "0", "x", "\xff", "\x00", `"pod":"cri-o://ab",`}, ownFields...)
	for range 2000 {
		var c splitter
		var texts [3]string
		for i := range texts {
			for range random.IntN(30) {
				texts[i] += parts[random.IntN(len(parts))]
			}
		}
		for i, s := range []sharedText{c.splitFields(texts[0], maxGaps), c.splitID(texts[1]), c.splitFields(texts[2], 1)} {
			if got := s.fill(string(c.ownText)); got != texts[i] {
				t.Fatalf("%q came back as %q", texts[i], got)
			}
		}
	}
}

func TestReplicasShareTheirStateAndKeepTheirOwnValues(t *testing.T) {
	pods := injectedPods()
	f := featureWith(pods(1), pods(3))
	both := f.pods.List()
	if both[0].sharedState != both[1].sharedState {
		t.Errorf("two replicas have the states\n%+v\n%+v", both[0].sharedState, both[1].sharedState)
	}
	for _, p := range both {
		number := p.name[len(p.name)-6:]
		annotations := pods(int(number[5]-'0')).Value().Get("metadata", "annotations")
		for _, a := range p.annotations {
			if got, want := p.annotation(a.key), annotations.Get(a.key).Str(); got != want {
				t.Errorf("%s of %s is %s, want %s", a.key, p, got, want)
			}
		}
		if id := p.container("proxy").id.fill(p.ownText); id != "containerd://"+strings.Repeat("b", 58)+number {
			t.Errorf("the sidecar of %s has the ID %s", p, id)
		}
	}
}

func TestAStepChargesOnlyThePodThatItNames(t *testing.T) {
	p := runningPod("a", desiredFor(cold("proxy:1"))).upgradeTo(desiredFor(cold("proxy:2")))
	if !p.decode().openStep().Open {
		t.Error("the upgraded pod is not charged")
	}
	p.UID = "of-a-copy"
	if p.decode().openStep().Open {
		t.Error("a copy of the pod is charged")
	}
}
