package sidecar

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
)

// Feature admits SidecarSets and injects their sidecars.
type Feature struct {
	*Cache
	env      feature.Env
	injected struct{ latest, pinned, pinLost prometheus.Counter }
}

// New declares the feature's stores.
func New(env feature.Env) *Feature {
	f := &Feature{Cache: newCache(env.Stores, env.Namespace), env: env}
	injections := promauto.With(env.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "graft_sidecarset_injections_total",
		Help: "Injections of one set into one pod, by the revision given: latest, pinned, or pin_lost for a pod that was refused because its pinned revision is lost.",
	}, []string{"revision"})
	f.injected.latest = injections.WithLabelValues("latest")
	f.injected.pinned = injections.WithLabelValues("pinned")
	f.injected.pinLost = injections.WithLabelValues("pin_lost")
	return f
}

// Derive returns the ControllerRevision that records a set as it is.
func (f *Feature) Derive(_ context.Context, obj *jsondoc.Value) ([]jsondoc.Raw, error) {
	if !Resource.Holds(obj) {
		return nil, nil
	}
	s := decodeSet(obj)
	if s.Err != nil {
		return nil, s.Err
	}
	revision := s.NewRevision(f.system, s.Status.CollisionCount, 1)
	var newest *Revision
	for _, r := range f.RevisionsOf(s.Name) {
		if newest == nil || r.Number > newest.Number {
			newest = r
		}
	}
	if newest != nil {
		if revision.Revision = newest.Number; newest.Name != revision.Name {
			revision.Revision++
		}
	}
	return []jsondoc.Raw{jsondoc.Encode(revision)}, nil
}
