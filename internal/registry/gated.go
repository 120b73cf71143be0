package registry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
)

var errMarkersUnknown = errors.New("it is not known yet which features are installed")

// Gated holds one feature, and lets steps use it only when its stores can be trusted.
type Gated[F feature.Feature] struct {
	group   *featureGroup
	feature F
}

// A Step is an admission.Step that needs a feature.
type Step[F feature.Feature] func(ctx context.Context, f F, req *admission.Request) error

func register[F feature.Feature](g *featureGroup, construct func(feature.Env) F) Gated[F] {
	f := construct(g.env)
	g.features = append(g.features, f)
	return Gated[F]{group: g, feature: f}
}

// IfInstalled makes a step for a built-in kind, which is skipped unless the
// feature is installed.
func (g Gated[F]) IfInstalled(step Step[F]) admission.Step {
	return func(ctx context.Context, req *admission.Request) error {
		on, err := g.group.installed()
		if err != nil {
			on, err = g.group.await(ctx, false)
		}
		if !on {
			return err
		}
		return step(ctx, g.feature, req)
	}
}

// Required makes a step for one of the feature's own kinds. Only the feature's
// own webhook sends those, so its marker is at most a moment behind.
func (g Gated[F]) Required(step Step[F]) admission.Step {
	return func(ctx context.Context, req *admission.Request) error {
		if _, err := g.group.await(ctx, true); err != nil {
			return err
		}
		return step(ctx, g.feature, req)
	}
}

// await is installed, after waiting briefly for an answer that is no error.
func (g *featureGroup) await(ctx context.Context, required bool) (bool, error) {
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	for {
		on, err := g.installed()
		if err == nil && required && !on {
			err = fmt.Errorf("feature %s is not installed: apply deploy/20-%[1]s.yaml", g.name)
		}
		if err == nil || ctx.Err() != nil {
			return on, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
