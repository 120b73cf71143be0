package switchover

import (
	"context"
	"fmt"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const appSetCRD = "yurtappsets.apps.openyurt.io"

var openYurt = &Upstream{
	Name: "openyurt", Title: "OpenYurt",
	manager:       kube.Key{Namespace: "kube-system", Name: "yurt-manager"},
	webhookPrefix: "yurt-manager",
	crds:          []string{"nodepools.apps.openyurt.io", appSetCRD, "yurtappdaemons.apps.openyurt.io", "yurtappoverriders.apps.openyurt.io"},
	features:      []string{"pools", "daemonset"},
	from:          fromOpenYurt, back: backToOpenYurt,
}

// fromOpenYurt removes yurt-manager's webhooks at once, because they would refuse Graft's writes to workloads.
func fromOpenYurt(ctx context.Context, p *planner) error {
	if err := p.planManagerStop(ctx, ""); err != nil {
		return err
	}
	if !p.Resumes {
		groups := []string{"apps.openyurt.io", "iot.openyurt.io", "network.openyurt.io", "raven.openyurt.io"}
		err := p.blockOnOtherKinds(ctx, groups, []string{"nodebuckets"}, "remove them, or install Graft beside OpenYurt with deploy/beside-openyurt/")
		if err != nil {
			return err
		}
		if err := p.findRolls(ctx, p.home); err != nil {
			return err
		}
	}
	p.step(p.deleteWebhooks, "Delete yurt-manager's two webhook configurations")
	if err := p.planCRDs(ctx); err != nil {
		return err
	}
	p.Afterwards = fmt.Sprintf(`Never run helm uninstall on yurt-manager: it deletes the CRDs and every pool's workloads. Once you are sure, remove it with:
  kubectl delete secrets -A -l owner=helm,name=yurt-manager
  kubectl -n %s delete deployment/%s`, p.manager.Namespace, p.manager.Name)
	return p.planInstall(ctx)
}

func backToOpenYurt(ctx context.Context, p *planner) error {
	appSets, err := p.objectsOf(ctx, appSetCRD)
	if err != nil {
		return err
	}
	appSets = slices.DeleteFunc(appSets, func(set *jsondoc.Value) bool { return !set.Get("spec", "topology").Present() })
	lacksTopology := slices.ContainsFunc(p.saved.of(crdResource), func(saved *jsondoc.Value) bool {
		return kube.KeyOf(saved).Name == appSetCRD && storedResource(saved).Version != "v1alpha1"
	})
	if len(appSets) > 0 && lacksTopology {
		p.blockers = append(p.blockers, fmt.Sprintf("OpenYurt does not store spec.topology; rewrite the YurtAppSets %s with spec.pools and spec.workload", namesOf(appSets)))
	}
	if err := p.warnOfDroppedFields(ctx); err != nil {
		return err
	}
	p.warnf("OpenYurt may roll the workloads that Graft made or changed")
	if err := p.planUninstall(ctx); err != nil {
		return err
	}
	p.step(p.restoreStorage, "Store every object in the version that OpenYurt stores")
	p.step(func(ctx context.Context) error {
		return p.removeAnnotation(ctx, "graft.dev/pool-render", kube.Deployments, kube.StatefulSets)
	}, "Remove the annotation graft.dev/pool-render from the pools' workloads")
	p.step(p.restoreCRDs, "Restore OpenYurt's CRDs")
	p.step(p.restoreWebhooks, "Restore yurt-manager's webhooks")
	return nil
}
