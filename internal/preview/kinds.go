package preview

import (
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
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

	// definition is set for Graft's own kinds, and the other fields for built-in kinds.
	definition *crd.Definition
	goType     reflect.Type
	merging    strategic.Schema
	shape      *jsondoc.Shape
}

var (
	limitRanges = kube.Resource{Version: "v1", Plural: "limitranges", Kind: "LimitRange"}
	cronJobs    = kube.Resource{Group: "batch", Version: "v1", Plural: "cronjobs", Kind: "CronJob"}
)

func builtInKinds() []*kind {
	return []*kind{
		builtIn[corev1.Pod](kube.Pods, pods, "po"),
		builtIn[appsv1.Deployment](kube.Deployments, workloads, "deploy"),
		builtIn[appsv1.StatefulSet](kube.StatefulSets, workloads, "sts"),
		builtIn[appsv1.DaemonSet](kube.DaemonSets, workloads, "ds"),
		builtIn[appsv1.ReplicaSet](kube.ReplicaSets, readOnly, "rs"),
		builtIn[podspec.CronJob](cronJobs, readOnly, "cj"),
		builtIn[podspec.Job](kube.Jobs, readOnly),
		builtIn[corev1.Namespace](kube.Namespaces, readOnly, "ns"),
		builtIn[corev1.Node](kube.Nodes, readOnly, "no"),
		builtIn[corev1.ConfigMap](kube.ConfigMaps, readOnly, "cm"),
		builtIn[corev1.LimitRange](limitRanges, readOnly, "limits"),
		builtIn[appsv1.ControllerRevision](kube.ControllerRevisions, readOnly),
	}
}

func builtIn[T any](resource kube.Resource, at stage, shortNames ...string) *kind {
	return &kind{
		resources: []kube.Resource{resource}, shortNames: shortNames, stage: at,
		clusterScoped: resource == kube.Namespaces || resource == kube.Nodes,
		goType:        reflect.TypeFor[T](), merging: strategic.SchemaOf[T](), shape: jsondoc.ShapeOf[T](),
	}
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

func (c kindTable) isClusterScoped(resource kube.Resource) bool {
	k := c.of(resource.GVK().GroupKind())
	return k != nil && k.clusterScoped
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
	return nil, fmt.Errorf("there is no kind %q that Graft acts on; choose one of %s", word, strings.Join(known, ", "))
}
