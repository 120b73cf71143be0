package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/tools"
)

// renderChart returns the chart's objects by kind and name. The tests in e2e/node install it.
func renderChart(t *testing.T, namespace, values string) (map[string]api.Object, error) {
	t.Helper()
	helm, err := tools.Extra("helm")
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "values.yaml")
	if err := os.WriteFile(file, []byte(values), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := tools.Run(cluster.Path(t), helm, "template", "graft", "deploy/chart", "--kube-version", "1.34.0", "-n", namespace, "-f", file)
	return byKindAndName(t, []byte(out)), err
}

func byKindAndName(t *testing.T, manifests []byte) map[string]api.Object {
	t.Helper()
	objects, err := api.ParseAll(manifests)
	if err != nil {
		t.Fatal(err)
	}
	named := map[string]api.Object{}
	for _, obj := range objects {
		named[obj.Str("kind")+"/"+obj.Name()] = obj
	}
	return named
}

func TestChartEqualsDeployByDefault(t *testing.T) {
	t.Parallel()
	got, err := renderChart(t, cluster.SystemNamespace, "{}")
	if err != nil {
		t.Fatal(err)
	}
	want := byKindAndName(t, []byte(packagingRun(t, cluster.Path(t), "sh", "-c", "for f in deploy/*.yaml; do echo ---; cat $f; done")))
	delete(want, "Namespace/"+cluster.SystemNamespace)
	for _, obj := range want {
		if obj["kind"] == "CustomResourceDefinition" {
			obj.Map("metadata")["annotations"] = map[string]any{"helm.sh/resource-policy": "keep"}
			delete(obj.Map("spec.conversion"), "webhook")
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("run make chart (-deploy +chart):\n%s", diff)
	}
}

func TestChartValues(t *testing.T) {
	t.Parallel()
	const deployment, absent = "Deployment/graft", ""
	pod := func(spec string) string { return "{spec: {template: {spec: " + spec + "}}}" }
	container := func(fields string) string { return pod("{containers: [" + fields + "]}") }
	memoryLimit := func(value string) string {
		return container(`{env: {$has: [{name: GOMEMLIMIT, value: "` + value + `"}]}}`)
	}
	digest := "sha256:" + strings.Repeat("ab", 32)
	for values, wants := range map[string]map[string]string{
		"{image: {repository: localhost:5000/g, tag: v2}}": {deployment: container(`{image: "localhost:5000/g:v2"}`)},
		"{image: {digest: " + digest + "}}":                {deployment: container(`{image: "graft@` + digest + `"}`)},
		"{resources: {limits: {memory: 1.5Gi}}}":           {deployment: memoryLimit("1080MiB")},
		"{resources: {limits: {memory: 500M}}}":            {deployment: memoryLimit("335MiB")},
		"{resources: {limits: null}}":                      {deployment: memoryLimit("off")},
		"{log: {level: debug, format: json}}":              {deployment: container("{args: [--log-level=debug, --log-format=json]}")},
		"{priorityClassName: mine}":                        {deployment: pod("{priorityClassName: mine}"), "PriorityClass/graft": absent},
		"{imagePullSecrets: [{name: login}], tolerations: [{operator: Exists}], nodeSelector: {pool: system}}": {
			deployment: pod("{imagePullSecrets: [{name: login}], tolerations: [{operator: Exists}], nodeSelector: {pool: system, kubernetes.io/os: linux}}"),
		},
		"{hostNetwork: true, replicas: 3}": {
			deployment: "{spec: {replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 1}}, template: {spec: {hostNetwork: true}}}}",
		},
		"{ports: {https: 9443}}": {deployment: container(`{args: ["--listen=:9443"], ports: [{containerPort: 9443}, {containerPort: 8080}]}`)},
		"{failOpen: true}": {
			"ValidatingWebhookConfiguration/graft-guard":    "{webhooks: [{failurePolicy: Ignore}]}",
			"MutatingWebhookConfiguration/graft-sidecarset": "{webhooks: [{failurePolicy: Ignore}]}",
		},
		"{features: {sidecarset: {enabled: false}, pools: {crds: false}}}": {
			"ClusterRole/graft-sidecarset": absent, "CustomResourceDefinition/sidecarsets.apps.kruise.io": absent,
			"ClusterRole/graft-pools": "{}", "CustomResourceDefinition/nodepools.apps.openyurt.io": absent,
		},
		"{certManager: {enabled: true}}": {
			deployment:              container("{args: [--tls-cert=/tls/tls.crt, --tls-key=/tls/tls.key], volumeMounts: {$has: [{name: tls}]}}"),
			"Certificate/graft-tls": "{spec: {dnsNames: [graft.123.svc], issuerRef: {name: graft-root}}}", "Issuer/graft-root": "{}",
		},
		"{certManager: {enabled: true, issuerRef: {kind: ClusterIssuer, name: ours}}}": {
			"Certificate/graft-tls": "{spec: {issuerRef: {kind: ClusterIssuer, name: ours}}}", "Issuer/graft-root": absent,
		},
		"{monitoring: {enabled: true, dashboard: true, labels: {release: kps}}}": {
			"PodMonitor/graft":          `{metadata: {namespace: "123", labels: {release: kps}}}`,
			"PrometheusRule/graft":      "{metadata: {labels: {release: kps}}}",
			"ConfigMap/graft-dashboard": "{data: {graft.json: {$json: {title: Graft}}}}",
		},
	} {
		objects, err := renderChart(t, "123", values)
		if err != nil {
			t.Fatalf("%s: %v", values, err)
		}
		for name, want := range wants {
			if obj, found := objects[name]; found == (want == absent) {
				t.Errorf("%s: is there a %s? %t", values, name, found)
			} else if found && cluster.Match(obj, want) != nil {
				t.Errorf("%s: %s: %v", values, name, cluster.Match(obj, want))
			}
		}
		for name, obj := range objects {
			if strings.Contains(obj.String(), cluster.SystemNamespace) {
				t.Errorf("%s: %s still names %s", values, name, cluster.SystemNamespace)
			}
		}
	}
}

func TestChartNamesAMistakenKey(t *testing.T) {
	t.Parallel()
	for values, key := range map[string]string{
		"{replica: 3}":                             "replica",
		"{replicas: two}":                          "replicas",
		"{image: {tag: 1.20}}":                     "tag",
		"{image: {repository: 'graft:v1'}}":        "repository",
		"{features: {sidecars: {enabled: false}}}": "sidecars",
		"{features: {pools: false}}":               "pools",
		"{resources: {limits: {memory: 256m}}}":    "memory",
		"{log: {level: verbose}}":                  "level",
		"{ports: {https: 443}}":                    "https",
		"{ports: {https: 8080}}":                   "ports.https",
		"{failOpen: 'false'}":                      "failOpen",
	} {
		if _, err := renderChart(t, "graft", values); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v, want an error that names %s", values, err, key)
		}
	}
}
