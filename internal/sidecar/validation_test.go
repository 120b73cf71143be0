package sidecar

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// A rule gives fields of a manifest, and a phrase each of its refusal and its warnings.
type rule struct{ fields, refusal, warning string }

func checkRules(t *testing.T, w *world, wrap string, rules []rule) {
	t.Helper()
	for _, r := range rules {
		t.Run(r.fields[:min(len(r.fields), 80)], func(t *testing.T) {
			w.admitSet(w.manifest("log", strings.Replace(wrap, "FIELDS", r.fields, 1))).expectWords(t, r.refusal, r.warning)
		})
	}
}

const (
	inSpecFields    = `spec: {FIELDS}`
	inContainer     = `spec: {containers: [{name: shipper, image: "shipper:1", FIELDS}]}`
	inInitContainer = `spec: {initContainers: [{name: setup, image: "setup:1", FIELDS}]}`
	hot             = `upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "idle:1"}`
	onHost          = `ports: [{containerPort: 80, hostPort: 80}]`
)

func TestValidateSet(t *testing.T) {
	w := newWorld(t)
	checkRules(t, w, `metadata: {name: FIELDS}`, []rule{
		{`a.b`, "metadata.name", ""}, {`a_b`, "metadata.name", ""}, {strings.Repeat("a", 64), "metadata.name", ""}, {strings.Repeat("a", 63), "", ""},
	})
	checkRules(t, w, inSpecFields, []rule{
		{`selector: null`, "spec.selector: Required", ""},
		{`selector: null, namespace: shop`, "", ""},
		{`selector: null, namespaceSelector: {matchLabels: {a: b}}`, "", ""},
		{`selector: {matchLabels: null}, namespace: shop`, "spec.selector: Required", ""},
		{`selector: {matchExpressions: [{key: a, operator: Near}]}`, "spec.selector.matchExpressions[0].operator", ""},
		{`namespaceSelector: {}`, "spec.namespaceSelector: Required", ""},
		{`namespaceSelector: {matchLabels: {a: "b c"}}`, "spec.namespaceSelector.matchLabels", ""},
		{`namespace: "a b"`, "spec.namespace: Invalid", ""},
		{`customVersion: "1.0+build"`, `spec.customVersion: Invalid value: "1.0+build"`, ""},
		{`containers: []`, "spec.containers: Required", ""},
		{`containers: [], initContainers: [{name: test, image: i}]`, "", ""},
		{`containers: [{name: a, image: i, ` + onHost + `}, {name: b, image: i, ` + onHost + `}]`, "containers[1].ports[0].hostPort: Duplicate", ""},
		{`initContainers: [{name: a, image: i, ` + onHost + `}], containers: [{name: b, image: i, ` + onHost + `}]`, "", ""},
		{`containers: [{image: i}]`, "spec.containers[0].name: Required", ""},
		{`containers: [{name: Big, image: i}]`, "spec.containers[0].name: Invalid", ""},
		{`containers: [{name: a, image: "i "}]`, "white space", ""},
		{`containers: [{name: a, image: i}, {name: a, image: i}]`, `spec.containers[1].name: Duplicate value: "a"`, ""},
		{`initContainers: [{name: shipper, image: i}]`, `Duplicate value: "shipper"`, ""},
		{`containers: [{name: a, image: i, ` + hot + `}, {name: a-2, image: i}]`, `Duplicate value: "a-2"`, ""},
		{`containers: [{name: ` + strings.Repeat("a", 62) + `, image: i, ` + hot + `}]`, "61 characters", ""},
		{`injectionStrategy: {revision: {policy: Always}}`, "spec.injectionStrategy.revision: Required", ""},
		{`customVersion: r1, injectionStrategy: {revision: {customVersion: r1}}`, "", ""},
		{`customVersion: r1, injectionStrategy: {revision: {customVersion: r1, policy: Never}}`, "revision.policy: Unsupported", ""},
		{`updateStrateggy: {paused: true}`, `spec.updateStrateggy: Forbidden: unknown field; did you mean "updateStrategy"?`, ""},
	})
}

func TestRefusalListsEveryError(t *testing.T) {
	w := newWorld(t)
	a := w.admitSet(w.manifest("a.b", `spec: {selector: null, containers: [{name: a, podInjectPolicy: Middle}],
		updateStrategy: {maxUnavailable: half}, patchPodMetadata: [{annotations: {k: v}}], injectionStrategy: {revision: {policy: Always}}}`))
	for _, phrase := range []string{
		"metadata.name", "spec.selector", "spec.containers[0].image", `podInjectPolicy: Unsupported value: "Middle"`,
		`maxUnavailable: Invalid value: "half"`, "spec.patchPodMetadata[0].annotations", "injectionStrategy.revision",
	} {
		a.expectWords(t, phrase, "")
	}
}

