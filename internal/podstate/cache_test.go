package podstate

import (
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

func TestTheCacheKeepsLittleOfALargeObject(t *testing.T) {
	const copies, limit = 20, 8 << 10
	long := strings.Repeat("x", 200<<10)
	many := make([]string, 1000)
	for i := range many {
		many[i] = fmt.Sprintf("db-%d: {nodeName: a}", i)
	}
	backup, _ := encodeBackup("other", map[string]record{"db-0": {NodeName: long}})
	for name, text := range map[string]string{
		"a pod's annotation":  podYAML("db-0", "annotations: {a: "+long+"}", "", ""),
		"a pod's owner":       strings.Replace(podYAML("db-0", "", "", ""), "uid: sts", "uid: "+long, 1),
		"a selector":          setYAML("", "template: {spec: {nodeSelector: {a: "+long+"}}}"),
		"generating keys":     setYAML(strings.Replace(generatesZone, "zone", long, 1), ""),
		"a switch":            setYAML(strings.Replace(generatesZone, "true", long, 1), ""),
		"a record":            stateYAML("db", "", needsZone, "podStates: {db-0: {nodeName: "+long+"}}"),
		"many records":        stateYAML("db", "", needsZone, "podStates: {"+strings.Join(many, ",")+"}"),
		"a condition":         stateYAML("db", "", needsZone, "workloadUID: "+long+", conditions: [{type: Ready, reason: "+long+"}]"),
		"a target":            strings.Replace(stateYAML("db", "", needsZone, ""), "StatefulSet", long, 1),
		"a compressed backup": stateYAML("db", "annotations: {"+backupAnnotation+": '"+backup+"'}", needsZone, ""),
	} {
		log := slog.New(slog.DiscardHandler)
		stores := kube.NewCache(nil, log).NewStoreGroup()
		f := New(feature.Env{Stores: stores, Log: log, Metrics: prometheus.NewRegistry()})
		obj := parse(t, text).Raw()
		before := liveHeap()
		for i := range copies {
			doc := jsondoc.Edit(obj.Value().Clone())
			doc.Set(jsondoc.Path{"metadata", "name"}, jsondoc.String(fmt.Sprint("copy-", i)))
			stores.Put(doc.Root())
		}
		if each := (liveHeap() - before) / copies; each > limit {
			t.Errorf("%s: the cache keeps %d bytes of each object", name, each)
		}
		runtime.KeepAlive(f)
		runtime.KeepAlive(obj)
	}
}

// BenchmarkHeap shows what the leader keeps for each of 5,000 nodes, and of 150,000 pods in StatefulSets of 10.
func BenchmarkHeap(b *testing.B) {
	const nodes, pods = 5000, 150_000
	f := filled(b)
	measure := func(unit string, count int, text string) {
		text, before := string(parse(b, text).Raw()), liveHeap()
		for i := range count {
			numbers := strings.NewReplacer("SERIAL", fmt.Sprint(100_000_000+i), "NODE", fmt.Sprint(i%nodes), "OWNER", fmt.Sprintf("%06d", i/10))
			f.env.Stores.Put(jsondoc.Raw(numbers.Replace(text)).Value())
		}
		b.ReportMetric(float64(liveHeap()-before)/float64(count), unit)
	}
	measure("B/node", nodes, `{apiVersion: v1, kind: Node, metadata: {name: ip-10-0-NODE.eu-west-1.internal, resourceVersion: SERIAL, labels: {
		kubernetes.io/hostname: ip-10-0-NODE, kubernetes.io/os: linux, kubernetes.io/arch: amd64, node.kubernetes.io/instance-type: m5.large,
		topology.kubernetes.io/region: eu-west-1, topology.kubernetes.io/zone: eu-west-1a}}}`)
	measure("B/pod", pods, strings.Replace(podYAML("db-SERIAL", "resourceVersion: SERIAL", "nodeName: ip-10-0-NODE.eu-west-1.internal", readyStatus),
		"name: db, uid: sts", "name: db-OWNER, uid: 00000000-0000-0000-0000-000000OWNER", 1))
	runtime.KeepAlive(f)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two rounds to empty
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
