package kube

import (
	"net/url"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/graft/graft/internal/jsondoc"
)

// A Resource is one kind as the API serves it at one version.
type Resource struct {
	Group, Version, Plural, Kind string
}

// The built-in resources that Graft uses.
var (
	ConfigMaps          = Resource{"", "v1", "configmaps", "ConfigMap"}
	Events              = Resource{"", "v1", "events", "Event"}
	Namespaces          = Resource{"", "v1", "namespaces", "Namespace"}
	Nodes               = Resource{"", "v1", "nodes", "Node"}
	Pods                = Resource{"", "v1", "pods", "Pod"}
	Secrets             = Resource{"", "v1", "secrets", "Secret"}
	ControllerRevisions = Resource{"apps", "v1", "controllerrevisions", "ControllerRevision"}
	DaemonSets          = Resource{"apps", "v1", "daemonsets", "DaemonSet"}
	Deployments         = Resource{"apps", "v1", "deployments", "Deployment"}
	ReplicaSets         = Resource{"apps", "v1", "replicasets", "ReplicaSet"}
	StatefulSets        = Resource{"apps", "v1", "statefulsets", "StatefulSet"}
	Jobs                = Resource{"batch", "v1", "jobs", "Job"}
	Leases              = Resource{"coordination.k8s.io", "v1", "leases", "Lease"}

	MutatingWebhookConfigurations = Resource{
		"admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations", "MutatingWebhookConfiguration",
	}
	ValidatingWebhookConfigurations = Resource{
		"admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations", "ValidatingWebhookConfiguration",
	}
)

// GVK returns the resource's group, version and kind.
func (r Resource) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind}
}

// APIVersion returns what the resource's objects carry as apiVersion.
func (r Resource) APIVersion() string { return r.GVK().GroupVersion().String() }

// Holds reports whether obj is of the resource's group and kind, at any version.
func (r Resource) Holds(obj *jsondoc.Value) bool {
	return GVKOf(obj).GroupKind() == r.GVK().GroupKind()
}

// String returns the name that kubectl and RBAC errors use: deployments.apps.
func (r Resource) String() string {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}.String()
}

// At refers to one object.
func (r Resource) At(key Key) Ref { return Ref{resource: r, key: key} }

// In refers to the collection in a namespace; "" for a cluster-scoped kind.
func (r Resource) In(namespace string) Ref { return r.At(Key{Namespace: namespace}) }

func (r Resource) root() string {
	if r.Group == "" {
		return "/api/" + url.PathEscape(r.Version)
	}
	return "/apis/" + url.PathEscape(r.Group) + "/" + url.PathEscape(r.Version)
}

// GVKOf reads an object's apiVersion and kind. Items of a list of a built-in kind have neither.
func GVKOf(obj *jsondoc.Value) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(obj.Get("apiVersion").Str(), obj.Get("kind").Str())
}

// A Key names an object within its resource. Namespace is empty for cluster-scoped kinds.
type Key struct {
	Namespace, Name string
}

// KeyOf reads an object's key.
func KeyOf(obj *jsondoc.Value) Key {
	meta := obj.Get("metadata")
	return Key{Namespace: unique.Make(meta.Get("namespace").Str()).Value(), Name: meta.Get("name").Str()}
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// A Ref is the target of a request: an object, a subresource, or a collection.
type Ref struct {
	resource    Resource
	key         Key
	subresource string
}

// Subresource refers to one of the object's subresources, such as "status".
func (r Ref) Subresource(name string) Ref {
	r.subresource = name
	return r
}

func (r Ref) path() string {
	path := r.resource.root()
	if r.key.Namespace != "" {
		path += "/namespaces/" + url.PathEscape(r.key.Namespace)
	}
	for _, step := range []string{r.resource.Plural, r.key.Name, r.subresource} {
		if step != "" {
			path += "/" + url.PathEscape(step)
		}
	}
	return path
}

// ResourceVersionOf reads an object's resourceVersion.
func ResourceVersionOf(obj *jsondoc.Value) string {
	return obj.Get("metadata", "resourceVersion").Str()
}

// ControllerOf returns the owner reference that is marked as the controller, or nil.
func ControllerOf(obj *jsondoc.Value) *jsondoc.Value {
	for _, owner := range obj.Get("metadata", "ownerReferences").Items() {
		if owner.Get("controller").Bool() {
			return owner
		}
	}
	return nil
}

// ConditionOf returns the entry of obj's status.conditions that has a type, or nil.
func ConditionOf(obj *jsondoc.Value, conditionType string) *jsondoc.Value {
	for _, condition := range obj.Get("status", "conditions").Items() {
		if condition.Get("type").Is(conditionType) {
			return condition
		}
	}
	return nil
}
