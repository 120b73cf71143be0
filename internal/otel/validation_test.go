package otel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
)

// validate returns the warnings and the errors of a write, each as one text. old may be empty.
func (f *fixture) validate(object, old string) (warnings, errs string) {
	var stored *jsondoc.Value
	if old != "" {
		stored = parse(f.t, old)
	}
	warned, refused := f.Validate(f.t.Context(), parse(f.t, object), stored)
	if len(refused) > 0 {
		errs = refused.ToAggregate().Error()
	}
	return strings.Join(warned, "\n"), errs
}

func TestValidateRefuses(t *testing.T) {
	bomb := "a0: &a0 " + strings.Repeat("x", 1000)
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("\na%d: &a%[1]d [%s]", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	var manyPorts, manyComponents string
	for i := range 1001 {
		manyPorts += fmt.Sprintf("{name: p%d, port: %[1]d},", i+1)
		manyComponents += fmt.Sprintf("r%d: {},", i)
	}
	f := newFixture(t)
	for spec, want := range map[string]string{
		`config: null`:           "spec.config: Required",
		`config: ""`:             "spec.config.receivers: Required",
		`config: "a: [b"`:        "spec.config: Invalid value: is not valid YAML: line 1",
		`config: "a: 1\na: 2"`:   "already defined",
		`config: "a: &a [*a]"`:   "aliases expand",
		`config: "just words"`:   "spec.config: Invalid value: must be an object",
		`config: [1]`:            "spec.config: Invalid value: must be an object",
		`config: {receivers: 1}`: "spec.config.receivers: Invalid value: must be an object",

		fmt.Sprintf("config: %q", bomb):                                     "aliases expand",
		fmt.Sprintf("config: %q", "#"+strings.Repeat("x", 120<<10)):         "spec.config: Invalid value: is larger than 120 KiB",
		withReceivers(t, "a: {b: "+strings.Repeat("x", 120<<10)+"}"):        "spec.config: Invalid value: is larger than 120 KiB",
		withReceivers(t, "a: {b: ["+strings.Repeat("1,", 50<<10)+"]}"):      "spec.config: Invalid value: is larger than 120 KiB",
		withReceivers(t, manyComponents):                                    "spec.config.service: Too many",
		"command: [" + strings.Repeat("x", 128<<10) + "]":                   "spec: Invalid value: is larger than 128 KiB",
		"ports: [" + manyPorts + "]":                                        "at most 200",
		"config: " + strings.Replace(plainConfig, "[debug]", "[]", 1):       "spec.config.service.pipelines.traces.exporters: Required",
		withReceivers(t, `otlp: {protocols: {grpc: {endpoint: ":65536"}}}`): "spec.config.receivers.otlp.protocols.grpc.endpoint: Invalid value",
		withReceivers(t, `own: {endpoint: "h:0"}`):                          "spec.config.receivers.own.endpoint: Invalid value",
		withReceivers(t, `loki: {protocols: {udp: {}}}`):                    "spec.config.receivers.loki.protocols.udp: Unsupported",
		withReceivers(t, `udplog: {}`):                                      "spec.config.receivers.udplog.listen_address: Required",
		withReceivers(t, `zipkin: 7`):                                       "spec.config.receivers.zipkin: Invalid value: must be an object",

		`affinity: {nodeAffinity: {}}`:                      "spec.affinity: Forbidden",
		`targetAllocator: {enabled: true}`:                  "spec.targetAllocator.enabled: Forbidden",
		`ingress: {type: ingress}`:                          "spec.ingress.type: Forbidden",
		`updateStrategy: {type: OnDelete}`:                  "spec.updateStrategy.type: Forbidden",
		`ports: [{port: 1}]`:                                "spec.ports[0].name",
		`ports: [{name: z, port: 70000}]`:                   "spec.ports[0].port",
		`ports: [{name: z, port: 1, protocol: tcp}]`:        "spec.ports[0].protocol",
		`env: [{name: A}, {name: B, value: 1}]`:             "spec.env[1].value",
		`resources: {limits: {cpu: "1e-999999999"}}`:        "spec.resources.limits.cpu",
		`volumeMounts: [{name: a}]`:                         "spec.volumeMounts[0].mountPath",
		`volumes: [{name: A}]`:                              "spec.volumes[0].name",
		`configmaps: [{name: a, mountPath: /a}]`:            "spec.configmaps[0].mountpath",
		`initContainers: [{name: otc-container}]`:           "spec.initContainers[0].name: Duplicate",
		`resources: {limits: {cpu: 1}, requests: {cpu: 2}}`: "spec.resources.requests",

		`ports: [{name: a, port: 1, hostPort: 9}, {name: b, port: 2, hostPort: 9}]`: "spec.ports[1].hostPort: Duplicate",
	} {
		_, errs := f.validate(instanceYAML("shop/main", "", spec), "")
		expectText(t, fmt.Sprintf("%.80s", spec), errs, want)
	}
}

func TestValidateWarns(t *testing.T) {
	const withConnector = `config: {receivers: {zipkin: {}}, connectors: {count: {}}, exporters: {debug: {}},
service: {pipelines: {traces: {receivers: [zipkin], exporters: [count]}, metrics: {receivers: [count], exporters: [debug]}}}}`
	const localHealthCheck = `config: {receivers: {zipkin: {}}, exporters: {debug: {}}, extensions: {health_check: {endpoint: "localhost:13133"}},
service: {extensions: [health_check], pipelines: {traces: {receivers: [zipkin], exporters: [debug]}}}}`
	f := newFixture(t)
	for spec, want := range map[string]string{
		// What the operator's webhook writes into every instance.
		`replicas: 1, upgradeStrategy: automatic, managementState: managed, ingress: {route: {}}, observability: {metrics: {}}, resources: {},
		 targetAllocator: {allocationStrategy: consistent-hashing}, daemonSetUpdateStrategy: {}, tolerations: []`: "",
		withConnector:    "",
		localHealthCheck: "probes cannot reach",
		withReceivers(t, "a: {b: "+strings.Repeat("x", 119<<10)+"}"): "",

		`hostNetwork: true, serviceAccount: a`:              "spec.hostNetwork, spec.serviceAccount: no effect",
		`imagee: a`:                                         "spec.imagee: no effect",
		withReceivers(t, "otlp: {protocols: {grpc: null}}"): "spec.config.receivers.otlp.protocols.grpc: a patch",
		"config: " + strings.Replace(plainConfig, "[debug]", "[debug, typo]", 1): `define "typo" in exporters`,
	} {
		warnings, errs := f.validate(instanceYAML("shop/main", "", spec), "")
		expectText(t, fmt.Sprintf("%.80s", spec), warnings, want)
		expectText(t, fmt.Sprintf("errors of %.80s", spec), errs, "")
	}
	f.put(`{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	warnings, _ := f.validate(instanceYAML("shop/main", "", ""), "")
	expectText(t, "under Pod Security", warnings, "level restricted will refuse")
}

func TestValidateUpdates(t *testing.T) {
	plain, invalid := instanceYAML("shop/main", "", ""), instanceYAML("shop/main", "", "priorityClassName: a")
	gateway := strings.Replace(invalid, "mode: sidecar,", "", 1)
	f := newFixture(t, plain)
	for _, c := range []struct{ name, object, old, want string }{
		{"to sidecar", plain, gateway, "spec.mode"},
		{"from sidecar", gateway, plain, "spec.mode"},
		{"another mode", gateway, "", ""},
		{"a stored fault stays", instanceYAML("shop/main", "graft.dev/rollout: Restart", "priorityClassName: a"), invalid, ""},
		{"a misspelt rollout", instanceYAML("shop/main", "graft.dev/rollout: restart", ""), plain, "graft.dev/rollout"},
	} {
		_, errs := f.validate(c.object, c.old)
		expectText(t, c.name, errs, c.want)
	}

	for i, metadata := range []string{"", "", "", `deletionTimestamp: "2020-01-01T00:00:00Z"`} {
		pod, _ := f.admit(podYAML("true", fmt.Sprintf("name: pod-%d, %s", i, metadata), ""))
		f.put(string(pod.Raw()))
	}
	warnings, _ := f.validate(instanceYAML("shop/main", "", "image: other"), plain)
	expectText(t, "a new image", warnings, "3 pods keep the earlier collector until they are recreated")
	warnings, _ = f.validate(instanceYAML("shop/main", "", "replicas: 2"), plain)
	expectText(t, "the same collector", warnings, "")
}
