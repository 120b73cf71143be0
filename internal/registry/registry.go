// Package registry holds Graft's features together, and switches each on and off
// as its marker, a ConfigMap shipped in its manifest, comes and goes.
package registry

import (
	"context"
	"io"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/daemonset"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/otel"
	"github.com/graft/graft/internal/podstate"
	"github.com/graft/graft/internal/pool"
	"github.com/graft/graft/internal/sidecar"
	"github.com/graft/graft/internal/sidecar/rollout"
	"github.com/graft/graft/internal/tracing"
)

// A Registry is every feature, installed or not.
type Registry struct {
	Sidecar   Gated[*sidecar.Feature]
	Rollout   Gated[*rollout.Feature]
	Tracing   Gated[*tracing.Feature]
	Otel      Gated[*otel.Feature]
	Pool      Gated[*pool.Feature]
	PodState  Gated[*podstate.Feature]
	DaemonSet Gated[*daemonset.Feature]

	core    feature.Env
	markers *kube.Store[*marker]
	groups  []*featureGroup
	// podRules holds the features whose rules select pods.
	podRules []*podRules
}

// New makes the features, none of them switched on. It declares the store of
// markers on core's store group, which the caller starts.
func New(core feature.Env) *Registry {
	r := &Registry{core: core, markers: newMarkerStore(core)}
	r.core.Injected = r.injected
	sidecars := r.newGroup("sidecarset")
	r.Sidecar = register(sidecars, sidecar.New)
	r.Rollout = register(sidecars, func(env feature.Env) *rollout.Feature { return rollout.New(env, r.Sidecar.feature) })
	r.Tracing = register(r.newGroup("tracing"), tracing.New)
	r.Otel = register(r.newGroup("otel"), otel.New)
	r.Pool = register(r.newGroup("pools"), pool.New)
	r.PodState = register(r.newGroup("persistentpodstate"), podstate.New)
	r.DaemonSet = register(r.newGroup("daemonset"), daemonset.New)
	r.podRules = []*podRules{
		newPodRules(r.Sidecar.group, r.Sidecar.feature),
		newPodRules(r.Otel.group, r.Otel.feature),
		newPodRules(r.PodState.group, r.PodState.feature),
	}
	return r
}

// injected implements feature.Env.Injected. Tracing adds nothing here, because it edits a workload's template.
func (r *Registry) injected(ctx context.Context, namespace string, podLabels, annotations map[string]string) (spec corev1.PodSpec, err error) {
	on, err := r.Sidecar.group.installed()
	if on {
		spec, err = r.Sidecar.feature.Additions(ctx, namespace, podLabels)
	}
	if err != nil {
		return spec, err
	}
	if on, err := r.Otel.group.installed(); !on {
		return spec, err
	}
	containers, volumes, err := r.Otel.feature.Additions(ctx, namespace, annotations)
	spec.Containers, spec.Volumes = append(spec.Containers, containers...), append(spec.Volumes, volumes...)
	return spec, err
}

// Run keeps the installed features' stores watched, until ctx ends. Every replica runs it.
func (r *Registry) Run(ctx context.Context) {
	if r.markers.Until(ctx, r.markers.Synced) != nil {
		return
	}
	changed := make(chan struct{}, 1)
	r.markers.Notify(ctx, func(kube.Change[*marker]) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	for {
		for _, g := range r.groups {
			g.switchTo(r.settingsOf(g.name))
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// Lead runs the installed features' controllers, and returns once ctx has ended and they have too.
func (r *Registry) Lead(ctx context.Context) {
	var controllers sync.WaitGroup
	for _, g := range r.groups {
		controllers.Go(func() { g.lead(ctx) })
	}
	controllers.Wait()
}

// WriteMetrics writes the features' series that are not in the Prometheus registry, in its text format.
func (r *Registry) WriteMetrics(out io.Writer) { r.Rollout.feature.WriteMetrics(out) }

// Ready returns nil if it is known which features are installed, and those are synced.
func (r *Registry) Ready() error {
	for _, g := range r.groups {
		if _, err := g.installed(); err != nil {
			return err
		}
	}
	return nil
}
