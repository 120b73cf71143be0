package registry

import (
	"context"
	"slices"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Fill is the alternative to Run for a command that looks once: it fills the
// core's store group and every feature's stores from list, and switches all features on.
func (r *Registry) Fill(list kube.Lister) error {
	if err := r.core.Stores.Fill(list); err != nil {
		return err
	}
	r.switchAllOn()
	for _, g := range r.groups {
		if err := g.env.Stores.Fill(list); err != nil {
			return err
		}
	}
	return nil
}

func (r *Registry) switchAllOn() {
	for _, g := range r.groups {
		settings := r.settingsOf(g.name)
		if settings == nil {
			settings = map[string]string{}
		}
		g.moveTo(settings)
	}
}

// Put shows a filled registry one object, as if it had just been written.
func (r *Registry) Put(obj *jsondoc.Value) {
	r.core.Stores.Put(obj)
	if obj.Get("metadata", "labels", markerLabel).Present() {
		r.switchAllOn()
	}
	for _, g := range r.groups {
		g.env.Stores.Put(obj)
	}
}

// Explain gathers what every feature has to say of obj. It also names the
// features that have a rule which applies, but no marker.
func (r *Registry) Explain(ctx context.Context, obj *jsondoc.Value) (all []feature.Finding, notInstalled []string, _ error) {
	for _, g := range r.groups {
		for _, f := range g.features {
			findings, err := f.Explain(ctx, obj)
			if err != nil {
				return nil, nil, err
			}
			all = append(all, findings...)
			if slices.ContainsFunc(findings, func(f feature.Finding) bool { return f.Applies }) && r.settingsOf(g.name) == nil {
				notInstalled = append(notInstalled, g.name)
			}
		}
	}
	return all, notInstalled, nil
}

// Derive gathers the objects that the controllers would make for obj.
func (r *Registry) Derive(ctx context.Context, obj *jsondoc.Value) ([]jsondoc.Raw, error) {
	var all []jsondoc.Raw
	for _, g := range r.groups {
		for _, f := range g.features {
			if deriver, ok := f.(feature.Deriver); ok {
				derived, err := deriver.Derive(ctx, obj)
				if err != nil {
					return nil, err
				}
				all = append(all, derived...)
			}
		}
	}
	return all, nil
}
