package tracing

import (
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/graft/graft/internal/tenancy"
)

// A cluster is everything outside a workload that decides its sidecar.
type cluster struct {
	instances instanceIndex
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
	// instance is the one that the sidecar reports to, or nil with no sidecar.
	instance *instance
	reasons  []string
	warnings []warning

	// The absences that the decision rests on, which a cache cannot prove.
	noInstance   bool
	lostInstance string // the key of the one that was injected
	noConfigMaps []string
}

// A warning tells the workload's owner what to fix. Its reason is that of an Event.
type warning struct{ reason, text string }

// decide is the one decision behind the webhook, the loop and Explain. It
// does no I/O and changes nothing. old is the workload that w replaces, or nil.
// Deciding again once the edits are made gives no edits.
func decide(w, old *workload, c cluster) decision {
	if old == nil {
		old = &workload{}
	}
	if why := reasonToSkip(w); why != "" {
		return decision{action: actNone, reasons: []string{why}}
	}
	d := decider{w: w, old: old, cluster: c, history: historyOf(w, old, c.instances)}
	want := choose(w.kind, w.Metadata.Annotations[injectKey], c.namespace)
	d.reasons = []string{want.Reason}
	switch {
	case want.Mode == tenancy.Off:
	case findContainer(w.pod().InitContainers, agentName) != nil:
		d.reasons = append(d.reasons, "it has an init container of its own named "+agentName)
	case d.place(want):
		return d.decision
	}
	d.edits, d.action = d.rewrite(nil).edits, actRemove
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

// A decision is a decision in the making.
type decider struct {
	w, old *workload
	cluster
	history
	decision
}

// place tries the instance that was asked for, then the one now injected, then
// the sidecar as it stands. It reports whether the workload has a sidecar.
func (d *decider) place(want tenancy.Choice) bool {
	found := d.instances.resolve(want, d.w.Metadata.Namespace, d.last.Instance)
	current := d.instances.get(d.last.Instance)
	if current == nil {
		d.lostInstance = d.last.Instance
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
	if current == nil {
		return false
	}
	kept := current != found.instance && d.tryInstance(current) || d.tryUnchanged(current)
	if kept {
		d.reasons = append(d.reasons, "the sidecar is kept, since its instance "+current.key()+" still exists")
	}
	return kept
}

func (d *decider) tryInstance(in *instance) bool {
	if in.problem != "" {
		d.warn("InstanceInvalid", in.unusable())
		return false
	}
	name, _ := d.taggedName()
	problem := d.try(in.render(d.w, name, d.defaultImage))
	if problem != "" {
		d.warn("SidecarSkipped", "the sidecar is skipped: "+problem)
	}
	return problem == ""
}

func (d *decider) tryUnchanged(in *instance) bool {
	agent := d.w.agent()
	if agent != nil && d.adopted && in.problem != "" {
		// A record written now would miss the volumes that the instance lists.
		d.action, d.instance = actNone, in
		return true
	}
	if agent == nil {
		agent = d.old.agent()
	}
	return agent != nil && d.try(sidecar{in, *agent, d.last.Volumes, d.last.PullSecrets}) == ""
}

// try settles the decision on s, or says why the workload cannot have it.
func (d *decider) try(s sidecar) (problem string) {
	if problem := s.incompatibility(d.w, d.owned); problem != "" {
		return problem
	}
	r := d.rewrite(&s)
	if apivalidation.ValidateAnnotationsSize(r.annotations) != nil {
		return "its record would take the annotations past 256 KiB; shorten them"
	}
	if portWarning := s.portWarning(d.w); portWarning != "" {
		d.warn("PortConflict", portWarning)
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

// taggedName returns the workload's name for the agent's tags. One that was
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
