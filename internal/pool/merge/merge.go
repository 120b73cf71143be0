// Package merge edits a live workload to match its render. It keeps what others
// added or changed, such as server defaults, a scale, a restart or a tracing
// sidecar. An annotation on the workload records which fields Graft rendered.
// The package does no I/O.
package merge

import (
	"slices"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/podspec"
	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

var (
	podTemplate     = jsondoc.Path{"spec", "template"}
	replicasPath    = jsondoc.Path{"spec", "replicas"}
	pausedPath      = jsondoc.Path{"spec", "paused"}
	restartedAtPath = podTemplate.Key("metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
	revisionPath    = jsondoc.Path{"metadata", "labels", api.RevisionLabel}
	podRevisionPath = podTemplate.Key("metadata", "labels", api.RevisionLabel)
)

// A Target is what one pool's workload should be.
type Target struct {
	App       *api.App
	Pool      render.Pool
	Overrider *api.Overrider // nil if there is none
}

// A job is one merge of a target into a workload.
type merger struct {
	Target
	doc  *jsondoc.Doc
	want *jsondoc.Value // the render, less what is not merged field by field
	last *record        // nil if the workload has none
	next *record
}

// New returns the workload to create for a target.
func New(t Target) (jsondoc.Raw, *render.Failure) {
	rendered, failure := render.Render(t.App, t.Pool, t.Overrider)
	if failure != nil {
		return nil, failure
	}
	doc := jsondoc.Edit(rendered.Object.Value())
	next := newMerger(t, doc, rendered).next
	next.Revision, next.PodRevision = t.App.Revision, t.App.Revision
	doc.Set(recordPath, jsondoc.String(jsondoc.Encode(next)))
	return doc.Raw(), nil
}

// Update edits a workload that Graft runs, or takes over, to match its target.
// After a failure the workload is as it was.
func Update(doc *jsondoc.Doc, t Target) *render.Failure {
	rendered, failure := render.Render(t.App, t.Pool, t.Overrider)
	if failure != nil {
		return failure
	}
	m, before := newMerger(t, doc, rendered), doc.Get(podTemplate...).Clone()
	ours := m.lastFields()
	if m.last == nil {
		m.addOpenYurtFields(ours)
	} else if m.last.Replicas != m.next.Replicas {
		doc.Set(replicasPath, jsondoc.Int(m.next.Replicas))
	}
	m.mergeFields(ours)
	m.setRevisions(before)
	if kube.ControllerOf(doc.Root()) == nil {
		doc.Append(jsondoc.Path{"metadata", "ownerReferences"}, jsondoc.Encode(render.Owner(t.App)))
	}
	doc.Set(recordPath, jsondoc.String(jsondoc.Encode(m.next)))
	return nil
}

func newMerger(t Target, doc *jsondoc.Doc, rendered *render.Workload) *merger {
	m := &merger{Target: t, doc: doc, last: recordOf(doc.Root())}
	m.want, m.next = split(rendered, t.App.TemplateDigest)
	if m.last != nil && m.last.Render == m.next.Render {
		m.next.Overrider = m.last.Overrider
	} else if slices.ContainsFunc(rendered.Steps, func(step render.Step) bool { return step.Overrider }) {
		m.next.Overrider = t.Overrider.Name
	}
	return m
}

// split returns the part of a render that is merged field by field, and the render's record.
func split(rendered *render.Workload, templateDigest string) (*jsondoc.Value, *record) {
	want := jsondoc.Edit(rendered.Claims.Value())
	for _, path := range []jsondoc.Path{
		{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "ownerReferences"},
		{"spec", "selector"}, revisionPath, podRevisionPath,
	} {
		want.Remove(path)
	}
	next := newRecord(want.Root(), templateDigest)
	for _, path := range []jsondoc.Path{replicasPath, pausedPath, restartedAtPath} {
		want.Remove(path)
	}
	next.Fields = workload.fieldsOf(want.Root())
	return want.Root(), next
}

func (m *merger) lastFields() fields {
	ours := fields{}
	if m.last != nil {
		// Whatever the annotation says, Graft owns nothing outside the labels, the annotations and the spec.
		ours.add(fields{"spec": m.last.Fields["spec"], "metadata": {
			"labels": m.last.Fields["metadata"]["labels"], "annotations": m.last.Fields["metadata"]["annotations"],
		}})
		delete(ours["spec"], "selector")
	}
	return ours
}

// addOpenYurtFields counts as Graft's the fields that OpenYurt's controller writes
// for the same app. Otherwise a field that a patch removes would seem to be someone
// else's, and stay. It returns the number of replicas that OpenYurt's controller writes.
func (m *merger) addOpenYurtFields(ours fields) (replicas int64) {
	replicas = m.next.Replicas
	base, _ := render.Base(m.App, m.Pool)
	tweaked, _ := render.Render(m.App, m.Pool, nil)
	for _, candidate := range []*render.Workload{base, tweaked} {
		if candidate != nil {
			_, theirs := split(candidate, "")
			ours.add(theirs.Fields)
			replicas = theirs.Replicas
		}
	}
	return replicas
}

func (m *merger) mergeFields(ours fields) {
	for _, list := range []string{"containers", "initContainers"} {
		m.resetPullPolicies(podTemplate.Key("spec", list))
	}
	workload.mergeObject(m.doc, nil, m.want, ours)
	last := m.last
	if last == nil {
		last = &record{}
	}
	if m.next.Paused != last.Paused {
		m.doc.Set(pausedPath, jsondoc.Encode(m.next.Paused))
	}
	if m.next.RestartedAt != last.RestartedAt && m.next.RestartedAt != "" {
		m.doc.Set(restartedAtPath, jsondoc.String(m.next.RestartedAt))
	}
}

// resetPullPolicies removes a pull policy that the API server defaulted for the old
// image. A change from till:1 to till:latest then gives Always, as it does in a new pool.
func (m *merger) resetPullPolicies(path jsondoc.Path) {
	wanted := m.want.Get(path...)
	wantAt := positions(itemKeys(wanted, "name"))
	for i, live := range m.doc.Get(path...).Items() {
		at, ok := wantAt[live.Get("name").Str()]
		if !ok || wanted.Items()[at].Get("imagePullPolicy").Present() {
			continue
		}
		implied := podspec.PullPolicy(live.Get("image").Str())
		if live.Get("imagePullPolicy").Is(string(implied)) && implied != podspec.PullPolicy(wanted.Items()[at].Get("image").Str()) {
			m.doc.Remove(path.Index(i).Key("imagePullPolicy"))
		}
	}
}

// setRevisions moves the workload's revision label only if its own render
// changed, and its pods' only if they are about to be replaced anyway.
func (m *merger) setRevisions(podBefore *jsondoc.Value) {
	m.next.Revision, m.next.PodRevision = m.App.Revision, m.doc.Get(podRevisionPath...).Str()
	if m.last != nil && m.last.Render == m.next.Render {
		m.next.Revision = m.last.Revision
	}
	switch {
	case m.last != nil && m.last.Pod == m.next.Pod && m.last.PodRevision != "":
		m.next.PodRevision = m.last.PodRevision // undoing a hand edit brings back the old ReplicaSet
	case !Same(podTemplate, podBefore, m.doc.Get(podTemplate...)):
		m.next.PodRevision = m.App.Revision
	}
	if m.next.Revision == "" {
		m.next.Revision = m.App.Revision
	}
	m.doc.Set(revisionPath, jsondoc.String(m.next.Revision))
	if m.next.PodRevision != "" {
		m.doc.Set(podRevisionPath, jsondoc.String(m.next.PodRevision))
	}
}

// Override edits a workload that OpenYurt's controller runs, to match its
// target. Old is the stored workload when doc is a write on its way in, and
// else nil; creating says that nothing is stored. The controller's revision
// labels stay as they are. After a failure the workload is as it was.
func Override(doc *jsondoc.Doc, old *jsondoc.Value, creating bool, t Target) *render.Failure {
	rendered, failure := render.Render(t.App, t.Pool, t.Overrider)
	if failure != nil {
		return failure
	}
	m := newMerger(t, doc, rendered)
	ours := m.lastFields()
	if old != nil {
		if m.leftToTheController(old) {
			return nil
		}
		m.last = recordOf(old)
		ours.add(m.lastFields())
	}
	theirs := m.addOpenYurtFields(ours)
	if creating {
		doc.Set(replicasPath, jsondoc.Int(m.next.Replicas))
	} else {
		doc.Set(replicasPath, jsondoc.Int(m.replicasBeside(old, theirs)))
	}
	m.mergeFields(ours)
	if t.Overrider == nil {
		doc.Remove(recordPath)
	} else {
		doc.Set(recordPath, jsondoc.String(jsondoc.Encode(m.next)))
	}
	return nil
}

// leftToTheController reports whether a write should pass unchanged. That is so
// if it does not come from OpenYurt's controller, and the API server has not yet
// accepted the override. If the override is invalid, the API server then refuses
// the write of Graft's controller, and not a user's scale or restart.
func (m *merger) leftToTheController(old *jsondoc.Value) bool {
	kept := func(path jsondoc.Path) bool { return jsondoc.Equal(m.doc.Get(path...), old.Get(path...)) }
	untried := m.Overrider != nil && (m.last == nil || m.last.Render != m.next.Render)
	return untried && kept(recordPath) && kept(revisionPath) && kept(podTemplate.Key("spec"))
}

// replicasBeside keeps a scale, but undoes a write by which OpenYurt's controller restores its own number.
func (m *merger) replicasBeside(old *jsondoc.Value, theirs int64) int64 {
	lastRendered, current := theirs, m.doc.Get(replicasPath...).Int()
	if m.last != nil {
		lastRendered = m.last.Replicas
	}
	switch {
	case lastRendered != m.next.Replicas:
		return m.next.Replicas
	case current != theirs || Scaled(m.doc.Root()):
		return current
	case old != nil && old.Get(replicasPath...).Int() != theirs:
		return old.Get(replicasPath...).Int()
	}
	return m.next.Replicas
}

// Scaled reports whether the workload's replicas were last written through /scale.
func Scaled(workload *jsondoc.Value) bool {
	return slices.ContainsFunc(workload.Get("metadata", "managedFields").Items(), IsScaleEntry)
}

// IsScaleEntry reports whether an item of managedFields records a write through /scale.
func IsScaleEntry(entry *jsondoc.Value) bool { return entry.Get("subresource").Is("scale") }
