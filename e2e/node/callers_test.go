//go:build node

package node

import (
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/graft/graft/e2e/internal/cluster"
)

// testCallers posts a review to each replica over the pod network, as another pod could.
func testCallers(t *testing.T, c *cluster.Cluster) {
	const review = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"CREATE",
		"namespace":"default","kind":{"version":"v1","kind":"Pod"},"object":{"metadata":{},"spec":{}}}}`
	pathOf := func(configuration string) string {
		return c.Get("mutatingwebhookconfiguration/" + configuration).Str("webhooks.0.clientConfig.service.path")
	}
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for _, pod := range c.In(cluster.SystemNamespace).ExpectCount("pod", 2, ready) {
		for path, want := range map[string]int{
			"/mutate":                  http.StatusForbidden,
			"/validate":                http.StatusForbidden,
			pathOf("graft-sidecarset"): http.StatusForbidden,
			pathOf("graft-pods"):       http.StatusOK,
		} {
			response, err := client.Post("https://"+pod.Str("status.podIP")+":8443"+path, "application/json", strings.NewReader(review))
			if err != nil {
				t.Fatal(err)
			}
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if response.StatusCode != want {
				t.Errorf("%s at %s: got %s %s, want %d", pod.Name(), path, response.Status, body, want)
			}
		}
	}
}
