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

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two rounds to empty
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
