package switchover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/sidecar"
)

const sidecarSetCRD = "sidecarsets.apps.kruise.io"

var kruise = &Upstream{
	Name: "kruise", Title: "OpenKruise",
	manager:       kube.Key{Namespace: "kruise-system", Name: "kruise-controller-manager"},
	webhookPrefix: "kruise",
	crds:          []string{sidecarSetCRD, "persistentpodstates.apps.kruise.io"},
	features:      []string{"sidecarset", "persistentpodstate"},
	from:          fromKruise, back: backToKruise,
}

// fromKruise removes OpenKruise's webhooks last. They fail closed, so new pods
// wait while neither system runs, and none starts without its sidecars.
func fromKruise(ctx context.Context, p *planner) error {
	if err := p.planManagerStop(ctx, "; from here to the last step, new pods wait in every namespace"); err != nil {
		return err
	}
	if !p.Resumes {
		if err := p.checkKruise(ctx); err != nil {
			return err
		}
	}
	p.step(func(ctx context.Context) error {
		// Once Graft runs the feature, its own copies are the newer ones.
		installed, err := p.isInstalled(ctx)
		if err != nil {
			return err
		}
		return p.copyHistory(ctx, p.manager.Namespace, p.home, !installed)
	}, "Copy the SidecarSets' revisions and ConfigMap %s from %s to %s", sidecar.AllowListName, p.manager.Namespace, p.home)
	if err := p.planCRDs(ctx); err != nil {
		return err
	}
	p.step(p.allowKeysInUse, "Add the pod annotations that the sets write to the allow-list, if it lacks any")
	if err := p.planInstall(ctx); err != nil {
		return err
	}
	p.step(p.awaitStatuses, "Wait until Graft has reported on every SidecarSet and PersistentPodState")
	p.step(p.deleteWebhooks, "Delete OpenKruise's two webhook configurations")
	p.Afterwards = fmt.Sprintf(`Never run helm uninstall on OpenKruise: it deletes the CRDs and every SidecarSet. Once you are sure, remove it with:
  kubectl delete secrets -A -l owner=helm,name=kruise
  kubectl -n %s delete deployment/%s daemonset/kruise-daemon`, p.manager.Namespace, p.manager.Name)
	return nil
}

func (p *planner) checkKruise(ctx context.Context) error {
	err := p.blockOnOtherKinds(ctx, []string{"apps.kruise.io", "policy.kruise.io"}, []string{"nodeimages", "nodepodprobes"},
		"remove them, or keep OpenKruise")
	if err != nil {
		return err
	}
	sets, err := p.sidecarSets(ctx)
	if err != nil {
		return err
	}
	for _, set := range sets {
		if set.Err != nil {
			p.blockers = append(p.blockers, fmt.Sprintf("Graft could not inject sidecarset/%s: %v", set.Name, set.Err))
		}
	}
	settings, err := p.find(ctx, kube.ConfigMaps.At(kube.Key{Namespace: p.manager.Namespace, Name: sidecar.AllowListName}))
	if err != nil {
		return err
	}
	if keys := sidecar.KeysNotAllowed(settings, sets); len(keys) > 0 {
		p.warnf("Graft has no gate SidecarSetPatchPodMetadataDefaultsAllowed, so the allow-list gets a rule for %s", strings.Join(keys, ", "))
	}
	return p.findRolls(ctx, p.manager.Namespace)
}

func (p *planner) sidecarSets(ctx context.Context) ([]*sidecar.Set, error) {
	objects, err := p.objectsOf(ctx, sidecarSetCRD)
	var sets []*sidecar.Set
	for _, obj := range objects {
		sets = append(sets, sidecar.Decode(obj.Raw()))
	}
	return sets, err
}

