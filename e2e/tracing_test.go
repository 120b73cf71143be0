package e2e

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/internal/jsondoc"
)

const (
	tracingInstance = `{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: main}}`
	tracingInjected = `{spec: {template: {spec: {containers: [{name: app}, {name: jaeger-agent}]}}}}`
	tracingBare     = `{metadata: {labels: null}, spec: {template: {spec: {containers: [{name: app, env: null}]}}}}`
)

func tracingDeployment(name, inject string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment,
  metadata: {name: %s, annotations: {sidecar.jaegertracing.io/inject: %q}},
  spec: {selector: {matchLabels: {app: %[1]s}},
    template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`, name, inject)
}

func tracingAnnotation(inject string) string {
	return fmt.Sprintf(`{metadata: {annotations: {sidecar.jaegertracing.io/inject: %q}}}`, inject)
}

func tracingRecord(namespace string) string {
	return `{metadata: {annotations: {graft.dev/tracing: {$json: {instance: ` + namespace + `/main}}}}}`
}

func tracingImage(image string) string {
	return fmt.Sprintf(`{spec: {template: {spec: {containers: [{name: app}, {image: %q}]}}}}`, image)
}

// TestTracing runs its parts in order on one cluster, which at first has no Jaeger CRD.
func TestTracing(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: []string{"0*.yaml", "20-tracing.yaml"}, NoControllers: true})
	for _, part := range []struct {
		name string
		test func(*testing.T, *cluster.Cluster)
	}{
		{"the CRD comes late", tracingWithoutCRD},
		{"the manifest is sent again", tracingManifestAgain},
		{"no instance gets a workload refused", tracingNeverRefused},
		{"the default image", tracingDefaultImage},
		{"another webhook undoes the change", tracingUndone},
		{"a policy refuses the change", tracingRefused},
		{"tenants", tracingTenants},
		{"the CRD refuses the status", tracingStatusRefused},
		{"a Namespace of 500", tracingNamespaceFlip},
		// From here on, each part starts a replica, which ends with it.
		{"writes while Graft is down", tracingWhileDown},
		{"a restore while Graft is down", tracingRestoredWhileDown},
		{"the webhook is not called", tracingWithoutWebhook},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(t, c.For(t).NewNamespace()) })
	}
}

func tracingWithoutCRD(t *testing.T, c *cluster.Cluster) {
	reply, err := c.API.Create(tracingDeployment("web", "true"))
	if err != nil || !strings.Contains(fmt.Sprint(reply.Warnings), "no Jaeger instance") {
		t.Fatalf("got error %v and warnings %q", err, reply.Warnings)
	}
	c.Install("10-tracing-crds.yaml")
	c.Create(tracingInstance)
	c.Expect("deployment/web", tracingInjected)
}

func tracingManifestAgain(t *testing.T, c *cluster.Cluster) {
	c.Create(tracingInstance)
	file := c.WriteFile("tracing-web.yaml", []byte("---\n"+tracingDeployment("web", "true")))
	c.Kubectl("apply", "-f", file)
	c.Expect("deployment/web", tracingRecord(c.Namespace()))
	want := c.Get("deployment/web").Map("spec.template").String()
	// With a rival, only the record says which instance "true" means, and replace drops the record.
	c.Create(strings.Replace(tracingInstance, "main", "rival", 1))
	// kubectl diff fails if there is a difference.
	for _, command := range []string{"diff", "apply", "replace", "apply --server-side", "diff --server-side"} {
		c.Kubectl(append(strings.Fields(command), "-f", file)...)
		if got := c.Get("deployment/web").Map("spec.template").String(); got != want {
			t.Fatalf("after kubectl %s the template is\n%s\nwant\n%s", command, got, want)
		}
	}
}

func tracingDefaultImage(_ *testing.T, c *cluster.Cluster) {
	const marker = "configmap/graft-feature-tracing"
	system := c.In(cluster.SystemNamespace)
	c.Create(tracingInstance)
	c.Create(tracingDeployment("web", "true"))
	system.Patch(marker, `{data: {agentImage: "mirror.example/agent:1"}}`)
	c.Expect("deployment/web", tracingImage("mirror.example/agent:1"))
	system.Kubectl("apply", "-f", "deploy/20-tracing.yaml", "--selector", "graft.dev/feature")
	system.Expect(marker, `{data: {agentImage: "mirror.example/agent:1"}}`)
	system.Patch(marker, `{data: null}`)
	c.Expect("deployment/web", tracingImage("jaegertracing/jaeger-agent:1.62.0"))
}

// tracingUndone stands a webhook that puts the old object back in for a replica with an old cache.
func tracingUndone(t *testing.T, c *cluster.Cluster) {
	var undoing atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review api.Object
		_ = json.NewDecoder(r.Body).Decode(&review)
		response := api.Object{"uid": review.Str("request.uid"), "allowed": true}
		if undoing.Load() {
			response["patchType"] = "JSONPatch"
			response["patch"] = []byte(jsondoc.Encode([]api.Object{{"op": "replace", "path": "/spec", "value": review.Get("request.oldObject.spec")}}))
		}
		_ = json.NewEncoder(w).Encode(api.Object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	c.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: undo},
  webhooks: [{name: undo.example.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore, reinvocationPolicy: IfNeeded,
    clientConfig: {url: %q, caBundle: %s}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
    rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [UPDATE]}]}]}`,
		server.URL, jsondoc.Encode(ca), c.Namespace()))
	c.AwaitWebhookConfigurations()
	c.Create(tracingInstance)
	c.Create(tracingDeployment("web", "true"))
	c.Expect("deployment/web", tracingInjected)

	undoing.Store(true) // only now: the sidecar may have come by the loop, if the cache lacked the instance
	tally, start := c.Tally(), time.Now()
	c.Patch("jaeger/main", `{spec: {agent: {options: {log-level: debug}}}}`)
	c.Eventually(func() error {
		if events, err := c.API.List("event?fieldSelector=reason=SidecarNotApplied"); !strings.Contains(fmt.Sprint(events), "undid") {
			return fmt.Errorf("no Event reports the conflict: %v, %w", events, err)
		}
		return nil
	})
	time.Sleep(3 * time.Second)
	tracingExpectBackoff(t, tally, start)
	undoing.Store(false)
	c.Expect("deployment/web", `{spec: {template: {spec: {containers: {$has: [{args: {$has: [--log-level=debug]}}]}}}}}`)
}

