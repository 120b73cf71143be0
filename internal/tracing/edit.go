package tracing

import (
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/graft/graft/internal/jsondoc"
)

type operation int

const (
	opSet operation = iota
	opInsert
	opRemove
)

// An edit is one change to a workload. Its path holds once the edits before it are made.
type edit struct {
	op    operation
	path  []string
	index int // for opInsert
	value jsondoc.Raw
	// text describes the edit to a person; it is empty for mere tidying.
	text string
}

func (e edit) changesTemplate() bool { return e.path[0] == "spec" }

func apply(edits []edit, doc *jsondoc.Doc) {
	for _, e := range edits {
		switch e.op {
		case opSet:
			doc.Set(e.path, e.value)
		case opInsert:
			doc.Insert(e.path, e.index, e.value)
		case opRemove:
			doc.Remove(e.path)
		}
	}
}

func podPath(steps ...string) []string {
	return append([]string{"spec", "template", "spec"}, steps...)
}

type editLog struct{ edits []edit }

func (l *editLog) log(e edit) { l.edits = append(l.edits, e) }

// A list edits a list of named entries, and keeps track of their positions.
type list struct {
	*editLog
	path  []string
	names []string
	// before is the order of the names in the workload that is being replaced.
	before  []string
	removed bool
}

func (l *editLog) list(path, names, before []string) *list {
	return &list{editLog: l, path: path, names: names, before: before}
}

func (l *list) index(name string) int { return slices.Index(l.names, name) }

func (l *list) at(index int, steps ...string) []string {
	return slices.Concat(l.path, []string{strconv.Itoa(index)}, steps)
}

// add appends an entry. One that the update dropped goes back to its old
// place, since another order would be another template.
func (l *list) add(name string, value any, what string) {
	e := edit{op: opInsert, path: l.path, index: len(l.names), value: jsondoc.Encode(value), text: "add " + what}
	if was := slices.Index(l.before, name); was >= 0 {
		followers := sets.New(l.before[was+1:]...)
		if i := slices.IndexFunc(l.names, followers.Has); i >= 0 {
			e.index = i
		}
	}
	l.names = slices.Insert(l.names, e.index, name)
	l.log(e)
}

func (l *list) replace(name string, value any, what string) {
	l.log(edit{op: opSet, path: l.at(l.index(name)), value: jsondoc.Encode(value), text: "update " + what})
}

func (l *list) remove(index int, what string) {
	l.log(edit{op: opRemove, path: l.at(index), text: "remove " + what})
	l.names, l.removed = slices.Delete(l.names, index, index+1), true
}

func (l *list) setField(index int, field, value, what string) {
	l.log(edit{op: opSet, path: l.at(index, field), value: jsondoc.String(value), text: "update " + what})
}

func (l *list) removeField(index int, field, what string) {
	l.log(edit{op: opRemove, path: l.at(index, field), text: "remove " + what})
}

func (l *list) dropIfEmptied() {
	if l.removed && len(l.names) == 0 {
		l.log(edit{op: opRemove, path: l.path})
	}
}

// A stringMap edits a workload's labels or annotations.
type stringMap struct {
	*editLog
	field, noun string
	values      map[string]string
}

func (l *editLog) stringMap(field, noun string, values map[string]string) stringMap {
	m := stringMap{l, field, noun, map[string]string{}}
	maps.Copy(m.values, values)
	return m
}

func (m stringMap) set(key, value string) {
	verb := "add "
	if have, present := m.values[key]; present && have == value {
		return
	} else if present {
		verb = "update "
	}
	m.values[key] = value
	m.log(edit{op: opSet, path: []string{"metadata", m.field, key}, value: jsondoc.String(value), text: verb + m.noun + " " + key})
}

func (m stringMap) remove(key string) {
	if _, present := m.values[key]; !present {
		return
	}
	delete(m.values, key)
	path := []string{"metadata", m.field, key}
	if len(m.values) == 0 {
		path = path[:2]
	}
	m.log(edit{op: opRemove, path: path, text: "remove " + m.noun + " " + key})
}

func describeEdits(edits []edit) (texts []string) {
	for _, e := range edits {
		if e.text != "" {
			texts = append(texts, e.text)
		}
	}
	return texts
}
