package registry

import (
	"context"
	"slices"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Fill is the alternative to Run for a command that looks once. It fills every
// store from list, and switches all features on, whether or not they are installed.
func (r *Registry) Fill(list kube.Lister) error { return r.FillOnly(list, r.Entries()) }

// FillOnly is Fill for a command that needs only some features. It switches the others off.
func (r *Registry) FillOnly(list kube.Lister, wanted []Entry) error {
	for _, e := range r.Entries() {
		e.SwitchOff()
	}
	// The markers come first, because they hold the features' settings.
	if err := r.core.Stores.Fill(list); err != nil {
		return err
	}
	var groups []*kube.StoreGroup
	for _, e := range wanted {
		e.SwitchOn()
		groups = append(groups, e.group.env.Stores)
	}
	return kube.FillAll(list, groups...)
}

// Put shows a filled registry one object, as if it had just been written.
func (r *Registry) Put(obj *jsondoc.Value) {
	r.core.Stores.Put(obj)
	for _, e := range r.Entries() {
		if e.on() && obj.Get("metadata", "labels", markerLabel).Present() {
			e.SwitchOn() // with the new settings
		}
		e.group.env.Stores.Put(obj)
	}
}

// Derive gathers the objects that the controllers would make for obj.
func (r *Registry) Derive(ctx context.Context, obj *jsondoc.Value) ([]jsondoc.Raw, error) {
	var all []jsondoc.Raw
	for _, e := range r.Entries() {
		for _, f := range e.group.features {
			if deriver, ok := f.(feature.Deriver); ok && e.on() {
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

// An Entry is what one marker installs, as a command that looks once sees it.
type Entry struct {
	registry *Registry
	group    *featureGroup
}

// Entries returns every feature.
func (r *Registry) Entries() []Entry {
	entries := make([]Entry, len(r.groups))
	for i, g := range r.groups {
		entries[i] = Entry{r, g}
	}
	return entries
}

// Name is the value of the marker's label, such as "sidecarset".
func (e Entry) Name() string { return e.group.name }

// Installed reports whether the feature has a marker.
func (e Entry) Installed() bool { return e.registry.settingsOf(e.Name()) != nil }

// Queries returns what the feature's stores list.
func (e Entry) Queries() []kube.Query { return e.group.env.Stores.Queries() }

// SwitchOn lets the feature mutate, validate and derive objects.
func (e Entry) SwitchOn() {
	settings := e.registry.settingsOf(e.Name())
	if settings == nil {
		settings = map[string]string{}
	}
	e.group.moveTo(settings)
}

// SwitchOff undoes SwitchOn. The stores keep what they hold.
func (e Entry) SwitchOff() { e.group.moveTo(nil) }

func (e Entry) on() bool { return e.group.state.Load().settings != nil }

// Explain returns what the feature has to say of obj.
func (e Entry) Explain(ctx context.Context, obj *jsondoc.Value) ([]feature.Finding, error) {
	var all []feature.Finding
	for _, f := range e.group.features {
		findings, err := f.Explain(ctx, obj)
		if err != nil {
			return nil, err
		}
		all = append(all, findings...)
	}
	return all, nil
}

// ReportsOn reports whether Reports describes objects of a kind.
func (e Entry) ReportsOn(resource kube.Resource) bool {
	return slices.ContainsFunc(e.group.features, func(f feature.Feature) bool {
		reporter, ok := f.(feature.Reporter)
		return ok && slices.ContainsFunc(reporter.ReportedResources(), func(r kube.Resource) bool { return r.String() == resource.String() })
	})
}

// Reports returns a report for each of the feature's objects.
func (e Entry) Reports() []feature.Report {
	var all []feature.Report
	for _, f := range e.group.features {
		if reporter, ok := f.(feature.Reporter); ok {
			all = append(all, reporter.Reports()...)
		}
	}
	return all
}
