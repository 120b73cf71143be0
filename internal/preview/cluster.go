// Package preview is an API server in memory. It runs objects through the
// webhook's own mutators and validators, and asks each feature what its
// controller would do next. It can start from a live cluster, which it only reads.
package preview

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/preview/defaults"
	"github.com/graft/graft/internal/registry"
	"github.com/graft/graft/mutate"
	"github.com/graft/graft/validate"
)

// Options configure a Cluster.
type Options struct {
	// Deploy holds Graft's CRDs, in a folder named deploy.
	Deploy fs.FS
	// Namespace is for objects that name none.
	Namespace string
	// EnforceNamespace refuses an object that names another namespace, as kubectl does after -n.
	EnforceNamespace bool
	// SystemNamespace holds Graft's revisions and settings.
	SystemNamespace string
	// Home is the namespace that Graft runs in. The default is SystemNamespace.
	Home string
	// Features names the features to preview. The default is all of them.
	Features []string
	// KeepSavedPods treats a pod that has a UID as running, so that it is not admitted again.
	KeepSavedPods bool
	// Client reads the live cluster to start from. Without one, the Cluster starts empty.
	Client *kube.Client
	Log    *slog.Logger
}

// A Cluster holds objects in memory, and behaves as if every feature were installed.
type Cluster struct {
	options              Options
	kinds                kindTable
	registry             *registry.Registry
	features             []filledFeature
	mutators, validators admission.Table
	live                 *live // nil with no client

	namespaces  *kube.Store[struct{}]
	limitRanges *kube.Store[*limitRange]

	results map[id]*Result
	// ownerUIDs holds the UID by which an input's owner reference names each owner.
	ownerUIDs map[id]string
	writes    int
	// notInstalled are the features that an explanation relied on, though they have no marker.
	notInstalled map[string]bool
}

// An id names an object, whatever its version.
type id struct {
	kind schema.GroupKind
	key  kube.Key
}

type limitRange struct {
	key      kube.Key
	defaults defaults.Range
}

// New returns a cluster that holds what the live one does, or else nothing.
func New(ctx context.Context, options Options) (*Cluster, error) {
	c, err := newCluster(options)
	if err != nil {
		return nil, err
	}
	wanted := func(e registry.Entry) bool {
		return options.Features == nil || slices.Contains(options.Features, e.Name())
	}
	return c, c.fill(ctx, wanted, everything)
}

func newCluster(options Options) (*Cluster, error) {
	options.Home = cmp.Or(options.Home, options.SystemNamespace)
	kinds, err := newKindTable(options.Deploy)
	if err != nil {
		return nil, err
	}
	c := &Cluster{options: options, kinds: kinds, results: map[id]*Result{}, ownerUIDs: map[id]string{}, notInstalled: map[string]bool{}}
	stores := kube.NewCache(nil, options.Log).NewStoreGroup()
	c.registry = registry.New(feature.Env{
		Namespace: options.SystemNamespace, Stores: stores, Client: options.Client,
		Log: options.Log, Metrics: prometheus.NewRegistry(),
	})
	c.mutators, c.validators = mutate.Table(c.registry), validate.Table(c.registry)
	c.namespaces = kube.NewStore(stores, kube.Query{Resource: kube.Namespaces, MetadataOnly: true},
		func(kube.Key, *jsondoc.Value) (struct{}, bool) { return struct{}{}, true })
	c.limitRanges = kube.NewStore(stores, kube.Query{Resource: limitRanges},
		func(key kube.Key, obj *jsondoc.Value) (*limitRange, bool) {
			r, err := defaults.RangeOf(obj)
			return &limitRange{key, r}, err == nil
		})

	if options.Client != nil {
		c.live = &live{client: options.Client, namespace: options.Namespace, kinds: kinds, forbidden: map[string][]string{}}
	}
	return c, nil
}

func (c *Cluster) rangesIn(namespace string) []defaults.Range {
	found := c.limitRanges.In(namespace)
	slices.SortFunc(found, func(a, b *limitRange) int { return cmp.Compare(a.key.Name, b.key.Name) })
	var ranges []defaults.Range
	for _, r := range found {
		ranges = append(ranges, r.defaults)
	}
	return ranges
}

// ensureNamespace creates a namespace that is not known. Its only label is its name.
func (c *Cluster) ensureNamespace(ctx context.Context, name string) error {
	key := kube.Key{Name: name}
	if _, known := c.namespaces.Get(key); known || name == "" {
		return nil
	}
	// A user who may not list namespaces can often get their own.
	namespace, err := c.live.get(ctx, c.kinds.of(kube.Namespaces.GVK().GroupKind()), key)
	if namespace == nil {
		namespace = jsondoc.Encode(map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]string{"name": name}})
	}
	c.store(&Result{Kind: kube.Namespaces.GVK(), Key: key, Object: namespace})
	return err
}

// store puts an admitted object into the features' stores.
func (c *Cluster) store(r *Result) {
	if r.Key.Name == "" {
		return
	}
	c.writes++
	r.version = c.writes
	c.registry.Put(c.asStored(r))
}

// asStored adds the fields that the API server and the controllers would
// generate, such as the UID. The features need them, but they are never printed.
func (c *Cluster) asStored(r *Result) *jsondoc.Value {
	doc, meta := jsondoc.Edit(r.Object.Value()), jsondoc.Path{"metadata"}
	if r.Key.Namespace != "" {
		doc.Set(meta.Key("namespace"), jsondoc.String(r.Key.Namespace))
	}
	if r.Kind == kube.Namespaces.GVK() {
		doc.Set(meta.Key("labels", corev1.LabelMetadataName), jsondoc.String(r.Key.Name))
	}
	if doc.Get("metadata", "uid").Str() == "" {
		doc.Set(meta.Key("uid"), jsondoc.String(c.uidFor(r.id())))
	}
	if generation := doc.Get("metadata", "generation").Int(); generation == 0 || r.Live != nil && r.Changed() {
		doc.Set(meta.Key("generation"), jsondoc.Int(generation+1))
	}
	if r.latestRevision != "" {
		doc.Set(jsondoc.Path{"status", "latestRevision"}, jsondoc.String(r.latestRevision))
		doc.Set(jsondoc.Path{"status", "observedGeneration"}, doc.Get("metadata", "generation").Raw())
	}
	if r.version > 0 {
		doc.Set(meta.Key("resourceVersion"), jsondoc.String(fmt.Sprint(r.version)))
	}
	return doc.Root()
}

func (c *Cluster) uidFor(object id) string {
	if uid := c.ownerUIDs[object]; uid != "" {
		return uid
	}
	sum := sha256.Sum256([]byte(object.kind.String() + "/" + object.key.String()))
	return fmt.Sprintf("00000000-0000-0000-0000-%x", sum[:6])
}

// noteOwners lets objects saved from a cluster, such as revisions, find an owner that was written by hand.
func (c *Cluster) noteOwners(r *Result) {
	for _, owner := range r.Object.Value().Get("metadata", "ownerReferences").Items() {
		gk := kube.GVKOf(owner).GroupKind()
		key := kube.Key{Namespace: r.Key.Namespace, Name: owner.Get("name").Str()}
		if k := c.kinds.of(gk); k != nil && k.clusterScoped {
			key.Namespace = ""
		}
		c.ownerUIDs[id{gk, key}] = owner.Get("uid").Str()
	}
}
