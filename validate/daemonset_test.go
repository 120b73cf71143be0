package validate

import "testing"

func TestDaemonSetWarnings(t *testing.T) {
	const daemonSet = `{apiVersion: apps/v1, kind: DaemonSet, spec: {updateStrategy: {type: OnDelete}},
		metadata: {name: agent, namespace: shop, annotations: {apps.openyurt.io/update-strategy: OTA}}}`
	runCases(t, map[string]admissionCase{
		"valid":               {object: daemonSet},
		"an unknown strategy": {object: rewritten(daemonSet, "OTA", "Fast"), warns: `"Fast" is unknown`},
		"not OnDelete":        {object: rewritten(daemonSet, "OnDelete", "RollingUpdate"), old: daemonSet, warns: "OnDelete"},
	})
}
