package daemonset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// A pod belongs to a DaemonSet or to a pre-pull Job. The leader may keep 150,000,
// so each holds only what is its own, in 128 bytes.
type pod struct {
	kube.Identity
	sharedTraits unique.Handle[traits]
	node         nodeName
	readyChanged time.Time // when the Ready condition last changed; zero if that is not known
	wasReady     *period   // the longest that it is known to have been Ready before
	ready        bool
	started      bool // the kubelet has taken it up
	ofJob        bool
	pulled       bool // of a Job's pod: the node has every image
}

// traits are what a pod has in common with most others of its owner and revision.
type traits struct {
	owner                   ownerID
	ownerName               string
	hash, generation        string
	needUpgrade, imageReady condition
}

func (p *pod) traits() traits { return p.sharedTraits.Value() }

func (p *pod) ownerKey() kube.Key {
	return kube.Key{Namespace: p.Namespace, Name: p.traits().ownerName}
}

type period struct{ from, until time.Time }

func (p *period) length() time.Duration { return p.until.Sub(p.from) }

// A condition is zero if the pod lacks it.
type condition struct{ status, message string }

func (c condition) present() bool { return c.status != "" }

func decodePod(key kube.Key, obj *jsondoc.Value) (*pod, bool) {
	owner := kube.ControllerOf(obj)
	isPuller := owner.Get("kind").Is("Job") && strings.HasPrefix(owner.Get("name").Str(), jobPrefix)
	if !isPuller && !owner.Get("kind").Is("DaemonSet") {
		return nil, false
	}
	labels, ready := obj.Get("metadata", "labels"), kube.ConditionOf(obj, "Ready")
	p := &pod{
		Identity: kube.IdentityOf(obj),
		sharedTraits: unique.Make(traits{
			owner:       ownerIDOf(key.Namespace, owner.Get("uid")),
			ownerName:   shortText(owner.Get("name")),
			hash:        shortText(labels.Get(hashLabel)),
			generation:  shortText(labels.Get(generationLabel)),
			needUpgrade: decodeCondition(kube.ConditionOf(obj, needUpgradeCondition)),
			imageReady:  decodeCondition(kube.ConditionOf(obj, imageReadyCondition)),
		}),
		node:         unique.Make(shortText(nodeOf(obj.Get("spec")))),
		readyChanged: transitionTime(ready),
		ready:        ready.Get("status").Is("True"),
		started:      obj.Get("status", "startTime").Present() || obj.Get("status", "phase").Is("Running"),
		ofJob:        isPuller,
		pulled:       isPuller && hasEveryImage(obj),
	}
	p.Namespace, p.Name = key.Namespace, key.Name // the store keeps this copy anyway
	// When a node goes offline, Kubernetes turns its pods' Ready to False and leaves ContainersReady as it was.
	containers := kube.ConditionOf(obj, "ContainersReady")
	if !p.ready && containers.Get("status").Is("True") && passesGates(obj) {
		p.wasReady = &period{transitionTime(containers), p.readyChanged}
	}
	return p, true
}

func passesGates(pod *jsondoc.Value) bool {
	return !slices.ContainsFunc(pod.Get("spec", "readinessGates").Items(), func(gate *jsondoc.Value) bool {
		return !kube.ConditionOf(pod, gate.Get("conditionType").Str()).Get("status").Is("True")
	})
}

// rememberReadiness keeps what an earlier version of the pod showed. After a node
// has shut down cleanly, the pod's status no longer says that it was ever Ready.
func (p *pod) rememberReadiness(earlier *pod) {
	if earlier == nil || earlier.UID != p.UID {
		return
	}
	periods := []*period{earlier.wasReady}
	if earlier.ready && !p.ready {
		periods = append(periods, &period{earlier.readyChanged, p.readyChanged})
	}
	for _, known := range periods {
		if known != nil && (p.wasReady == nil || known.length() > p.wasReady.length()) {
			p.wasReady = known
		}
	}
}

func (p *pod) String() string { return fmt.Sprintf("pod %s on node %s", p.Name, p.node.Value()) }

// nodeOf returns the name of a pod's node. For a pod that is not bound yet, the DaemonSet controller puts it in the affinity.
func nodeOf(spec *jsondoc.Value) *jsondoc.Value {
	if name := spec.Get("nodeName"); len(name.Text()) > 0 {
		return name
	}
	terms := spec.Get("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	for _, term := range terms.Items() {
		for _, r := range term.Get("matchFields").Items() {
			if values := r.Get("values").Items(); r.Get("key").Is("metadata.name") && r.Get("operator").Is("In") && len(values) == 1 {
				return values[0]
			}
		}
	}
	return nil
}

func hasEveryImage(pod *jsondoc.Value) bool {
	containers, statuses := pod.Get("spec", "containers").Items(), pod.Get("status", "containerStatuses")
	for _, c := range containers {
		at := statuses.IndexOf("name", c.Get("name").Str())
		if at < 0 || len(statuses.Items()[at].Get("imageID").Text()) == 0 {
			return false
		}
	}
	return len(containers) > 0
}

func decodeCondition(c *jsondoc.Value) condition {
	if c == nil {
		return condition{}
	}
	return condition{cmp.Or(shortText(c.Get("status")), "Unknown"), shortText(c.Get("message"))}
}
