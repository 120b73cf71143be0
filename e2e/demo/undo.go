package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/graft/graft/e2e/internal/cluster"
)

// playBadImage shows that a bad image stops at the budget, and that one undo fixes it.
func playBadImage(t cluster.T, c *cluster.Cluster) {
	const (
		set  = "sidecarset/metrics-agent"
		pods = "pod?labelSelector=app=web"
		// The simulated node cannot pull an image with "missing" in its name.
		badImage = "busybox:missing"
	)
	// The command writes straight to the terminal, so that its progress bar shows.
	graft := func(wantSuccess bool, args ...string) {
		fmt.Println("$ graft", strings.Join(args, " "))
		cmd := exec.Command(cluster.Binary(t), args...)
		cmd.Env, cmd.Stdout, cmd.Stderr = c.Environ(), os.Stdout, os.Stdout
		if err := cmd.Run(); (err == nil) != wantSuccess {
			t.Fatalf("graft %s ended with %v", args[0], cmd.ProcessState)
		}
	}
	apply := func(file string) { fmt.Printf("$ kubectl apply -f %s\n%s", file, c.Kubectl("apply", "-f", file)) }

	fmt.Println("\n# Four web pods get a metrics agent. An upgrade may take one of them down at a time.")
	apply("examples/rollout/1-sidecarset.yaml")
	c.Expect(set, "{status: {observedGeneration: 1}}")
	apply("examples/rollout/2-web.yaml")
	c.Expect(set, "{status: {updatedReadyPods: 4}}")

	fmt.Println("\n# Release an image that cannot be pulled.")
	graft(true, "set", "image", set, "metrics-agent="+badImage)
	graft(false, "rollout", "status", set, "--timeout", "2m")
	graft(true, "status", set)
	broken := 0
	for _, pod := range c.List(pods) {
		if pod.Named("spec.containers", "metrics-agent").Str("image") == badImage {
			broken++
		}
	}
	if broken != 1 {
		t.Fatalf("the bad image reached %d pods, on a budget of 1", broken)
	}

	fmt.Println("\n# It stopped at one pod of four. One undo fixes that pod.")
	graft(true, "rollout", "undo", set)
	graft(true, "rollout", "status", set, "--timeout", "2m")
	c.ExpectCount(pods, 4, `{spec: {containers: {$has: [{name: metrics-agent, image: "busybox:1.36"}]}}}`)
}
