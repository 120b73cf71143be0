package handler

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyKnownCallersAreAnswered(t *testing.T) {
	const pod, loopback = "10.1.2.3:4000", "127.0.0.1:4000"
	configured := map[string][]string{"/s1/mutate": {"pods"}, "/s2/mutate": {"sidecarsets"}, "/s3/validate": nil}
	for name, c := range map[string]struct {
		caller, path string
		verified     bool
		want         int
	}{
		"a pod, at the plain path":        {caller: pod, path: "/mutate", want: http.StatusForbidden},
		"a pod, at the plain validator":   {caller: pod, path: "/validate", want: http.StatusForbidden},
		"a guessed secret":                {caller: pod, path: "/s0/mutate", want: http.StatusForbidden},
		"a validator's secret, to mutate": {caller: pod, path: "/s3/mutate", want: http.StatusForbidden},
		"another kind's secret":           {caller: pod, path: "/s2/mutate", want: http.StatusForbidden},
		"the pods' secret":                {caller: pod, path: "/s1/mutate?timeout=5s", want: http.StatusOK},
		"a validator's secret":            {caller: pod, path: "/s3/validate", want: http.StatusOK},
		"loopback":                        {caller: loopback, path: "/mutate", want: http.StatusOK},
		"IPv6 loopback":                   {caller: "[::1]:4000", path: "/validate", want: http.StatusOK},
		"a verified certificate":          {caller: pod, path: "/mutate", verified: true, want: http.StatusOK},
	} {
		f := newFixture()
		f.config.LookUpPath = func(_ context.Context, path string) ([]string, bool) {
			resources, ok := configured[path]
			return resources, ok
		}
		f.config.Metrics = testConfig(&f.log).Metrics
		f.routes = f.admissionRoutes()
		req := newPost(c.path, strings.NewReader(reviewWith(`{"name":"edit"}`)))
		req.RemoteAddr, req.TLS = c.caller, new(tls.ConnectionState)
		req.Header.Set("X-Forwarded-For", "127.0.0.1")
		if c.verified {
			req.TLS.VerifiedChains = [][]*x509.Certificate{{{}}}
		}
		if got := f.serve(req); got.Code != c.want || strings.Contains(f.log.String(), "/s") {
			t.Errorf("%s: got %d %s, and logged %s", name, got.Code, got.Body, &f.log)
		}
	}
}
