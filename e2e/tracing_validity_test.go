package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// A tracingContent is what an instance gives the agent, and more fields of the pod's spec and app.
type tracingContent struct{ resources, security, mounts, volumes, pod, app string }

// tracingContents holds content on both sides of each rule that relates the agent to
// the rest of its pod. The rules for the agent alone are in podspec's pod-rules.yaml.
func tracingContents() []tracingContent {
	const hostProcess = "securityContext: {windowsOptions: {hostProcess: true}}"
	return []tracingContent{
		{volumes: "{name: v, emptyDir: {}}", mounts: "{name: v, mountPath: /v}"},
		{volumes: "{name: v, emptyDir: {sizeLimit: -1}}"},
		{mounts: "{name: v, mountPath: /v}"},
		{security: "procMount: Unmasked"},
		{security: "procMount: Unmasked", pod: "hostUsers: false"},
		{security: "runAsNonRoot: true", pod: "os: {name: windows}"},
		{security: "runAsUser: 1", pod: "os: {name: windows}"},
		{security: "windowsOptions: {runAsUserName: a}", pod: "os: {name: linux}"},
		{pod: "hostNetwork: true, " + hostProcess},
		{pod: "hostNetwork: true", app: hostProcess},
		{pod: "hostNetwork: true", app: "ports: [{containerPort: 80}]"},
		{resources: "limits: {cpu: 2}", pod: "resources: {limits: {cpu: 1}}"},
		{resources: "requests: {cpu: 600m}", pod: "resources: {requests: {cpu: 1}}", app: "resources: {requests: {cpu: 400m}}"},
		{resources: "requests: {cpu: 601m}", pod: "resources: {requests: {cpu: 1}}", app: "resources: {requests: {cpu: 400m}}"},
	}
}

func (v tracingContent) deployment(inject, containers, volumes string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {sidecar.jaegertracing.io/inject: %q}},
  spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
    spec: {containers: [{name: app, image: a, %s}, %s], volumes: [%s], %s}}}}`, inject, v.app, containers, volumes, v.pod)
}

// tracingNeverRefused takes the API server as the judge: a workload is always admitted,
// and has the sidecar exactly if the same content, written by hand, would be.
func tracingNeverRefused(t *testing.T, c *cluster.Cluster) {
	for i, v := range tracingContents() {
		name := fmt.Sprint("instance-", i)
		shared := fmt.Sprintf("resources: {%s}, volumeMounts: [%s]", v.resources, v.mounts)
		c.Create(fmt.Sprintf(`{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: %s},
  spec: {agent: {%s, sidecarSecurityContext: {%s}, volumes: [%s]}}}`, name, shared, v.security, v.volumes))
		_, refusal := c.API.Admit(v.deployment("false", fmt.Sprintf("{name: agent, image: a, %s, securityContext: {%s}}", shared, v.security), v.volumes))
		if refusal != nil && api.Code(refusal) != http.StatusUnprocessableEntity {
			t.Fatalf("%+v: %v", v, refusal)
		}
		var reply api.Reply
		var err error
		c.Eventually(func() error {
			if reply, err = c.API.Admit(v.deployment(name, "", "")); strings.Contains(reply.Warnings, "no Jaeger instance") {
				return errors.New("the instance has not reached Graft")
			}
			return nil
		})
		injected := reply.Object.Named("spec.template.spec.containers", "jaeger-agent") != nil
		if err != nil || injected != (refusal == nil) || !injected && reply.Warnings == "" {
			t.Errorf("%+v: injected %v, error %v, warnings %q; by hand: %v", v, injected, err, reply.Warnings, refusal)
		}
	}
}
