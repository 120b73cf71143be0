// Command bench measures the real binary, with every feature installed on a real
// control plane, beside a webhook that does nothing. It prints Markdown tables.
// It needs Linux, and an otherwise idle machine.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graft/graft/e2e/internal/cluster"
)

var parts = []struct {
	name string
	run  func(*bench)
}{
	{"cpu", (*bench).admissionCPU},
	{"otel", (*bench).collectorCPU},
	{"create", (*bench).podCreation},
	{"memory", (*bench).footprint},
	{"scale", (*bench).tenTimesFurther},
	{"size", (*bench).reviewSizes},
	{"status", (*bench).statusCommand},
}

func main() {
	only := flag.String("only", "", "comma-separated parts to run: cpu, otel, create, memory, scale, size, status (default all)")
	rounds := flag.Int("rounds", 3, "times that each comparison is made; the median counts")
	flag.Parse()
	cluster.Main(func(t cluster.T) {
		dir, err := os.MkdirTemp("", "graft-bench-")
		b := &bench{t: t, dir: dir, rounds: *rounds}
		b.must(err)
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		b.graftBinary, b.floorBinary = b.build("graft", "."), b.build("floor", "./e2e/bench/floor")
		for _, part := range parts {
			if *only == "" || slices.Contains(strings.Split(*only, ","), part.name) {
				b.runApart(part.run)
			}
		}
	})
}

// A bench is one run, and the cluster of the part that is running.
type bench struct {
	t                        cluster.T
	dir                      string
	rounds                   int
	graftBinary, floorBinary string

	*cluster.Cluster
	graft *cluster.Replica
	sets  int // how many SidecarSets have been made
}

// runApart gives a part a cluster of its own, and stops it afterwards.
func (b bench) runApart(part func(*bench)) {
	b.Cluster = cluster.Start(b.t, cluster.Options{NoControllers: true, NoGraft: true, Direct: true})
	b.Create(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
	part(&b)
	b.graft.Kill()
	b.APIServer.Kill()
	b.Etcd.Kill()
}

// startGraft starts the one replica, in place of any earlier one.
func (b *bench) startGraft(args ...string) {
	if b.graft != nil {
		b.graft.Stop()
	}
	b.graft = b.Launch(exec.Command(b.graftBinary, append([]string{"serve", "--shutdown-delay", "0s"}, args...)...))
	b.graft.AwaitReady()
}

// build builds a program as a release is built.
func (b *bench) build(name, pkg string) string {
	binary := filepath.Join(b.dir, name)
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-o", binary, pkg)
	cmd.Dir, cmd.Env, cmd.Stderr = cluster.Path(b.t), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	b.must(cmd.Run())
	return binary
}

func (b *bench) must(err error) {
	if err != nil {
		b.t.Fatalf("%v", err)
	}
}

func table(columns ...string) {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(format string, args ...any) { fmt.Printf("| "+format+" |\n", args...) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }
