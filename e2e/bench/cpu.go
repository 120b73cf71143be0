package main

import (
	"slices"
)

// Enough requests for a second or more of CPU, which is counted in ticks of 10 ms.
const typicalRequests, largeRequests = 20000, 10000

func (b *bench) admissionCPU() {
	b.startCluster()
	typical := b.review("typical")
	b.table("Server CPU per admission", "Floor", "Graft", "Ratio", "Range of the rounds")
	b.haveSets(1)
	b.compareCPU("Typical pod (6.6 KB), 1 set that matches", typical, typicalRequests, true)
	b.compareCPU("Large pod (67 KB), 1 set", b.review("large"), largeRequests, true)
	b.haveSets(1000)
	b.compareCPU("Typical pod, 1 of 1,000 sets", typical, typicalRequests, true)
	b.compareCPU("Typical pod, none of 1,000", b.reviewOf("wishlist"), typicalRequests, false)
}

func (b *bench) compareCPU(title string, review []byte, requests int, wantPatch bool) {
	floor, graft, ratios := b.alternate(review, requests, wantPatch)
	b.row("%s | %.0f µs | %.0f µs | %.2f× | %.2f to %.2f", title, floor, graft, median(ratios), slices.Min(ratios), slices.Max(ratios))
}

// alternate returns each side's median CPU per admission, and each round's ratio.
func (b *bench) alternate(review []byte, requests int, wantPatch bool) (floor, graft float64, ratios []float64) {
	floorServer := b.startFloor(review)
	defer floorServer.Kill()
	var floors, grafts []float64
	for range 3 {
		costs := b.cpuPerAdmission(review, requests, wantPatch, floorServer, b.graftServer())
		floors, grafts, ratios = append(floors, costs[0]), append(grafts, costs[1]), append(ratios, costs[1]/costs[0])
	}
	return median(floors), median(grafts), ratios
}
