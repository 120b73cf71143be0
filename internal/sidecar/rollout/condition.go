package rollout

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// upgradableCondition is the pod condition whose message says, for each set,
// whether the pod can be upgraded in place.
const upgradableCondition = "SidecarSetUpgradable"

// An upgradability is one set's entry in that message.
type upgradability uint8

const (
	notReported upgradability = iota
	canUpgrade
	cannotUpgrade
)

// upgradabilities says, by set, whether a pod can be upgraded in place.
type upgradabilities map[string]bool

// parseUpgradabilities treats a message that cannot be read as empty, and each set writes its entry again.
func parseUpgradabilities(message string) upgradabilities {
	var parsed upgradabilities
	if message == "" || json.Unmarshal([]byte(message), &parsed) != nil || parsed == nil {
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

// upgradabilityOf returns the entry that m should have. A pod that was never
// upgraded and needs no recreation has none, so it is never written to.
func (d *desired) upgradabilityOf(m *matchedPod) upgradability {
	inPlace := m.change != recreate
	switch {
	case inPlace && m.revision.upgradability == cannotUpgrade, m.change == upToDate && m.revision.upgraded && d.rolling():
		return canUpgrade
	case !inPlace && m.action != evictWrite && d.rolling() && d.SelectsForUpdate(m.labels).OK:
		return cannotUpgrade
	}
	return m.revision.upgradability
}

// condition returns the pod's condition with the set's entry changed.
func (m *matchedPod) condition(entry upgradability, now time.Time) jsondoc.Raw {
	all := parseUpgradabilities(m.upgradableMessage)
	was, _ := all.status()
	first := len(all) == 0
	all[m.revision.set] = entry == canUpgrade
	status, reason := all.status()
	condition := map[string]string{
		"type": upgradableCondition, "status": string(status), "reason": reason, "message": string(jsondoc.Encode(all)),
	}
	if first || status != was {
		condition["lastTransitionTime"] = now.UTC().Format(time.RFC3339)
	}
	return jsondoc.Encode(condition)
}
