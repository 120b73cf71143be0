package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

const (
	withCollector    = `{spec: {initContainers: {$has: [{name: otc-container}]}}}`
	withoutCollector = `{spec: {initContainers: null}}`
)

func otelInstance(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: %s}, spec: {mode: sidecar,
config: {receivers: {otlp: {protocols: {grpc: {}}}}, exporters: {debug: {}}, service: {pipelines: {traces: {receivers: [otlp], exporters: [debug]}}}}, %s}}`, name, spec)
}

func otelPod(inject string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {generateName: web-, annotations: {sidecar.opentelemetry.io/inject: %q}},
spec: {containers: [{name: app, image: "app:1"}]}}`, inject)
}

func otelWorkload(kind, name, inject string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}},
template: {metadata: {labels: {app: %[2]s}, annotations: {sidecar.opentelemetry.io/inject: %q}}, spec: {containers: [{name: app, image: "app:1"}]}}}}`, kind, name, inject)
}

func withCollectorImage(image string) string {
	return fmt.Sprintf(`{spec: {initContainers: [{image: %q}]}}`, image)
}

func expectMatch(t *testing.T, obj api.Object, want string) {
	t.Helper()
	if err := cluster.Match(obj, want); err != nil {
		t.Error(err)
	}
}

func TestOtel(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Deploy: cluster.Features("otel", "tracing")})
	c.SetNode(cluster.Node{Name: "node"})
	for _, test := range []struct {
		name string
		run  func(*testing.T, *cluster.Cluster)
	}{
		{"pods are followed only by a leader with an instance", otelFollowsPodsOnDemand},
		{"the example", otelExample},
		{"a bare pod follows its instance at once", otelBarePods},
		{"a change is announced, counted and rolled out", otelChange},
		{"a refused restart is tried again", otelRefusedRestart},
		{"a tenant's instance serves only its namespace", otelTenants},
		{"a large instance is read once", otelLargeInstance},
		{"moving from the Jaeger agent", otelMoveFromJaeger},
		{"an outage", otelOutage},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, c.For(t).NewNamespace()) })
	}
}

func otelFollowsPodsOnDemand(t *testing.T, c *cluster.Cluster) {
	followsPods := func(r *cluster.Replica) bool {
		return len(r.Metrics().Select("graft_cache_synced", `resource="pods"`)) > 0
	}
	c.Eventually(func() error {
		if len(c.Graft.Metrics().Select("graft_otel_invalid_instances")) == 0 {
			return errors.New("the controller is not running")
		}
		return nil
	})
	c.Create(otelWorkload("Deployment", "web", "true"))
	c.Expect("event?fieldSelector=reason=CollectorNotInjected", `{involvedObject: {kind: ReplicaSet}, message: {$regex: "0 instances"}}`)
	if followsPods(c.Graft) {
		t.Error("the leader follows pods although there is no instance")
	}
	c.Create(otelInstance("main", ""))
	c.Eventually(metricReaches(c.Graft, 1, "graft_otel_pods", `state="missing"`))
	c.Expect("event?fieldSelector=reason=PodsMissingCollector", `{involvedObject: {name: main}}`)
	follower := c.StartGraft()
	defer follower.Stop()
	if !followsPods(c.Graft) || followsPods(follower) {
		t.Error("want the leader to follow pods, and no other replica")
	}
	c.Delete("opentelemetrycollector/main")
	c.Eventually(metricReaches(c.Graft, 1, "graft_otel_unserved_pods"))
}

func otelExample(_ *testing.T, c *cluster.Cluster) {
	c.Kubectl("apply", "--warnings-as-errors", "-f", "examples/otel/")
	c.ExpectCount("pod", 1, withCollector)
}

func otelBarePods(t *testing.T, c *cluster.Cluster) {
	for i := range 20 {
		name := fmt.Sprint("instance-", i)
		c.Create(otelInstance(name, "image: "+name))
		c.Patch("namespace/"+c.Namespace(), "{metadata: {annotations: {sidecar.opentelemetry.io/inject: "+name+"}}}")
		expectMatch(t, c.Admit(otelPod("")), withCollectorImage(name))
	}
}

func otelChange(t *testing.T, c *cluster.Cluster) {
	inNamespace := `namespace="` + c.Namespace() + `"`
	c.Create(otelInstance("main", "image: 'collector:1'"))
	c.Create(otelInstance("picky", "volumeMounts: [{name: absent, mountPath: /data}]"))
	bare := c.Create(otelPod("main"))
	kinds := []string{"Deployment", "StatefulSet", "DaemonSet"}
	for _, kind := range kinds {
		c.Create(otelWorkload(kind, strings.ToLower(kind), "main"))
	}
	c.Create(otelWorkload("Deployment", "unfit", "picky"))
	c.Eventually(metricReaches(c.Graft, 4, "graft_otel_pods", inNamespace, `state="updated"`))
	c.Expect("event?fieldSelector=reason=PodWarning", `{involvedObject: {name: picky}, message: {$regex: "no such volume"}}`)

	change := []string{"patch", "otelcol", "main", "--type=merge", "-p", `{"spec":{"image":"collector:2"}}`}
	_, warnings, err := c.TryKubectl("", append(change, "--dry-run=server")...)
	if err != nil || !strings.Contains(warnings, "4 pods keep the earlier collector until they are recreated") {
		t.Errorf("got the warnings %q and the error %v", warnings, err)
	}
	tally := c.Tally()
	c.Kubectl(change...)
	c.Eventually(metricReaches(c.Graft, 4, "graft_otel_pods", inNamespace, `state="outdated"`))
	c.Expect("event?fieldSelector=reason=PodsOutdated", `{involvedObject: {name: main}, message: {$regex: "^4 pods"}}`)
	for want, args := range map[string][]string{"is outdated": {"explain", "pod/" + bare.Name()}, bare.Name(): {"status", "otelcol/main"}} {
		if out, errs, _ := c.TryGraft(append(args, "-n", c.Namespace())...); !strings.Contains(out, want) {
			t.Errorf("graft %s does not say %q:\n%s%s", args, want, out, errs)
		}
	}
	c.Expect("pod?labelSelector=app=deployment", withCollectorImage("collector:1"))

	c.Kubectl("annotate", "otelcol", "main", "picky", "graft.dev/rollout=Restart")
	for _, kind := range kinds {
		c.ExpectCount("pod?labelSelector=app="+strings.ToLower(kind), 1, withCollectorImage("collector:2"))
	}
	c.Eventually(metricReaches(c.Graft, 1, "graft_otel_pods", inNamespace, `state="outdated"`))
	c.Expect("pod/"+bare.Name(), withCollectorImage("collector:1"))

	// Without their instance, running pods stay as they are.
	c.Delete("opentelemetrycollector/main")
	c.ExpectRest(2 * time.Second)
	c.Expect("deployment/unfit", "{metadata: {generation: 1}}")
	for _, kind := range kinds {
		if write := "patch " + strings.ToLower(kind) + "s"; tally.Writes()[write] != 1 {
			t.Errorf("got the writes %v, want one %s", tally.Writes(), write)
		}
	}
}

func otelRefusedRestart(_ *testing.T, c *cluster.Cluster) {
	c.Create(otelWorkload("Deployment", "web", "true"))
	c.ExpectCount("pod", 1, withoutCollector)
	thaw := freezeDeployments(c)
	c.Create(otelInstance("main", ""))
	c.Kubectl("annotate", "otelcol", "main", "graft.dev/rollout=Restart")
	c.Expect("event?fieldSelector=reason=RestartFailed", `{message: {$regex: holidays}}`)
	thaw()
	c.ExpectCount("pod", 1, withCollector)
}

func otelTenants(t *testing.T, c *cluster.Cluster) {
	const restricted, newImage = `{metadata: {annotations: {graft.dev/scope: Namespace}}}`, `{spec: {image: "tenant:1"}}`
	expect := func(refusal string) func(api.Reply, error) {
		return func(_ api.Reply, err error) {
			t.Helper()
			if refusal != "" {
				err = tracingRefusal(err, refusal)
			}
			if err != nil {
				t.Error(err)
			}
		}
	}
	reader, tenant, other := tracingUser(t, c, "get"), tracingUser(t, c, "patch"), c.NewNamespace()
	expect("patch deployments in this namespace")(reader.Create(otelInstance("own", "")))
	expect("")(reader.Create(strings.Replace(otelInstance("gateway", ""), "mode: sidecar,", "", 1)))

	expect("")(tenant.Create(otelInstance("own", "")))
	c.Expect("opentelemetrycollector/own", restricted)
	expectMatch(t, c.Admit(otelPod("own")), withCollector)
	expectMatch(t, other.Admit(otelPod(c.Namespace()+"/own")), withoutCollector)

	// An administrator's instance stays shared while another namespace uses it.
	c.Create(otelInstance("shared", ""))
	pod := other.Create(otelPod(c.Namespace() + "/shared"))
	expectMatch(t, pod, withCollector)
	expect("in all namespaces")(tenant.Patch("opentelemetrycollector/shared", newImage))
	expect("in all namespaces")(tenant.Patch("opentelemetrycollector/shared", `{metadata: {annotations: {graft.dev/rollout: Restart}}}`))
	expect("")(reader.Patch("opentelemetrycollector/shared", `{metadata: {labels: {team: shop}}}`))
	other.Delete("pod/" + pod.Name())
	other.ExpectGone("pod/" + pod.Name())
	expect("")(tenant.Patch("opentelemetrycollector/shared", newImage))
	c.Expect("opentelemetrycollector/shared", restricted)
}

func otelLargeInstance(t *testing.T, c *cluster.Cluster) {
	value := strings.Repeat("x", 100_000)
	c.Create(otelInstance("large", "env: [{name: LARGE, value: "+value+"}]"))
	tally := c.Tally()
	for range 3 {
		if got := c.Admit(otelPod("large")).Named("spec.initContainers", "otc-container").Named("env", "LARGE").Str("value"); got != value {
			t.Errorf("the variable has %d bytes, want %d", len(got), len(value))
		}
	}
	c.Eventually(func() error {
		reads := 0
		for _, r := range tally.Requests() {
			if r.Verb == "get" && r.Resource == "opentelemetrycollectors" {
				reads++
			}
		}
		if reads != 1 {
			return fmt.Errorf("the instance was read %d times, want once", reads)
		}
		return nil
	})
}

// otelMoveFromJaeger follows the steps in docs/tracing.md.
func otelMoveFromJaeger(t *testing.T, c *cluster.Cluster) {
	const withAgent = `{spec: {initContainers: null, containers: [{name: app}, {name: jaeger-agent}]}}`
	const variables = `env: [{name: JAEGER_SERVICE_NAME, value: %s.%s}, {name: JAEGER_PROPAGATION, value: "jaeger,b3,w3c"}]`
	c.Create(tracingInstance)
	c.Kubectl("annotate", "namespace", c.Namespace(), "sidecar.jaegertracing.io/inject=true")
	manifests := map[string]string{
		"web": otelWorkload("Deployment", "web", ""),
		"db":  strings.Replace(otelWorkload("StatefulSet", "db", ""), "{name: db}", `{name: db, annotations: {sidecar.jaegertracing.io/inject: "true"}}`, 1),
	}
	for name, manifest := range manifests {
		c.Apply(manifest)
		c.ExpectCount("pod?labelSelector=app="+name, 1, withAgent)
	}
	c.Expect("statefulset/db", "{status: {readyReplicas: 1}}")
	templates := func() int { return len(c.List("replicaset")) + len(c.List("controllerrevision")) }
	before := templates()
	var mu sync.Mutex
	var wrong []string
	stop := c.Watch("pod", func(e api.Event) {
		if (cluster.Match(e.Object, withAgent) == nil) == (cluster.Match(e.Object, `{spec: {initContainers: [{name: otc-container}], containers: [{name: app}]}}`) == nil) {
			mu.Lock()
			defer mu.Unlock()
			wrong = append(wrong, e.Object.Name())
		}
	})

	c.Kubectl("apply", "-f", "examples/otel/1-collector.yaml")
	c.Kubectl("annotate", "otelcol", "main", "graft.dev/rollout=Restart") // which must not roll anything a second time
	for name, manifest := range manifests {
		c.Apply(strings.Replace(manifest, "{name: app, ", "{name: app, "+fmt.Sprintf(variables, name, c.Namespace())+", ", 1))
	}
	c.Kubectl("annotate", "namespace", c.Namespace(), "sidecar.opentelemetry.io/inject=true")
	c.Kubectl("scale", "deployment/web", "--replicas=2")
	c.ExpectCount("pod", 3, withAgent)
	c.Kubectl("annotate", "--overwrite", "statefulset/db", "sidecar.jaegertracing.io/inject=false")
	c.ExpectCount("pod?labelSelector=app=db", 1, withCollector)
	c.Kubectl("annotate", "--overwrite", "namespace", c.Namespace(), "sidecar.jaegertracing.io/inject=false")
	c.ExpectCount("pod", 3, `{spec: {containers: [{env: [{name: JAEGER_SERVICE_NAME}, {name: JAEGER_PROPAGATION}]}],
initContainers: [{ports: {$has: [{containerPort: 6831, protocol: UDP}, {containerPort: 6832, protocol: UDP}]}}]}}`)
	c.Eventually(metricReaches(c.Graft, 3, "graft_otel_pods", `namespace="`+c.Namespace()+`"`, `state="updated"`))

	stop()
	mu.Lock()
	defer mu.Unlock()
	if rolls := templates() - before; rolls != len(manifests) || len(wrong) > 0 {
		t.Errorf("%d workloads rolled %d times, and these pods had both sidecars or neither: %s", len(manifests), rolls, wrong)
	}
}

// otelOutage goes last, because it ends Graft.
func otelOutage(t *testing.T, c *cluster.Cluster) {
	annotated, plain := c.NewNamespace(), c.NewNamespace()
	shared := c.Namespace() + "/main"
	c.Create(otelInstance("main", ""))
	c.Patch("opentelemetrycollector/main", "{metadata: {finalizers: [opentelemetrycollector.opentelemetry.io/finalizer]}}")
	c.Patch("namespace/"+annotated.Namespace(), "{metadata: {annotations: {sidecar.opentelemetry.io/inject: "+shared+"}}}")
	expectGuarded(c, annotated.Namespace())
	c.Graft.Kill()
	c.AwaitWebhookConfigurations()

	const own = `{name: otc-container, image: "own:1"}`
	for _, test := range []struct {
		in      *cluster.Cluster
		object  string
		refused bool
	}{
		{c, otelPod("True"), true},
		{c, otelPod("main"), true},
		{plain, otelPod(shared), true},
		{annotated, otelPod(""), true},
		{annotated, podOfApp("web"), true},
		{annotated, otelPod("true"), true},
		{c, otelInstance("second", ""), true},

		{c, podOfApp("web"), false},
		{c, otelPod("absent"), false},
		{c, strings.Replace(otelPod("true"), "containers: [", "containers: ["+own+", ", 1), false},
		{c, strings.Replace(otelPod("true"), "containers: [", "initContainers: ["+own+"], containers: [", 1), false},
		{plain, otelPod("true"), false},
		{plain, otelPod("main"), false},
		{annotated, otelPod("false"), false},
		{c, strings.Replace(otelInstance("gateway", "priorityClassName: high"), "mode: sidecar,", "", 1), false},
	} {
		_, err := test.in.API.Admit(test.object)
		if unreachable := api.Code(err) == http.StatusInternalServerError; unreachable != test.refused || !unreachable && err != nil {
			t.Errorf("%s in %s: got %v", test.object, test.in.Namespace(), err)
		}
	}
	c.Patch("opentelemetrycollector/main", "{metadata: {finalizers: null}}")
	c.Delete("opentelemetrycollector/main")
}
