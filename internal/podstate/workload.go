package podstate

import (
	"fmt"
	"hash/maphash"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// A workload is a StatefulSet, or an object of a listed kind that behaves like one.
type workload struct {
	kube.Identity
	ref       targetRef
	orphaning bool   // it is being deleted without its pods
	generate  bool   // generateAnnotation is "true"
	badSwitch string // that annotation's value in quotes, if it is neither "true" nor "false"

	// trimmed is set if the cache has dropped the fields below; see readWorkload.
	trimmed  bool
	size     int  // of the JSON behind them
	sized    bool // false if it is not known which ordinals are wanted
	wanted   []span
	asked    *spec // what the annotations ask for; nil if they name no topology
	selector map[string]string
	affinity []corev1.NodeSelectorTerm
}

func decodeWorkload(apiVersion, kind string, obj *jsondoc.Value) *workload {
	annotations, podSpec := obj.Get("metadata", "annotations"), obj.Get("spec", "template", "spec")
	generate, selector := annotations.Get(generateAnnotation), podSpec.Get("nodeSelector")
	terms := podSpec.Get("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	w := &workload{
		Identity:  kube.IdentityOf(obj),
		orphaning: slices.Contains(obj.Get("metadata", "finalizers").Strings(), metav1.FinalizerOrphanDependents),
		generate:  generate.Is("true"),
		size:      len(selector.Raw()) + len(terms.Raw()) + len(obj.Get("spec", "reserveOrdinals").Raw()),
		selector:  selector.StringMap(),
	}
	w.ref = targetRef{apiVersion, kind, w.Name}
	w.wanted, w.sized = decodeOrdinals(obj.Get("spec"))
	if w.generate {
		w.asked = specFromAnnotations(w.ref, annotations)
		w.size += len(jsondoc.Encode(w.asked))
	} else if generate.Present() && !generate.Is("false") {
		w.badSwitch = fmt.Sprintf("%.40q", generate.Str())
	}
	if terms.Decode(&w.affinity) != nil {
		w.affinity = nil // only a warning depends on it
	}
	return w
}

func (w *workload) target() target { return w.ref.in(w.Namespace) }

func decodeOrdinals(spec *jsondoc.Value) (wanted []span, known bool) {
	var reserved []*span
	for _, item := range spec.Get("reserveOrdinals").Items() {
		text := item.Str()
		if item.Kind() == jsondoc.KindNumber {
			text = string(item.Raw())
		}
		s, ok := parseSpan(text)
		if !ok {
			return nil, false
		}
		reserved = append(reserved, &s)
	}
	replicas, known := parseOrdinal(string(spec.Get("replicas").Raw()))
	return wantedOrdinals(spec.Get("ordinals", "start").Int(), replicas, reserved), known
}

// excludes reports whether the workload's template asks for nodes whose label key has another value.
func (w *workload) excludes(key, value string) bool {
	if asked, ok := w.selector[key]; ok && asked != value {
		return true
	}
	rejects := func(r corev1.NodeSelectorRequirement) bool {
		listed := slices.Contains(r.Values, value)
		return r.Key == key && (r.Operator == corev1.NodeSelectorOpIn && !listed ||
			r.Operator == corev1.NodeSelectorOpNotIn && listed || r.Operator == corev1.NodeSelectorOpDoesNotExist)
	}
	allows := func(term corev1.NodeSelectorTerm) bool { return !slices.ContainsFunc(term.MatchExpressions, rejects) }
	return len(w.affinity) > 0 && !slices.ContainsFunc(w.affinity, allows)
}

// A pod is a live pod whose controller may be a workload.
type pod struct {
	name  string
	owner unique.Handle[owner]
	node  unique.Handle[string]
	ready bool
	// annotationsDigest shows when the annotations change. They can take 256 KiB, so they are not kept.
	annotationsDigest uint64
}

// An owner is a pod's controller, which is always in the pod's own namespace.
type owner struct {
	target
	uid types.UID
}

func decodePod(key kube.Key, obj *jsondoc.Value) (*pod, bool) {
	ref := controllerOf(obj)
	if !mayBeWorkload(ref) {
		return nil, false
	}
	meta, phase := obj.Get("metadata"), obj.Get("status", "phase")
	if meta.Get("deletionTimestamp").Present() || phase.Is("Succeeded") || phase.Is("Failed") {
		return nil, false
	}
	return &pod{
		name:              key.Name,
		owner:             unique.Make(owner{refOf(ref).in(key.Namespace), types.UID(ref.Get("uid").Str())}),
		node:              unique.Make(obj.Get("spec", "nodeName").Str()),
		ready:             kube.ConditionOf(obj, "Ready").Get("status").Is("True"),
		annotationsDigest: maphash.Bytes(digestSeed, meta.Get("annotations").Raw()),
	}, true
}

// mayBeWorkload rules out, without allocating, the built-in owners whose pods never get their name back.
func mayBeWorkload(owner *jsondoc.Value) bool {
	switch string(owner.Get("apiVersion").Text()) {
	case "", "v1", "batch/v1":
		return false
	case "apps/v1":
		return owner.Get("kind").Is(statefulSetKind)
	}
	return true
}

func decodeNodeLabels(_ kube.Key, obj *jsondoc.Value) (*kube.LabelSet, bool) {
	return new(kube.LabelSetOf(obj.Get("metadata", "labels"))), true
}
