package rollout

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

var disruptionBudgets = kube.Resource{Group: "policy", Version: "v1", Plural: "poddisruptionbudgets", Kind: "PodDisruptionBudget"}

// maxSelectorBytes bounds what the cache keeps of a PodDisruptionBudget.
const maxSelectorBytes = 8 << 10

// A disruptionBudget is what the cache keeps of a PodDisruptionBudget. It is read-only.
type disruptionBudget struct {
	key      kube.Key
	selector labels.Selector
	// allowed is status.disruptionsAllowed, or 0 while the status describes an older spec.
	allowed int
}

func decodeDisruptionBudget(key kube.Key, obj *jsondoc.Value) (*disruptionBudget, bool) {
	selector := obj.Get("spec", "selector")
	if !selector.Present() {
		return nil, false // it selects no pod
	}
	// If the selector is too large or cannot be read, it is safest to assume that it selects every pod.
	b := &disruptionBudget{key: key, selector: labels.Everything()}
	var decoded metav1.LabelSelector
	if len(selector.Raw()) <= maxSelectorBytes && selector.Decode(&decoded) == nil {
		if compiled, err := metav1.LabelSelectorAsSelector(&decoded); err == nil {
			b.selector = compiled
		}
	}
	if obj.Get("status", "observedGeneration").Int() >= obj.Get("metadata", "generation").Int() {
		b.allowed = int(obj.Get("status", "disruptionsAllowed").Int())
	}
	return b, true
}
