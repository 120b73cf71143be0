package switchover

import (
	"context"
	"fmt"
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const injectorWebhook = "deployment.sidecar-injector.jaegertracing.io"

var jaegerOperator = &Upstream{
	Name: "jaeger-operator", Title: "jaeger-operator",
	manager:       kube.Key{Namespace: "observability", Name: "jaeger-operator"},
	webhookPrefix: "jaeger-operator",
	crds:          []string{"jaegers.jaegertracing.io"},
	features:      []string{"tracing"},
	from:          fromJaeger, back: backToJaeger,
}

// fromJaeger removes only the operator's injector. The operator keeps its CRD, and goes on running the back ends.
func fromJaeger(ctx context.Context, p *planner) error {
	// The configuration's name depends on how the operator was installed.
	all, err := p.list(ctx, kube.Query{Resource: kube.MutatingWebhookConfigurations})
	if err != nil {
		return err
	}
	for _, configuration := range all {
		if configuration.Get("webhooks").IndexOf("name", injectorWebhook) < 0 {
			continue
		}
		key := kube.KeyOf(configuration)
		ref := kube.MutatingWebhookConfigurations.At(key)
		if ref != p.webhookRef(kube.MutatingWebhookConfigurations) {
			whole, err := p.client.Get(ctx, ref) // an item of a list has no kind
			if err != nil {
				return err
			}
			p.saved = append(p.saved, portable(whole).Raw())
		}
		p.step(func(ctx context.Context) error { return p.edit(ctx, ref, removeInjector) }, "Remove the webhook %s from %s", injectorWebhook, key)
	}
	if err := p.findRolls(ctx, p.home); err != nil {
		return err
	}
	p.Afterwards = "The operator still runs the back ends. An upgrade of it brings its injector back; then run this command again."
	return p.planInstall(ctx)
}

func removeInjector(configuration *jsondoc.Doc) {
	if i := configuration.Get("webhooks").IndexOf("name", injectorWebhook); i >= 0 {
		configuration.Remove(jsondoc.Path{"webhooks"}.Index(i))
	}
}

func backToJaeger(ctx context.Context, p *planner) error {
	const annotation = "graft.dev/tracing"
	for _, resource := range []kube.Resource{kube.StatefulSets, kube.DaemonSets} {
		traced, err := p.list(ctx, kube.Query{Resource: resource, MetadataOnly: true})
		if err != nil {
			return err
		}
		traced = slices.DeleteFunc(traced, func(obj *jsondoc.Value) bool { return !obj.Get("metadata", "annotations", annotation).Present() })
		if len(traced) > 0 {
			p.blockers = append(p.blockers, fmt.Sprintf("the operator would never update or remove the sidecars of the %ss %s; turn their tracing off first",
				resource.Kind, namesOf(traced)))
		}
	}
	if err := p.planUninstall(ctx); err != nil {
		return err
	}
	p.step(func(ctx context.Context) error { return p.removeAnnotation(ctx, annotation, kube.Deployments) },
		"Remove the annotation %s from Deployments; their sidecars stay", annotation)
	p.step(p.restoreWebhooks, "Restore the operator's webhooks")
	return nil
}
