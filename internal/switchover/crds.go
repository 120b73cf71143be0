package switchover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/message"
	"github.com/graft/graft/internal/preview/crd"
)

// storageDelay is how long API servers get to notice a CRD's new storage version. They give no sign of it.
const storageDelay = 5 * time.Second

var crdResource = kube.Resource{Group: "apiextensions.k8s.io", Version: "v1", Plural: "customresourcedefinitions", Kind: "CustomResourceDefinition"}

func crdRef(name string) kube.Ref { return crdResource.At(kube.Key{Name: name}) }

// storedResource returns a CRD's kind at its storage version, which can be read without a conversion webhook.
func storedResource(definition *jsondoc.Value) kube.Resource {
	spec := definition.Get("spec")
	resource := kube.Resource{Group: spec.Get("group").Str(), Plural: spec.Get("names", "plural").Str(), Kind: spec.Get("names", "kind").Str()}
	for _, version := range spec.Get("versions").Items() {
		if version.Get("storage").Bool() {
			resource.Version = version.Get("name").Str()
		}
	}
	return resource
}

// objectsOf returns the objects of a CRD, or none if there is no such CRD.
func (p *planner) objectsOf(ctx context.Context, name string) ([]*jsondoc.Value, error) {
	definition, err := p.find(ctx, crdRef(name))
	if definition == nil {
		return nil, err
	}
	return p.list(ctx, kube.Query{Resource: storedResource(definition)})
}

// blockOnOtherKinds refuses the switch if the cluster has objects in upstream's
// API groups that Graft does not handle. ignored are upstream's own bookkeeping.
func (p *planner) blockOnOtherKinds(ctx context.Context, groups, ignored []string, advice string) error {
	definitions, err := p.list(ctx, kube.Query{Resource: crdResource, MetadataOnly: true})
	if err != nil {
		return err
	}
	var found []string
	for _, definition := range definitions {
		name := kube.KeyOf(definition).Name
		plural, group, _ := strings.Cut(name, ".")
		if !slices.Contains(groups, group) || slices.Contains(p.crds, name) || slices.Contains(ignored, plural) {
			continue
		}
		objects, err := p.objectsOf(ctx, name)
		if err != nil {
			return err
		}
		if len(objects) > 0 {
			found = append(found, fmt.Sprintf("%s (%s)", name, namesOf(objects)))
		}
	}
	if len(found) > 0 {
		p.blockers = append(p.blockers, fmt.Sprintf("these objects need %s, which the switch would stop: %s; %s", p.Title, strings.Join(found, ", "), advice))
	}
	return nil
}

func namesOf(objects []*jsondoc.Value) string {
	var names []string
	for _, obj := range objects {
		names = append(names, kube.KeyOf(obj).String())
	}
	return message.List(names, ", ", 3)
}

// warnOfDroppedFields names the fields that upstream's schema lacks. The API
// server drops them once that schema is back. kept are those that Graft also
// writes in another form.
func (p *planner) warnOfDroppedFields(ctx context.Context, kept ...string) error {
	for _, saved := range p.saved.of(crdResource) {
		var definition crd.Definition
		if saved.Get("spec").Decode(&definition) != nil {
			continue // its schema has keywords that package crd does not implement
		}
		objects, err := p.objectsOf(ctx, kube.KeyOf(saved).Name)
		if err != nil {
			return err
		}
		resource := storedResource(saved)
		for _, obj := range objects {
			for _, problem := range definition.Check(resource.Version, obj).Errors {
				path, _, unknown := strings.Cut(problem, ": unknown field")
				if unknown && strings.HasPrefix(path, "spec.") && !slices.Contains(kept, path) {
					p.warnf("%s %s will lose %s, which %s does not have", resource.Kind, kube.KeyOf(obj), path, p.Title)
				}
			}
		}
	}
	return nil
}

// restoreStorage stores every object in the version that upstream's CRD stores.
// The API server refuses a CRD that lacks a version in which objects are stored.
func (p *planner) restoreStorage(ctx context.Context) error {
	var moving []*jsondoc.Value
	for _, saved := range p.saved.of(crdResource) {
		version, moves := storedResource(saved).Version, false
		err := p.edit(ctx, crdResource.At(kube.KeyOf(saved)), func(doc *jsondoc.Doc) {
			moves = !slices.Equal(doc.Get("status", "storedVersions").Strings(), []string{version})
			for i, v := range doc.Get("spec", "versions").Items() {
				doc.Set(jsondoc.Path{"spec", "versions"}.Index(i).Key("storage"), jsondoc.Encode(v.Get("name").Is(version)))
			}
		})
		if err != nil {
			return fmt.Errorf("change the storage version of %s: %w", kube.KeyOf(saved), err)
		}
		if moves {
			moving = append(moving, saved)
		}
	}
	if len(moving) == 0 {
		return nil
	}
	if err := pause(ctx, storageDelay); err != nil {
		return err
	}
	for _, saved := range moving {
		if err := p.storeAgain(ctx, saved); err != nil {
			return fmt.Errorf("store %s again: %w", kube.KeyOf(saved), err)
		}
	}
	return nil
}

// storeAgain sends each object an empty patch, which makes the API server encode
// it anew. Unlike kubectl replace, that leaves the last-applied annotation alone.
func (p *planner) storeAgain(ctx context.Context, saved *jsondoc.Value) error {
	resource := storedResource(saved)
	objects, err := p.list(ctx, kube.Query{Resource: resource, MetadataOnly: true})
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if _, err := p.client.Patch(ctx, resource.At(kube.KeyOf(obj)), types.MergePatchType, []byte("{}")); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return p.edit(ctx, crdResource.At(kube.KeyOf(saved)).Subresource("status"), func(doc *jsondoc.Doc) {
		doc.Set(jsondoc.Path{"status", "storedVersions"}, jsondoc.Encode([]string{resource.Version}))
	})
}

func (p *planner) restoreCRDs(ctx context.Context) error {
	for _, saved := range p.saved.of(crdResource) {
		err := p.edit(ctx, crdResource.At(kube.KeyOf(saved)), func(doc *jsondoc.Doc) {
			copyFields(doc, saved, jsondoc.Path{"spec"}, jsondoc.Path{"metadata", "labels"}, jsondoc.Path{"metadata", "annotations"})
		})
		if err != nil {
			return fmt.Errorf("restore the CRD %s: %w", kube.KeyOf(saved), err)
		}
	}
	return nil
}
