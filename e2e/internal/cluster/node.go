package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/kubelet"
)

const defaultNodeCPU = "64"

// A Node is the wanted state of a simulated node.
type Node struct {
	Name     string
	NotReady bool
	// CPU is a quantity, 64 by default. A pod cannot be resized beyond it.
	CPU string
	// Labels are added to those that the node has. Taints replace its own.
	Labels map[string]string
	Taints []corev1.Taint
}

// SetNode creates or updates a node, whose pods Cluster.Kubelet then runs.
func (c *Cluster) SetNode(node Node) {
	c.t.Helper()
	c.must(c.TrySetNode(node))
}

// TrySetNode is SetNode, returning its error.
func (c *Cluster) TrySetNode(node Node) error {
	cpu, err := resource.ParseQuantity(cmp.Or(node.CPU, defaultNodeCPU))
	if err != nil {
		return fmt.Errorf("cpu: %w", err)
	}
	if !c.Kubelet.Serves(node.Name) {
		labels := map[string]string{corev1.LabelHostname: node.Name, corev1.LabelOSStable: "linux"}
		maps.Copy(labels, node.Labels)
		_, err := c.API.Do(http.MethodPost, "/api/v1/nodes", "", api.Object{"metadata": api.Object{"name": node.Name, "labels": labels}})
		if err != nil {
			return err
		}
	}
	c.Kubelet.SetNode(node.Name, kubelet.Node{Ready: !node.NotReady, CPU: cpu})

	ready, taints := corev1.ConditionTrue, slices.Clone(node.Taints)
	if node.NotReady {
		ready = corev1.ConditionUnknown
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})
	}
	path := "/api/v1/nodes/" + node.Name
	room := api.Object{"cpu": cpu.String(), "memory": "256Gi", "pods": "250"}
	condition := api.Object{"type": "Ready", "status": ready, "lastTransitionTime": time.Now().UTC().Format(time.RFC3339)}
	status := api.Object{"capacity": room, "allocatable": room, "conditions": []api.Object{condition}}
	if _, err := c.API.Patch(path+"/status", api.Object{"status": status}); err != nil {
		return err
	}
	patch := api.Object{"spec": api.Object{"taints": taints}}
	if len(node.Labels) > 0 {
		patch["metadata"] = api.Object{"labels": node.Labels}
	}
	_, err = c.API.Patch(path, patch)
	return err
}
