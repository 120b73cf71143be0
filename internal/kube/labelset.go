package kube

import (
	"iter"
	"slices"
	"strings"
	"unique"

	"github.com/graft/graft/internal/jsondoc"
)

// A LabelSet holds an object's labels in one word of memory. All equal sets, in
// any store, share one copy of the text "key=value,key=value,", and compare equal.
// The API server allows neither separator in a label. It implements labels.Labels.
type LabelSet struct{ text unique.Handle[string] }

// LabelSetOf reads the value of metadata.labels.
func LabelSetOf(labels *jsondoc.Value) LabelSet {
	pairs := make([]string, 0, len(labels.Fields()))
	for _, label := range labels.Fields() {
		pairs = append(pairs, string(label.Key())+"="+string(label.Text())+",")
	}
	if len(pairs) == 0 {
		return LabelSet{}
	}
	slices.Sort(pairs)
	return LabelSet{unique.Make(strings.Join(pairs, ""))}
}

// All iterates over the keys and their values.
func (l LabelSet) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if l == (LabelSet{}) {
			return
		}
		for rest := l.text.Value(); rest != ""; {
			var pair string
			pair, rest, _ = strings.Cut(rest, ",")
			if key, value, _ := strings.Cut(pair, "="); !yield(key, value) {
				return
			}
		}
	}
}

// Lookup returns the value of a label, and whether the set has it.
func (l LabelSet) Lookup(key string) (string, bool) {
	for k, value := range l.All() {
		if k == key {
			return value, true
		}
	}
	return "", false
}

// Has reports whether the set has a label.
func (l LabelSet) Has(key string) bool {
	_, found := l.Lookup(key)
	return found
}

// Get returns the value of a label, or "".
func (l LabelSet) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}
