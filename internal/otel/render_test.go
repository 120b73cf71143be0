package otel

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func TestPorts(t *testing.T) {
	const metrics = "metrics=8888/TCP"
	withService := func(service string) string {
		return "config: " + strings.Replace(plainConfig, "service: {", "service: {"+service+", ", 1)
	}
	for spec, want := range map[string]string{
		withReceivers(t, `otlp: {protocols: {grpc: {endpoint: "[::1]:4417"}, http: null}}`):         metrics + " otlp-grpc=4417/TCP otlp-http=4318/TCP",
		withReceivers(t, `otlp/EU: {protocols: {grpc: {endpoint: "0.0.0.0:${env:PORT}"}}}`):         metrics + " port-4317=4317/TCP",
		withReceivers(t, `statsd: null, awsxray: {endpoint: 2001}, fluent_forward: {}`):             "awsxray=2001/UDP fluent-forward=8006/TCP " + metrics + " statsd=8125/UDP",
		withReceivers(t, `udplog: {listen_address: "0.0.0.0:5140"}, tcp_log: {endpoint: "h:5141"}`): metrics + " tcp-log=5141/TCP udplog=5140/UDP",
		withReceivers(t, `mysql: {endpoint: "db:3306"}, hostmetrics: {}, own: {endpoint: "h:70"}`):  metrics + " own=70/TCP",
		withReceivers(t, `a/b: {endpoint: "h:1"}, a_b: {endpoint: "h:2"}, metrics: {endpoint: 3}`):  "a-b=1/TCP " + metrics + " port-2=2/TCP port-3=3/TCP",
		withReceivers(t, `zipkin: "${file:/etc/zipkin.yaml}"`):                                      metrics + " zipkin=9411/TCP",

		withReceivers(t, `prometheus: {endpoint: "h:1", api_server: {server_config: {endpoint: "h:9090"}}}`): metrics,
		withReceivers(t, `prometheus: {api_server: {enabled: true, server_config: {endpoint: "h:9090"}}}`):   metrics + " prometheus=9090/TCP",

		withService(`telemetry: {metrics: {address: ":9000"}}`):                                                        "metrics=9000/TCP otlp-grpc=4317/TCP",
		withService(`telemetry: {metrics: {readers: [{periodic: {}}, {pull: {exporter: {prometheus: {port: 91}}}}]}}`): "metrics=91/TCP otlp-grpc=4317/TCP",
		withService(`telemetry: {metrics: {address: ":9000", readers: [{periodic: {}}]}}`):                             metrics + " otlp-grpc=4317/TCP",

		`ports: [{name: grpc, port: 4317}, {name: metrics, port: 9000}]`:                     "grpc=4317/TCP metrics=9000/TCP port-8888=8888/TCP",
		`ports: [{name: grpc, port: 4317, protocol: UDP}]`:                                   "grpc=4317/UDP " + metrics + " otlp-grpc=4317/TCP",
		`ports: [{name: a, port: 1}, {name: a, port: 2}, {name: a, port: 2, protocol: UDP}]`: "a=1/TCP " + metrics + " otlp-grpc=4317/TCP port-2=2/TCP",
	} {
		var got []string
		for _, p := range containerFor(t, spec).Ports {
			got = append(got, fmt.Sprintf("%s=%d/%s", p.Name, p.ContainerPort, p.Protocol))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s:\n got %s\nwant %s", spec, got, want)
		}
	}
}

