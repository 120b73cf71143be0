package registry

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// probe is a feature that counts its controllers. The first one panics if asked to.
type probe struct {
	env              feature.Env
	started, running atomic.Int32
	panics           bool
}

func (p *probe) Run(ctx context.Context) {
	if p.started.Add(1) == 1 && p.panics {
		panic("a controller's fault")
	}
	p.running.Add(1)
	defer p.running.Add(-1)
	<-ctx.Done()
}

func (*probe) Explain(context.Context, *jsondoc.Value) ([]feature.Finding, error) { return nil, nil }

func newProbe() Gated[*probe] {
	log := slog.New(slog.DiscardHandler)
	r := &Registry{core: feature.Env{Stores: kube.NewCache(nil, log).NewStoreGroup(), Log: log}}
	return register(r.newGroup("probe"), func(env feature.Env) *probe { return &probe{env: env} })
}

func TestStepsFollowTheSwitch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slot := newProbe()
		reach := func(context.Context, *probe, *admission.Request) error { return errors.New("reached") }
		want := func(step admission.Step, outcome string) {
			t.Helper()
			if err := step(t.Context(), nil); (err == nil) != (outcome == "") || err != nil && !strings.Contains(err.Error(), outcome) {
				t.Errorf("got %v, want %q", err, outcome)
			}
		}
		want(slot.IfInstalled(reach), "not known yet")

		slot.group.switchTo(nil)
		want(slot.IfInstalled(reach), "")
		want(slot.Required(reach), "apply deploy/20-probe.yaml")

		time.AfterFunc(time.Second, func() { slot.group.switchTo(map[string]string{}) })
		want(slot.Required(reach), "reached")
		want(slot.IfInstalled(reach), "reached")

		kube.NewStore(slot.group.env.Stores, kube.Query{Resource: kube.Pods}, func(kube.Key, *jsondoc.Value) (bool, bool) { return true, true })
		want(slot.IfInstalled(reach), "not synced")
	})
}

func TestLoopsFollowTheSwitch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slot := newProbe()
		slot.feature.panics = true
		go slot.group.lead(t.Context())
		for _, step := range []struct {
			name             string
			settings         map[string]string
			started, running int32
		}{
			{"not installed", nil, 0, 0},
			{"installed, and started again after a panic", map[string]string{}, 2, 1},
			{"applied again", map[string]string{}, 2, 1},
			{"a variant", map[string]string{"variant": "other"}, 3, 1},
			{"removed", nil, 3, 0},
		} {
			slot.group.switchTo(step.settings)
			time.Sleep(time.Minute)
			if p := slot.feature; p.started.Load() != step.started || p.running.Load() != step.running || p.env.Variant() != step.settings["variant"] {
				t.Errorf("%s: %d started, %d running, variant %q", step.name, p.started.Load(), p.running.Load(), p.env.Variant())
			}
		}
	})
}