func TestValidateUpdateStrategy(t *testing.T) {
	const selector = `{matchLabels: {canary: "true"}}`
	checkRules(t, newWorld(t), `spec: {updateStrategy: {FIELDS}}`, []rule{
		{`type: Rolling`, "updateStrategy.type: Unsupported", ""},
		{`selector: ` + selector + `, partition: 0, maxUnavailable: 150%`, "", ""},
		{`selector: ` + selector + `, partition: 0%`, "cannot be combined", ""},
		{`selector: {}`, "updateStrategy.selector: Required", ""},
		{`partition: -1`, "updateStrategy.partition", ""},
		{`partition: "5"`, "updateStrategy.partition", ""},
		{`maxUnavailable: -5%`, "updateStrategy.maxUnavailable", ""},
		{`maxUnavailable: 0`, "would upgrade no ready pod", ""},
		{`maxUnavailable: 0%`, "would upgrade no ready pod", ""},
		{`priorityStrategy: {orderPriority: [{orderedKey: a}], weightPriority: [{weight: 1, matchSelector: ` + selector + `}]}`, "not both", ""},
		{`priorityStrategy: {orderPriority: [{}]}`, "orderedKey: Required", ""},
		{`priorityStrategy: {weightPriority: [{weight: -1, matchSelector: ` + selector + `}]}`, "weightPriority[0].weight", ""},
		{`priorityStrategy: {weightPriority: [{weight: 100}]}`, "matchSelector: Required", ""},
		{`scatterStrategy: [{key: a, value: b}, {key: a, value: c}]`, "", ""},
		{`scatterStrategy: [{key: a, value: b}, {key: a, value: b}]`, "scatterStrategy[1]: Duplicate", ""},
		{`scatterStrategy: [{value: b}]`, "scatterStrategy[0].key: Required", ""},
		{`type: NotUpdate, selector: {}, partition: -1, maxUnavailable: 0`, "", ""},
		{`type: NotUpdate, selector: {matchExpressions: [{key: a, operator: In}]}`, "", "matches no pod"},
	})
}

