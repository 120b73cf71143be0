package registry

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// podRules is a feature.PodRuleSource.
type podRules struct {
	group    *featureGroup
	selector feature.PodSelector
	// current computes the rules once after each change, when they are first needed.
	current atomic.Pointer[func() []feature.PodRule]
}

func newPodRules(group *featureGroup, selector feature.PodSelector) *podRules {
	p := &podRules{group: group, selector: selector}
	changed := func() { p.current.Store(new(sync.OnceValue(selector.PodRules))) }
	changed()
	selector.NotifyPodRules(context.Background(), changed)
	return p
}

func (p *podRules) PodRules() ([]feature.PodRule, error) {
	if on, err := p.group.installed(); !on {
		return nil, err
	}
	return (*p.current.Load())(), nil
}

// NotifyPodRules also covers the feature being turned on or off, which fills or empties its stores.
func (p *podRules) NotifyPodRules(ctx context.Context, changed func()) {
	p.selector.NotifyPodRules(ctx, changed)
}

// PodRuleSources returns the features whose rules select pods.
func (r *Registry) PodRuleSources() []feature.PodRuleSource {
	var sources []feature.PodRuleSource
	for _, p := range r.podRules {
		sources = append(sources, p)
	}
	return sources
}

// Healthy reports whether nothing suggests that this replica's rules for pods are
// out of date. It makes no request.
func (r *Registry) Healthy() bool {
	return r.core.Stores.Healthy() && !slices.ContainsFunc(r.podRules, func(p *podRules) bool {
		return p.group.state.Load().settings != nil && !p.group.env.Stores.Healthy()
	})
}

// Guards reports whether a rule that this replica knows makes the guard ask about a pod.
func (r *Registry) Guards(namespace string, pod *jsondoc.Value) bool {
	return slices.ContainsFunc(r.podRules, func(p *podRules) bool {
		rules, _ := p.PodRules() // rules that are not known yet explain nothing
		return feature.AnyGuards(rules, namespace, pod)
	})
}

// CatchUp returns nil once this replica knows every rule for a new pod whose write
// was answered before the call. It reads from the API server.
func (r *Registry) CatchUp(ctx context.Context, namespace string, pod *jsondoc.Value) error {
	for _, p := range r.podRules {
		// A marker may have arrived that Run has not acted on yet.
		on, err := p.group.await(ctx, r.settingsOf(p.group.name) != nil)
		if on {
			err = p.selector.CatchUp(ctx, namespace, pod)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CatchUpWithFeatures is CatchUp for the markers, which say which features are installed.
func (r *Registry) CatchUpWithFeatures(ctx context.Context) error {
	return r.markers.CatchUp(ctx, kube.Key{})
}
