package switchover

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// webhookDelay is how long API servers get to notice a new webhook configuration.
const webhookDelay = 2 * time.Second

var (
	webhookResources = []kube.Resource{kube.MutatingWebhookConfigurations, kube.ValidatingWebhookConfigurations}
	replicasPath     = jsondoc.Path{"spec", "replicas"}
)

func (p *planner) webhookRef(resource kube.Resource) kube.Ref {
	kind := "mutating"
	if resource == kube.ValidatingWebhookConfigurations {
		kind = "validating"
	}
	return resource.At(kube.Key{Name: p.webhookPrefix + "-" + kind + "-webhook-configuration"})
}

// findManager decides which namespace upstream runs in. The user's flag wins,
// then the record, then the default if the Deployment is there, and then the
// namespace of the Service that upstream's webhooks call.
func (p *planner) findManager(ctx context.Context) error {
	p.manager = p.Upstream.manager
	if saved := p.saved.of(kube.Namespaces); len(saved) > 0 {
		p.manager.Namespace = cmp.Or(p.options.Namespace, kube.KeyOf(saved[0]).Name)
		return nil
	}
	if p.options.Namespace != "" {
		p.manager.Namespace = p.options.Namespace
		return nil
	}
	if deployment, err := p.find(ctx, kube.Deployments.At(p.manager)); deployment != nil || err != nil {
		return err
	}
	webhooks, err := p.find(ctx, p.webhookRef(kube.MutatingWebhookConfigurations))
	p.manager.Namespace = cmp.Or(webhooks.Get("webhooks", "0", "clientConfig", "service", "namespace").Str(), p.manager.Namespace)
	return err
}

// planManagerStop adds the step that stops upstream, and sets Resumes if an earlier run has done that.
func (p *planner) planManagerStop(ctx context.Context, consequence string) error {
	deployment, err := p.find(ctx, kube.Deployments.At(p.manager))
	if err != nil {
		return err
	}
	p.Resumes = p.recorded && deployment.Get(replicasPath...).Int() == 0
	if deployment == nil && !p.recorded && p.options.Namespace == "" {
		// If it runs elsewhere, both systems would act on the same objects.
		p.blockers = append(p.blockers, fmt.Sprintf("Deployment %s was not found; name %s's namespace with --upstream-namespace, even if it no longer runs", p.manager, p.Title))
	}
	p.step(p.stopManager, "Scale Deployment %s to 0%s", p.manager, consequence)
	return nil
}

func (p *planner) stopManager(ctx context.Context) error {
	var selector *metav1.LabelSelector
	var decodeErr error
	err := p.edit(ctx, kube.Deployments.At(p.manager), func(deployment *jsondoc.Doc) {
		decodeErr = deployment.Get("spec", "selector").Decode(&selector)
		deployment.Set(replicasPath, jsondoc.Int(0))
	})
	if err = cmp.Or(err, decodeErr); err != nil || selector == nil {
		return err
	}
	return await(ctx, func() (string, error) {
		pods, err := p.list(ctx, kube.Query{
			Resource: kube.Pods, Namespace: p.manager.Namespace, MetadataOnly: true,
			LabelSelector: metav1.FormatLabelSelector(selector), FieldSelector: "status.phase!=Failed,status.phase!=Succeeded",
		})
		if len(pods) == 0 {
			return "", err
		}
		return "pod " + kube.KeyOf(pods[0]).String() + " to end", nil
	})
}

// planManagerStart adds the step that starts upstream again, or tells the user to install it.
func (p *planner) planManagerStart(ctx context.Context) error {
	deployment, err := p.find(ctx, kube.Deployments.At(p.manager))
	if err != nil {
		return err
	}
	const withHelm = "With Helm, add --take-ownership, and from Helm 4 also --force-conflicts."
	if deployment == nil {
		p.warnf("Deployment %s is gone, so %s's webhooks will refuse requests until you install it again", p.manager, p.Title)
		p.Afterwards = fmt.Sprintf("Now install %s as you did before. %s", p.Title, withHelm)
		return nil
	}
	p.Afterwards = fmt.Sprintf("If you deleted %s's release, install it again as you did before. %s", p.Title, withHelm)
	replicas := int64(1)
	for _, saved := range p.saved.of(kube.Deployments) {
		replicas = max(replicas, saved.Get(replicasPath...).Int())
	}
	if deployment.Get(replicasPath...).Int() == 0 {
		p.step(func(ctx context.Context) error {
			return p.edit(ctx, kube.Deployments.At(p.manager), func(doc *jsondoc.Doc) { doc.Set(replicasPath, jsondoc.Int(replicas)) })
		}, "Scale Deployment %s to %d", p.manager, replicas)
	}
	return nil
}

func (p *planner) deleteWebhooks(ctx context.Context) error {
	for _, resource := range webhookResources {
		if err := p.deleteIfPresent(ctx, p.webhookRef(resource)); err != nil {
			return err
		}
	}
	return nil
}

// restoreWebhooks puts back the saved configurations, or the webhooks that one
// of them lacks. Those that are still there may have a newer caBundle, and stay.
func (p *planner) restoreWebhooks(ctx context.Context) error {
	anyCreated := false
	for _, resource := range webhookResources {
		for _, saved := range p.saved.of(resource) {
			created, err := p.createIfAbsent(ctx, resource, portable(saved).Root())
			if err != nil {
				return err
			}
			anyCreated = anyCreated || created
			err = p.edit(ctx, resource.At(kube.KeyOf(saved)), func(doc *jsondoc.Doc) {
				for i, webhook := range saved.Get("webhooks").Items() {
					if have := doc.Get("webhooks"); have.IndexOf("name", webhook.Get("name").Str()) < 0 {
						doc.Insert(jsondoc.Path{"webhooks"}, min(i, len(have.Items())), webhook.Raw())
					}
				}
			})
			if err != nil {
				return err
			}
		}
	}
	if anyCreated {
		return pause(ctx, webhookDelay)
	}
	return nil
}
