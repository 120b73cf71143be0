package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
)

// The admissions that each side answers in one round.
const typicalRequests, largeRequests = 4000, 2000

func (b *bench) admissionCPU() {
	s, typical := b.startWithSamples(), b.review("typical")
	b.table("Server CPU per admission", "Floor", "Graft")
	b.startGraft("--kubeconfig", b.filledProxy(s, size{sets: 1}).kubeconfig)
	b.overFloor("typical pod", typical, typicalRequests, 1.4, 1.2)
	b.overFloor("large pod", b.review("large"), largeRequests, 1.8, 1.5)

	n := size{sets: b.scaled(1000)}
	p := b.filledProxy(s, n)
	b.startGraft("--kubeconfig", p.kubeconfig)
	b.awaitCached(p, n)
	b.overFloor("typical pod, 1 of "+thousands(n.sets)+" sets", typical, typicalRequests, 1.45, 1.2)

	b.Delete(sampleSet)
	b.Create(b.review("collector"))
	b.startGraft()
	b.overFloor("typical pod that gets a collector", b.reviewForCollector(), typicalRequests, 2, 2)
}

func (b *bench) overFloor(title string, review []byte, requests int, limit, aim float64) {
	b.awaitIdle()
	floor := b.startFloor(review)
	defer floor.Kill()
	var floors, grafts, ratios []float64
	for range rounds {
		costs := b.cpuPerAdmission(review, b.scaled(requests), true, floor, b.graftServer())
		floors, grafts, ratios = append(floors, costs[0]), append(grafts, costs[1]), append(ratios, costs[1]/costs[0])
	}
	b.row("%s | %.0f µs | %.0f µs", strings.ToUpper(title[:1])+title[1:], mean(floors), mean(grafts))
	b.limitRatio("CPU over the floor: "+title, ratios, limit, aim)
}

func (b *bench) reviewForCollector() []byte {
	return bytes.Replace(b.review("typical"), []byte(`"annotations":{`), []byte(`"annotations":{"sidecar.opentelemetry.io/inject":"true",`), 1)
}

// otelFeatureCost measures what the feature costs a pod that wants no collector. Two
// followers take turns, one of which is not shown the feature's marker. Each
// round has a new pair, since two processes of one binary differ by a little.
func (b *bench) otelFeatureCost() {
	b.startCluster()
	b.Create(b.review("collector"))
	hiding := func(feature string) (kubeconfig string) {
		return b.Interpose(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
			if query := req.URL.Query(); query.Get("labelSelector") == "graft.dev/feature" {
				query.Set("labelSelector", "graft.dev/feature,graft.dev/feature!="+feature)
				req.URL.RawQuery = query.Encode()
			}
			server.ServeHTTP(w, req)
		})
	}
	follower := func(kubeconfig string, wantCollector bool) server {
		address := b.FreeAddress()
		replica := b.launch("--kubeconfig", kubeconfig, "--listen", address)
		replica.AwaitReady()
		s := server{replica.Process, "https://" + address + "/mutate"}
		b.cpuPerAdmission(b.reviewForCollector(), 1, wantCollector, s)
		return s
	}
	withFeature, withoutFeature := hiding("nothing"), hiding("otel")
	var ratios []float64
	for range rounds {
		with, without := follower(withFeature, true), follower(withoutFeature, false)
		costs := b.cpuPerAdmission(b.review("typical"), b.scaled(5*typicalRequests), false, with, without)
		ratios = append(ratios, costs[0]/costs[1])
		with.Kill()
		without.Kill()
	}
	b.limitRatio("CPU for a pod that wants no collector, with the feature `otel` over without", ratios, 1.03, 1)
}

// reviewSizes shows how time and memory grow with a review, by giving the
// typical pod ever more environment variables.
func (b *bench) reviewSizes() {
	b.startCluster()
	b.createSet()
	b.table("Review", "Graft's CPU per admission", "For each KB", "Peak RSS, 4 at a time")
	for _, variables := range []int{600, 6600, 65000} {
		padding := strings.Repeat(fmt.Sprintf(`{"name":"PADDING","value":"%061d"},`, 0), b.scaled(variables))
		review := bytes.Replace(b.review("typical"), []byte(`"env":[`), []byte(`"env":[`+padding), 1)
		b.startGraft()
		cpu, kilobytes := b.cpuPerAdmission(review, 1_000_000/variables, true, b.graftServer())[0], float64(len(review))/1000
		b.row("%.0f KB | %.0f µs | %.1f µs | %.0f MiB", kilobytes, cpu, cpu/kilobytes, mebibytes(b.graft.Usage().PeakRSS))
	}
}
