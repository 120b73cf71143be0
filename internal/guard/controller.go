// Package guard makes Graft fail closed for the pods that a rule selects, and
// for no others.
//
// The mutating webhook for pods fails open. Behind it stands a validating one
// that fails closed, with a condition that holds only for a selected pod that
// lacks Graft's annotation. This package keeps that condition in step with the
// rules. Too wide a condition is safe while Graft is up, since it then gives the
// exact answer itself.
package guard

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	webhookName   = "guard.graft.dev"
	retryInterval = 500 * time.Millisecond
	// Each API server compiles a changed condition while a pod's creation waits.
	// So a burst of changes is written in batches, more slowly for a long condition.
	pausePerByte = 20 * time.Microsecond
	// Most changes, such as to a status, leave the condition as it is. Resting
	// after each look keeps a stream of them from taking a whole core.
	restPerCompile = 10
	maxPause       = 2 * time.Second
	// A wrong condition leaves pods unguarded, so its repair never waits longer.
	maxRepairDelay = 15 * time.Second

	podCreates = `[{"apiGroups":[""],"apiVersions":["v1"],"operations":["CREATE"],"resources":["pods"],"scope":"Namespaced"}]`
)

var configurationKey = kube.Key{Name: "graft-guard"}

// A Controller writes the guard webhook's rules and condition.
type Controller struct {
	env            feature.Env
	sources        []feature.PodRuleSource
	configurations *kube.Store[*configuration]
	backoff        kube.Backoff[types.UID]
	rules, widened *prometheus.GaugeVec
}

// A configuration is the guard's, as stored.
type configuration struct {
	uid               types.UID
	version           string
	rules, conditions jsondoc.Raw
}

// New declares the guard's store in env's group.
func New(env feature.Env, sources ...feature.PodRuleSource) *Controller {
	g := &Controller{
		env:            env,
		backoff:        kube.Backoff[types.UID]{MaxUndoneDelay: maxRepairDelay},
		sources:        sources,
		configurations: kube.NewStore(env.Stores, kube.Query{Resource: kube.ValidatingWebhookConfigurations}, decodeConfiguration),
		// Vectors with no labels, so that only the leader reports them.
		rules: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "graft_guard_rules",
			Help: "Rules whose pods are refused while Graft is down.",
		}, nil),
		widened: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "graft_guard_widened",
			Help: "Whether the rules outgrew the guard's condition, so that other pods too are refused while Graft is down.",
		}, nil),
	}
	env.Metrics.MustRegister(g.rules, g.widened)
	return g
}

func decodeConfiguration(key kube.Key, obj *jsondoc.Value) (*configuration, bool) {
	webhooks := obj.Get("webhooks")
	at := webhooks.IndexOf("name", webhookName)
	if key != configurationKey || at < 0 {
		return nil, false
	}
	webhook := webhooks.Items()[at].Clone()
	return &configuration{
		uid:        types.UID(obj.Get("metadata", "uid").Str()),
		version:    kube.ResourceVersionOf(obj),
		rules:      webhook.Get("rules").Raw(),
		conditions: webhook.Get("matchConditions").Raw(),
	}, true
}

// Run follows the rules until ctx ends. Only the leader calls it.
func (g *Controller) Run(ctx context.Context) {
	defer g.rules.Reset()
	defer g.widened.Reset()
	queue := kube.NewQueue[string](g.env.Log)
	changed := func() { queue.AddNow(configurationKey.Name) }
	g.configurations.Notify(ctx, func(kube.Change[*configuration]) { queue.Add(configurationKey.Name) })
	for _, source := range g.sources {
		source.NotifyPodRules(ctx, changed)
	}
	queue.Run(ctx, 1, func(ctx context.Context, key string) error {
		rules, err := g.currentRules()
		if err != nil {
			// A cache that is not synced looks empty, so the condition stays as it is.
			g.env.Log.Debug("leaving the guard as it is", "reason", err)
			queue.AddAfter(key, retryInterval)
			return nil
		}
		wait, err := g.sync(ctx, rules)
		if wait > 0 {
			queue.AddAfter(key, wait)
		}
		return err
	})
}

