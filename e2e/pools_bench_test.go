package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/graft/graft/e2e/internal/cluster"
)

// BenchmarkPools500 counts the writes that one YurtAppSet over 500 pools costs. Run it with -benchtime 1x.
func BenchmarkPools500(b *testing.B) {
	const pools = 500
	c := cluster.Start(b, cluster.Options{NoControllers: true, Deploy: cluster.Features("pools")}).NewNamespace()
	for i := range pools {
		c.Create(poolsNodePool(fmt.Sprintf("shop-%d", i), "many"))
	}
	c.ExpectRest(3 * time.Second)

	// step makes a change, and requires these writes to workloads, one to the status, and no others.
	step := func(name, verb string, want int, change func()) {
		tally, before := c.Tally(), c.Graft.Usage().CPU
		change()
		c.Within(10*time.Minute, func() error {
			set := c.Get("yurtappset/till")
			if set.Int("status.observedGeneration") != set.Int("metadata.generation") {
				return fmt.Errorf("%s is not done", name)
			}
			return nil
		})
		c.ExpectRest(3 * time.Second)
		writes := tally.Writes()
		if verb == "create" && writes["patch yurtappsets"] == 1 {
			delete(writes, "patch yurtappsets") // the inventory annotation
		}
		if writes[verb+" deployments"] != want || writes["patch yurtappsets/status"] != 1 || len(writes) != 2 {
			b.Fatalf("%s: %v, want %d of %s deployments and one status", name, writes, want, verb)
		}
		b.Logf("%s: %v", name, writes)
		b.ReportMetric(float64(writes[verb+" deployments"]), name+"-writes")
		b.ReportMetric((c.Graft.Usage().CPU - before).Seconds(), name+"-cpu-s")
	}
	step("create", "create", pools, func() { c.Create(poolsAppSet("deployment", "many")) })
	for round := 2; b.Loop(); round++ {
		image := fmt.Sprintf("till:%d", round)
		step("template", "patch", pools, func() { c.Patch("yurtappset/till", poolsNewImage("deployment", image)) })
		if err := poolsAllRun(c, pools, image); err != nil {
			b.Fatal(err)
		}
		step("tweak", "patch", 1, func() {
			c.Patch("yurtappset/till", fmt.Sprintf(`{spec: {workload: {workloadTweaks: [{pools: [shop-41], tweaks: {replicas: %d}}]}}}`, round))
		})
	}

	// A new leader remembers nothing, so it compares every workload with its render.
	tally := c.Tally()
	c.Graft.Stop()
	restarted := c.StartGraft()
	c.Eventually(func() error {
		if wanted := restarted.Metrics().Sum("graft_pool_workloads", `state="wanted"`); wanted != pools {
			return fmt.Errorf("the new leader has been through %v pools", wanted)
		}
		return nil
	})
	c.Stays(10*time.Second, func() error {
		if writes := tally.Writes(); len(writes) > 0 {
			return fmt.Errorf("at rest: %v", writes)
		}
		return nil
	})
	b.ReportMetric(float64(len(tally.Writes())), "rest-writes")
	b.ReportMetric(float64(restarted.Usage().RSS)/(1<<20), "RSS-MiB")
}

// BenchmarkNewNodePool reports the bytes that Graft reads for one new NodePool,
// with 300 YurtAppSets in a namespace over those with 30. Run it with -benchtime 1x.
func BenchmarkNewNodePool(b *testing.B) {
	c := cluster.Start(b, cluster.Options{NoControllers: true, Deploy: cluster.Features("pools")})
	bytesRead := func() float64 {
		read, err := c.Graft.BytesRead()
		if err != nil {
			b.Fatal(err)
		}
		return float64(read)
	}
	measure := func(apps int) float64 {
		c := c.NewNamespace()
		chain := c.Namespace()
		addPool := func(name string, total int) {
			c.Create(poolsNodePool(chain+name, chain))
			c.Within(10*time.Minute, func() error {
				if c.Graft.Metrics().Sum("graft_pool_workloads", `namespace="`+chain+`"`, `state="wanted"`) == float64(total*apps) {
					return nil
				}
				return fmt.Errorf("not every app runs in %d pools", total)
			})
			c.ExpectRest(2 * time.Second)
		}
		for i := range apps {
			c.Create(strings.Replace(poolsAppSet("deployment", chain), "name: till", fmt.Sprint("name: till", i), 1))
		}
		addPool("-old", 1)
		before := bytesRead()
		addPool("-new", 2)
		return bytesRead() - before
	}
	for b.Loop() {
		few, many := measure(30), measure(300)
		b.ReportMetric(few, "bytes-30")
		b.ReportMetric(many, "bytes-300")
		b.ReportMetric(many/few, "ratio")
	}
}
