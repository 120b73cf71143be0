package main

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// statusCommand compares graft status with kubectl, on pods that all have one set's sidecar.
func (b *bench) statusCommand() {
	pods := b.scaled(10000)
	b.startCluster()
	b.createSet()
	pod := b.podIn(b.review("typical")).String()
	b.must(share(4, pods, func(_, _ int) error {
		_, err := b.API.Create(pod)
		return err
	}))
	b.awaitIdle()

	// measure returns the seconds and the peak RSS in MiB of a command that prints marker once for each pod.
	measure := func(marker, program string, args ...string) (seconds, peak float64) {
		counter := &lineCounter{marker: []byte(marker)}
		cmd := exec.Command(program, args...)
		cmd.Env, cmd.Stdout = b.Environ(), counter
		began := time.Now()
		b.must(cmd.Run())
		seconds = time.Since(began).Seconds()
		if counter.count != pods {
			b.t.Fatalf("%s listed %d of %d pods", strings.Join(cmd.Args, " "), counter.count, pods)
		}
		return seconds, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	var kubectlTimes, graftTimes, kubectlPeaks, graftPeaks []float64
	for range 3 {
		seconds, peak := measure(`"kind": "Pod"`, filepath.Join(b.KubectlDir(), "kubectl"), "get", "pods", "-A", "-o", "json")
		kubectlTimes, kubectlPeaks = append(kubectlTimes, seconds), append(kubectlPeaks, peak)
		seconds, peak = measure(" pod/", b.graftBinary, "status", "sidecarset/log-agent-0000")
		graftTimes, graftPeaks = append(graftTimes, seconds), append(graftPeaks, peak)
	}
	b.table("Listing "+thousands(pods)+" pods", "kubectl get pods -A -o json", "graft status sidecarset/NAME", "Ratio")
	b.row("Time | %.1f s | %.1f s | %.2f×", median(kubectlTimes), median(graftTimes), median(graftTimes)/median(kubectlTimes))
	b.row("Peak RSS | %.0f MiB | %.0f MiB | %.2f×", median(kubectlPeaks), median(graftPeaks), median(graftPeaks)/median(kubectlPeaks))
}

// A lineCounter counts a marker without keeping the output. On Linux a child's
// peak RSS starts from its parent's, so the parent must stay small.
type lineCounter struct {
	marker, partial []byte
	count           int
}

func (c *lineCounter) Write(p []byte) (int, error) {
	c.partial = append(c.partial, p...)
	end := bytes.LastIndexByte(c.partial, '\n') + 1
	c.count += bytes.Count(c.partial[:end], c.marker)
	c.partial = c.partial[:copy(c.partial, c.partial[end:])]
	return len(p), nil
}
