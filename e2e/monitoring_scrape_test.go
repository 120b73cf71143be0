//go:build monitoring

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/proc"
	"github.com/graft/graft/e2e/internal/tools"
)

func TestMonitoringWithPrometheus(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{})
	c.StartGraft()
	c.SetNode(cluster.Node{Name: "node"})
	shop := c.NewNamespace()
	for _, example := range []string{"canary/1-sidecarset.yaml", "pools/shops.yaml", "daemonset/rolling.yaml", "otel/1-collector.yaml"} {
		shop.Kubectl("apply", "-f", "examples/"+example)
	}
	prometheus := startPrometheus(t, c)
	prometheus.expect(c, `count(up{job="graft"} == 1) == 2`)

	t.Run("every alert reads what is exported", func(t *testing.T) {
		for _, rule := range monitoringAlerts(t) {
			prometheus.expectInputs(t, c.For(t), rule.Str("expr"))
		}
	})
	t.Run("every panel shows something", func(t *testing.T) {
		queries := 0
		for _, panel := range monitoringManifest(t, "grafana/dashboard.json").Items("panels") {
			for _, target := range panel.Items("targets") {
				queries++
				query := strings.ReplaceAll(target.Str("expr"), "$__rate_interval", "1m")
				prometheus.expectInputs(t, c.For(t), query)
				series := prometheus.expect(c.For(t), query)[0]
				for _, label := range legendLabel.FindAllStringSubmatch(target.Str("legendFormat"), -1) {
					if series.Str("metric", label[1]) == "" {
						t.Errorf("%s: the legend names %s, which %s lacks", panel.Str("title"), label[1], series)
					}
				}
			}
		}
		if queries == 0 {
			t.Error("the dashboard has no queries")
		}
	})
	t.Run("objects keep their namespace", func(t *testing.T) {
		prometheus.expect(c.For(t), fmt.Sprintf(`graft_pool_workloads{namespace=%q, name="till"}`, shop.Namespace()))
	})
	t.Run("a healthy cluster is quiet", func(t *testing.T) {
		c.For(t).Eventually(prometheus.allRulesEvaluated)
		// A starved machine may well admit slowly.
		prometheus.expect(c.For(t), `absent(ALERTS{alertname!="GraftSlowAdmissions"})`)
	})
	t.Run("faults raise alerts", func(t *testing.T) {
		c := c.For(t)
		c.Create(upstreamConfiguration("Mutating", "kruise", "Ignore", upstreamHook{"mpod.kb.io", "", "pods"}))
		prometheus.expect(c, `ALERTS{alertname="GraftUpstreamWebhook", upstream="OpenKruise"}`)

		c.Create(`{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: app, image: "app:1"}]}}`)
		c.Patch("pod/bare", `{metadata: {labels: {app: shop}}}`)
		prometheus.expect(c, `ALERTS{alertname="GraftPodsLackSidecar", sidecarset="log-agent"}`)

		for _, replica := range c.Replicas() {
			replica.Kill()
		}
		prometheus.expect(c, `ALERTS{alertname="GraftDown"}`)
	})
}

var (
	legendLabel    = regexp.MustCompile(`\{\{(\w+)\}\}`)
	seriesSelector = regexp.MustCompile(`\w+\{job="graft"[^}]*\}`)
	metricName     = regexp.MustCompile(`\b(up\b|(graft|go|process)_\w+)`)
	groupingLabels = regexp.MustCompile(`by \(([^)]*)\)`)
)

// A prometheusServer is the address of one.
type prometheusServer string

func startPrometheus(t *testing.T, c *cluster.Cluster) prometheusServer {
	config := monitoringFile(t, api.Object{
		"global":         api.Object{"scrape_interval": "2s", "evaluation_interval": "2s"},
		"rule_files":     []string{monitoringRuleFile(t)},
		"scrape_configs": []api.Object{scrapeConfigOfPodMonitor(t, c)},
	})
	program, err := tools.Extra("prometheus")
	if err != nil {
		t.Fatal(err)
	}
	address := c.FreeAddress()
	process, err := proc.Start(exec.Command(program,
		"--config.file", config, "--web.listen-address", address, "--storage.tsdb.path", filepath.Join(c.Dir, "tsdb"),
	), filepath.Join(c.Dir, "prometheus.log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		process.Kill()
		if t.Failed() {
			t.Logf("the end of Prometheus's log:\n%s", process.Tail(10))
		}
	})
	return prometheusServer(address)
}

