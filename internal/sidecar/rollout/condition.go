package rollout

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// upgradableCondition is the pod condition whose message holds each set's verdict.
const upgradableCondition = "SidecarSetUpgradable"

// upgradabilities says, by set, whether a pod can be upgraded in place.
type upgradabilities map[string]bool

// parseUpgradabilities takes a damaged message for an empty one: each set writes its entry anew.
func parseUpgradabilities(message string) upgradabilities {
	var parsed upgradabilities
	if json.Unmarshal([]byte(message), &parsed) != nil || parsed == nil {
		return upgradabilities{}
	}
	return parsed
}

func (v upgradabilities) of(set string) upgradability {
	switch upgradable, present := v[set]; {
	case !present:
		return notReported
	case upgradable:
		return canUpgrade
	}
	return cannotUpgrade
}

func (v upgradabilities) status() (status corev1.ConditionStatus, reason string) {
	for _, upgradable := range v {
		if !upgradable {
			return corev1.ConditionFalse, "UpdateImmutableField"
		}
	}
	return corev1.ConditionTrue, "AllSidecarsetUpgradable"
}

// upgradabilityOf returns the entry that m should have for t. A pod that was never
// upgraded or found wanting has none, and so is never written to.
func (d *desired) upgradabilityOf(m *matchedPod) upgradability {
	fits := m.updated || m.upgradable
	switch {
	case m.parseErr != "":
	case fits && m.injectedRevision.upgradability == cannotUpgrade, m.updated && m.injectedRevision.upgraded && d.rolling():
		return canUpgrade
	case !fits && d.rolling() && d.SelectsForUpdate(m.labels).OK:
		return cannotUpgrade
	}
	return m.injectedRevision.upgradability
}

// conditionPatch returns the strategic merge patch of a pod's status that records v.
func (m *matchedPod) conditionPatch(v upgradability, now time.Time) jsondoc.Raw {
	all := parseUpgradabilities(m.upgradableMessage)
	was, _ := all.status()
	first := len(all) == 0
	all[m.injectedRevision.set] = v == canUpgrade
	status, reason := all.status()
	condition := map[string]string{
		"type": upgradableCondition, "status": string(status), "reason": reason, "message": string(jsondoc.Encode(all)),
	}
	if first || status != was {
		condition["lastTransitionTime"] = now.UTC().Format(time.RFC3339)
	}
	doc := m.guardedPatch()
	doc.Append(jsondoc.Path{"status", "conditions"}, jsondoc.Encode(condition))
	return doc.Raw()
}