func configOf(t *testing.T, spec string) jsondoc.Raw {
	t.Helper()
	encoded, err := yamlToJSON([]byte(variable(containerFor(t, spec), configVariable)))
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestConfigGetsDefaultsAndKeepsTheRest(t *testing.T) {
	const written = `
receivers:
  otlp: {protocols: {grpc: , http: {endpoint: ":5318"}}}
  zipkin:
exporters:
  base: &base {timeout: 5s}
  debug:
    <<: *base
    values: [no, on, y, "0123", 1000000, 9007199254740993, 0.5, 2001-01-01, "<a&b>", "$$1 $(X) ${env:Y}"]
    404: x
extensions: {health_check: {endpoint: 8081}}
service:
  extensions: [health_check]
  pipelines: {traces: {receivers: [otlp], exporters: [debug]}}
  telemetry: {metrics: {level: basic}}`
	const want = `{"exporters":{"base":{"timeout":"5s"},"debug":{"404":"x","timeout":"5s",` +
		`"values":["no","on","y","0123",1000000,9007199254740993,0.5,"2001-01-01","<a&b>","$$1 $(X) ${env:Y}"]}},` +
		`"extensions":{"health_check":{"endpoint":"0.0.0.0:8081","path":"/"}},` +
		`"receivers":{"otlp":{"protocols":{"grpc":{"endpoint":"0.0.0.0:4317"},"http":{"endpoint":"0.0.0.0:5318"}}},"zipkin":null},` +
		`"service":{"extensions":["health_check"],"pipelines":{"traces":{"exporters":["debug"],"receivers":["otlp"]}},` +
		`"telemetry":{"metrics":{"level":"basic","readers":[{"pull":{"exporter":{"prometheus":{"host":"0.0.0.0","port":8888}}}}]}}}}`
	for name, text := range map[string]string{
		"as written": written, "with CRLF and a BOM": "\ufeff" + strings.ReplaceAll(written, "\n", "\r\n"), "with its defaults": want,
	} {
		if diff := cmp.Diff(want, string(configOf(t, fmt.Sprintf("config: %q", text)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAnyTextInAConfigStaysText(t *testing.T) {
	pieces := []string{
		"no", "null", "~", "0", "0x1f", "0o17", "1e3", "1_000", ".5", ".inf", "12:30", "2001-01-01", " ", "\n", "\t", ": ", " #", "- ", "'", `"`, `\`,
		"$", "$(A)", "${env:B}", "*", "&", "!", "|", ">", "{", "[", ",", "%", "é", "😀", "\u2028", "\x01", "\x7f", "\u0085", "<<", "=", strings.Repeat("word ", 30),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		values := make([]string, 30)
		for i := range values {
			for range 1 + random.IntN(3) {
				values[i] += pieces[random.IntN(len(pieces))]
			}
		}
		spec := jsondoc.Edit(parse(t, "config: "+plainConfig))
		path := jsondoc.Path{"config", "exporters", "debug", "values"}
		spec.Set(path, jsondoc.Encode(values))
		found := &findings{}
		c, _ := render(spec.Root(), found)
		if c == nil {
			t.Fatalf("%q: %v", values, found.errs)
		}
		env := c.container("image", "").Value().Get("env")
		passed, err := yamlToJSON(env.Items()[env.IndexOf("name", configVariable)].Get("value").Text())
		if diff := cmp.Diff(values, passed.Value().Get(path[1:]...).Strings()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	}
}

func TestVariables(t *testing.T) {
	const ofPod = " OTEL_RESOURCE_ATTRIBUTES_POD_NAME OTEL_RESOURCE_ATTRIBUTES_POD_UID OTEL_RESOURCE_ATTRIBUTES_NODE_NAME OTEL_RESOURCE_ATTRIBUTES"
	for spec, want := range map[string]string{
		`env: [{name: GOMEMLIMIT, value: 1GiB}]`:              "GOMEMLIMIT POD_NAME GOMAXPROCS OTEL_CONFIG" + ofPod,
		`env: [{name: OTEL_RESOURCE_ATTRIBUTES, value: a=b}]`: "OTEL_RESOURCE_ATTRIBUTES POD_NAME GOMEMLIMIT GOMAXPROCS OTEL_CONFIG",
		withReceivers(t, "kubelet_stats/a: {}"):               "POD_NAME GOMEMLIMIT GOMAXPROCS K8S_NODE_NAME OTEL_CONFIG" + ofPod,
	} {
		var got []string
		for _, v := range containerFor(t, spec).Env {
			got = append(got, v.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

// A change to one of these hashes makes running pods outdated, and restarts them under graft.dev/rollout.
func TestCollectorHashIsStable(t *testing.T) {
	const full = `image: "c:1", args: {b: "2", a: "1"}, env: [{name: A, value: "<1>"}], resources: {limits: {memory: 1Gi}}, ports: [{name: p, port: 1, hostPort: 2}],
volumes: [{name: v, emptyDir: {}}], configmaps: [{name: ca.pem, mountpath: /tls}], initContainers: [{name: i, image: i}], startupProbe: {periodSeconds: 1},
config: {receivers: {jaeger: {protocols: {thrift_compact: {}}}}, exporters: {debug: {}}, extensions: {health_check: {}},
service: {extensions: [health_check], pipelines: {traces: {receivers: [jaeger], exporters: [debug]}}}}`
	const plain = "35fa1f285772392b"
	for spec, want := range map[string]string{
		"":   plain,
		full: "97aac562a128c51d",
		// These render to the same collector as the first.
		fmt.Sprintf("config: %q", plainConfig):           plain,
		"image: " + builtInImage:                         plain,
		"resources: {}, replicas: 1, podAnnotations: {}": plain,
	} {
		doc, _ := newFixture(t, instanceYAML("shop/main", "", spec)).admit(podYAML("true", "", ""))
		if got := doc.Get(recordPath...).Str(); got != "shop/main@"+want {
			t.Errorf("%s: got %s, want the hash %s", spec, got, want)
		}
	}
}

func TestNamesAreCutToFit(t *testing.T) {
	long := strings.Repeat
	for key, want := range map[kube.Key]string{
		{Namespace: "shop", Name: "main"}:                 "shop.main",
		{Namespace: long("n", 63), Name: "main"}:          long("n", 58) + ".main",
		{Namespace: "shop", Name: long("m", 62)}:          long("m", 62),
		{Namespace: "shop", Name: long("m", 61) + "-end"}: long("m", 61),
	} {
		if got := labelValue(key); got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
	c := containerFor(t, fmt.Sprintf(`configmaps: [{name: %s.b, mountpath: a//b/}]`, long("a", 52)))
	if got, want := c.VolumeMounts[0].MountPath, "/var/conf/a/b/configmap-"+long("a", 52); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
