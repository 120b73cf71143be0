package daemonset

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path"
	"runtime"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/kube"
)

// A largeCluster is an API server in memory, with a pod of every DaemonSet on every node.
type largeCluster struct {
	nodes, daemonSets int
	podHash           string
	// rolling makes the strategy AdvancedRollingUpdate. One more node, which has no pods, then uses up the budget.
	rolling bool
	// objects holds each resource's JSON, in which OWNER, NODE and SERIAL stand for numbers.
	objects    map[string]string
	nodeEvents chan string
}

// largeNode has the 5 KB of a real one, most of it the list of images.
var largeNode = `{"apiVersion":"v1","kind":"Node","metadata":{"name":"ip-10-0-NODE.eu-west-1.internal","resourceVersion":"SERIAL",
	"labels":{"kubernetes.io/hostname":"ip-10-0-NODE","kubernetes.io/os":"linux","kubernetes.io/arch":"amd64","rack":"a",
	"node.kubernetes.io/instance-type":"m5.large","topology.kubernetes.io/region":"eu-west-1","topology.kubernetes.io/zone":"eu-west-1a"}},
	"status":{"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":"2020-01-01T00:00:00Z"}],"images":[` +
	strings.Repeat(`{"names":["example.com/app@sha256:`+strings.Repeat("0", 64)+`","example.com/app:1.0.0"],"sizeBytes":100000000},`, 30) + `{}]}}`