// copyHistory copies the revisions and the allow-list between two namespaces.
// An object that is there already stays as it is, unless overwrite is set.
func (p *planner) copyHistory(ctx context.Context, from, to string, overwrite bool) error {
	for _, query := range []kube.Query{
		{Resource: kube.ControllerRevisions, Namespace: from, LabelSelector: sidecar.SetNameLabel},
		{Resource: kube.ConfigMaps, Namespace: from, FieldSelector: "metadata.name=" + sidecar.AllowListName},
	} {
		objects, err := p.list(ctx, query)
		if err != nil {
			return err
		}
		for _, obj := range objects {
			duplicate := portable(obj)
			duplicate.Set(jsondoc.Path{"metadata", "namespace"}, jsondoc.String(to))
			if query.Resource == kube.ConfigMaps {
				sidecar.RemoveAddedRules(duplicate)
			}
			created, err := p.createIfAbsent(ctx, query.Resource, duplicate.Root())
			if err == nil && !created && overwrite {
				err = p.overwrite(ctx, query.Resource, duplicate.Root())
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// overwrite updates the fields that can change. A revision's data cannot, and follows from its name.
func (p *planner) overwrite(ctx context.Context, resource kube.Resource, source *jsondoc.Value) error {
	paths := []jsondoc.Path{{"data"}}
	if resource == kube.ControllerRevisions {
		paths = []jsondoc.Path{{"revision"}, {"metadata", "labels"}, {"metadata", "ownerReferences"}}
	}
	return p.edit(ctx, resource.At(kube.KeyOf(source)), func(doc *jsondoc.Doc) { copyFields(doc, source, paths...) })
}

// allowKeysInUse is for users of OpenKruise's gate that allows every key. They
// have no allow-list, so Graft would refuse the next change to each of their sets.
func (p *planner) allowKeysInUse(ctx context.Context) error {
	sets, err := p.sidecarSets(ctx)
	if err != nil || len(sidecar.KeysNotAllowed(nil, sets)) == 0 {
		return err
	}
	key := kube.Key{Namespace: p.home, Name: sidecar.AllowListName}
	empty := jsondoc.Encode(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})
	if _, err := p.createIfAbsent(ctx, kube.ConfigMaps, empty.Value()); err != nil {
		return err
	}
	var allowErr error
	err = p.edit(ctx, kube.ConfigMaps.At(key), func(doc *jsondoc.Doc) { allowErr = sidecar.AddRule(doc, sidecar.KeysNotAllowed(doc.Root(), sets)) })
	return cmp.Or(err, allowErr)
}

// awaitStatuses waits for a condition, which Graft writes and OpenKruise does not.
func (p *planner) awaitStatuses(ctx context.Context) error {
	return await(ctx, func() (string, error) {
		for _, name := range p.crds {
			objects, err := p.objectsOf(ctx, name)
			if err != nil {
				return "", err
			}
			for _, obj := range objects {
				seen := obj.Get("status", "observedGeneration").Int() >= obj.Get("metadata", "generation").Int()
				if !kube.IdentityOf(obj).Deleting && (!seen || len(obj.Get("status", "conditions").Items()) == 0) {
					return fmt.Sprintf("Graft to report on %s %s", obj.Get("kind").Str(), kube.KeyOf(obj)), nil
				}
			}
		}
		return "", nil
	})
}

// backToKruise edits the sets while neither system's webhook for them is there.
// Graft's would undo the edits, and OpenKruise's would refuse them. Graft goes on
// injecting pods until OpenKruise's webhooks hold them back.
func backToKruise(ctx context.Context, p *planner) error {
	if err := p.warnOfDroppedFields(ctx, "spec.namespace", "spec.customVersion"); err != nil {
		return err
	}
	if err := p.planRemoval(ctx, shipped.isWebhook, "Remove Graft's webhooks for SidecarSets and PersistentPodStates"); err != nil {
		return err
	}
	for _, saved := range p.saved.of(crdResource) {
		if resource := storedResource(saved); resource.Kind == sidecar.Kind && resource.Version == sidecar.V1alpha1 {
			p.step(func(ctx context.Context) error { return p.removeAddedSelectors(ctx, resource) },
				"Remove the namespaceSelector that Graft added to sets with spec.namespace")
		}
	}
	p.step(p.restoreStorage, "Store every object in the version that OpenKruise stores")
	p.step(func(ctx context.Context) error {
		for _, namespace := range p.saved.of(kube.Namespaces) {
			if _, err := p.createIfAbsent(ctx, kube.Namespaces, portable(namespace).Root()); err != nil {
				return err
			}
		}
		return p.restoreWebhooks(ctx)
	}, "Restore OpenKruise's namespace and webhooks; from here until it runs, new pods wait in every namespace")
	if err := p.planUninstall(ctx); err != nil {
		return err
	}
	p.step(func(ctx context.Context) error { return p.copyHistory(ctx, p.home, p.manager.Namespace, true) },
		"Copy the SidecarSets' revisions and ConfigMap %s from %s to %s", sidecar.AllowListName, p.home, p.manager.Namespace)
	p.step(p.restoreCRDs, "Restore OpenKruise's CRDs")
	return nil
}

// removeAddedSelectors is for releases that serve only v1alpha1, such as 1.8.3.
// They refuse every edit of a set that has both namespace and namespaceSelector.
func (p *planner) removeAddedSelectors(ctx context.Context, resource kube.Resource) error {
	selector := jsondoc.Path{"spec", "namespaceSelector"}
	// An API server may call Graft's webhook for a moment longer, so this ends only when a look finds none.
	return await(ctx, func() (string, error) {
		sets, err := p.list(ctx, kube.Query{Resource: resource})
		sets = slices.DeleteFunc(sets, func(set *jsondoc.Value) bool {
			return set.Get("spec", "namespace").Str() == "" || !set.Get(selector...).Present()
		})
		if len(sets) == 0 {
			return "", err
		}
		for _, set := range sets {
			if err := p.edit(ctx, resource.At(kube.KeyOf(set)), func(doc *jsondoc.Doc) { doc.Remove(selector) }); err != nil {
				return "", err
			}
		}
		return "namespaceSelector to stay removed", nil
	})
}