func tracingWhileDown(t *testing.T, c *cluster.Cluster) {
	c.Create(tracingInstance)
	c.Create(tracingDeployment("leaving", "true"))
	c.Create(tracingDeployment("unrelated", ""))
	c.Expect("deployment/leaving", tracingInjected)
	c.Graft.Stop()
	c.Patch("deployment/leaving", tracingAnnotation("false"))
	c.Create(tracingDeployment("joining", "true"))
	c.Expect("deployment/leaving", tracingInjected)
	c.Expect("deployment/joining", tracingBare)

	tally := c.Tally()
	c.StartGraft()
	c.Expect("deployment/leaving", tracingBare)
	c.Expect("deployment/joining", tracingInjected)
	c.ExpectRest(time.Second)
	for _, r := range tally.Requests() {
		if unrelated := r.Name == "unrelated" || strings.HasPrefix(r.Name, "web-"); unrelated ||
			r.Verb == "patch" && r.Resource == "deployments" && r.Namespace != c.Namespace() {
			t.Errorf("needless at start-up: %s %s", r.Verb, r.URI)
		}
	}
}

func tracingNamespaceFlip(t *testing.T, c *cluster.Cluster) {
	const count = 500
	c.Create(tracingInstance)
	for i := range count {
		c.Create(tracingDeployment(fmt.Sprint("web-", i), ""))
	}
	for _, flip := range [][2]string{{"true", tracingInjected}, {"false", tracingBare}} {
		tally := c.Tally()
		c.Patch("namespace/"+c.Namespace(), tracingAnnotation(flip[0]))
		tracingAwaitWrites(c, tally, count)
		c.ExpectCount("deployment", count, flip[1])
		c.Patch("namespace/"+c.Namespace(), fmt.Sprintf(`{metadata: {labels: {flipped: %q}}}`, flip[0]))
		c.Patch("jaeger/main", fmt.Sprintf(`{spec: {ui: {options: {flipped: %q}}}}`, flip[0]))
		c.ExpectRest(2 * time.Second)
		got := tally.Writes()
		delete(got, "patch jaegers/status")
		if want := map[string]int{"patch deployments": count}; !maps.Equal(got, want) {
			t.Errorf("turning to %s wrote %v, want %v", flip[0], got, want)
		}
	}
}

