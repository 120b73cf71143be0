package main

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/graft/graft/e2e/internal/cluster"
)

func (b *bench) newNodePool() {
	found := b.goBenchmark("./e2e", "NewNodePool", "1x", `([\d.]+) ratio`)
	b.limit("Bytes read for one new NodePool, 300 YurtAppSets in a namespace over 30", "%.1f×", b.number(found[0][1]), 12, 10)
}

// nodeChange runs the benchmark three times, and takes the median of each change's ratios.
func (b *bench) nodeChange() {
	var changes []string
	small, ratios := map[string]float64{}, map[string][]float64{}
	for range 3 {
		for _, found := range b.goBenchmark("./internal/daemonset", "NodeChange", "0.5s", `NodeChange/(\w+)/nodes=(\d+),\S+\s+\d+\s+([\d.]+) ns/op`) {
			change, nodes, cost := strings.ReplaceAll(found[1], "_", " "), found[2], b.number(found[3])
			if small[change] == 0 {
				changes = append(changes, change)
			}
			if nodes == "100" {
				small[change] = cost
			} else {
				ratios[change] = append(ratios[change], cost/small[change])
			}
		}
	}
	for _, change := range changes {
		b.limit("CPU for one node's change ("+change+"), 1,000 nodes and 100 DaemonSets over 100 and 10", "%.1f×", median(ratios[change]), 10, 2)
	}
}

// goBenchmark runs a Go benchmark, and returns the matches of a pattern in its output. There is at least one.
func (b *bench) goBenchmark(pkg, name, benchtime, pattern string) [][]string {
	cmd := exec.Command("go", "test", pkg, "-run", "^$", "-bench", "^Benchmark"+name+"$", "-benchtime", benchtime)
	cmd.Dir = cluster.Path(b.t)
	output, err := cmd.CombinedOutput()
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(string(output), -1)
	if err != nil || found == nil {
		b.t.Fatalf("%s gave no result (%v):\n%s", cmd, err, output)
	}
	return found
}

func (b *bench) number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	b.must(err)
	return value
}
