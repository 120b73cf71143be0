package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

// An Identity names one version of one object. A store's entries embed it.
type Identity struct {
	Namespace, Name string
	UID             types.UID
	Version         string
	Deleting        bool
}

// IdentityOf reads an object's identity.
func IdentityOf(obj *jsondoc.Value) Identity {
	key, meta := KeyOf(obj), obj.Get("metadata")
	return Identity{
		Namespace: key.Namespace,
		Name:      key.Name,
		UID:       types.UID(meta.Get("uid").Str()),
		Version:   ResourceVersionOf(obj),
		Deleting:  meta.Get("deletionTimestamp").Present(),
	}
}

// Key returns the object's key.
func (id Identity) Key() Key { return Key{Namespace: id.Namespace, Name: id.Name} }

// Exactly makes a delete fail if the object has changed in any way.
func (id Identity) Exactly() metav1.Preconditions {
	return metav1.Preconditions{UID: &id.UID, ResourceVersion: &id.Version}
}

// ObjectRef returns the object, which is of the given resource, for an event to be about.
func (id Identity) ObjectRef(resource Resource) ObjectRef {
	return ObjectRef{Resource: resource, Key: id.Key(), UID: id.UID}
}
