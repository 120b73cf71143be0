package tracing

import (
	"cmp"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/graft/graft/internal/tenancy"
)

// A cluster is everything outside a workload that decides its sidecar.
type cluster struct {
	instances instanceIndex
	// wasDeleted reports whether Graft saw the deletion of the instance with a key.
	wasDeleted func(key string) bool
	// agentOf returns the part of a valid instance's spec that shapes the sidecar.
	agentOf func(*instance) (*agentSpec, error)
	// namespace is the inject annotation of the workload's Namespace.
	namespace    string
	defaultImage string
	// configMapKeys returns the keys of a ConfigMap in that Namespace, and whether it exists.
	configMapKeys func(name string) ([]string, bool)
}

// An action is what a decision does, in a word.
type action string

const (
	actNone   action = "none"
	actInject action = "inject"
	actUpdate action = "update"
	actAdopt  action = "adopt"
	actRemove action = "remove"
)

// A decision says what a workload needs and why.
type decision struct {
	action action
	edits  []edit
	// instance is the key of the one that the sidecar reports to, or "" if there is no sidecar.
	instance string
	reasons  []string
	warnings []warning

	// The next fields name what the decision found missing. A cache can be
	// behind the API server, so the caller may wait for it, or ask the server.
	noInstance      bool
	deletedInstance string
	noConfigMaps    []string
	// err is set if an instance's spec could not be read. The decision then keeps the sidecar as it is.
	err error
}

// A warning tells the workload's owner what to fix. Its reason is that of an Event.
type warning struct{ reason, text string }

// decide is the one decision behind the webhook, the controller and Explain. It
// changes nothing. old is the workload that w replaces, or nil. Deciding again
// after the edits are made gives no edits.
func decide(w, old *workload, c cluster) decision {
	if old == nil {
		old = &workload{}
	}
	if why := reasonToSkip(w); why != "" {
		return decision{action: actNone, reasons: []string{why}}
	}
	want := choose(w.kind, injectValue(w.raw.Value()), c.namespace)
	d := decider{w: w, old: old, cluster: c, history: historyOf(w, old, c)}
	d.reasons = []string{want.Reason}
	switch {
	case want.Mode == tenancy.Off:
	case findContainer(w.pod().InitContainers, agentName) != nil:
		d.reasons = append(d.reasons, "it has an init container of its own named "+agentName)
	default:
		d.bound = d.bindingFor(want)
		if d.placeSidecar(want) {
			return d.decision
		}
		d.lost = lostInstance{Instance: d.bound.key, Name: want.Name}
	}
	d.edits, d.action = d.rewrite(nil, false).edits, actRemove
	if len(d.edits) == 0 {
		d.action = actNone
	}
	return d.decision
}

func reasonToSkip(w *workload) string {
	switch {
	case w.agent() != nil && !w.marked():
		return "it has a container of its own named " + agentName
	case len(w.apps()) == 0:
		return "it has no app container"
	}
	return exemption(func(key string) string { return w.Metadata.Labels[key] })
}

// A decider holds the inputs of one decision, and builds it.
type decider struct {
	w, old *workload
	cluster
	history
	decision
	bound binding
	// lost is stored on a workload that is left without the sidecar that it asks for.
	lost lostInstance
}

// bindingFor finds the instance that the workload is bound to. Each source on the
// workload comes before those on the old one, which count only after a replacement.
func (d *decider) bindingFor(want tenancy.Choice) binding {
	lostNow, lostBefore := parseLostInstance(d.w.Metadata.Annotations[lostKey]), parseLostInstance(d.old.Metadata.Annotations[lostKey])
	key := d.last.Instance
	switch {
	case !d.w.marked() && lostNow.holdsFor(want):
		return binding{key: lostNow.Instance, deleted: true}
	case key == "" && lostBefore.holdsFor(want):
		return binding{key: lostBefore.Instance, deleted: true}
	case !isInstanceKey(key):
		return binding{}
	}
	// A workload that was created after the deletion is being restored, and its instance may follow.
	restored := d.w.creating || d.last.Restored
	deleted := !restored && (d.wasDeleted(key) || lostNow.Instance == key || lostBefore.Instance == key)
	return binding{key: key, injected: true, deleted: deleted}
}

// placeSidecar tries the instance that was asked for, then the one now injected,
// then the sidecar as it is. It reports whether the workload has a sidecar.
func (d *decider) placeSidecar(want tenancy.Choice) bool {
	namespace := d.w.Metadata.Namespace
	found := d.instances.resolve(want, namespace, d.bound)
	current := d.instances.serving(d.bound.key, namespace)
	if current == nil && d.bound.injected && d.bound.deleted {
		d.deletedInstance = d.bound.key
	}
	switch {
	case found.instance != nil:
		d.reasons = append(d.reasons, found.String())
		if d.tryInstance(found.instance) {
			return true
		}
	case found.ambiguous:
		d.warn("InstanceAmbiguous", found.reason)
	default:
		d.warn("InstanceNotFound", found.reason)
		d.noInstance = true
	}
	if !d.bound.injected || d.deletedInstance != "" {
		return false
	}
	kept := current != nil && current != found.instance && d.tryInstance(current) || d.tryUnchanged(current)
	switch {
	case kept && current != nil:
		d.reasons = append(d.reasons, "the sidecar is kept, since its instance "+current.key()+" still exists")
	case kept:
		d.reasons = append(d.reasons, "the sidecar is kept as it is, since Graft has not seen its instance being deleted")
	}
	return kept
}

