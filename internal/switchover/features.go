package switchover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/manifest"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/preview"
)

// Patterns for a feature's two files in deploy/.
const (
	crdFile     = "deploy/10-%s-crds.yaml"
	featureFile = "deploy/20-%s.yaml"
)

var markerLabelPath = jsondoc.Path{"metadata", "labels", "graft.dev/feature"}

// A shipped is one object of deploy/, for Graft's namespace in this cluster.
type shipped struct {
	resource kube.Resource
	obj      *jsondoc.Value
}

func (s shipped) ref() kube.Ref { return s.resource.At(kube.KeyOf(s.obj)) }

func (s shipped) hasSettings() bool {
	return s.obj.Get(markerLabelPath...).Present() && s.obj.Get("data").Present()
}

func (s shipped) isWebhook() bool { return slices.Contains(webhookResources, s.resource) }

// shippedIn returns the objects of one of each feature's files, annotated as
// kubectl apply would, so that applying a later deploy/ removes what it drops.
func (p *planner) shippedIn(ctx context.Context, pattern string) ([]shipped, error) {
	var all []shipped
	for _, name := range p.features {
		file := fmt.Sprintf(pattern, name)
		text, err := fs.ReadFile(p.options.Cluster.Deploy, file)
		if errors.Is(err, fs.ErrNotExist) && pattern == crdFile {
			continue // the feature has no kinds of its own
		}
		if err != nil {
			return nil, err
		}
		objects, err := manifest.Parse(file, bytes.ReplaceAll(text, []byte("graft-system"), []byte(p.home)))
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			doc := jsondoc.Edit(object.JSON.Value())
			resource, err := p.client.Discover(ctx, kube.GVKOf(doc.Root()))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", object.Source, err)
			}
			doc.Set(jsondoc.Path{"metadata", "annotations", corev1.LastAppliedConfigAnnotation}, jsondoc.String(string(object.JSON)))
			if doc.Get(markerLabelPath...).Present() {
				for key, value := range p.options.Settings {
					doc.Set(jsondoc.Path{"data", key}, jsondoc.String(value))
				}
			}
			all = append(all, shipped{resource, doc.Root()})
		}
	}
	return all, nil
}

func (p *planner) featureNames() string { return strings.Join(p.features, ", ") }

// isInstalled reports whether the first of the features has its marker.
func (p *planner) isInstalled(ctx context.Context) (bool, error) {
	marker, err := p.find(ctx, kube.ConfigMaps.At(kube.Key{Namespace: p.home, Name: "graft-feature-" + p.features[0]}))
	return marker != nil, err
}

// planCRDs adds the step that gives upstream's CRDs Graft's schemas. Their objects stay.
func (p *planner) planCRDs(ctx context.Context) error {
	definitions, err := p.shippedIn(ctx, crdFile)
	p.step(func(ctx context.Context) error {
		for _, d := range definitions {
			created, err := p.createIfAbsent(ctx, d.resource, d.obj)
			if err == nil && !created {
				_, err = p.client.Patch(ctx, d.ref(), types.MergePatchType, d.obj.Raw())
			}
			if err != nil {
				return fmt.Errorf("write the CRD %s: %w", kube.KeyOf(d.obj), err)
			}
		}
		return nil
	}, "Give the CRDs Graft's schemas, with no conversion webhook; their objects stay")
	return err
}

// planInstall adds the step that installs the features, and waits until the API server can call their webhooks.
func (p *planner) planInstall(ctx context.Context) error {
	objects, err := p.shippedIn(ctx, featureFile)
	p.step(func(ctx context.Context) error {
		for _, s := range objects {
			created, err := p.createIfAbsent(ctx, s.resource, s.obj)
			if err == nil && !created && s.hasSettings() {
				err = p.edit(ctx, s.ref(), func(doc *jsondoc.Doc) { doc.Merge(jsondoc.Path{"data"}, s.obj.Get("data")) })
			}
			if err != nil {
				return err
			}
		}
		return await(ctx, func() (string, error) {
			for _, s := range objects {
				if !s.isWebhook() {
					continue
				}
				stored, err := p.client.Get(ctx, s.ref())
				if !stored.Get("webhooks", "0", "clientConfig", "caBundle").Present() {
					return "Graft to write the caBundle of " + kube.KeyOf(s.obj).Name, err
				}
			}
			return "", nil
		})
	}, "Install Graft's features (%s)", p.featureNames())
	return err
}

