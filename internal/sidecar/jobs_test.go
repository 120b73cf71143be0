package sidecar

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/graft/graft/internal/kube"
)

func TestNativeSidecarWarnings(t *testing.T) {
	for _, c := range []struct {
		version, fields string
		warnings        int
	}{{"v1.32.4-eks-1", jobSidecar, 1}, {"v1.33.0", jobSidecar, 0}, {"v1.30.0", "", 0}} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `{"gitVersion":%q}`, c.version)
		}))
		t.Cleanup(server.Close)
		w := newWorld(t)
		w.env.Client = kube.NewClient(server.URL, func(func(*http.Transport)) *http.Client { return server.Client() })
		if got := w.NativeSidecarWarnings(t.Context(), w.manifest("log", "spec: {"+shipperWith(c.fields)+"}").Value()); len(got) != c.warnings {
			t.Errorf("%s with {%s}: got %q", c.version, c.fields, got)
		}
	}
}
