package otel

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	podNameVariable  = attributesVariable + "_POD_NAME"
	podUIDVariable   = attributesVariable + "_POD_UID"
	nodeNameVariable = attributesVariable + "_NODE_NAME"

	maxCachedOwners = 4096
	// A ReplicaSet gets another owner only when it is orphaned or adopted.
	ownerLifetime = time.Minute
	ownerTimeout  = time.Second
)

var ownerKinds = []*kube.Resource{&kube.ReplicaSets, &kube.Deployments, &kube.StatefulSets, &kube.DaemonSets, &kube.Jobs}

// An owner is a workload in the namespace of the object that names it. The zero value is none.
type owner struct {
	resource *kube.Resource // one of ownerKinds
	name     string
	uid      types.UID
}

// ownerFrom reads an owner reference. It returns none for another kind, or for text too long to be real.
func ownerFrom(reference *jsondoc.Value) owner {
	const maxUIDBytes = 64
	name, uid := reference.Get("name").Text(), reference.Get("uid").Text()
	at := slices.IndexFunc(ownerKinds, func(r *kube.Resource) bool {
		return reference.Get("kind").Is(r.Kind) && reference.Get("apiVersion").Is(r.Group+"/"+r.Version)
	})
	if at < 0 || len(name) > validation.DNS1123SubdomainMaxLength || len(uid) > maxUIDBytes {
		return owner{}
	}
	return owner{ownerKinds[at], string(name), types.UID(uid)}
}

// ownerOfKind returns an object's first owner of one kind, whether or not that is its controller.
func ownerOfKind(obj *jsondoc.Value, resource *kube.Resource) owner {
	for _, reference := range obj.Get("metadata", "ownerReferences").Items() {
		if o := ownerFrom(reference); o.resource == resource {
			return o
		}
	}
	return owner{}
}

func (o owner) objectRef(namespace string) kube.ObjectRef {
	return kube.ObjectRef{Resource: *o.resource, Key: kube.Key{Namespace: namespace, Name: o.name}, UID: o.uid}
}

// read returns the owner from the API server, or nil if it does not exist. The
// reference may be made up, so an object with another UID is not the owner.
func (f *Feature) read(ctx context.Context, namespace string, o owner) (*jsondoc.Value, error) {
	if f.env.Client == nil || len(validation.IsDNS1123Subdomain(o.name)) > 0 {
		return nil, nil
	}
	obj, err := f.env.Client.Get(ctx, o.resource.At(kube.Key{Namespace: namespace, Name: o.name}))
	if apierrors.IsNotFound(err) || err == nil && kube.IdentityOf(obj).UID != o.uid {
		return nil, nil
	}
	return obj, err
}

// deploymentOf returns the Deployment that owns a ReplicaSet. It reads the ReplicaSet
// and remembers the answer, so no replica has to list every ReplicaSet before it is ready.
func (f *Feature) deploymentOf(ctx context.Context, namespace string, replicaSet owner) (owner, error) {
	key := replicaSet.objectRef(namespace)
	if cached, ok := f.deployments.Get(key); ok {
		return cached.(owner), nil
	}
	ctx, cancel := context.WithTimeout(ctx, ownerTimeout)
	defer cancel()
	obj, err := f.read(ctx, namespace, replicaSet)
	if err != nil {
		return owner{}, err
	}
	deployment := ownerOfKind(obj, &kube.Deployments)
	f.deployments.Add(key, deployment, ownerLifetime)
	return deployment, nil
}

// attributesOf returns the value of OTEL_RESOURCE_ATTRIBUTES for a new pod, sorted by key.
func (f *Feature) attributesOf(ctx context.Context, namespace string, pod *jsondoc.Value) string {
	const ofPod = ",k8s.node.name=$(" + nodeNameVariable + "),k8s.pod.name=$(" + podNameVariable + "),k8s.pod.uid=$(" + podUIDVariable + ")"
	replicaSet := ownerOfKind(pod, &kube.ReplicaSets)
	if replicaSet.name == "" {
		return "k8s.namespace.name=" + namespace + ofPod
	}
	attributes := "k8s.namespace.name=" + namespace + ofPod + ",k8s.replicaset.name=" + replicaSet.name + ",k8s.replicaset.uid=" + string(replicaSet.uid)
	deployment, err := f.deploymentOf(ctx, namespace, replicaSet)
	if err != nil {
		f.env.Log.Warn("a collector goes without the name of its Deployment", "namespace", namespace, "replicaSet", replicaSet.name, "err", err)
	}
	if deployment.name == "" {
		return attributes
	}
	return "k8s.deployment.name=" + deployment.name + ",k8s.deployment.uid=" + string(deployment.uid) + "," + attributes
}
