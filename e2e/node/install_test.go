//go:build node

package node

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/e2e/internal/tools"
)

// TestHelm takes the chart of `make dist` through its life, in a namespace of the user's choice.
func TestHelm(t *testing.T) {
	const namespace = "platform"
	c := startNode(t)
	system := c.In(namespace)
	program, err := tools.Extra("helm")
	if err != nil {
		t.Fatal(err)
	}
	helm := func(args ...string) string { return c.Run(program, append(args, "--namespace", namespace)...) }
	chart := filepath.Join(os.Getenv(workVariable), "graft-"+strings.TrimPrefix(builtVersion, "v")+".tgz")

	helm("install", "graft", chart, "--create-namespace", "--wait")
	awaitGraft(t, c, namespace)
	c.AwaitCRDs()
	system.ExpectCount("pod", 2, fmt.Sprintf("{spec: {containers: [{image: %q}]}}", releasedImage))

	replaceUnderLoad(t, c.NewNamespace(), namespace,
		func() { helm("upgrade", "graft", chart, "--set", "log.format=json,ports.https=9443") },
		func() { helm("rollback", "graft") },
		// OpenShift gives each namespace's pods a UID of its own choice.
		func() {
			system.Patch("deployment/graft", "{spec: {template: {spec: {securityContext: {runAsUser: 1000680000, runAsGroup: 0}}}}}")
		},
	)

	// By now Graft has written the caBundles, the paths, the guard's conditions and its CA.
	rendered := c.WriteFile("rendered.yaml", []byte(helm("template", "graft", chart)))
	applyAsGitOps := func() map[string]string {
		applied, err := api.Parse(c.Kubectl("apply", "--server-side", "--field-manager", "gitops", "-f", rendered, "-o", "json"))
		if err != nil {
			t.Fatal(err)
		}
		return contentsOf(applied.Items("items"))
	}
	stored, err := api.Parse(c.Kubectl("get", "-f", rendered, "-o", "json"))
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if diff := cmp.Diff(contentsOf(stored.Items("items")), applyAsGitOps()); diff != "" {
			t.Errorf("applying the render changed objects (-before +after):\n%s", diff)
		}
	}

	revision := "controllerrevision/" + c.Get("sidecarset/load").Str("status.latestRevision")
	helm("uninstall", "graft", "--wait")
	system.ExpectGone("pod")
	c.ExpectGone("mutatingwebhookconfiguration/graft-pods")
	c.Get("sidecarset/load")
	system.Get(revision)

	// The node's one port serves one replica.
	helm("install", "graft", chart, "--set", "hostNetwork=true,replicas=1,ports.https=9443,ports.ops=9080", "--wait")
	awaitGraft(t, c, namespace)
	system.Expect("pod", "{status: {podIP: "+cluster.ServiceAddress+"}}")
	if err := createInjected(c.NewNamespace()); err != nil {
		t.Errorf("on the host's network: %v", err)
	}
}

// contentsOf returns objects by kind and name, without the fields that change
// when they only gain a field manager.
func contentsOf(objects []api.Object) map[string]string {
	contents := map[string]string{}
	for _, obj := range objects {
		delete(obj, "status")
		delete(obj.Map("metadata"), "resourceVersion")
		delete(obj.Map("metadata"), "managedFields")
		contents[obj.Str("kind")+"/"+obj.Name()] = obj.String()
	}
	return contents
}

// TestArchive follows the README of an unpacked release, with nothing from the checkout.
func TestArchive(t *testing.T) {
	c := startNode(t)
	ctr(t, "images", "remove", releasedImage, "docker.io/library/graft:dev")
	name := fmt.Sprintf("graft_%s_linux_%s", builtVersion, runtime.GOARCH)
	folder := filepath.Join(t.TempDir(), name)
	c.Run("tar", "-C", filepath.Dir(folder), "-xzf", filepath.Join(os.Getenv(workVariable), name+".tar.gz"))
	readme, err := os.ReadFile(filepath.Join(folder, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile(`(?m)^(ctr|kubectl) .*`).FindAllString(string(readme), -1)
	out := c.Run("sh", "-e", "-c", "cd \"$0\"\n"+strings.Join(commands, "\n"), folder)
	if !strings.HasSuffix(out, "shipper app") {
		t.Errorf("the README's commands printed:\n%s", out)
	}
	c.Expect("pod/orders", ready)
}
