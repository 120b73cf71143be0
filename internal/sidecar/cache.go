package sidecar

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// Resource is SidecarSet at its stored version.
var Resource = kube.Resource{Group: Group, Version: V1beta1, Plural: "sidecarsets", Kind: Kind}

// cacheGrace is how long a review waits for an object that may just have been
// written, before it takes the object to be absent.
const cacheGrace = time.Second

// A Cache holds the sets, their revisions, the namespaces and the allow-list. It
// answers which sets select a pod.
type Cache struct {
	// Sets includes those that cannot be used; see Set.Err.
	Sets *kube.Store[*Set]
	// Revisions are those in the system namespace that carry SetNameLabel.
	Revisions  *kube.Store[*Revision]
	Namespaces *kube.Store[*Namespace]

	system      string
	allowLists  *kube.Store[*allowList]
	revisionsOf *kube.Index[*Revision]
	index       *selectorIndex
	// deletedPins holds, by set, a revision that was deleted while the set pinned it.
	deletedPins kube.StateMap[string, atomic.Pointer[Revision]]
}

func newCache(scope *kube.StoreGroup, systemNamespace string) *Cache {
	c := &Cache{system: systemNamespace, index: newSelectorIndex()}
	c.Sets = kube.NewStore(scope, kube.Query{Resource: Resource}, c.decodeStored)
	c.Sets.OnChange(func(change kube.Change[*Set]) { c.index.replace(change.Old, change.New) })

	c.Revisions = kube.NewStore(scope, kube.Query{Resource: kube.ControllerRevisions, Namespace: systemNamespace, LabelSelector: SetNameLabel},
		func(_ kube.Key, obj *jsondoc.Value) (*Revision, bool) { return DecodeRevision(obj), true })
	c.revisionsOf = kube.NewIndex(c.Revisions, (*Revision).SetName)
	c.rememberDeletedPins()

	c.Namespaces = kube.NewStore(scope, kube.Query{Resource: kube.Namespaces, MetadataOnly: true}, c.decodeNamespace)

	c.allowLists = kube.NewStore(scope, kube.Query{Resource: kube.ConfigMaps, Namespace: systemNamespace, FieldSelector: "metadata.name=" + allowListName},
		func(_ kube.Key, obj *jsondoc.Value) (*allowList, bool) { return decodeAllowList(obj), true })
	return c
}

func (c *Cache) decodeStored(key kube.Key, obj *jsondoc.Value) (*Set, bool) {
	s := decodeSet(obj)
	s.releaseTemplate()
	// The status changes with every new pod. That must not restart the wait for a lost pin.
	if old, ok := c.Sets.Get(key); ok && old.UID == s.UID && old.Generation == s.Generation {
		s.pinMissed = old.pinMissed
	}
	return s, true
}

// RevisionsOf returns a set's revisions, in no order.
func (c *Cache) RevisionsOf(set string) []*Revision { return c.revisionsOf.Get(set) }

// Selecting returns the sets whose selectors hold for a pod, in name order,
// paused ones too. If one needs the labels of a namespace that the cache lacks,
// it waits briefly and then fails.
func (c *Cache) Selecting(ctx context.Context, namespace string, pod labels.Set) ([]*Set, error) {
	return c.inScope(ctx, namespace, c.index.candidates(namespace, pod))
}

// Applying returns the sets that would inject a new pod, in name order: those
// that select it, unless they are paused or a canary set stands in for them.
func (c *Cache) Applying(ctx context.Context, namespace string, pod labels.Set) ([]*Set, error) {
	active := slices.DeleteFunc(c.index.candidates(namespace, pod), func(s *Set) bool { return s.Spec.InjectionStrategy.Paused })
	if len(active) == 0 || c.Exempt(namespace) {
		return nil, nil
	}
	sets, err := c.inScope(ctx, namespace, active)
	if !slices.ContainsFunc(sets, (*Set).isCanary) {
		return sets, err
	}
	return slices.DeleteFunc(slices.Clone(sets), func(s *Set) bool { return standIn(s, sets) != nil }), nil
}

// standIn returns the canary set among sets that replaces base, or nil.
func standIn(base *Set, sets []*Set) *Set {
	for _, s := range sets {
		if s.Base() == base.Name && s.Name != base.Name {
			return s
		}
	}
	return nil
}

func (c *Cache) inScope(ctx context.Context, namespace string, sets []*Set) ([]*Set, error) {
	slices.SortFunc(sets, byName)
	if !slices.ContainsFunc(sets, func(s *Set) bool { return len(s.namespaces) > 0 }) {
		return sets, nil
	}
	have, err := c.namespaceLabels(ctx, namespace, sets)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(sets, func(s *Set) bool { return !s.SelectsNamespace(have).OK }), nil
}

func byName(a, b *Set) int { return strings.Compare(a.Name, b.Name) }
