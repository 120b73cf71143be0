package tracing

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// A instanceIndex is every Jaeger instance of the cluster, in two orders for looking
// them up. It never changes, so one decision sees one state of the cluster.
type instanceIndex struct {
	byNamespace instanceList // then by name
	byName      instanceList // then by namespace
}

func namespaceFirst(a, b *instance) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func nameFirst(a, b *instance) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
}

// with returns a instanceIndex that has in, in place of any instance with its key.
func (c instanceIndex) with(in *instance) instanceIndex {
	return instanceIndex{c.byNamespace.replace(namespaceFirst, in, in), c.byName.replace(nameFirst, in, in)}
}

func (c instanceIndex) without(in *instance) instanceIndex {
	return instanceIndex{c.byNamespace.replace(namespaceFirst, in), c.byName.replace(nameFirst, in)}
}

func (c instanceIndex) in(namespace string) instanceList {
	return c.byNamespace.run(namespace, func(in *instance) string { return in.Namespace })
}

func (c instanceIndex) named(name string) instanceList {
	return c.byName.run(name, func(in *instance) string { return in.Name })
}

// get returns the instance with a key, or nil.
func (c instanceIndex) get(key string) *instance {
	namespace, name, _ := strings.Cut(key, "/")
	if found := c.in(namespace).run(name, func(in *instance) string { return in.Name }); len(found) > 0 {
		return found[0]
	}
	return nil
}

type instanceList []*instance

// replace returns a copy of a sorted list, with the news where old is or would be.
func (l instanceList) replace(order func(a, b *instance) int, old *instance, news ...*instance) instanceList {
	at, found := slices.BinarySearchFunc(l, old, order)
	rest := l[at:]
	if found {
		rest = rest[1:]
	}
	return slices.Concat(l[:at], news, rest)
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
	const most = 3
	var names []string
	for _, in := range l[:min(len(l), most)] {
		names = append(names, in.key())
	}
	if len(l) > most {
		names = append(names, fmt.Sprintf("%d more", len(l)-most))
	}
	return strings.Join(names, ", ")
}
