//go:build node

// Package node tests Graft's image on a real kubelet and containerd. It needs
// Linux, root and the Debian packages that .ci/run lists, but no image registry.
package node

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/graft/graft/e2e/internal/tools"
)

// How the two runs of this program, outside the sandbox and inside, hand over.
const (
	workVariable    = "GRAFT_NODE_WORK"
	kubeletVariable = "GRAFT_NODE_KUBELET"
)

// TestMain prepares all that needs the network, then runs the tests in the sandbox.
func TestMain(m *testing.M) {
	if os.Getenv(workVariable) != "" {
		os.Exit(m.Run())
	}
	if err := runSandboxed(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runSandboxed() error {
	if os.Geteuid() != 0 {
		return errors.New("the real node needs root")
	}
	for _, program := range []string{"containerd", "ctr", "runc", "buildah", "busybox", "ip", "unshare", cniPlugins + "/bridge"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; install the packages that .ci/run lists", err)
		}
	}
	kubelet, err := tools.Kubelet()
	if err != nil {
		return err
	}
	// The sandbox has no network to fetch it from.
	if _, err := tools.Extra("helm"); err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "graft-node-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := buildImages(work); err != nil {
		return err
	}
	cmd := exec.Command("bash", append([]string{"sandbox"}, os.Args...)...)
	cmd.Env = append(os.Environ(), workVariable+"="+work, kubeletVariable+"="+kubelet)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
