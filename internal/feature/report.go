package feature

import "github.com/graft/graft/internal/kube"

// A Reporter is a feature that describes its objects to graft status and graft
// rollout status. It runs in the command's process, on stores that were filled
// once, and asks the same functions as the feature's controller.
type Reporter interface {
	// ReportedResources returns the kinds that Reports describes.
	ReportedResources() []kube.Resource
	// Reports returns one Report for each object in the stores, in any order.
	Reports() []Report
}

// A Report says how one object is doing.
type Report struct {
	Resource kube.Resource
	Key      kube.Key
	// Attention is one line about what a person has to fix. It is empty if the
	// object is well, or will be without help.
	Attention string
	// Items returns every pod, pool, node or workload of the object, in any
	// order. It is called only for the objects that the user asked about.
	Items func() []Item
	// Rollout is nil for a kind that has no rollouts.
	Rollout *Rollout
}

// An Item is one pod, pool, node or workload under an object.
type Item struct {
	// Kind is in lower case, as in "pod/web-0".
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Revision is the one that the item runs now, if it has one.
	Revision string `json:"revision,omitempty"`
	State    State  `json:"state"`
	// Reason says why the item is in that state. An Updated item needs none.
	Reason string `json:"reason,omitempty"`
}

// A State says how an item compares with what its object asks for.
type State string

// The states.
const (
	// Updated means that the item is as the object asks, and ready.
	Updated State = "updated"
	// Updating means that the item has the latest revision and is not ready yet.
	Updating State = "updating"
	// Outdated means that Graft will update the item when its turn comes.
	Outdated State = "outdated"
	// Held means that the item is outdated and Graft will not update it as things
	// stand, because of a pause, a partition or an offline node, for example.
	Held State = "held"
	// Missing means that the item should have a sidecar, pod, workload or record, and has none.
	Missing State = "missing"
	// Failed means that the item is broken, or that Graft's write to it was refused.
	Failed State = "failed"
	// Injected is for a user who may not read a pod's SidecarSet. The pod has the
	// sidecars, which may or may not be the latest.
	Injected State = "injected"
)

// States lists every State, in the order in which counts are printed.
var States = []State{Updated, Updating, Outdated, Held, Missing, Failed, Injected}

// A Rollout says how far an object's current generation has come. While the
// controller has not seen that generation, it is neither done nor stalled.
type Rollout struct {
	// Updated counts the items that are updated and ready, out of Total.
	Updated, Total int
	// Done is set when Graft has nothing left to do. Held items do not prevent that.
	Done bool
	// Stalled is set when the rollout will not finish unless a person acts.
	Stalled bool
	// Message is one line. Until the rollout is done, it names the pod or workload that it waits for.
	Message string
	// PodSelector selects the pods of that workload, for a feature that does not watch them itself.
	PodSelector string
}