func (d *decider) tryInstance(in *instance) bool {
	if in.problem != "" {
		d.warn("InstanceInvalid", in.unusable())
		return false
	}
	agent, err := d.agentOf(in)
	if err != nil {
		d.err = err
		d.warn("SidecarNotApplied", "the sidecar is left as it is for now: "+err.Error())
		return false
	}
	name, _ := d.taggedName()
	s := agent.render(in.Key(), d.w, name, d.defaultImage)
	d.keepRewrittenImage(&s)
	problem := d.try(s)
	if problem != "" {
		d.warn("SidecarSkipped", "the sidecar of "+in.key()+" is skipped: "+problem)
	}
	return problem == ""
}

// keepRewrittenImage leaves the workload's image alone while the image that Graft
// last asked for is still the one wanted. Another webhook may have turned agent:1
// into mirror/agent:1, and would do so again each time that Graft changed it back.
func (d *decider) keepRewrittenImage(s *sidecar) {
	live, asked := cmp.Or(d.w.agent(), d.old.agent()), d.last.Image
	if before := d.old.agent(); asked == "" && before != nil {
		asked = before.Image // earlier releases recorded no image
	}
	if live != nil && live.Image != "" && live.Image != s.image && asked == s.image {
		// The default of the pull policy depends on the image, so it stays too.
		s.container.Image, s.container.ImagePullPolicy = live.Image, live.ImagePullPolicy
	}
}

// tryUnchanged keeps the sidecar that the workload has. in is its instance, or nil if that is absent.
func (d *decider) tryUnchanged(in *instance) bool {
	if d.w.agent() != nil && d.adopted && (in == nil || in.problem != "" || d.err != nil) {
		// A record written now would miss the volumes that the instance lists.
		d.action, d.instance = actNone, d.bound.key
		return true
	}
	agent := cmp.Or(d.w.agent(), d.old.agent())
	return agent != nil && d.try(sidecar{
		instance: d.bound.key, container: *agent, image: d.last.Image, volumes: d.last.Volumes, pullSecrets: d.last.PullSecrets,
		restored: in == nil && (d.w.creating || d.last.Restored),
	}) == ""
}

// try decides for s, or says why the workload cannot have it.
func (d *decider) try(s sidecar) (problem string) {
	r := d.rewriteFor(&s)
	pod := podAfter(d.w, r.edits, s.container.Name)
	if problem := incompatibility(pod); problem != "" {
		return problem
	}
	if apivalidation.ValidateAnnotationsSize(r.annotations) != nil {
		return "its record would take the annotations past 256 KiB; shorten them"
	}
	if text := s.portWarning(d.w); text != "" {
		d.warn("PortConflict", text)
	}
	for _, phrase := range pod.ResourceWarnings(pod.Sidecars[0], nil) {
		d.warn("ResourcesMissing", s.container.Name+" "+phrase+" (see spec.agent.resources of "+s.instance+")")
	}
	d.edits, d.instance, d.noConfigMaps = r.edits, s.instance, r.missedConfigMaps
	switch {
	case len(r.edits) == 0:
		d.action = actNone
	case d.w.agent() == nil:
		d.action = actInject
	case d.adopted:
		d.action = actAdopt
	default:
		d.action = actUpdate
	}
	return ""
}

// rewriteFor brings a record of an earlier release up to date only if the pod
// template changes anyway. An upgrade of Graft thus writes to no workload.
func (d *decider) rewriteFor(s *sidecar) *rewrite {
	earlierRecord := d.last.Image == "" && !d.adopted && !d.w.creating
	if earlierRecord && d.w.agent() != nil && (d.old.agent() == nil || d.w.sameTemplate(d.old)) {
		if r := d.rewrite(s, true); !slices.ContainsFunc(r.edits, edit.changesTemplate) {
			return r
		}
	}
	return d.rewrite(s, false)
}

// taggedName returns the workload's name for the agent's tags. A workload that was
// injected before it had a name keeps its prefix, or its next update would roll it.
func (d *decider) taggedName() (name string, isPrefix bool) {
	const longestKept = 58 // of a prefix, in a name that the server generates
	meta, prefix := d.w.Metadata, d.last.GenerateName
	switch {
	case meta.Name == "":
		return meta.GenerateName, true
	case prefix != "" && strings.HasPrefix(meta.Name, cut(prefix, longestKept)):
		return prefix, true
	}
	return meta.Name, false
}

func (d *decider) warn(reason, text string) {
	d.warnings = append(d.warnings, warning{reason, text})
}
