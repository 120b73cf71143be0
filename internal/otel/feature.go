// Package otel adds an OpenTelemetry Collector to each new pod that asks for one by
// annotation. An OpenTelemetryCollector with mode: sidecar, called an instance,
// describes the collector.
//
// The function render turns an instance into a container, once for each change. The
// function decide says what one pod gets, and why; the webhook, the guard, the
// controller and Explain all call it. A pod's variables cannot change, so the
// controller only counts the pods that are outdated, and restarts their workloads
// if the instance asks for that.
package otel

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// Resource is OpenTelemetryCollector at its stored version.
var Resource = kube.Resource{Group: "opentelemetry.io", Version: "v1beta1", Plural: "opentelemetrycollectors", Kind: "OpenTelemetryCollector"}

const (
	containerName = "otc-container"
	agentName     = "jaeger-agent"

	injectAnnotation = "sidecar.opentelemetry.io/inject"
	injectedLabel    = "sidecar.opentelemetry.io/injected"
	// recordAnnotation is on an injected pod, as NAMESPACE/NAME@HASH.
	recordAnnotation = "graft.dev/otel"
	// rolloutAnnotation is on an instance, and restartAnnotation on a workload's template.
	rolloutAnnotation = "graft.dev/rollout"
	rolloutRestart    = "Restart"
	restartAnnotation = "graft.dev/otel-restart"

	// imageSetting is the key, in the feature's marker, that replaces builtInImage.
	imageSetting = "collectorImage"
	// builtInImage is part of a pod's hash. Changing it would restart workloads on an upgrade of Graft.
	builtInImage = "otel/opentelemetry-collector:0.158.0"
)

// Feature is the Collector sidecar. It implements feature.Feature.
type Feature struct {
	env       feature.Env
	instances *kube.Store[*instance]
	// sidecarsIn finds the instances with mode: sidecar by their namespace.
	sidecarsIn *kube.Index[*instance]
	namespaces *kube.Store[namespace]
	// largeCollectors holds, by digest, the last few collectors that were too large for the store.
	largeCollectors *cache.LRUExpireCache
	// deployments holds, by ReplicaSet, the owners that were read lately.
	deployments *cache.LRUExpireCache

	// Only the leader runs podStores, so admission does not depend on the number of pods.
	podStores *kube.StoreGroup
	pods      *kube.Store[podHandle]
	metrics   *metrics
}

// New declares the feature's stores.
func New(env feature.Env) *Feature {
	f := &Feature{
		env:             env,
		namespaces:      kube.NewStore(env.Stores, kube.Query{Resource: kube.Namespaces, MetadataOnly: true}, decodeNamespace),
		largeCollectors: cache.NewLRUExpireCache(maxLargeCollectors),
		deployments:     cache.NewLRUExpireCache(maxCachedOwners),
		podStores:       env.Stores.NewOnDemandGroup(),
		metrics:         newMetrics(env.Metrics),
	}
	f.instances = kube.NewStore(env.Stores, kube.Query{Resource: Resource}, f.decodeInstance)
	f.sidecarsIn = kube.NewIndex(f.instances, func(in *instance) string {
		if !in.isSidecar() {
			return ""
		}
		return in.Namespace
	})
	f.pods = kube.NewStore(f.podStores, kube.Query{Resource: kube.Pods}, f.decodePod)
	return f
}

// A namespace is what the feature keeps of a Namespace.
type namespace struct {
	// inject is the value of its annotation.
	inject string
	// securityLevel is the Pod Security level that it enforces.
	securityLevel string
}

func decodeNamespace(_ kube.Key, obj *jsondoc.Value) (namespace, bool) {
	return namespace{
		inject:        tenancy.Annotation(obj, injectAnnotation),
		securityLevel: obj.Get("metadata", "labels", "pod-security.kubernetes.io/enforce").Str(),
	}, true
}

// cachedChoice returns what a pod's annotation and its Namespace's ask for together.
func (f *Feature) cachedChoice(namespace, own string) tenancy.Choice {
	cached, _ := f.namespaces.Get(kube.Key{Name: namespace})
	return tenancy.Choose(injectAnnotation, "pod", own, cached.inject)
}

// awaitNamespace returns a Namespace's annotation. If the cache lacks the Namespace
// and there is an instance that it could name, it waits, and fails if that takes too long.
func (f *Feature) awaitNamespace(ctx context.Context, name string) (string, error) {
	key := kube.Key{Name: name}
	cached, known := f.namespaces.Get(key)
	if known || f.namespaces.Filled() || f.instances.Len() == 0 {
		return cached.inject, nil
	}
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	cached, err := f.namespaces.Await(ctx, key)
	if err != nil {
		return "", fmt.Errorf("cannot tell whether the pod gets a collector: %w", err)
	}
	return cached.inject, nil
}

// isExempt reports whether a namespace's pods never get a collector.
func (f *Feature) isExempt(namespace string) bool {
	return namespace == metav1.NamespaceSystem || namespace == f.env.Namespace
}

func (f *Feature) imageOf(in *instance) string {
	return cmp.Or(in.image, strings.TrimSpace(f.env.Setting(imageSetting)), builtInImage)
}