// planRemoval adds a step that deletes the features' objects for which only holds. Their CRDs are in other files.
func (p *planner) planRemoval(ctx context.Context, only func(shipped) bool, description string) error {
	objects, err := p.shippedIn(ctx, featureFile)
	p.step(func(ctx context.Context) error {
		// Backwards, so that the webhooks and the marker go before the rights that they need.
		for _, s := range slices.Backward(objects) {
			if !only(s) {
				continue
			}
			if err := p.deleteIfPresent(ctx, s.ref()); err != nil {
				return fmt.Errorf("delete %s %s: %w", s.resource.Kind, kube.KeyOf(s.obj), err)
			}
		}
		return nil
	}, "%s", description)
	return err
}

func (p *planner) planUninstall(ctx context.Context) error {
	return p.planRemoval(ctx, func(shipped) bool { return true }, "Remove Graft's features ("+p.featureNames()+"); the CRDs and their objects stay")
}

// removeAnnotation takes one of Graft's annotations off workloads. Graft may
// write it once more as it stops, so this ends only when a look finds none.
func (p *planner) removeAnnotation(ctx context.Context, key string, resources ...kube.Resource) error {
	path := jsondoc.Path{"metadata", "annotations", key}
	return await(ctx, func() (pending string, _ error) {
		for _, resource := range resources {
			workloads, err := p.list(ctx, kube.Query{Resource: resource, MetadataOnly: true})
			if err != nil {
				return "", err
			}
			for _, workload := range workloads {
				if !workload.Get(path...).Present() {
					continue
				}
				pending = "Graft to stop writing " + key
				if err := p.edit(ctx, resource.At(kube.KeyOf(workload)), func(doc *jsondoc.Doc) { doc.Remove(path) }); err != nil {
					return "", err
				}
			}
		}
		return pending, nil
	})
}

// findRolls asks the features what they would do to the cluster as it is.
// systemNamespace is where the revisions and settings are now.
func (p *planner) findRolls(ctx context.Context, systemNamespace string) error {
	options := p.options.Cluster
	options.SystemNamespace, options.Features = systemNamespace, p.features
	cluster, err := preview.New(ctx, options)
	if err != nil {
		return err
	}
	objects, err := p.shippedIn(ctx, featureFile)
	if err != nil {
		return err
	}
	for _, s := range objects {
		if !s.hasSettings() {
			continue
		}
		if _, err := cluster.Apply(ctx, []manifest.Object{{JSON: s.obj.Raw()}}); err != nil {
			return err
		}
	}
	pending, err := cluster.Pending(ctx)
	if err != nil {
		return err
	}
	for _, r := range preview.Flatten(pending) {
		before, after := r.Live.Value().Get("spec", "template"), r.Object.Value().Get("spec", "template")
		switch {
		case r.Err != nil:
			p.warnf("%s: %v", r, r.Err)
		case !after.Present():
		case r.Removed:
			p.Rolls = append(p.Rolls, r.String()+" is deleted")
		case r.Live == nil:
			p.warnf("%s will be created", r)
		case !jsondoc.Equal(before, after):
			p.Rolls = append(p.Rolls, r.String()+" gets a new pod template")
		}
	}
	reports, err := cluster.Reports(ctx)
	for _, report := range reports {
		if report.Resource.Kind == "SidecarSet" || report.Resource.Kind == "DaemonSet" {
			p.addOutdated(report)
		}
	}
	p.Warnings = append(p.Warnings, cluster.Caveats()...)
	return err
}

// addOutdated names a rollout that upstream left unfinished and that Graft would go on with.
func (p *planner) addOutdated(report feature.Report) {
	var names []string
	for _, item := range report.Items() {
		if item.State == feature.Outdated {
			names = append(names, item.Kind+" "+kube.Key{Namespace: item.Namespace, Name: item.Name}.String())
		}
	}
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	name := preview.Target{Resource: report.Resource, Key: report.Key}.String()
	if report.Key.Namespace != "" {
		name += " in " + report.Key.Namespace
	}
	p.Rolls = append(p.Rolls, name+" goes on to upgrade "+message.List(names, ", ", 5))
}