// The end-to-end tests hold the same file against an API server.
func TestValidateWhatNoPodCouldHold(t *testing.T) {
	text, err := os.ReadFile("../podspec/testdata/pod-rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// The claims come last, since the refusals name volumes by their index.
	const claims = `{name: a, persistentVolumeClaim: {claimName: a}}, {name: b, persistentVolumeClaim: {claimName: b}}`
	var rules []rule
	for _, r := range decodeAs[[]struct{ Container, Volumes, Refusal string }](t, toJSON(t, string(text))) {
		volumes := strings.TrimPrefix(r.Volumes+", "+claims, ", ")
		rules = append(rules, rule{fmt.Sprintf(`containers: [{name: a, image: i, %s}], volumes: [%s]`, r.Container, volumes), r.Refusal, ""})
	}
	checkRules(t, newWorld(t), inSpecFields, rules)
}

func TestValidateContainer(t *testing.T) {
	w := newWorld(t)
	checkRules(t, w, inContainer, []rule{
		{`restartPolicy: always`, "restartPolicy: Unsupported", "belongs in initContainers"},
		{`env: [{name: A, valueFrom: {vaultRef: {}}}]`, "", "vaultRef: unknown field"},
		{`resources: {limits: {cpu: "1e999999999"}}`, "resources.limits.cpu", ""},
		{`volumeMounts: [{name: of-the-pod, mountPath: /a}]`, "", `"of-the-pod", which the set lacks`},
		{`env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}]`, "", "EnvFiles"},
		{`ports: [{container_port: 1, containerPort: 1}]`, `did you mean "containerPort"`, ""},
		{`securityContext: {readonlyRootFileSystem: true}`, `did you mean "readOnlyRootFilesystem"`, ""},
		{`comand: [a]`, `did you mean "command"`, ""},
		{`agrs: [a]`, `did you mean "args"`, ""},
		{`livenesProb: {}`, `did you mean "livenessProbe"`, ""},
		{`ENV: []`, `did you mean "env"`, ""},
		{`pty: true`, "", "pty: unknown field"},
		{`restartPolicyLimit: 1`, "", "restartPolicyLimit: unknown field"},
		{`restartPolicy: Always`, "", "belongs in initContainers"},
		{`ports: [{containerPort: 1, hostPort: 1}], ` + hot, "both twins of shipper", ""},
		{`shareVolumePolicy: {type: Enabled}`, "shareVolumePolicy.type: Unsupported", ""},
		{`shareVolumeDevicePolicy: {type: Enabled}`, "", "acts as disabled"},
		{`upgradeStrategy: {upgradeType: Hot}`, "upgradeType: Unsupported", ""},
		{`upgradeStrategy: {upgradeType: HotUpgrade}`, "hotUpgradeEmptyImage: Required", ""},
		{`upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "shipper:1"}`, "must differ", ""},
		{`transferEnv: [{sourceContainerNameFrom: {}}]`, "sourceContainerNameFrom.fieldRef: Required", ""},
		{`transferEnv: [{sourceContainerNameFrom: {fieldRef: {fieldPath: metadata.labels}}}]`, "fieldPath: Invalid", ""},
		{`transferEnv: [{envName: A}]`, "", "copies nothing"},
	})
	checkRules(t, w, inInitContainer, []rule{
		{`restartPolicy: Always, readinessProbe: {grpc: {port: 1}}, resourcesPolicy: {resourcesExpr: {limits: {cpu: cpu}}}, ` + hot, "", ""},
		{`readinessProbe: {grpc: {port: 1}}`, "readinessProbe: Forbidden", ""},
		{`restartPolicy: Always, restartPolicyRules: [{action: Restart, exitCodes: {operator: In}}]`, "", "1.35 refuses"},
		{`lifecycle: {}`, "lifecycle: Forbidden", ""},
		{`resourcesPolicy: {resourcesExpr: {limits: {cpu: cpu}}}`, "resourcesPolicy: Forbidden", ""},
		{hot, "", "has no effect"},
	})
	checkRules(t, w, strings.Replace(inContainer, "FIELDS", "resourcesPolicy: {FIELDS}", 1), []rule{
		{`resourcesExpr: {limits: {memory: memory-100Mi}}`, "", ""},
		{`resourcesExpr: {limits: {}}`, "", "computes nothing"},
		{`resourcesExpr: {}`, "resourcesExpr: Required", ""},
		{`resourcesExpr: {requests: {memory: cpu}}`, "resourcesExpr.requests.memory", ""},
		{`resourcesExpr: {limits: {cpu: cpu*cpu}}`, "two quantities", ""},
		{`resourcesExpr: {limits: {cpu: cpu/0}}`, "", "divides by zero"},
		{`resourcesExpr: {limits: {cpu: cpu}}, targetContainersMode: avg`, "targetContainersMode: Unsupported", ""},
		{`resourcesExpr: {limits: {cpu: cpu}}, targetContainersNameRegex: "("`, "targetContainersNameRegex", ""},
		{`resourcesExpr: {limits: {cpu: cpu}}, targetContainersNameRegex: "` + strings.Repeat(".{1000}", 20) + `"`, "repeats too much", ""},
	})
}

func TestValidatePatchesAndAllowList(t *testing.T) {
	const wrap = `metadata: {labels: {owner: platform}}, spec: {patchPodMetadata: [FIELDS]}`
	w := newWorld(t)
	checkRules(t, w, wrap, []rule{{`{annotations: {a/b: c}}`, "ConfigMap graft-system/kruise-configuration", ""}})
	w.putAllowList(`{"rules": [`)
	checkRules(t, w, wrap, []rule{{`{annotations: {a/b: c}}`, "which is damaged", ""}})
	w.putAllowList(`{"rules": [{"allowedAnnotationKeyExprs": ["(", "mode"]},
		{"selector": {"matchLabels": {"owner": "platform"}}, "allowedAnnotationKeyExprs": ["^ours/"]},
		{"selector": {"matchLabels": {"owner": "shop"}}, "allowedAnnotationKeyExprs": ["^theirs/"]}]}`)
	checkRules(t, w, wrap, []rule{
		{`{annotations: {any/mode-x: c, ours/a: c}}`, "", ""},
		{`{annotations: {theirs/a: c}}`, `"theirs/a": is not allowed`, ""},
		{`{patchPolicy: Retain}`, "annotations: Required", ""},
		{`{annotations: {"ours/a b": c}}`, "name part must", ""},
		{`{annotations: {ours/a: c}}, {annotations: {ours/a: d}}`, "patchPodMetadata[1].annotations: Duplicate", ""},
		{`{annotations: {ours/a: c}, patchPolicy: Replace}`, "", "acts as Retain"},
		{`{annotations: {ours/a: c}, patchPolicy: MergePatchJson}`, "", "is not JSON"},
	})
}

func TestValidateUpdate(t *testing.T) {
	w := newWorld(t)
	w.apply("log", "")
	checkRules(t, w, inSpecFields, []rule{
		{`containers: [{name: shipper, image: i, ` + hot + `}]`, "upgradeType: Invalid", ""},
		{`containers: [{name: shipper, image: i}, {name: added, image: i, ` + hot + `}]`, "", ""},
	})

	const mistaken = `{name: a, image: "a:1", upgradeStrategy: {upgradeType: HotUpgrade}}`
	w.put(w.manifest("log", `spec: {containers: [`+mistaken+`], updateStrategy: {maxUnavailable: 0}, customVersion: "r 1"}`))
	checkRules(t, w, `spec: {customVersion: "r 1", FIELDS}`, []rule{
		{`updateStrategy: {maxUnavailable: 0}`, "", "maxUnavailable"},
		{`updateStrategy: {maxUnavailable: 0%}`, "maxUnavailable", "customVersion"},
		{`containers: [{name: b, image: i}, ` + mistaken + `]`, "", "containers[1].upgradeStrategy.hotUpgradeEmptyImage"},
		{`containers: [{name: b, image: i, upgradeStrategy: {upgradeType: HotUpgrade}}]`, "hotUpgradeEmptyImage", "customVersion"},
	})

	w.put(w.manifest("log", `spec: {containers: [{name: a, image: i, comand: [a]}]}`))
	checkRules(t, w, inSpecFields, []rule{
		{`containers: [{name: a, image: j, comand: [a]}]`, "", "comand"},
		{`containers: [{name: a, image: j, comand: [a], arg: [a]}]`, "].arg", "comand"},
	})

	w.put(w.manifest("log", `spec: {containers: [{name: a, image: i, ports: 80}]}`))
	checkRules(t, w, inSpecFields, []rule{{`customVersion: fixed`, "", ""}})
}

func TestValidatePin(t *testing.T) {
	w := newWorld(t)
	foreign := w.apply("other", `selector: {matchLabels: {app: other}}, customVersion: r9`)
	first := w.apply("log", `customVersion: r1`)
	const changed = `containers: [{name: shipper, image: "shipper:2"}], `
	checkRules(t, w, inSpecFields, []rule{
		{changed + `injectionStrategy: {revision: {revisionName: ` + first + `, customVersion: r7}}`, "", ""},
		{changed + `customVersion: r2, injectionStrategy: {revision: {customVersion: r1}}`, "", ""},
		{`injectionStrategy: {revision: {revisionName: ` + foreign + `}}`, "no such revision", ""},
		{`injectionStrategy: {revision: {customVersion: r9}}`, "no such revision", ""},
		{`customVersion: r2, injectionStrategy: {revision: {customVersion: r1}}`, "would relabel revision " + first, ""},
		{`customVersion: r2, injectionStrategy: {revision: {revisionName: ` + first + `}}`, "", ""},
	})

	w.apply("log", changed+`customVersion: r1`)
	w.admitSet(w.manifest("log", `spec: {`+changed+`customVersion: r2, injectionStrategy: {revision: {customVersion: r1}}}`)).expectWords(t, "", "")

	lost := merged(t, w.sets["log"], `spec: {injectionStrategy: {revision: {revisionName: gone}}}`)
	w.put(lost)
	w.admitSet(merged(t, lost, `metadata: {finalizers: [a/b]}`)).expectWords(t, "", "no such revision")
	w.admitSet(merged(t, lost, `spec: {updateStrategy: {paused: true}}`)).expectWords(t, "", "no such revision")
	w.admitSet(merged(t, lost, `spec: {injectionStrategy: {revision: {revisionName: typo}}}`)).expectWords(t, "no such revision", "")

	restored := func(revision string) answer {
		return w.admitSet(w.manifest("new", `spec: {selector: {matchLabels: {app: new}}, injectionStrategy: {revision: {revisionName: `+revision+`}}}`))
	}
	restored("late").expectWords(t, "", `revision "late" is not there yet`)
	restored(foreign).expectWords(t, "no such revision", "")
}

func canaryOf(base string) string {
	return `metadata: {annotations: {` + canaryAnnotation + `: "true", ` + baseAnnotation + `: "` + base + `"}}, `
}

func TestValidateCanarySet(t *testing.T) {
	const notUpdate = `spec: {updateStrategy: {type: NotUpdate}, selector: {matchLabels: {track: log}}}`
	w := newWorld(t)
	w.apply("base", "")
	w.apply("elsewhere", `selector: {matchLabels: {app: db}}`)
	w.write(w.manifest("beta", canaryOf("base")+`spec: {updateStrategy: {type: NotUpdate}, selector: {matchLabels: {track: beta}}}`))
	checkRules(t, w, "FIELDS", []rule{
		{canaryOf("base") + notUpdate, "", ""},
		{canaryOf("base"), "must be NotUpdate", ""},
		{canaryOf("") + notUpdate, "must name its base", ""},
		{canaryOf("absent") + notUpdate, "no such SidecarSet", ""},
		{canaryOf("log") + notUpdate, "its own base", ""},
		{canaryOf("beta") + notUpdate, "is a canary set itself", ""},
	})
	w.admitSet(merged(t, w.sets["beta"], canaryOf("elsewhere"))).expectWords(t, "cannot change", "")
	w.admitSet(w.manifest("base", `spec: {containers: [{name: shipper, image: "shipper:2"}]}`)).expectWords(t, "", "")
}
