package daemonset

import (
	"crypto/sha256"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	hashLabel            = "controller-revision-hash"
	generationLabel      = "pod-template-generation"
	generationAnnotation = "deprecated.daemonset.template.generation"
)

// A daemonSet without a strategy keeps nothing of its template.
type daemonSet struct {
	kube.Identity
	settings
	generation         int64
	templateGeneration string
	minReady           time.Duration
	template           templateDigest
	placement          placement
	pullers            []corev1.Container // OTA only
	pullSecrets        []corev1.LocalObjectReference
}

func decodeDaemonSet(obj *jsondoc.Value) *daemonSet {
	annotations, spec := obj.Get("metadata", "annotations"), obj.Get("spec")
	ds := &daemonSet{
		Identity:           kube.IdentityOf(obj),
		settings:           settingsOf(obj),
		generation:         obj.Get("metadata", "generation").Int(),
		templateGeneration: annotations.Get(generationAnnotation).Str(),
		minReady:           time.Duration(spec.Get("minReadySeconds").Int()) * time.Second,
	}
	if ds.strategy == "" {
		return ds
	}
	var template corev1.PodTemplateSpec
	if err := spec.Get("template").Decode(&template); err != nil {
		ds.strategy = ""
		ds.warnf("%s does nothing, because spec.template cannot be read: %v", strategyAnnotation, err)
		return ds
	}
	ds.template, ds.placement = digestOf(&template), placementOf(&template.Spec)
	if ds.strategy == ota {
		ds.pullers, ds.pullSecrets = pullersFor(&template.Spec), template.Spec.ImagePullSecrets
	}
	return ds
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
	owner     types.UID
	ownerName string
	number    int64
	hash      string
	template  templateDigest // zero, and so equal to none, if it cannot be read
}

func decodeRevision(_ kube.Key, obj *jsondoc.Value) (*revision, bool) {
	owner := kube.ControllerOf(obj)
	if !owner.Get("kind").Is("DaemonSet") {
		return nil, false
	}
	r := &revision{
		owner:     types.UID(owner.Get("uid").Str()),
		ownerName: owner.Get("name").Str(),
		number:    obj.Get("revision").Int(),
		hash:      obj.Get("metadata", "labels", hashLabel).Str(),
	}
	var template corev1.PodTemplateSpec
	if obj.Get("data", "spec", "template").Decode(&template) == nil {
		r.template = digestOf(&template)
	}
	return r, true
}

// targetHash returns the hash of the present template, or "" if it is not known yet. Only
// the cluster's own revision can say what it is: how it is computed changes between releases.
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

type node struct {
	name   string
	ready  bool
	labels map[string]string
	taints []corev1.Taint
}

func decodeNode(key kube.Key, obj *jsondoc.Value) (*node, bool) {
	n := &node{
		name:   key.Name,
		ready:  conditionOf(obj, "Ready").Get("status").Is("True"),
		labels: obj.Get("metadata", "labels").StringMap(),
	}
	for _, taint := range obj.Get("spec", "taints").Items() {
		n.taints = append(n.taints, corev1.Taint{
			Key: taint.Get("key").Str(), Value: taint.Get("value").Str(), Effect: corev1.TaintEffect(taint.Get("effect").Str()),
		})
	}
	return n, true
}
