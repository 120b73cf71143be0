// Package api decodes NodePools, apps (YurtAppSets and YurtAppDaemons) and overriders.
//
// Decoding never fails. An object that cannot be used keeps its identity and
// says why in Err, so that the controller does not take it for deleted.
package api

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// The API group and its kinds, and the kinds of workload.
const (
	Group = "apps.openyurt.io"

	KindNodePool  = "NodePool"
	KindAppSet    = "YurtAppSet"
	KindAppDaemon = "YurtAppDaemon"
	KindOverrider = "YurtAppOverrider"

	KindDeployment  = "Deployment"
	KindStatefulSet = "StatefulSet"
)

// The resources, in the versions that are stored and that owner references name.
var (
	NodePools  = kube.Resource{Group: Group, Version: "v1beta1", Plural: "nodepools", Kind: KindNodePool}
	AppSets    = kube.Resource{Group: Group, Version: "v1beta1", Plural: "yurtappsets", Kind: KindAppSet}
	AppDaemons = kube.Resource{Group: Group, Version: "v1alpha1", Plural: "yurtappdaemons", Kind: KindAppDaemon}
	Overriders = kube.Resource{Group: Group, Version: "v1alpha1", Plural: "yurtappoverriders", Kind: KindOverrider}
)

// Keys on workloads.
const (
	PoolLabel       = Group + "/pool-name"
	RevisionLabel   = Group + "/controller-revision-hash"
	AppSetLabel     = Group + "/ref-yurtappset"
	PoolAnnotation  = Group + "/ref-nodepool"
	PatchAnnotation = Group + "/patch"
	// RecordAnnotation says which fields Graft rendered; see package merge.
	RecordAnnotation = "graft.dev/pool-render"
)

// Keys on nodes and NodePools.
const (
	MemberLabel        = Group + "/nodepool"
	DesiredPoolLabel   = Group + "/desired-nodepool"
	TypeLabel          = "nodepool.openyurt.io/type"
	HostNetworkKey     = "nodepool.openyurt.io/hostnetwork"
	PreviousAnnotation = "nodepool.openyurt.io/previous-attributes"
	// SourceAnnotation names the pool that the attributes in PreviousAnnotation came from.
	SourceAnnotation = "graft.dev/attributes-from"
)

// Meta is the part of an object's metadata that the feature keeps.
type Meta struct {
	kube.Identity
	Generation int64
	Created    string // RFC 3339 in UTC, so it sorts as text
}

// Age returns how long ago the object was created. One that is not stored yet is new.
func (m Meta) Age(now time.Time) time.Duration {
	created, err := time.Parse(time.RFC3339, m.Created)
	if err != nil {
		return 0
	}
	return now.Sub(created)
}

// MetaOf reads an object's metadata.
func MetaOf(object *jsondoc.Value) Meta {
	meta := object.Get("metadata")
	return Meta{kube.IdentityOf(object), meta.Get("generation").Int(), meta.Get("creationTimestamp").Str()}
}

// OldestFirst orders objects by age, then name. One that is not stored yet is the newest.
func OldestFirst(a, b Meta) int {
	if (a.Created == "") != (b.Created == "") {
		return strings.Compare(b.Created, a.Created)
	}
	return strings.Compare(a.Created+a.Name, b.Created+b.Name)
}

// A Ref names an app.
type Ref struct{ Kind, Namespace, Name string }

func (r Ref) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

// IsApp reports whether the kind is one that an overrider can apply to.
func (r Ref) IsApp() bool { return r.Kind == KindAppSet || r.Kind == KindAppDaemon }

// Key returns the app's namespace and name.
func (r Ref) Key() kube.Key { return kube.Key{Namespace: r.Namespace, Name: r.Name} }

// Resource returns the app's resource.
func (r Ref) Resource() kube.Resource {
	if r.Kind == KindAppDaemon {
		return AppDaemons
	}
	return AppSets
}

// AppOf returns the app that an owner reference names, in whichever version.
func AppOf(owner *jsondoc.Value, namespace string) (Ref, bool) {
	ref := Ref{owner.Get("kind").Str(), namespace, owner.Get("name").Str()}
	validName := len(ref.Name) <= validation.DNS1123SubdomainMaxLength
	return ref, ref.IsApp() && validName && strings.HasPrefix(owner.Get("apiVersion").Str(), Group+"/")
}

// Canonical encodes JSON as the API server stores it: compact, with sorted keys. Absent becomes null.
func Canonical(raw jsondoc.Raw) []byte {
	var tree any
	_ = json.Unmarshal(raw, &tree)
	canonical, _ := json.Marshal(tree) // what was decoded can be encoded
	return canonical
}

// Digest hashes JSON values to eight lower-case letters and digits, ignoring
// spacing and the order of keys. Stored names and labels depend on it, so it must not change.
func Digest(values ...jsondoc.Raw) string {
	hash := sha256.New()
	for _, raw := range values {
		hash.Write(append(Canonical(raw), '\n'))
	}
	return strings.ToLower(base32.StdEncoding.EncodeToString(hash.Sum(nil)[:5]))
}

// Cut shortens a name to at most limit bytes that still end in a letter or digit.
func Cut(name string, limit int) string {
	return strings.TrimRight(name[:min(len(name), limit)], "-.")
}

// HasFreeKeys reports whether the workload field of this name is a map whose keys users choose.
func HasFreeKeys(name string) bool {
	switch name {
	case "labels", "annotations", "matchLabels", "nodeSelector", "volumeAttributes", "options":
		return true
	}
	return false
}
