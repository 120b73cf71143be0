package cluster

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/graft/graft/e2e/internal/api"
)

// MirrorOptions say when the API server calls a Mirror.
type MirrorOptions struct {
	// Resources are of the core or apps group, such as "pods" or "deployments".
	Resources []string
	// Operations defaults to CREATE and UPDATE.
	Operations []string
	// ReinvocationPolicy defaults to IfNeeded.
	ReinvocationPolicy string
}

// A Mirror is a mutating webhook that puts "mirror/" before every image, as a
// cluster with a registry mirror would. The API server calls it after Graft.
type Mirror struct{ updates atomic.Int64 }

// StartMirror registers a Mirror for the view's namespace, until the test ends.
func (c *Cluster) StartMirror(options MirrorOptions) *Mirror {
	c.t.Helper()
	if options.Operations == nil {
		options.Operations = []string{"CREATE", "UPDATE"}
	}
	m := &Mirror{}
	server := c.serveTLS(http.HandlerFunc(m.serve))
	// Configurations are called in the order of their names.
	name := "mirror-" + strings.ToLower(rand.Text()[:6])
	c.Create(api.Object{
		"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
		"metadata": api.Object{"name": name},
		"webhooks": []api.Object{{
			"name":                    "mirror.e2e.test",
			"clientConfig":            api.Object{"url": server.URL, "caBundle": c.CA},
			"sideEffects":             "None",
			"admissionReviewVersions": []string{"v1"},
			"reinvocationPolicy":      cmp.Or(options.ReinvocationPolicy, "IfNeeded"),
			"namespaceSelector":       api.Object{"matchLabels": api.Object{"kubernetes.io/metadata.name": c.Namespace()}},
			"rules": []api.Object{{
				"apiGroups": []string{"", "apps"}, "apiVersions": []string{"v1"},
				"resources": options.Resources, "operations": options.Operations,
			}},
		}},
	})
	c.t.Cleanup(func() { _, _ = c.API.Delete("mutatingwebhookconfiguration/" + name) }) // the test may have stopped the API server
	c.AwaitWebhookConfigurations()
	return m
}

// Updates returns how often the Mirror has been asked about an UPDATE, even one
// that changes nothing.
func (m *Mirror) Updates() int { return int(m.updates.Load()) }

func (m *Mirror) serve(w http.ResponseWriter, req *http.Request) {
	var review api.Object
	if err := json.NewDecoder(req.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if review.Str("request.operation") == "UPDATE" {
		m.updates.Add(1)
	}
	path, spec := "/spec", review.Map("request.object.spec")
	if template := spec.Map("template.spec"); template != nil {
		path, spec = "/spec/template/spec", template
	}
	operations := []api.Object{}
	for _, list := range []string{"initContainers", "containers"} {
		for i, container := range spec.Items(list) {
			image := "mirror/" + strings.TrimPrefix(container.Str("image"), "mirror/")
			operations = append(operations, api.Object{"op": "replace", "path": fmt.Sprintf("%s/%s/%d/image", path, list, i), "value": image})
		}
	}
	patch, _ := json.Marshal(operations) // it holds only strings
	review["response"] = api.Object{"uid": review.Str("request.uid"), "allowed": true, "patchType": "JSONPatch", "patch": patch}
	delete(review, "request")
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, review)
}
