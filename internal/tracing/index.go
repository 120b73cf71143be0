package tracing

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/graft/graft/internal/message"
)

// An instanceIndex holds every instance of the cluster, in two orders for looking
// them up. It never changes, so one decision sees one state of the cluster.
type instanceIndex struct {
	sortedByNamespace instanceList // then by name
	sortedByName      instanceList // then by namespace
}

func namespaceFirst(a, b *instance) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func nameFirst(a, b *instance) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
}

// with returns an index that has in, in place of any instance with its key.
func (x instanceIndex) with(in *instance) instanceIndex {
	return instanceIndex{x.sortedByNamespace.replace(namespaceFirst, in, in), x.sortedByName.replace(nameFirst, in, in)}
}

func (x instanceIndex) without(in *instance) instanceIndex {
	return instanceIndex{x.sortedByNamespace.replace(namespaceFirst, in), x.sortedByName.replace(nameFirst, in)}
}

func (x instanceIndex) in(namespace string) instanceList {
	return x.sortedByNamespace.run(namespace, func(in *instance) string { return in.Namespace })
}

func (x instanceIndex) named(name string) instanceList {
	return x.sortedByName.run(name, func(in *instance) string { return in.Name })
}

// get returns the instance with a key, or nil.
func (x instanceIndex) get(key string) *instance {
	namespace, name, _ := strings.Cut(key, "/")
	if found := x.in(namespace).run(name, func(in *instance) string { return in.Name }); len(found) > 0 {
		return found[0]
	}
	return nil
}

// serving returns the instance with a key if it serves the namespace, or else nil.
func (x instanceIndex) serving(key, namespace string) *instance {
	if in := x.get(key); in != nil && in.scope.Serves(namespace) {
		return in
	}
	return nil
}

type instanceList []*instance

// replace returns a copy of a sorted list, with the replacements where old is or would be.
func (l instanceList) replace(order func(a, b *instance) int, old *instance, replacements ...*instance) instanceList {
	at, found := slices.BinarySearchFunc(l, old, order)
	rest := l[at:]
	if found {
		rest = rest[1:]
	}
	return slices.Concat(l[:at], replacements, rest)
}

// run returns the instances that have a value in the field by which the list is sorted.
func (l instanceList) run(value string, field func(*instance) string) instanceList {
	l = l[sort.Search(len(l), func(i int) bool { return field(l[i]) >= value }):]
	return l[:sort.Search(len(l), func(i int) bool { return field(l[i]) > value })]
}

func (l instanceList) where(keep func(*instance) bool) instanceList {
	return slices.DeleteFunc(slices.Clone(l), func(in *instance) bool { return !keep(in) })
}

// summary names the first few instances.
func (l instanceList) summary() string {
	return message.List(namesOf(l, (*instance).key), ", ", 3)
}
