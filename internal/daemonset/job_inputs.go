package daemonset

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

var (
	limitRanges     = kube.Resource{Version: "v1", Plural: "limitranges", Kind: "LimitRange"}
	serviceAccounts = kube.Resource{Version: "v1", Plural: "serviceaccounts", Kind: "ServiceAccount"}
)

// pullInputs are what a DaemonSet's pre-pull Jobs are made from.
type pullInputs struct {
	pod      corev1.PodSpec // the template's
	injected corev1.PodSpec // what other features will add to it
	// pullerSelected is set if the Job's own pods would get a sidecar.
	pullerSelected bool
	resources      corev1.ResourceList // of each container
}

// readPullInputs reads what a pre-pull Job is made from. None of it is cached, because pre-pulls are rare.
func (c *controller) readPullInputs(ctx context.Context, v *view) (*pullInputs, error) {
	ds, obj, err := c.confirm(ctx, v.ds)
	if ds == nil {
		return nil, cmp.Or(err, errDaemonSetChanged)
	}
	var template corev1.PodTemplateSpec
	if err := podspec.Decode(obj.Get("spec", "template"), &template); err != nil {
		return nil, err
	}
	in := &pullInputs{pod: template.Spec}
	podLabels := labels.Merge(template.Labels, labels.Set{hashLabel: v.hash, generationLabel: ds.templateGeneration})
	if in.injected, err = c.env.Injected(ctx, ds.Namespace, podLabels, template.Annotations); err != nil {
		return nil, err
	}
	// The Job's pods have only the labels that the Job controller gives them.
	pullerLabels := labels.Set{"job-name": jobPrefix, "batch.kubernetes.io/job-name": jobPrefix, "controller-uid": "", "batch.kubernetes.io/controller-uid": ""}
	forPuller, err := c.env.Injected(ctx, ds.Namespace, pullerLabels, nil)
	if err != nil {
		return nil, err
	}
	in.pullerSelected = len(forPuller.Containers) > 0

	// The API server adds the ServiceAccount's secrets only to a pod that lists none, and the Job's will list the sidecars'.
	if len(in.pod.ImagePullSecrets) == 0 && len(in.injected.ImagePullSecrets) > 0 {
		key := kube.Key{Namespace: ds.Namespace, Name: cmp.Or(in.pod.ServiceAccountName, "default")}
		account, err := c.env.Client.Get(ctx, serviceAccounts.At(key))
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if err := account.Get("imagePullSecrets").Decode(&in.pod.ImagePullSecrets); err != nil {
			return nil, err
		}
	}
	in.resources, err = c.readPullerResources(ctx, ds.Namespace, &in.pod)
	return in, err
}

// readPullerResources returns the least that each pulling container can ask for
// and still pass the namespace's quota and LimitRanges.
func (c *controller) readPullerResources(ctx context.Context, namespace string, spec *corev1.PodSpec) (corev1.ResourceList, error) {
	statesResources := func(c corev1.Container) bool { return len(c.Resources.Requests)+len(c.Resources.Limits) > 0 }
	if spec.Resources == nil && !slices.ContainsFunc(spec.Containers, statesResources) {
		return nil, nil // the DaemonSet's own pods are accepted without any
	}
	resources := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("25m"), corev1.ResourceMemory: resource.MustParse("32Mi")}
	_, err := c.env.Client.List(ctx, kube.Query{Resource: limitRanges, Namespace: namespace}, func(obj *jsondoc.Value) {
		for _, limit := range obj.Get("spec", "limits").Items() {
			for name, amount := range resources {
				if least, err := podspec.QuantityOf(limit.Get("min", string(name))); err == nil && least.Cmp(amount) > 0 {
					resources[name] = least
				}
				if most, err := podspec.QuantityOf(limit.Get("max", string(name))); err == nil && most.Cmp(amount) < 0 {
					resources[name] = most
				}
			}
		}
	})
	return resources, err
}

// errDaemonSetChanged is a conflict, so that the write waits for the cache like any other that was stale.
var errDaemonSetChanged error = apierrors.NewConflict(schema.GroupResource{Resource: kube.DaemonSets.Plural}, "", errors.New("it has changed"))
