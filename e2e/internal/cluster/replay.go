package cluster

import (
	"net/http"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/kubelet"
)

// ReadObjects returns the documents of a YAML file.
func ReadObjects(t T, file string) []api.Object {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v", err)
	}
	objects, err := api.ParseAll(text)
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return objects
}

// Replay restores the objects in a file that was read from another cluster.
func (c *Cluster) Replay(file string) []api.Object {
	c.t.Helper()
	return c.Restore(ReadObjects(c.t, file))
}

// Restore stores objects from another cluster, owners first, with their status,
// and returns them as stored. Cluster.Kubelet takes over their nodes.
//
// Only CRDs should be installed, and no controller running: a ReplicaSet would
// make new pods before its own arrive.
func (c *Cluster) Restore(objects []api.Object) []api.Object {
	c.t.Helper()
	var stored []api.Object
	var uids []string // old, new, old, new, …
	for _, original := range objects {
		obj, err := api.Parse(strings.NewReplacer(uids...).Replace(original.String()))
		c.must(err)
		restored := c.restore(obj)
		if original.UID() != "" {
			uids = append(uids, original.UID(), restored.UID())
		}
		stored = append(stored, restored)
	}
	return stored
}

func (c *Cluster) restore(obj api.Object) api.Object {
	c.t.Helper()
	path, err := c.API.PathOf(obj)
	c.must(err)
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp"} {
		delete(obj.Map("metadata"), field)
	}
	reply, err := c.API.Create(obj)
	if obj["kind"] == "Namespace" && api.Code(err) == http.StatusConflict {
		return c.Get(path)
	}
	stored := c.accepted(reply, err)
	if obj["kind"] == "Node" {
		// The API server taints a new node as not ready.
		stored = c.Patch(path, api.Object{"spec": api.Object{"taints": obj.Get("spec.taints")}})
		ready := Match(obj, `{status: {conditions: {$has: [{type: Ready, status: "True"}]}}}`) == nil
		c.Kubelet.SetNode(obj.Name(), kubelet.Node{Ready: ready, CPU: resource.MustParse(defaultNodeCPU)})
	}
	status := obj.Map("status")
	if status == nil {
		return stored
	}
	// Generations start again, so keep the status as far behind as it was.
	if _, ok := status["observedGeneration"]; ok {
		lag := obj.Int("metadata.generation") - status.Int("observedGeneration")
		status["observedGeneration"] = max(0, stored.Int("metadata.generation")-lag)
	}
	return c.Patch(path+"/status", api.Object{"status": status})
}