// scrapeConfigOfPodMonitor plays the Prometheus Operator: it finds the port in
// the Deployment's pods, and then scrapes the replicas that stand in for them.
func scrapeConfigOfPodMonitor(t *testing.T, c *cluster.Cluster) api.Object {
	monitor := monitoringManifest(t, "podmonitor.yaml")
	endpoint := monitor.Items("spec.podMetricsEndpoints")[0]
	pod := c.In(monitor.Namespace()).Get("deployment/graft").Map("spec.template")
	if err := cluster.Match(pod.Map("metadata.labels"), monitor.Map("spec.selector.matchLabels").String()); err != nil {
		t.Fatalf("the PodMonitor does not select Graft's pods: %v", err)
	}
	port := pod.Named("spec.containers.0.ports", endpoint.Str("port"))
	if probed := pod.Str("spec.containers.0.readinessProbe.httpGet.port"); port == nil || port.Str("name") != probed {
		t.Fatalf("the PodMonitor scrapes the port %q; metrics are beside the probes, on %q", endpoint.Str("port"), probed)
	}
	var targets []api.Object
	for i, replica := range c.Replicas() {
		targets = append(targets, api.Object{"targets": []string{replica.OpsAddress}, "labels": api.Object{
			"job": pod.Str("metadata.labels", monitor.Str("spec.jobLabel")), "namespace": monitor.Namespace(), "pod": fmt.Sprint("graft-", i),
		}})
	}
	return api.Object{
		"job_name": "podMonitor", "static_configs": targets,
		"metrics_path": endpoint.Str("path"), "honor_labels": endpoint["honorLabels"] == true,
	}
}

func (p prometheusServer) get(path string) (api.Object, error) {
	response, err := http.Get("http://" + string(p) + "/api/v1/" + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer api.Object
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, err
	}
	if answer.Str("status") != "success" {
		return nil, fmt.Errorf("%s: %s", path, answer)
	}
	return answer.Map("data"), nil
}

// expect waits until a query has a result.
func (p prometheusServer) expect(c *cluster.Cluster, query string) (series []api.Object) {
	c.Eventually(func() error {
		data, err := p.get("query?query=" + url.QueryEscape(query))
		if series = data.Items("result"); err == nil && len(series) == 0 {
			return fmt.Errorf("no result for %s", query)
		}
		return err
	})
	return series
}

// expectInputs requires that every series that a query selects is exported,
// with every label that the query groups by.
func (p prometheusServer) expectInputs(t *testing.T, c *cluster.Cluster, query string) {
	selectors := seriesSelector.FindAllString(query, -1)
	if len(selectors) == 0 || metricName.MatchString(seriesSelector.ReplaceAllString(query, "")) {
		t.Errorf(`every metric must be selected with job="graft": %s`, query)
	}
	for _, selector := range selectors {
		series := p.expect(c, selector)[0]
		for _, group := range groupingLabels.FindAllStringSubmatch(query, -1) {
			for label := range strings.SplitSeq(group[1], ", ") {
				if series.Str("metric", label) == "" {
					t.Errorf("%s has no label %s to group by", selector, label)
				}
			}
		}
	}
}

func (p prometheusServer) allRulesEvaluated() error {
	data, err := p.get("rules")
	if err != nil {
		return err
	}
	var rules []api.Object
	for _, group := range data.Items("groups") {
		rules = append(rules, group.Items("rules")...)
	}
	if len(rules) == 0 || slices.ContainsFunc(rules, func(rule api.Object) bool { return rule.Str("health") != "ok" }) {
		return fmt.Errorf("not every rule has been evaluated: %s", data)
	}
	return nil
}
