package tracing

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func TestOptionsBecomeFlags(t *testing.T) {
	for encoded, want := range map[string]string{
		`null`: ``,
		`{"a":{"b":{"c":1000000}},"B":true,"e":1e6,"f":0.25}`: `--B=true --a.b.c=1000000 --e=1000000 --f=0.25`,
		`{"big":12345678901234567890}`:                        `--big=12345678901234567890`,
		`{"r":["b","a",1],"none":[],"nil":null,"empty":""}`:   `--empty= --r=1 --r=a --r=b`,
		`{"a":{"b":"nested"},"a.b":"dotted"}`:                 `--a.b=dotted`,
	} {
		var o options
		if err := o.UnmarshalJSON([]byte(encoded)); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(o.args(options{}), " "); got != want {
			t.Errorf("%s: got %s, want %s", encoded, got, want)
		}
	}
}

func TestTLSFlag(t *testing.T) {
	for spec, want := range map[string][]string{
		`{}`:                        nil,
		`{reporter.grpc.tlsx: a}`:   nil,
		`{reporter.grpc.tls.ca: a}`: {"--reporter.grpc.tls.enabled=true"},
		`{reporter.grpc.tls: {ca: a, enabled: false}}`: {"--reporter.grpc.tls.enabled=false"},
	} {
		args := agentFor(t, `{agent: {options: `+spec+`}}`).Args
		if got := slices.DeleteFunc(args, func(arg string) bool { return !strings.Contains(arg, "enabled") }); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestAdminPortOption(t *testing.T) {
	for spec, want := range map[string]int32{
		`{admin.http.host-port: "[::]:9000"}`:                        9000,
		`{admin.http.host-port: "host:9000", admin-http-port: ":1"}`: 9000,
		`{admin.http.host-port: "9000", admin-http-port: ":9001"}`:   9001,
		`{admin-http-port: 9001}`:                                    14271,
		`{admin.http.host-port: ":http"}`:                            14271,
		`{admin.http.host-port: ":0"}`:                               14271,
		`{admin.http.host-port: ":65536"}`:                           14271,
		`{admin.http.host-port: ":+80"}`:                             14271,
		`{admin.http.host-port: [":1", ":2"]}`:                       14271,
	} {
		c := agentFor(t, `{agent: {options: `+spec+`}}`)
		if got := []int32{c.Ports[4].ContainerPort, c.LivenessProbe.HTTPGet.Port.IntVal, c.ReadinessProbe.HTTPGet.Port.IntVal}; !slices.Equal(got, []int32{want, want, want}) {
			t.Errorf("%s: port and probes = %v, want %d", spec, got, want)
		}
	}
}

func TestInstanceProblemsNameTheField(t *testing.T) {
	for spec, want := range map[string]string{
		`[]`:                                "spec: ",
		`{agent: 1}`:                        "spec.agent: ",
		`{agent: {image: " a"}}`:            "spec.agent.image",
		`{agent: {options: x}}`:             "spec.agent.options: must be a map",
		`{agent: {options: {a: [{b: c}]}}}`: `spec.agent.options: "a" must be`,
		`{agent: {options: {` + strings.Repeat("k", 1000) + `: [` + strings.Repeat("1,", 100) + `]}}}`: "64 KiB",
		`{resources: {limits: {cpu: lots}}}`:                                                           "spec.resources.limits.cpu: must be a quantity",
		`{agent: {image: ` + strings.Repeat("x", maxSpecBytes) + `}}`:                                  "spec.agent.image: the sidecar's fields come to more than 128 KiB",
		`{agent: {volumes: [` + strings.Repeat("{},", 257) + `]}}`:                                     "spec.agent.volumes: must have at most 256 entries",
		`{resources: {limits: {cpus: 1}}}`:                                                             "cpus",
		`{resources: {limits: {cpu: -1}}}`:                                                             "negative",
		`{resources: {requests: {a.b/gpu: 1}}}`:                                                        "give an equal limit",
		`{resources: {limits: {cpu: 1}}, agent: {resources: {requests: {cpu: 2}}}}`:                    "requests[cpu]",
		`{agent: {sidecarSecurityContext: {runAsUser: -1}}}`:                                           "runAsUser",
		`{agent: {sidecarSecurityContext: {runAsGroup: -1}}}`:                                          "runAsGroup",
		`{agent: {sidecarSecurityContext: {privileged: true, allowPrivilegeEscalation: false}}}`:       "allowPrivilegeEscalation",
		`{agent: {sidecarSecurityContext: {seccompProfile: {type: Localhost}}}}`:                       "sidecarSecurityContext.seccompProfile.localhostProfile",
		`{agent: {sidecarSecurityContext: {appArmorProfile: {type: Other}}}}`:                          "appArmorProfile.type",
		`{agent: {volumeMounts: [{name: a}]}}`:                                                         "volumeMounts[0].mountPath",
		`{agent: {volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /a}]}}`:                "volumeMounts[1].mountPath",
		`{agent: {volumeMounts: [{name: a, mountPath: /a, subPath: ../b}]}}`:                           "subPath",
		`{agent: {volumeMounts: [{name: a, mountPath: /a, mountPropagation: Bidirectional}]}}`:         "mountPropagation",
		`{agent: {volumes: [{name: a, nfs: {server: a}}]}}`:                                            "nfs.path",
		`{agent: {volumes: [{name: a, csi: {}}]}}`:                                                     "csi.driver",
		`{agent: {volumes: [{name: a, ephemeral: {}}]}}`:                                               "volumeClaimTemplate",
		`{agent: {volumes: [{name: a, hostPath: {path: /, type: Dir}}]}}`:                              "hostPath.type",
		`{agent: {volumes: [{name: a, projected: {sources: [{secret: {secretName: a}}]}}]}}`:           "projected.sources[0]",
		`{agent: {volumes: [{name: a, projected: {sources: [{serviceAccountToken: {}}]}}]}}`:           "serviceAccountToken",
		`{agent: {volumes: [{name: a, downwardAPI: {items: [{path: a}]}}]}}`:                           "downwardAPI.items[0]",
		`{agent: {volumes: [{name: a, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: a}}]}}]}}`: "downwardAPI.items[0].fieldRef.fieldPath",
		`{agent: {volumes: [{name: A}]}}`:                                                              "volumes[0].name",
		`{agent: {volumes: [{name: a, secret: {name: a}}]}}`:                                           "secret.secretName",
		`{agent: {volumes: [{name: a, configMap: {name: a, defaultMode: 644}}]}}`:                      "defaultMode",
		`{agent: {volumes: [{name: a, configMap: {name: a, items: [{key: a, path: /a}]}}]}}`:           "items[0].path",
		`{agent: {volumes: [{name: a, emptyDir: {}, hostPath: {path: /}}]}}`:                           "one source",
	} {
		if got := jaeger(t, "shop/main", spec).problem; !strings.Contains(got, want) {
			t.Errorf("%.80s: problem = %q, want one with %q", spec, got, want)
		}
	}
}

func TestOtherFieldsAreIgnored(t *testing.T) {
	in := jaeger(t, "shop/main", `{volumes: 7, imagePullSecrets: [{name: a}],
		agent: {strategy: DaemonSet, hostNetwork: true, config: {}, imagePullPolicy: Never, resources: {claims: [{name: a}]}}}`)
	if want := []string{"hostNetwork", "imagePullPolicy", "resources.claims", "strategy"}; in.problem != "" || !slices.Equal(in.ignored, want) {
		t.Errorf("problem %q, ignored %q; want none and %q", in.problem, in.ignored, want)
	}
	wantSame(t, clusterOf(in).create(t, web(t, "true", oneApp)), clusterOf(jaeger(t, "shop/main", "null")).create(t, web(t, "true", oneApp)))
}

func TestMisspeltFieldsAreReported(t *testing.T) {
	in := jaeger(t, "shop/main", `{agent: {volumes: [{name: a, configmap: {name: a}}], volumeMounts: [{name: a, mountPath: /a, readOnly: false}]}}`)
	if want := []string{"volumes[0].configmap"}; !slices.Equal(in.ignored, want) {
		t.Errorf("ignored %q, want %q", in.ignored, want)
	}
}

// FuzzInstance checks that any spec either is reported or gives a sidecar that comes out again.
func FuzzInstance(f *testing.F) {
	f.Add([]byte(fromYAML(f, richSpec)))
	f.Add([]byte(`{"agent":{"options":{"a":{"b":[1e9,"x"]},"admin-http-port":"[::]:1"}}}`))
	f.Fuzz(func(t *testing.T, spec []byte) {
		if _, err := jsondoc.Parse(spec); err != nil {
			return
		}
		in := &instance{Identity: kube.Identity{Namespace: "shop", Name: "main"}}
		in.readSpec(jsondoc.Raw(spec).Value())
		c := clusterOf(in)
		injected, v := c.admit(t, web(t, "true", oneApp), nil)
		if v.instance == "" && len(v.warnings) == 0 {
			t.Error("no sidecar and no warning")
		}
		removed, _ := c.admit(t, injected.annotated(t, "false"), injected)
		wantSame(t, removed, web(t, "false", oneApp))
	})
}

// The SidecarSet's tests use the same table, and an end-to-end test holds it against an API server.
func TestSharedPodRules(t *testing.T) {
	text, err := os.ReadFile("../podspec/testdata/pod-rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	tried := 0
	for _, rule := range fromYAML(t, string(text)).value().Items() {
		fields := strings.Replace(rule.Get("container").Str(), "securityContext:", "sidecarSecurityContext:", 1)
		in := jaeger(t, "shop/main", `{agent: {volumes: [`+rule.Get("volumes").Str()+`], `+fields+`}}`)
		// A Jaeger cannot set the other fields, and of two volumes with one name it uses the first.
		if len(in.ignored) > 0 || rule.Get("volumes").Is("{name: v}, {name: v}") {
			continue
		}
		tried++
		got := strings.Replace(in.problem, "spec.agent.volumes", "spec.volumes", 1)
		if want := rule.Get("refusal").Str(); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q", rule.Raw(), in.problem)
		}
	}
	if tried < 100 {
		t.Errorf("only %d rules reached a Jaeger", tried)
	}
}

func TestHugeExponentsAreRefused(t *testing.T) {
	const cpu, volume = `{limits: {cpu: "1e-999999999"}}`, `{name: a, emptyDir: {sizeLimit: "1e-999999999"}}`
	for _, spec := range []string{
		`{resources: ` + cpu + `}`, `{agent: {resources: ` + cpu + `}}`, `{agent: {volumes: [` + volume + `]}}`,
		`{agent: {resources: {limits: {cpu: 1, hugepages-1e-999999999: 1}}}}`,
	} {
		if jaeger(t, "shop/main", spec).problem == "" {
			t.Errorf("%s was accepted", spec)
		}
	}
	if _, err := decodeWorkload(kindDeployment, "shop", web(t, "true", `{containers: [{resources: `+cpu+`}]}`)); err == nil {
		t.Error("a workload was accepted")
	}
	if _, ok := parseRecord(string(fromYAML(t, `{instance: a/b, volumes: [`+volume+`]}`))); ok {
		t.Error("a record was accepted")
	}
}