// follow returns a controller whose stores have listed the cluster, and watch it.
func (l largeCluster) follow(b *testing.B) *controller {
	b.Helper()
	generation := map[string]string{"old": "1", "new": "2"}[l.podHash]
	numbered := strings.NewReplacer("uid: ds", "uid: 00000000-0000-0000-0000-000000000OWNER", "name: agent", "name: agent-OWNER",
		"uid: pod-x", "uid: 00000000-0000-0000-0000-000SERIAL", "nodeName: x", "nodeName: ip-10-0-NODE.eu-west-1.internal",
		`"7"`, "SERIAL", "labels: {", "labels: {pod-template-generation: '"+generation+"', ",
		"spec: {containers", "spec: {nodeSelector: {kubernetes.io/os: linux}, containers")
	annotations := strategyAnnotation + ": Auto, " + budgetAnnotation + ": '1'"
	pod := strings.Replace(podYAML("x", l.podHash), "name: agent-x", "name: agent-SERIAL", 1)
	if !l.rolling {
		annotations = strategyAnnotation + ": OTA"
		pod = strings.Replace(pod, "conditions: [", fmt.Sprintf("conditions: [{type: %s, status: %q, message: %q}, ",
			needUpgradeCondition, map[string]string{"old": "True", "new": "False"}[l.podHash], revisionMessage("new")), 1)
	}
	l.objects = map[string]string{"nodes": largeNode}
	for resource, text := range map[string]string{
		"daemonsets": daemonSetYAML(annotations + ", " + generationAnnotation + ": '2'"), "controllerrevisions": revisionYAML, "pods": pod,
	} {
		l.objects[resource] = string(parse(b, numbered.Replace(text)).Raw())
	}
	log := slog.New(slog.DiscardHandler)
	client := kube.NewClient("http://cluster", func(func(*http.Transport)) *http.Client { return &http.Client{Transport: l} })
	f := New(feature.Env{Stores: kube.NewCache(client, log).NewStoreGroup(), Client: client, Log: log, Metrics: prometheus.NewRegistry()})
	for _, stores := range []*kube.StoreGroup{f.env.Stores, f.leaderStores} {
		b.Cleanup(stores.Start())
		if err := stores.AwaitSync(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
	if f.pods.Len() != l.nodes*l.daemonSets {
		b.Fatalf("the store has %d pods", f.pods.Len())
	}
	return newController(f)
}

func numberedObject(text string, owner, node, serial int) string {
	return strings.NewReplacer("OWNER", fmt.Sprintf("%03d", owner), "NODE", fmt.Sprint(node), "SERIAL", fmt.Sprint(100_000_000+serial)).Replace(text)
}

func (l largeCluster) RoundTrip(req *http.Request) (*http.Response, error) {
	body, out := io.Pipe()
	go func() {
		defer out.Close()
		resource := path.Base(req.URL.Path)
		if !req.URL.Query().Has("watch") {
			l.list(out, resource)
			return
		}
		events := map[string]chan string{"nodes": l.nodeEvents}[resource]
		for {
			select {
			case event := <-events:
				_, _ = io.WriteString(out, event)
			case <-req.Context().Done():
				return
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func (l largeCluster) list(out io.Writer, resource string) {
	count := map[string]int{"nodes": l.nodes, "daemonsets": l.daemonSets, "controllerrevisions": l.daemonSets, "pods": l.nodes * l.daemonSets}[resource]
	fmt.Fprint(out, `{"metadata":{"resourceVersion":"1"},"items":[`)
	for i := range count {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprint(out, numberedObject(l.objects[resource], i*l.daemonSets/count, i%l.nodes, i))
	}
	if resource == "nodes" && l.rolling {
		fmt.Fprint(out, ",", numberedObject(largeNode, 0, l.nodes, count))
	}
	fmt.Fprint(out, "]}")
}

// BenchmarkNodeChange shows the CPU for one watch event of a node, from reading it to the end of
// every sync that it queues. It leaves out the writes of Events.
func BenchmarkNodeChange(b *testing.B) {
	for _, change := range []struct {
		name, from, to, podHash string
		rolling                 bool
	}{
		{"heartbeat", "00:00:00Z", "00:05:00Z", "new", false},
		{"label", `"rack":"a"`, `"rack":"b"`, "new", false},
		{"offline", `"True"`, `"Unknown"`, "new", false},
		{"offline_in_a_rolling_update", `"True"`, `"Unknown"`, "old", true},
		{"offline_in_an_OTA_update", `"True"`, `"Unknown"`, "old", false},
	} {
		for _, size := range []largeCluster{{nodes: 100, daemonSets: 10}, {nodes: 1000, daemonSets: 100}} {
			b.Run(fmt.Sprintf("%s/nodes=%d,daemonsets=%d", change.name, size.nodes, size.daemonSets), func(b *testing.B) {
				size.podHash, size.rolling, size.nodeEvents = change.podHash, change.rolling, make(chan string)
				c, affected := size.follow(b), make(chan []kube.Key)
				c.nodes.Notify(b.Context(), func(change kube.Change[*node]) {
					if !change.Listed {
						keys := c.affectedBy(change)
						for _, key := range keys {
							c.enqueue(key, change.New.name)
						}
						affected <- keys
					}
				})
				// Every node changes in turn, and then changes back.
				var events []string
				for _, text := range []string{strings.Replace(largeNode, change.from, change.to, 1), largeNode} {
					for n := range size.nodes {
						events = append(events, `{"type":"MODIFIED","object":`+numberedObject(text, 0, n, size.nodes+len(events))+"}\n")
					}
				}
				sent, syncs := 0, 0
				sync := func(key kube.Key) {
					if err := c.sync(b.Context(), key); err != nil {
						b.Fatal(err)
					}
				}
				for _, ds := range c.daemonSets.List() {
					sync(ds.Key())
				}
				b.ReportAllocs()
				for b.Loop() {
					size.nodeEvents <- events[sent%len(events)]
					sent++
					for _, key := range <-affected {
						sync(key)
						syncs++
					}
				}
				b.ReportMetric(float64(syncs)/float64(sent), "syncs/op")
			})
		}
	}
}

// BenchmarkHeap shows what the leader keeps for each node, and for each of 150,000 pods.
func BenchmarkHeap(b *testing.B) {
	const nodes, daemonSets = 5000, 30
	empty := liveHeap()
	withoutPods := largeCluster{nodes: nodes}.follow(b)
	forNodes := liveHeap() - empty
	withPods := largeCluster{nodes: nodes, daemonSets: daemonSets, podHash: "old"}.follow(b)
	b.ReportMetric(forNodes/nodes, "B/node")
	b.ReportMetric((liveHeap()-empty-2*forNodes)/(nodes*daemonSets), "B/pod")
	runtime.KeepAlive([]*controller{withoutPods, withPods})
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two rounds to empty
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
