// Package member decides what a node inherits from its NodePool. It does no I/O.
package member

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
)

// A Node is what the feature keeps of a node that is in a pool, wants to be, or has been.
type Node struct {
	Name, ResourceVersion string
	Ready                 bool
	api.Attributes
}

// Decode returns false for a node that has nothing to do with pools.
func Decode(obj *jsondoc.Value) (*Node, bool) {
	meta := obj.Get("metadata")
	if meta.Get("labels", api.MemberLabel) == nil && meta.Get("labels", api.DesiredPoolLabel) == nil &&
		meta.Get("annotations", api.PreviousAnnotation) == nil {
		return nil, false
	}
	n := &Node{Name: meta.Get("name").Str(), ResourceVersion: meta.Get("resourceVersion").Str()}
	n.Labels, n.Annotations = meta.Get("labels").StringMap(), meta.Get("annotations").StringMap()
	_ = obj.Get("spec", "taints").Decode(&n.Taints) // the API server has checked their types
	for _, condition := range obj.Get("status", "conditions").Items() {
		n.Ready = n.Ready || condition.Get("type").Is("Ready") && condition.Get("status").Is("True")
	}
	return n, true
}

// Pool returns the name of the pool that the node is in or is about to join; "" if none.
func (n *Node) Pool() string {
	return cmp.Or(n.Labels[api.MemberLabel], n.Labels[api.DesiredPoolLabel])
}

// Patch returns the merge patch that gives the node what its pool lists now and
// takes back what a pool gave it before, or nil if it is right. The pool is nil
// if the node has none. The patch fails if the node has changed since it was read.
func (n *Node) Patch(pool *api.NodePool) jsondoc.Raw {
	var before api.Attributes
	_ = json.Unmarshal([]byte(n.Annotations[api.PreviousAnnotation]), &before) // without a record, nothing is ours to take
	now := nodeAttributes(pool)

	labels, annotations := changes(n.Labels, before.Labels, now.Labels), changes(n.Annotations, before.Annotations, now.Annotations)
	delete(labels, api.MemberLabel)
	delete(labels, api.DesiredPoolLabel)
	if name := n.Pool(); name != n.Labels[api.MemberLabel] {
		labels[api.MemberLabel] = &name
	}
	record := string(jsondoc.Encode(now))
	switch _, recorded := n.Annotations[api.PreviousAnnotation]; {
	case recorded && pool == nil:
		annotations[api.PreviousAnnotation] = nil
	case record != string(jsondoc.Encode(before)):
		annotations[api.PreviousAnnotation] = &record
	}

	patch := jsondoc.Edit(jsondoc.Raw("{}").Value())
	for field, changed := range map[string]map[string]*string{"labels": labels, "annotations": annotations} {
		if len(changed) > 0 {
			patch.Set(jsondoc.Path{"metadata", field}, jsondoc.Encode(changed))
		}
	}
	if taints := mergeTaints(n.Taints, before.Taints, now.Taints); !slices.Equal(taints, n.Taints) {
		patch.Set(jsondoc.Path{"spec", "taints"}, jsondoc.Encode(taints))
	}
	if !patch.Changed() {
		return nil
	}
	patch.Set(jsondoc.Path{"metadata", "resourceVersion"}, jsondoc.String(n.ResourceVersion))
	return patch.Raw()
}

// nodeAttributes is what a pool gives its members. It cannot move them to another pool.
func nodeAttributes(pool *api.NodePool) api.Attributes {
	if pool == nil {
		return api.Attributes{}
	}
	given := api.Attributes{Labels: map[string]string{}, Annotations: maps.Clone(pool.Spec.Annotations), Taints: pool.Spec.Taints}
	maps.Copy(given.Labels, pool.Spec.Labels)
	delete(given.Labels, api.MemberLabel)
	delete(given.Labels, api.DesiredPoolLabel)
	delete(given.Annotations, api.PreviousAnnotation)
	if pool.HostNetwork() {
		given.Labels[api.HostNetworkKey] = "true"
	}
	return given
}

// changes returns the keys to set, and with nil those to remove.
func changes(has, before, now map[string]string) map[string]*string {
	changed := map[string]*string{}
	for key := range before {
		_, present := has[key]
		if _, wanted := now[key]; present && !wanted {
			changed[key] = nil
		}
	}
	for key, value := range now {
		if current, present := has[key]; !present || current != value {
			changed[key] = &value
		}
	}
	return changed
}

func mergeTaints(has, before, now []corev1.Taint) []corev1.Taint {
	find := func(in []corev1.Taint, taint corev1.Taint) int {
		return slices.IndexFunc(in, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
	}
	merged := slices.DeleteFunc(slices.Clone(has), func(t corev1.Taint) bool { return find(before, t) >= 0 && find(now, t) < 0 })
	for _, taint := range now {
		if i := find(merged, taint); i < 0 {
			merged = append(merged, taint)
		} else {
			merged[i].Value = taint.Value
		}
	}
	return merged
}
