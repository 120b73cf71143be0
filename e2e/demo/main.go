// Demo plays a canary release, a bad image and its undo on a throwaway control plane with Graft installed.
package main

import (
	"encoding/base64"
	"flag"
	"fmt"
	"os"

	"github.com/graft/graft/e2e/internal/canary"
	"github.com/graft/graft/e2e/internal/cluster"
)

// review is the least that asks Graft about a pod of the story.
const review = `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
  "uid": "demo", "operation": "CREATE", "namespace": "default",
  "kind": {"group": "", "version": "v1", "kind": "Pod"},
  "resource": {"group": "", "version": "v1", "resource": "pods"},
  "object": {"apiVersion": "v1", "kind": "Pod",
    "metadata": {"name": "shop", "labels": {"app": "shop", "track": "canary"}},
    "spec": {"containers": [{"name": "shop", "image": "busybox:1.36"}]}}}}
`

func main() {
	keep := flag.Bool("keep", false, "leave the cluster running until Ctrl-C")
	flag.Parse()
	cluster.Main(func(t cluster.T) {
		fmt.Println("# Starting Kubernetes and Graft on loopback. The node is simulated.")
		c := cluster.Start(t, cluster.Options{})
		c.SetNode(cluster.Node{Name: "demo"})
		if err := canary.Play(c, os.Stdout); err != nil {
			t.Fatalf("%v", err)
		}
		playBadImage(t, c)
		if *keep {
			printAccess(t, c)
			t.Fatalf("Graft ended: %v", c.Graft.Wait())
		}
	})
}

func printAccess(t cluster.T, c *cluster.Cluster) {
	ca, err := base64.StdEncoding.DecodeString(c.Get("mutatingwebhookconfiguration/graft-pods").Str("webhooks.0.clientConfig.caBundle"))
	if err != nil {
		t.Fatalf("read Graft's CA: %v", err)
	}
	fmt.Printf(`
# The cluster runs until Ctrl-C. In another terminal:
export KUBECONFIG=%s PATH=%s:$PATH
kubectl get sidecarsets,pods
curl -sS http://%s/metrics
curl -sS --cacert %s -H 'Content-Type: application/json' -d @%s %s/mutate
`, c.Kubeconfig, c.KubectlDir(), c.Graft.OpsAddress, c.WriteFile("ca.crt", ca), c.WriteFile("review.json", []byte(review)), c.WebhookURL())
}