// tracingAwaitWrites spares the server the listing of many Deployments over and over.
func tracingAwaitWrites(c *cluster.Cluster, tally cluster.Tally, count int) {
	c.Within(3*time.Minute, func() error {
		time.Sleep(time.Second)
		if got := tally.Writes()["patch deployments"]; got < count {
			return fmt.Errorf("%d of %d Deployments are patched", got, count)
		}
		return nil
	})
}

func tracingWithoutWebhook(_ *testing.T, c *cluster.Cluster) {
	c.StartGraft()
	c.Delete("mutatingwebhookconfiguration/graft-tracing")
	c.AwaitWebhookConfigurations()
	c.Create(tracingInstance)
	c.Create(tracingDeployment("web", "true"))
	c.Expect("deployment/web", tracingInjected)
	c.Patch("deployment/web", tracingAnnotation("false"))
	c.Expect("deployment/web", tracingBare)
}

func TestTracingTakeover(t *testing.T) {
	t.Parallel()
	const file = "testdata/takeover/jaeger-operator.yaml"
	c := cluster.Start(t, cluster.Options{Deploy: cluster.CRDsOnly, Replay: file, NoGraft: true})
	c.Install()
	c.StartGraft()
	replicaSets := map[string]int{}
	for _, left := range cluster.ReadObjects(t, file) {
		switch left.Str("kind") {
		case "ReplicaSet":
			replicaSets[left.Namespace()]++
		case "Deployment":
			in, ref := c.In(left.Namespace()), "deployment/"+left.Name()
			in.Expect(ref, tracingRecord(left.Namespace()))
			adopted := in.Get(ref)
			in.Expect(ref, fmt.Sprintf(`{status: {observedGeneration: %d}}`, adopted.Int("metadata.generation")))
			delete(adopted.Map("spec.template.metadata"), "creationTimestamp") // older servers add it, as null
			if got, want := adopted.Map("spec.template").String(), left.Map("spec.template").String(); got != want {
				t.Errorf("%s: the template is\n%s\nwant\n%s", ref, got, want)
			}
		}
	}
	c.ExpectRest(2 * time.Second)
	for namespace, count := range replicaSets {
		c.In(namespace).ExpectCount("replicaset", count, `{}`)
	}
}

// BenchmarkTracingStartUp reports the memory of a replica that starts among
// 2,000 unrelated Deployments and 100 MB of ConfigMaps.
func BenchmarkTracingStartUp(b *testing.B) {
	c := cluster.Start(b, cluster.Options{Deploy: cluster.Features("tracing"), NoControllers: true}).NewNamespace()
	const mebibyte = 1 << 20
	c.ExpectRest(time.Second)
	empty := c.Graft.Usage().RSS
	for i := range 2000 {
		c.Create(tracingDeployment(fmt.Sprint("web-", i), ""))
	}
	for i := range 200 {
		c.Create(api.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": api.Object{"name": fmt.Sprint("large-", i)},
			"data": api.Object{"file": strings.Repeat("x", 500_000)}})
	}
	c.Graft.Stop()
	for b.Loop() {
		tally := c.Tally()
		replica := c.StartGraft()
		c.Eventually(func() error {
			if len(replica.Metrics().Select("graft_tracing_workloads")) == 0 {
				return errors.New("the loop is not running")
			}
			return nil
		})
		c.ExpectRest(2 * time.Second)
		for _, r := range tally.Requests() {
			if r.Resource == "deployments" && r.Name != "" {
				b.Fatalf("needless at start-up: %s %s", r.Verb, r.URI)
			}
		}
		usage := replica.Usage()
		b.ReportMetric(float64(usage.RSS)/mebibyte, "MiB")
		b.ReportMetric(float64(usage.PeakRSS)/mebibyte, "peak-MiB")
		b.ReportMetric(float64(usage.RSS)/float64(empty), "x-empty")
		replica.Stop()
	}
}
