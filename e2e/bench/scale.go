package main

import (
	"bufio"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// tenTimesFurther goes past what etcd on a small machine takes. A proxy gives
// Graft synthetic pods, and copies of one real SidecarSet and its revision.
func (b *bench) tenTimesFurther() {
	b.startGraft()
	b.haveSets(1)
	set := b.API.At("apps.kruise.io/v1beta1")
	stored, err := set.Get("sidecarset/log-agent-0000")
	b.must(err)
	revision := b.In("graft-system").List("controllerrevision")[0]
	copies := func(original string) func(int) string {
		return func(i int) string {
			return strings.ReplaceAll(nthCopy(original, i), stored.UID(), fmt.Sprintf("%s%012d", stored.UID()[:24], i))
		}
	}
	pod := b.unrelatedPods()
	storedPod := func(i int) string {
		return strings.Replace(pod(i), `"generateName":`, fmt.Sprintf(`"name":"app-%d-%010x-%05d","uid":"%036d","resourceVersion":"1","generateName":`, i/5, i, i%5, i), 1)
	}

	table("Sets", "Pods", "Ready after", "Graft's CPU until idle", "RSS", "Peak RSS", "CPU per admission", "Over the floor's")
	for _, size := range []struct{ sets, pods int }{{1, 15000}, {1, 150000}, {1000, 0}, {10000, 0}, {10000, 150000}} {
		kubeconfig := b.Interpose(synthetic{
			"/api/v1/pods": {size.pods, storedPod},
			"/apis/apps.kruise.io/v1beta1/sidecarsets":                  {size.sets, copies(stored.String())},
			"/apis/apps/v1/namespaces/graft-system/controllerrevisions": {size.sets, copies(revision.String())},
		}.serve)
		b.graft.Stop()
		b.graft = nil
		began := time.Now()
		b.startGraft("--kubeconfig", kubeconfig)
		ready := time.Since(began)
		b.awaitIdle()
		usage := b.graft.Usage()
		_, cpu, ratios := b.alternate(b.review("typical"), typicalRequests, true)
		row("%d | %d | %.1f s | %.1f s | %.0f MiB | %.0f MiB | %.0f µs | %.2f×", size.sets, size.pods,
			ready.Seconds(), usage.CPU.Seconds(), mebibytes(usage.RSS), mebibytes(usage.PeakRSS), cpu, median(ratios))
	}
}

// synthetic maps the path of a collection to the objects that it seems to hold.
type synthetic map[string]struct {
	count int
	item  func(i int) string
}

func (s synthetic) serve(w http.ResponseWriter, req *http.Request, server http.Handler) {
	objects, ours := s[req.URL.Path]
	query := req.URL.Query()
	switch {
	case req.Method != http.MethodGet && (strings.Contains(req.URL.Path, "/sidecarsets/") || strings.Contains(req.URL.Path, "/controllerrevisions")):
		// The copies' hashes are those of the original, which the controller puts right, once.
		_, _ = fmt.Fprint(w, `{"metadata":{"resourceVersion":"1"}}`)
	case !ours:
		server.ServeHTTP(w, req)
	case query.Has("watch"):
		_ = http.NewResponseController(w).Flush()
		// Graft takes a watch that outlives its timeout to be hung, and then closes every connection.
		seconds, _ := strconv.Atoi(query.Get("timeoutSeconds"))
		select {
		case <-time.After(time.Duration(seconds) * time.Second):
		case <-req.Context().Done():
		}
	default:
		first, _ := strconv.Atoi(query.Get("continue"))
		limit, _ := strconv.Atoi(query.Get("limit"))
		end, next := min(first+limit, objects.count), ""
		if end < objects.count {
			next = strconv.Itoa(end)
		}
		page := bufio.NewWriterSize(w, 64<<10)
		_, _ = fmt.Fprintf(page, `{"metadata":{"resourceVersion":"1","continue":%q},"items":[`, next)
		for i := first; i < end; i++ {
			if i > first {
				_ = page.WriteByte(',')
			}
			_, _ = page.WriteString(objects.item(i))
		}
		_, _ = page.WriteString("]}")
		_ = page.Flush() // it fails only if Graft has gone
	}
}
