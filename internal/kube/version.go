package kube

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/util/version"
)

// MinorVersion asks the API server for its release: 34 for Kubernetes 1.34.
func (c *Client) MinorVersion(ctx context.Context) (uint, error) {
	info, err := c.call(ctx, request{method: http.MethodGet, path: "/version"})
	if err != nil {
		return 0, err
	}
	parsed, err := version.ParseGeneric(info.Get("gitVersion").Str())
	if err != nil {
		return 0, err
	}
	return parsed.Minor(), nil
}
