//go:build node

package node

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/tools"
	"github.com/graft/graft/internal/release/image"
)

const (
	collectorImage = "localhost/collector:1"
	// collectorArchive is not named *.image.tar, so only the test that needs it imports it.
	collectorArchive = "collector.tar"
)

func writeCollectorImage(work string) error {
	path, err := tools.Collector()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	if err := (image.Image{
		Tags: []string{collectorImage}, Architecture: runtime.GOARCH,
		Config: image.Config{Entrypoint: []string{"/collector"}},
		Files:  []image.File{{Name: "collector", Mode: 0o755, Content: binary}},
	}).Write(&archive); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(work, collectorArchive), archive.Bytes(), 0o644)
}

// sendsSpan returns a pod template whose app sends one span to localhost, with no retry, and then runs a command.
func sendsSpan(name, then string) string {
	span := fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"%032d","spanId":"%016d","name":%q}]}]}]}`, 1, 1, name)
	command := fmt.Sprintf(`busybox wget -q -O- --header Content-Type:application/json --post-data '%s' http://127.0.0.1:4318/v1/traces && %s`, span, then)
	return fmt.Sprintf(`metadata: {labels: {app: %s}, annotations: {sidecar.opentelemetry.io/inject: main}},
spec: {containers: [{name: app, image: %q, command: [sh, -c, %q]}]`, name, baseImage, command)
}

// jaegerBatch is a call of Agent.emitBatch in Thrift's compact encoding, as a Jaeger client sends it.
const jaegerBatch = "\x82\x81\x00\x09emitBatch\x1c" +
	"\x1c\x18\x06legacy\x00" + // the process
	"\x19\x1c\x16\x02\x16\x00\x16\x02\x16\x00\x18\x0bfrom-jaeger\x25\x02\x16\x02\x16\x02\x00" + // a list of one span
	"\x00\x00"

// The manual's example sends its spans to a second collector, which prints them.
func TestARealCollectorCarriesSpans(t *testing.T) {
	c := startNode(t)
	ctr(t, "images", "import", filepath.Join(os.Getenv(workVariable), collectorArchive))
	c.Kubectl("apply", "-f", "deploy/")
	c.In(cluster.SystemNamespace).Patch("configmap/graft-feature-otel", fmt.Sprintf("{data: {collectorImage: %q}}", collectorImage))
	awaitGraft(t, c, cluster.SystemNamespace)
	c.AwaitCRDs()
	c = c.NewNamespace()

	c.Create(`{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: printer}, spec: {mode: sidecar, config: {
receivers: {otlp: {protocols: {grpc: {}}}}, exporters: {debug: {verbosity: detailed}},
service: {pipelines: {traces: {receivers: [otlp], exporters: [debug]}}}}}}`)
	c.Create(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: backend, annotations: {sidecar.opentelemetry.io/inject: printer}},
spec: {containers: [{name: app, image: %q}]}}`, baseImage))
	c.Kubectl("wait", "pod/backend", "--for=condition=Ready", "--timeout=3m")
	printed := func(texts ...string) error {
		log := c.Kubectl("logs", "backend", "-c", "otc-container")
		for _, text := range texts {
			if !strings.Contains(log, text) {
				return fmt.Errorf("the back end has not printed %q:\n%s", text, log)
			}
		}
		return nil
	}
	c.Within(time.Minute, func() error { return printed("Everything is ready") })

	c.Kubectl("apply", "-f", "examples/otel/1-collector.yaml")
	c.Patch("opentelemetrycollector/main", fmt.Sprintf(`[
{op: replace, path: /spec/config/exporters/otlp_grpc/endpoint, value: "%s:4317"},
{op: add, path: /spec/config/processors/resource/attributes/-, value: {action: insert, key: all, value: "${env:OTEL_RESOURCE_ATTRIBUTES}"}}]`,
		c.Get("pod/backend").Str("status.podIP")))

	deployment := c.Create(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: from-web}},
template: {` + sendsSpan("from-web", "exec sleep infinity") + `}}}}`)
	c.Create(`{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {backoffLimit: 0,
template: {` + sendsSpan("from-job", "true") + `, restartPolicy: Never}}}}`)
	c.Kubectl("rollout", "status", "deployment/web", "--timeout=3m")
	pod := c.ExpectCount("pod?labelSelector=app=from-web", 1, `{status: {containerStatuses: [{restartCount: 0}]}}`)[0]
	replicaSet := pod.Items("metadata.ownerReferences")[0]
	c.Within(time.Minute, func() error {
		return printed("from-web", "k8s.namespace.name: Str("+c.Namespace()+")", "k8s.node.name: Str(real)",
			"k8s.pod.name: Str("+pod.Name()+")", "k8s.pod.uid: Str("+pod.UID()+")",
			fmt.Sprintf("all: Str(k8s.deployment.name=web,k8s.deployment.uid=%s,k8s.namespace.name=%s,k8s.node.name=real,"+
				"k8s.pod.name=%s,k8s.pod.uid=%s,k8s.replicaset.name=%s,k8s.replicaset.uid=%s)",
				deployment.UID(), c.Namespace(), pod.Name(), pod.UID(), replicaSet.Str("name"), replicaSet.Str("uid")))
	})

	c.Kubectl("wait", "job/once", "--for=condition=Complete", "--timeout=3m")
	c.Within(time.Minute, func() error { return printed("from-job") })

	agentPort, err := net.Dial("udp", pod.Str("status.podIP")+":6831")
	if err != nil {
		t.Fatal(err)
	}
	defer agentPort.Close()
	c.Within(time.Minute, func() error {
		if _, err := agentPort.Write([]byte(jaegerBatch)); err != nil {
			return err
		}
		return printed("from-jaeger", "service.name: Str(legacy)")
	})
}
