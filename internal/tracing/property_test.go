package tracing

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/podspec"
)

// A generator draws from small sets of names, so that the user's entries often collide with ours.
type generator struct {
	*rand.Rand
	t *testing.T
}

func (g generator) one(options ...string) string { return options[g.IntN(len(options))] }

// some returns a random subset in random order, with each "?" drawn from values.
func (g generator) some(options []string, values ...string) string {
	var chosen []string
	for _, i := range g.Perm(len(options))[:g.IntN(len(options)+1)] {
		chosen = append(chosen, strings.ReplaceAll(options[i], "?", g.one(values...)))
	}
	return strings.Join(chosen, ", ")
}

// optional leaves out an empty list or map, as the API server does.
func optional(key, open, content, end string) string {
	if content == "" {
		return ""
	}
	return key + ": " + open + content + end + ", "
}

func (g generator) volumes() string {
	return optional("volumes", "[", g.some([]string{"{name: a, ?}", "{name: b, ?}", "{name: c, ?}"},
		"emptyDir: {}", "configMap: {name: x}", "configMap: {name: x, defaultMode: 420}", "secret: {secretName: x, defaultMode: 256}"), "]")
}

func (g generator) pullSecrets() string {
	return optional("imagePullSecrets", "[", g.some([]string{"{name: a}", "{name: b}", "{name: c}"}, ""), "]")
}

func (g generator) container(name string) string {
	return "{" + optional("env", "[", g.some([]string{"{name: OTHER, ?}", "{name: JAEGER_SERVICE_NAME, ?}", "{name: JAEGER_PROPAGATION, ?}"},
		"value: web.shop", `value: "jaeger,b3,w3c"`, `value: "~/\"<"`, "valueFrom: {fieldRef: {fieldPath: x}}"), "]") +
		optional("envFrom", "[", g.some([]string{"{configMapRef: {name: names}, prefix: ?}"}, "JAEGER_", "X"), "]") +
		optional("ports", "[", g.some([]string{"{containerPort: ?}"}, "80", "14271", "5778"), "]") +
		"fieldFromTheFuture: {a: [1]}, name: " + name + "}"
}

func (g generator) workload() object {
	var containers []string
	for i := range 1 + g.IntN(3) {
		containers = append(containers, g.container(fmt.Sprint("app", i)))
	}
	return fromYAML(g.t, "{kind: Deployment, metadata: {"+
		optional("labels", "{", g.some([]string{"team: a", "app: web"}, ""), "}")+
		optional("annotations", "{", g.some([]string{"prometheus.io/scrape: ?", "prometheus.io/port: ?", "a/b: ?"}, `"true"`, `"14271"`, `""`), "}")+
		g.one("name", "generateName")+": web, namespace: shop}, spec: {template: {metadata: {"+
		optional("labels", "{", g.some([]string{"app: ?", "app.kubernetes.io/name: ?", "tier: ?"}, "web", "api"), "}")+"}, spec: {"+
		g.volumes()+g.pullSecrets()+optional("initContainers", "[", g.one("", g.container("init")), "]")+
		"hostNetwork: "+g.one("false", "false", "false", "true")+", containers: ["+strings.Join(containers, ", ")+"]}}}}")
}

func (g generator) cluster() cluster {
	c := clusterOf(jaeger(g.t, g.one("shop/main", "shop/other", "far/away.x"), "{agent: {"+g.volumes()+g.pullSecrets()+
		optional("volumeMounts", "[", g.one("", "", "{name: a, mountPath: /a}"), "]")+
		optional("options", "{", g.some([]string{"admin.http.host-port: ?", "reporter: {grpc: {tls: {ca: ?}}}", "agent.tags: ?"}, `":80"`, "[a, b]", "1000000"), "}")+
		"resources: {limits: {cpu: "+g.one("1", "0.0001", "100m")+"}}, image: "+g.one(`""`, "agent", `"agent:2"`)+"}}"))
	c.namespace = "true"
	c.configMapKeys = func(string) ([]string, bool) { return []string{"SERVICE_NAME"}, true }
	return c
}

// stored fills in the server's defaults on what injection added.
func (o object) stored(t tester) object {
	t.Helper()
	w := o.workload(t)
	doc := jsondoc.Edit(o.value())
	if i := o.pod("containers").IndexOf("name", agentName); i >= 0 {
		doc.Set(podPath("containers", fmt.Sprint(i)), jsondoc.Encode(defaultedContainer(*w.agent(), false)))
	}
	added, _ := parseRecord(w.Metadata.Annotations[recordKey])
	for _, v := range added.Volumes {
		doc.Set(podPath("volumes", fmt.Sprint(o.pod("volumes").IndexOf("name", v.Name))), jsondoc.Encode(podspec.DefaultedVolume(v)))
	}
	return object(doc.Raw())
}

// Each admit also checks that injecting a second time changes nothing.
func TestInjectThenRemoveRestoresTheOriginal(t *testing.T) {
	const seeds = 200
	injections := 0
	for seed := range uint64(seeds) {
		g := generator{rand.New(rand.NewPCG(seed, 0)), t}
		original := g.workload()
		o, c := original, g.cluster()
		for range 1 + g.IntN(3) {
			c = g.cluster()
			o, _ = c.admit(t, o, o)
			o = o.stored(t)
			again, _ := c.admit(t, o, o)
			wantSame(t, again, o)
			replaced, _ := c.admit(t, original, o)
			wantSame(t, replaced.stored(t), o)
		}
		if o.workload(t).agent() != nil {
			injections++
		}
		c.namespace = g.one("false", "")
		removed, _ := c.admit(t, o, o)
		wantSame(t, removed, original)
		if t.Failed() {
			t.Fatalf("seed %d: %s", seed, original)
		}
	}
	if injections < seeds/2 {
		t.Errorf("only %d of %d workloads got a sidecar", injections, seeds)
	}
}
