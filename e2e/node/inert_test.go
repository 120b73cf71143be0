//go:build node

package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft/graft/e2e/internal/api"
	"github.com/graft/graft/e2e/internal/cluster"
	"github.com/graft/graft/internal/podspec"
)

// testInertPod checks the two things that a DaemonSet's pre-pull relies on: such a
// pod runs nothing, though its images have a "true", and the node reports each image.
func testInertPod(c *cluster.Cluster) {
	containers := []corev1.Container{{Name: "first", Image: sidecar1}, {Name: "second", Image: sidecar2}}
	for i := range containers {
		podspec.MakeInert(&containers[i])
	}
	c.Expect("serviceaccount/default", "{}")
	c.Create(api.Object{
		"apiVersion": "v1", "kind": "Pod", "metadata": api.Object{"name": "puller"},
		"spec": corev1.PodSpec{Containers: containers, RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false)},
	})
	const pulledAndNotStarted = `{imageID: {$regex: "."}, state: {terminated: {reason: StartError}}}`
	c.Expect("pod/puller", fmt.Sprintf("{status: {phase: Failed, containerStatuses: [%[1]s, %[1]s]}}", pulledAndNotStarted))
}
