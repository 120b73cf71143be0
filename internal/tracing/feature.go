// Package tracing adds the Jaeger agent to the pod template of each workload that
// asks for it by annotation. When the annotation goes, it removes the agent and
// everything else that it added.
//
// The function decide works out the edits that one workload needs, and why. The
// webhook (Inject), the controller (Run) and Explain gather its inputs and act on
// its result, so they cannot disagree. What was added is listed in a record, an
// annotation on the workload. The files named jaeger_*.go hold what is particular
// to Jaeger: its resource, its agent, and adoption from jaeger-operator.
package tracing

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tenancy"
)

// imageSetting is the key, in the feature's marker, of the default agent image.
const imageSetting = "agentImage"

var (
	jaegers       = kube.Resource{Group: "jaegertracing.io", Version: "v1", Plural: "jaegers", Kind: "Jaeger"}
	workloadKinds = []kube.Resource{kube.Deployments, kube.StatefulSets, kube.DaemonSets}
)

// Feature is the tracing sidecar. It implements feature.Feature.
type Feature struct {
	env        feature.Env
	instances  *kube.Store[*instance]
	index      atomic.Pointer[instanceIndex] // follows instances
	deletions  deletionLog
	large      largeSpecs
	namespaces *kube.Store[*string] // the inject annotation
	configMaps *kube.Store[*configMap]
	patches    *prometheus.CounterVec

	// Only the leader runs workloadStores, so admission does not depend on the number of workloads.
	workloadStores *kube.StoreGroup
	workloads      map[kube.Resource]*kube.Store[*workloadSummary]
}

// New declares the feature's stores.
func New(env feature.Env) *Feature {
	f := &Feature{
		env:            env,
		namespaces:     kube.NewStore(env.Stores, kube.Query{Resource: kube.Namespaces, MetadataOnly: true}, decodeNamespace),
		configMaps:     kube.NewStore(env.Stores, kube.Query{Resource: kube.ConfigMaps}, decodeConfigMap),
		workloads:      map[kube.Resource]*kube.Store[*workloadSummary]{},
		patches:        newPatchCounter(),
		workloadStores: env.Stores.NewOnDemandGroup(),
		large:          largeSpecs{recent: cache.NewLRUExpireCache(maxLargeSpecs)},
	}
	f.instances = kube.NewStore(env.Stores, kube.Query{Resource: jaegers}, f.decodeInstance)
	for _, resource := range workloadKinds {
		f.workloads[resource] = kube.NewStore(f.workloadStores, kube.Query{Resource: resource, MetadataOnly: true}, summaryDecoder(resource.Kind))
	}
	f.index.Store(&instanceIndex{})
	f.instances.OnChange(f.trackInstance)
	env.Metrics.MustRegister(f.patches)
	return f
}

func decodeNamespace(_ kube.Key, obj *jsondoc.Value) (*string, bool) {
	return new(injectValue(obj)), true
}

// cachedNamespace returns a Namespace's inject annotation, or "" if it has none or is not known.
func (f *Feature) cachedNamespace(name string) string {
	if value, known := f.namespaces.Get(kube.Key{Name: name}); known {
		return *value
	}
	return ""
}

func injectValue(obj *jsondoc.Value) string {
	return tenancy.Annotation(obj, injectKey)
}

// A configMap holds the keys that some envFrom prefix would turn into one of appVars.
type configMap struct{ keys []string }

// decodeConfigMap keeps one with no such key too, to tell it from one that has not arrived yet.
func decodeConfigMap(_ kube.Key, obj *jsondoc.Value) (*configMap, bool) {
	kept := &configMap{}
	for key := range obj.Get("data").Members() {
		if slices.ContainsFunc(appVars, func(name string) bool { return strings.HasSuffix(name, key) }) {
			kept.keys = append(kept.keys, key)
		}
	}
	return kept, true
}

// namespaceValue returns the annotation of a workload's Namespace. If the cache lacks
// the Namespace and its annotation matters, it waits, and fails if that takes too long.
func (f *Feature) namespaceValue(ctx context.Context, kind, namespace, own string) (string, error) {
	key := kube.Key{Name: namespace}
	// Files, unlike a cluster, can hold a workload without its Namespace.
	if _, known := f.namespaces.Get(key); !known && asksNamespace(kind, own) && f.env.Client != nil {
		ctx, cancel := kube.WithCacheTimeout(ctx)
		defer cancel()
		if _, err := f.namespaces.Await(ctx, key); err != nil {
			return "", err
		}
	}
	return f.cachedNamespace(namespace), nil
}

// clusterFor returns the cluster as the stores have it, seen from one namespace.
func (f *Feature) clusterFor(ctx context.Context, namespace, annotation string) cluster {
	return cluster{
		instances:    *f.index.Load(),
		wasDeleted:   f.deletions.has,
		agentOf:      func(in *instance) (*agentSpec, error) { return f.agentOf(ctx, in) },
		namespace:    annotation,
		defaultImage: f.defaultImage(),
		configMapKeys: func(name string) ([]string, bool) {
			if found, ok := f.configMaps.Get(kube.Key{Namespace: namespace, Name: name}); ok {
				return found.keys, true
			}
			return nil, false
		},
	}
}

func (f *Feature) defaultImage() string { return strings.TrimSpace(f.env.Setting(imageSetting)) }

// decideStored decides about a workload as it is, outside any request.
func (f *Feature) decideStored(ctx context.Context, kind string, obj *jsondoc.Value, namespaceValue string) (decision, error) {
	namespace := kube.KeyOf(obj).Namespace
	w, err := decodeWorkload(kind, namespace, obj.Raw())
	if err != nil {
		return decision{}, err
	}
	return decide(w, nil, f.clusterFor(ctx, namespace, namespaceValue)), nil
}
