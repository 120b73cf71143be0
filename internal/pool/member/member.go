// Package member works out the patch that gives a node the labels, annotations
// and taints of its NodePool. It does no I/O.
package member

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/pool/api"
)

// A Node is a node that is in a pool, asks to join one, or still has the attributes of one.
type Node struct {
	kube.Identity
	Ready bool
	api.Attributes
}

// Decode returns false for a node that has nothing to do with pools.
func Decode(obj *jsondoc.Value) (*Node, bool) {
	meta := obj.Get("metadata")
	if meta.Get("labels", api.MemberLabel) == nil && meta.Get("labels", api.DesiredPoolLabel) == nil &&
		meta.Get("annotations", api.PreviousAnnotation) == nil {
		return nil, false
	}
	n := &Node{Identity: kube.IdentityOf(obj)}
	n.Labels, n.Annotations = meta.Get("labels").StringMap(), meta.Get("annotations").StringMap()
	_ = obj.Get("spec", "taints").Decode(&n.Taints) // the API server has checked their types
	n.Ready = kube.ConditionOf(obj, "Ready").Has("status", "True")
	return n, true
}

// Pool returns the name of the pool that the node is in or is about to join; "" if none.
func (n *Node) Pool() string {
	return cmp.Or(n.Labels[api.MemberLabel], n.Labels[api.DesiredPoolLabel])
}

// Patch returns the merge patch that sets what the node's pool lists now, and
// removes what a pool set before. It returns nil if the node is right. pool is nil
// if the node has none, or names one that does not exist. The patch fails if the
// node has changed since it was read.
func (n *Node) Patch(pool *api.NodePool) jsondoc.Raw {
	source, hasSource := n.Annotations[api.SourceAnnotation]
	if pool == nil && n.Labels[api.MemberLabel] != "" && (!hasSource || source == n.Pool()) {
		// A pool with members cannot be deleted, so this one has yet to be created or restored.
		return nil
	}
	var before api.Attributes
	_ = json.Unmarshal([]byte(n.Annotations[api.PreviousAnnotation]), &before) // without a record, there is nothing to remove
	now := nodeAttributes(pool)

	labels, annotations := changes(n.Labels, before.Labels, now.Labels), changes(n.Annotations, before.Annotations, now.Annotations)
	delete(labels, api.MemberLabel)
	delete(labels, api.DesiredPoolLabel)
	name := n.Pool()
	if name != n.Labels[api.MemberLabel] {
		labels[api.MemberLabel] = &name
	}
	_, recorded := n.Annotations[api.PreviousAnnotation]
	record := string(jsondoc.Encode(now))
	switch {
	case pool == nil && (recorded || hasSource):
		annotations[api.PreviousAnnotation], annotations[api.SourceAnnotation] = nil, nil
	case record != string(jsondoc.Encode(before)), hasSource && source != name:
		annotations[api.PreviousAnnotation], annotations[api.SourceAnnotation] = &record, &name
	}

	patch := kube.PatchAt(n.Version)
	for field, changed := range map[string]map[string]*string{"labels": labels, "annotations": annotations} {
		if len(changed) > 0 {
			patch.Set(jsondoc.Path{"metadata", field}, jsondoc.Encode(changed))
		}
	}
	if taints := mergeTaints(n.Taints, before.Taints, now.Taints); !slices.Equal(taints, n.Taints) {
		patch.Set(jsondoc.Path{"spec", "taints"}, jsondoc.Encode(taints))
	} else if len(labels)+len(annotations) == 0 {
		return nil
	}
	return patch.Raw()
}

// nodeAttributes returns what a pool sets on its members, less the labels that would move them to another pool.
func nodeAttributes(pool *api.NodePool) api.Attributes {
	if pool == nil {
		return api.Attributes{}
	}
	given := api.Attributes{Labels: map[string]string{}, Annotations: maps.Clone(pool.Spec.Annotations), Taints: pool.Spec.Taints}
	maps.Copy(given.Labels, pool.Spec.Labels)
	delete(given.Labels, api.MemberLabel)
	delete(given.Labels, api.DesiredPoolLabel)
	delete(given.Annotations, api.PreviousAnnotation)
	delete(given.Annotations, api.SourceAnnotation)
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