func (g *Controller) currentRules() ([]feature.PodRule, error) {
	var all []feature.PodRule
	for _, source := range g.sources {
		rules, err := source.PodRules()
		if err != nil {
			return nil, err
		}
		all = append(all, rules...)
	}
	return all, nil
}

// sync writes the condition if it has changed. It returns how long to wait if the back-off holds that write.
func (g *Controller) sync(ctx context.Context, rules []feature.PodRule) (time.Duration, error) {
	stored, found := g.configurations.Get(configurationKey)
	if !found {
		g.rules.WithLabelValues().Set(0)
		return 0, nil
	}
	began := time.Now()
	condition := Compile(rules)
	pause := restPerCompile * time.Since(began)
	if patch := stored.patchTo(condition); patch != nil {
		if hold := g.backoff.Check(stored.uid, condition.Expression, began); hold.Wait > 0 {
			g.env.Events.Warning(stored.ref(), "RepairDelayed", "The guard's condition is wrong: "+hold.Reason.Error())
			return hold.Wait, nil
		}
		pause = pausePerByte * time.Duration(len(condition.Expression))
		if err := g.write(ctx, stored, condition, patch); err != nil {
			return 0, fmt.Errorf("write the guard's condition: %w", err)
		}
	}
	g.rules.WithLabelValues().Set(float64(len(rules)))
	if condition.Widened {
		g.widened.WithLabelValues().Set(1)
	} else {
		g.widened.WithLabelValues().Set(0)
	}
	select {
	case <-ctx.Done():
	case <-time.After(min(pause, maxPause)):
	}
	return 0, nil
}

func (g *Controller) write(ctx context.Context, stored *configuration, condition Condition, patch jsondoc.Raw) error {
	written, err := g.env.Client.Patch(ctx, kube.ValidatingWebhookConfigurations.At(configurationKey), types.StrategicMergePatchType, patch)
	g.backoff.Record(stored.uid, condition.Expression, err, time.Now())
	if err != nil {
		return err
	}
	g.env.Log.Debug("wrote the guard's condition", "bytes", len(condition.Expression))
	if condition.Widened {
		g.env.Events.Warning(stored.ref(), "GuardWidened",
			"The rules do not fit one condition, so some pods that no rule selects would be refused too while Graft is down")
	}
	return g.configurations.WaitForVersion(ctx, kube.ResourceVersionOf(written))
}

func (c *configuration) ref() kube.ObjectRef {
	return kube.ObjectRef{Resource: kube.ValidatingWebhookConfigurations, Key: configurationKey, UID: c.uid}
}

// patchTo returns a strategic merge patch, or nil if c has the condition already.
// With no condition the webhook has no rules either, and costs a pod nothing.
func (c *configuration) patchTo(condition Condition) jsondoc.Raw {
	if condition.Expression == "" {
		if c.rules == nil && c.conditions == nil {
			return nil
		}
		return c.patch("null", "null")
	}
	entry := fmt.Sprintf(`{"name":"selected-and-unmarked","expression":%s}`, jsondoc.String(condition.Expression))
	if sameJSON(c.rules, podCreates) && sameJSON(c.conditions, "["+entry+"]") {
		return nil
	}
	return c.patch(podCreates, `[`+entry+`,{"$patch":"replace"}]`)
}

func (c *configuration) patch(rules, conditions string) jsondoc.Raw {
	patch := kube.PatchAt(c.version)
	patch.Set(jsondoc.Path{"webhooks"}, fmt.Appendf(nil, `[{"name":%q,"rules":%s,"matchConditions":%s}]`, webhookName, rules, conditions))
	return patch.Raw()
}

func sameJSON(stored jsondoc.Raw, wanted string) bool {
	return stored != nil && jsondoc.Equal(stored.Value(), jsondoc.Raw(wanted).Value())
}
