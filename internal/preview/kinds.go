package preview

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/preview/crd"
	"github.com/graft/graft/internal/strategic"
)

// A stage says when objects of a kind are applied. Each kind comes after the kinds that its admission reads.
type stage int

const (
	readOnly stage = iota // only read, never admitted
	rules
	dependentRules
	workloads
	pods
)

// A kind is one that Graft admits, reads or can explain. All others pass through.
type kind struct {
	resources     []kube.Resource // one for each version
	shortNames    []string
	clusterScoped bool
	stage         stage

	definition *crd.Definition  // of Graft's own kinds
	merging    strategic.Schema // of built-in kinds whose lists merge by key
	shape      *jsondoc.Shape   // of the built-in kinds that Graft admits
}

var (
	limitRanges = kube.Resource{Version: "v1", Plural: "limitranges", Kind: "LimitRange"}
	replicaSets = kube.Resource{Group: "apps", Version: "v1", Plural: "replicasets", Kind: "ReplicaSet"}
	cronJobs    = kube.Resource{Group: "batch", Version: "v1", Plural: "cronjobs", Kind: "CronJob"}
)

// templated is enough of a ReplicaSet, Job or CronJob to merge one, and keeps their types out of the binary.
type templated struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Template    corev1.PodTemplateSpec `json:"template"`
		JobTemplate *templated             `json:"jobTemplate"`
	} `json:"spec"`
}

func builtInKinds() []*kind {
	at := func(r kube.Resource) []kube.Resource { return []kube.Resource{r} }
	return []*kind{
		admittedKind[corev1.Pod](kube.Pods, "po", pods),
		admittedKind[appsv1.Deployment](kube.Deployments, "deploy", workloads),
		admittedKind[appsv1.StatefulSet](kube.StatefulSets, "sts", workloads),
		admittedKind[appsv1.DaemonSet](kube.DaemonSets, "ds", workloads),
		{resources: at(replicaSets), shortNames: []string{"rs"}, merging: strategic.SchemaOf[templated]()},
		{resources: at(cronJobs), shortNames: []string{"cj"}, merging: strategic.SchemaOf[templated]()},
		{resources: at(kube.Jobs), merging: strategic.SchemaOf[templated]()},
		{resources: at(kube.Namespaces), shortNames: []string{"ns"}, clusterScoped: true},
		{resources: at(kube.Nodes), shortNames: []string{"no"}, clusterScoped: true},
		{resources: at(kube.ConfigMaps), shortNames: []string{"cm"}},
		{resources: at(limitRanges), shortNames: []string{"limits"}},
		{resources: at(kube.ControllerRevisions)},
	}
}

func admittedKind[T any](resource kube.Resource, shortName string, at stage) *kind {
	return &kind{resources: []kube.Resource{resource}, shortNames: []string{shortName}, stage: at, merging: strategic.SchemaOf[T](), shape: jsondoc.ShapeOf[T]()}
}

func customKind(d *crd.Definition) *kind {
	k := &kind{shortNames: d.Names.ShortNames, clusterScoped: d.Scope == "Cluster", stage: rules, definition: d}
	for _, version := range d.Versions {
		k.resources = append(k.resources, kube.Resource{Group: d.Group, Version: version.Name, Plural: d.Names.Plural, Kind: d.Names.Kind})
	}
	return k
}

func (k *kind) name() string { return k.resources[0].Kind }

// admitted reports whether Graft's webhooks are called for the kind. k may be nil.
func (k *kind) admitted() bool { return k != nil && k.stage != readOnly }

type kindTable []*kind

func newKindTable(deploy fs.FS) (kindTable, error) {
	definitions, err := crd.Load(deploy, "deploy/*-crds.yaml")
	all := builtInKinds()
	for _, d := range definitions {
		all = append(all, customKind(d))
	}
	return all, err
}

// of returns nil for a kind that passes through.
func (c kindTable) of(gk schema.GroupKind) *kind {
	for _, k := range c {
		if k.resources[0].GVK().GroupKind() == gk {
			return k
		}
	}
	return nil
}

// named finds a kind by any name that kubectl accepts: pod, pods, po, Pod, or with its group, deployments.apps.
func (c kindTable) named(word string) (*kind, error) {
	name, group, qualified := strings.Cut(strings.ToLower(word), ".")
	var known []string
	for _, k := range c {
		r := k.resources[0]
		singular := strings.ToLower(r.Kind)
		if (name == singular || name == r.Plural || slices.Contains(k.shortNames, name)) && (!qualified || group == r.Group) {
			return k, nil
		}
		known = append(known, singular)
	}
	slices.Sort(known)
	return nil, fmt.Errorf("cannot explain kind %q; choose one of %s", word, strings.Join(known, ", "))
}

// misspelt catches an object that would pass through only because its type is mistyped.
func (c kindTable) checkSpelling(gk schema.GroupKind) error {
	for _, k := range c {
		if k.definition != nil && k.definition.Resembles(gk.Group, gk.Kind) {
			return fmt.Errorf("there is no kind %s in %s; did you mean %s in %s?", gk.Kind, gk.Group, k.name(), k.definition.Group)
		}
	}
	return nil
}
