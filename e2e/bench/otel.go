package main

import (
	"slices"

	"github.com/graft/graft/e2e/internal/cluster"
)

// collectorCPU measures a pod that gets a collector, and what the feature costs a pod that wants none.
func (b *bench) collectorCPU() {
	b.startCluster()
	typical := b.review("typical")
	b.Create(string(b.review("collector")))

	// The machine's speed drifts, so each side is first divided by the floor beside it.
	costOverFloor := func() float64 {
		b.startGraft()
		b.awaitIdle()
		floor := b.startFloor(typical)
		defer floor.Kill()
		costs := b.cpuPerAdmission(typical, 3*typicalRequests, false, floor, b.graftServer())
		return costs[1] / costs[0]
	}
	var ratios []float64
	for range 3 {
		with := costOverFloor()
		b.In(cluster.SystemNamespace).Delete("configmap/graft-feature-otel")
		ratios = append(ratios, with/costOverFloor())
		b.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: graft-feature-otel, namespace: graft-system, labels: {graft.dev/feature: otel}}}`)
	}
	b.table("Server CPU per admission", "With the feature otel over without it", "Range of the rounds")
	b.row("Typical pod that wants no collector | %.2f× | %.2f to %.2f", median(ratios), slices.Min(ratios), slices.Max(ratios))

	b.Patch("namespace/shop", `{metadata: {annotations: {sidecar.opentelemetry.io/inject: "true"}}}`)
	b.startGraft()
	b.table("Server CPU per admission", "Floor", "Graft", "Ratio", "Range of the rounds")
	b.compareCPU("Typical pod that gets a collector", typical, typicalRequests, true)
}
