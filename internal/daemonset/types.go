package daemonset

import (
	"crypto/sha256"
	"slices"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
)

const (
	hashLabel            = "controller-revision-hash"
	generationLabel      = "pod-template-generation"
	generationAnnotation = "deprecated.daemonset.template.generation"
)

// maxCachedPlacementSize bounds the selector, affinity and tolerations that the
// cache keeps of a DaemonSet. The controller reads larger ones at each sync.
const maxCachedPlacementSize = 8 << 10

// shortText reads a string that may be of any length, but is a name or a hash in
// every real object.
func shortText(value *jsondoc.Value) string {
	text := value.Text()
	return string(text[:min(len(text), validation.DNS1123SubdomainMaxLength)])
}

// transitionTime returns the lastTransitionTime of a condition, or zero.
func transitionTime(condition *jsondoc.Value) time.Time {
	at, _ := time.Parse(time.RFC3339, condition.Get("lastTransitionTime").Str())
	return at
}

// A daemonSet is a DaemonSet. Without a strategy it holds nothing of its template.
type daemonSet struct {
	kube.Identity
	settings
	id                 ownerID
	generation         int64
	templateGeneration string
	minReady           time.Duration
	template           templateDigest
	placement          placement
	placementSize      int
	trimmed            bool // the cache has dropped the placement
}

func decodeDaemonSet(obj *jsondoc.Value) *daemonSet {
	annotations, spec := obj.Get("metadata", "annotations"), obj.Get("spec")
	ds := &daemonSet{
		Identity:           kube.IdentityOf(obj),
		settings:           settingsOf(obj),
		id:                 ownerIDOf(kube.KeyOf(obj).Namespace, obj.Get("metadata", "uid")),
		generation:         obj.Get("metadata", "generation").Int(),
		templateGeneration: shortText(annotations.Get(generationAnnotation)),
		minReady:           time.Duration(spec.Get("minReadySeconds").Int()) * time.Second,
	}
	if ds.strategy == "" {
		return ds
	}
	var template corev1.PodTemplateSpec
	if err := podspec.Decode(spec.Get("template"), &template); err != nil {
		ds.strategy = ""
		ds.warnf("%s does nothing, because spec.template cannot be read: %.300s", strategyAnnotation, err.Error())
		return ds
	}
	ds.template, ds.placement = digestOf(&template), placementOf(&template.Spec)
	for _, field := range []string{"nodeName", "nodeSelector", "affinity", "tolerations"} {
		ds.placementSize += len(spec.Get("template", "spec", field).Raw())
	}
	return ds
}

func (ds *daemonSet) ref() kube.ObjectRef { return ds.ObjectRef(kube.DaemonSets) }

// An ownerID is how objects name their owner, and is as quick to compare as a pointer. An
// owner counts only within its namespace: anyone can copy its UID into an object elsewhere.
type ownerID = unique.Handle[string]

func ownerIDOf(namespace string, uid *jsondoc.Value) ownerID {
	return unique.Make(namespace + "/" + shortText(uid))
}

func settingsOf(obj *jsondoc.Value) settings {
	return readSettings(obj.Get("metadata", "annotations").StringMap(), obj.Get("spec", "updateStrategy", "type").Str())
}

// A templateDigest stands in for a decoded template in comparisons. It is never stored.
type templateDigest [sha256.Size]byte

func digestOf(template *corev1.PodTemplateSpec) templateDigest {
	return sha256.Sum256(jsondoc.Encode(template))
}

// A revision is a ControllerRevision of a DaemonSet.
type revision struct {
	owner     ownerID
	ownerName string
	number    int64
	hash      string
	template  templateDigest // zero, and so equal to none, if it cannot be read
}

func decodeRevision(key kube.Key, obj *jsondoc.Value) (*revision, bool) {
	owner := kube.ControllerOf(obj)
	if !owner.Get("kind").Is("DaemonSet") {
		return nil, false
	}
	r := &revision{
		owner:     ownerIDOf(key.Namespace, owner.Get("uid")),
		ownerName: shortText(owner.Get("name")),
		number:    obj.Get("revision").Int(),
		hash:      obj.Get("metadata", "labels", hashLabel).Str(),
	}
	var template corev1.PodTemplateSpec
	if podspec.Decode(obj.Get("data", "spec", "template"), &template) == nil {
		r.template = digestOf(&template)
	}
	return r, true
}

// targetHash returns the hash of the present template, or "" if it is not known yet. It reads
// the hash from the cluster's revision, because Kubernetes versions compute it differently.
func targetHash(ds *daemonSet, revisions []*revision) string {
	var latest *revision
	for _, r := range revisions {
		if latest == nil || r.number > latest.number || r.number == latest.number && r.template == ds.template {
			latest = r
		}
	}
	if latest == nil || latest.template != ds.template {
		return ""
	}
	return latest.hash
}

// A nodeName is shared by a node and its pods, and is as quick to compare as a pointer.
type nodeName = unique.Handle[string]

// noNode is the node of a pod that names none.
var noNode = unique.Make("")

type node struct {
	name         nodeName
	ready        bool
	readyChanged time.Time // zero if that is not known
	labels       kube.LabelSet
	taints       []corev1.Taint
}

func (n *node) online() bool { return n != nil && n.ready }

func (n *node) equal(other *node) bool {
	return n.ready == other.ready && n.labels == other.labels && slices.Equal(n.taints, other.taints)
}

func decodeNode(key kube.Key, obj *jsondoc.Value) (*node, bool) {
	ready := kube.ConditionOf(obj, "Ready")
	n := &node{
		name:         unique.Make(key.Name),
		ready:        ready.Get("status").Is("True"),
		readyChanged: transitionTime(ready),
		labels:       kube.LabelSetOf(obj.Get("metadata", "labels")),
	}
	for _, taint := range obj.Get("spec", "taints").Items() {
		n.taints = append(n.taints, corev1.Taint{
			Key: taint.Get("key").Str(), Value: taint.Get("value").Str(), Effect: corev1.TaintEffect(taint.Get("effect").Str()),
		})
	}
	return n, true
}
