// Command bench measures the real binary, with every feature installed on a real
// control plane. It prints the tables of docs/performance.md, and draws its chart.
// It needs Linux, and an otherwise idle machine.
package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
)

// patience is how long a part waits for any one thing before it fails.
const patience = 3 * time.Minute

var parts = []struct {
	name string
	run  func(*bench)
}{
	// This runs only if it is named, since kubectl takes minutes. It must go first, while this process is small.
	{"status", (*bench).statusCommand},
	{"ready", (*bench).timeUntilReady},
	{"follower", (*bench).followerCost},
	{"leader", (*bench).largestCluster},
	{"sets", (*bench).manySets},
	{"nodepool", (*bench).newNodePool},
	{"node", (*bench).nodeChange},
	{"cpu", (*bench).admissionCPU},
	{"otel", (*bench).otelFeatureCost},
	{"create", (*bench).podCreation},
	{"reviews", (*bench).reviewSizes},
	{"sizing", (*bench).sizing},
}

func main() {
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	usual := strings.Join(names[1:], ",")
	only := flag.String("only", usual, "comma-separated parts to run; there is also status")
	scale := flag.Float64("scale", 1, "share of the objects and requests to use, from 0.02 to 1, for a quick trial")
	chart := flag.String("chart", "", "file to draw the chart in (default docs/performance.svg, for a whole run at full scale)")
	flag.Parse()
	cluster.Main(func(t cluster.T) {
		chosen := strings.Split(*only, ",")
		for _, name := range chosen {
			if !slices.Contains(names, name) {
				t.Fatalf("-only: %q is not one of %s", name, strings.Join(names, ", "))
			}
		}
		dir, err := os.MkdirTemp("", "graft-bench-")
		b := bench{t: t, dir: dir, scale: *scale, report: &report{}}
		b.must(err)
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		b.graftBinary, b.floorBinary, b.environment = b.build("graft", "."), b.build("floor", "./e2e/bench/floor"), b.shippedEnvironment()

		var failed []string
		for _, part := range parts {
			if slices.Contains(chosen, part.name) && !b.runApart(part.name, part.run) {
				failed = append(failed, part.name)
			}
		}
		b.print()
		if *chart == "" && *only == usual && *scale == 1 {
			*chart = cluster.Path(t, "docs", "performance.svg")
		}
		if *chart != "" {
			b.must(os.WriteFile(*chart, b.chart(), 0o644))
		}
		if len(failed) > 0 {
			t.Fatalf("These parts failed, so their rows are missing: %s", strings.Join(failed, ", "))
		}
	})
}

// A bench is one run, and the cluster of the part that is running.
type bench struct {
	*report
	t                        cluster.T
	dir                      string
	scale                    float64
	graftBinary, floorBinary string
	environment              []string

	*cluster.Cluster
	graft *cluster.Replica
}

// runApart runs a part on a copy of the bench, and reports whether it succeeded.
func (b bench) runApart(name string, part func(*bench)) bool {
	began := time.Now()
	return cluster.Apart(b.t, func(t cluster.T) {
		b.t = t
		defer func() { t.Logf("The part %q took %.0f s.", name, time.Since(began).Seconds()) }()
		part(&b)
	})
}

// startCluster gives the part a control plane of its own, and one replica.
func (b *bench) startCluster(apiServerFlags ...string) {
	b.Cluster = cluster.Start(b.t, cluster.Options{NoControllers: true, NoGraft: true, Direct: true, APIServerFlags: apiServerFlags})
	b.Create(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
	b.startGraft()
	b.AwaitWebhookConfigurations()
}

// startGraft starts a replica in place of the last one, and returns how long it took to be ready.
func (b *bench) startGraft(args ...string) time.Duration {
	if b.graft != nil {
		b.graft.Stop()
	}
	began := time.Now()
	b.graft = b.launch(args...)
	// AwaitReady alone asks too seldom to time a start.
	for b.graft.Ready() != nil && b.graft.Running() && time.Since(began) < patience {
		time.Sleep(2 * time.Millisecond)
	}
	took := time.Since(began)
	b.graft.AwaitReady()
	return took
}

func (b *bench) launch(args ...string) *cluster.Replica {
	cmd := exec.Command(b.graftBinary, append([]string{"serve", "--shutdown-delay", "0s"}, args...)...)
	cmd.Env = append(os.Environ(), b.environment...)
	return b.Launch(cmd)
}

// shippedEnvironment returns the variables that deploy/ gives Graft's container.
func (b *bench) shippedEnvironment() (variables []string) {
	text, err := os.ReadFile(cluster.Path(b.t, "deploy", "02-server.yaml"))
	b.must(err)
	objects, err := api.ParseAll(text)
	b.must(err)
	for _, obj := range objects {
		for _, variable := range obj.Items("spec.template.spec.containers.0.env") {
			variables = append(variables, variable.Str("name")+"="+variable.Str("value"))
		}
	}
	return variables
}

// build builds a program as a release is built.
func (b *bench) build(name, pkg string) string {
	binary := filepath.Join(b.dir, name)
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-o", binary, pkg)
	cmd.Dir, cmd.Env, cmd.Stderr = cluster.Path(b.t), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	b.must(cmd.Run())
	return binary
}

// scaled returns the share of a count that -scale asks for.
func (b *bench) scaled(count int) int { return max(1, int(b.scale*float64(count))) }

func (b *bench) must(err error) {
	if err != nil {
		b.t.Fatalf("%v", err)
	}
}
