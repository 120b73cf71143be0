package daemonset

import (
	"time"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const (
	needUpgradeCondition = "PodNeedUpgrade"
	imageReadyCondition  = "PodImageReady"
)

func revisionMessage(hash string) string { return "controllerrevision: " + hash }

// says reports whether a condition has this status, and is about the revision with this hash.
func (c condition) says(status, hash string) bool {
	return c.status == status && c.message == revisionMessage(hash)
}

// A conditionPatch is one item of a strategic merge patch of a pod's conditions.
type conditionPatch struct {
	Type               string `json:"type"`
	Directive          string `json:"$patch,omitempty"`
	Status             string `json:"status,omitempty"`
	Reason             string `json:"reason,omitempty"`
	Message            string `json:"message,omitempty"`
	LastTransitionTime string `json:"lastTransitionTime,omitempty"`
}

// since sets lastTransitionTime if the patch changes the condition's status.
func (c conditionPatch) since(was condition, now time.Time) conditionPatch {
	if was.status != c.Status {
		c.LastTransitionTime = now.UTC().Format(time.RFC3339)
	}
	return c
}

// needUpgradeChanges returns what must change for p to say whether it is outdated; nothing if it does already.
func needUpgradeChanges(v *view, p *pod) []conditionPatch {
	was, status := p.traits().needUpgrade, "True"
	if v.isCurrent(p) {
		status = "False"
	}
	if was.says(status, v.hash) {
		return nil
	}
	change := conditionPatch{Type: needUpgradeCondition, Status: status, Message: revisionMessage(v.hash)}
	return []conditionPatch{change.since(was, v.now)}
}

func (p *pod) hasOTAConditions() bool {
	return p.traits().needUpgrade.present() || p.traits().imageReady.present()
}

// otaRemovals returns what must change for p to carry no trace of the OTA strategy.
func otaRemovals(p *pod) []conditionPatch {
	if !p.hasOTAConditions() {
		return nil
	}
	return []conditionPatch{{Type: needUpgradeCondition, Directive: "delete"}, {Type: imageReadyCondition, Directive: "delete"}}
}

// statusPatch applies only to the version of the pod that the changes were worked out for.
func statusPatch(p *pod, changes []conditionPatch) jsondoc.Raw {
	patch := kube.PatchAt(p.Version)
	patch.Set(jsondoc.Path{"status", "conditions"}, jsondoc.Encode(changes))
	return patch.Raw()
}
