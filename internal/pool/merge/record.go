package merge

import (
	"encoding/json"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

// A record is the value of api.RecordAnnotation: what was last rendered onto
// the workload. It holds names and digests, and no values from the pod.
type record struct {
	// Render and Pod are digests of the render and of its pod template, without the revision.
	Render string `json:"render"`
	Pod    string `json:"pod"`
	// Revision and PodRevision are the revision labels, which move only with those digests.
	Revision    string `json:"revision,omitempty"`
	PodRevision string `json:"podRevision,omitempty"`
	// Overrider names the overrider that had a part in the render. It too moves only
	// with Render, so a record that was written before this field existed may lack it.
	Overrider string `json:"overrider,omitempty"`
	// Others may change these three; they are written only when the render changes them.
	Replicas    int64  `json:"replicas"`
	Paused      bool   `json:"paused,omitempty"`
	RestartedAt string `json:"restartedAt,omitempty"`

	Fields fields `json:"fields"`
}

// fields is a tree of the field names, and list items' keys, that were rendered.
// A value that is merged whole has its digest as its only key, unless it is a scalar.
type fields map[string]fields

var recordPath = jsondoc.Path{"metadata", "annotations", api.RecordAnnotation}

// recordOf returns nil if the workload has no record that can be read.
func recordOf(workload *jsondoc.Value) *record {
	var r record
	if json.Unmarshal(workload.Get(recordPath...).Text(), &r) != nil || r.Render == "" {
		return nil
	}
	return &r
}

func newRecord(want *jsondoc.Value, templateDigest string) *record {
	return &record{
		Render:      api.Digest(want.Raw(), jsondoc.String(templateDigest)),
		Pod:         api.Digest(want.Get(podTemplate...).Raw()),
		Replicas:    want.Get(replicasPath...).Int(),
		Paused:      want.Get(pausedPath...).Bool(),
		RestartedAt: want.Get(restartedAtPath...).Str(),
	}
}

func (l *layout) fieldsOf(v *jsondoc.Value) fields {
	owned := fields{}
	switch {
	case l.splits(v) && l.key != "":
		for i, key := range itemKeys(v, l.key) {
			owned[key] = l.item.fieldsOf(v.Items()[i])
		}
	case l.splits(v):
		for key, member := range v.Members() {
			owned[key] = l.members[key].fieldsOf(member)
		}
	case v.Kind() == jsondoc.KindObject || v.Kind() == jsondoc.KindArray:
		owned[api.Digest(v.Raw())] = fields{}
	}
	return owned
}

// add makes f include other. A whole value that the two disagree on ends up
// with two digests, so it never counts as unchanged.
func (f fields) add(other fields) {
	for key, below := range other {
		if f[key] == nil {
			f[key] = fields{}
		}
		f[key].add(below)
	}
}

// HasRecord reports whether Graft has rendered onto the workload.
func HasRecord(workload *jsondoc.Value) bool { return workload.Get(recordPath...).Present() }

// MissingOverrider asks whether a workload differs from its target, which has no
// overrider, because it was rendered with one. It returns that overrider's name
// if the record has it. It reports likely if the workload differs although the
// template and the tweaks are the same.
func MissingOverrider(workload *jsondoc.Value, t Target) (name string, likely bool) {
	last := recordOf(workload)
	rendered, failure := render.Render(t.App, t.Pool, nil)
	if last == nil || failure != nil {
		return "", false
	}
	if _, next := split(rendered, t.App.TemplateDigest); next.Render == last.Render {
		return "", false
	}
	return last.Overrider, last.Revision == t.App.Revision
}

// SameRecord reports whether two workloads record the same render.
func SameRecord(a, b *jsondoc.Value) bool {
	return jsondoc.Equal(a.Get(recordPath...), b.Get(recordPath...))
}
