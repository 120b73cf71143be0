package mutate

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/tracing"
)

const mainJaeger = `{"apiVersion":"jaegertracing.io/v1","kind":"Jaeger","metadata":{"namespace":"shop","name":"main"}}`

// newTracing returns the feature with stores that are not filled yet.
func newTracing(client *kube.Client) (*tracing.Feature, *kube.StoreGroup) {
	log := slog.New(slog.DiscardHandler)
	stores := kube.NewCache(nil, log).NewStoreGroup()
	return tracing.New(feature.Env{Stores: stores, Client: client, Log: log, Metrics: prometheus.NewRegistry()}), stores
}

func fillWithJaeger(t *testing.T, stores *kube.StoreGroup) {
	t.Helper()
	if err := stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	stores.Put(jsondoc.Raw(mainJaeger).Value())
}

func TestInjectTracing(t *testing.T) {
	const oneApp = `[{"name":"app"}]`
	for name, c := range map[string]struct {
		inject, containers, warning string
		client                      *kube.Client
		changed, fails              bool
	}{
		"an annotated workload gets the agent": {inject: "true", containers: oneApp, changed: true},
		"another is left alone":                {containers: oneApp},
		"a warning reaches the caller":         {inject: "typo", containers: oneApp, warning: `tracing: no Jaeger instance named "typo"`},
		"an unreadable workload is not denied": {inject: "true", containers: `7`, warning: "cannot be read"},
		"nor is a huge one":                    {inject: "true", containers: `[` + strings.Repeat(`{},`, 2048) + `{}]`, warning: "more than 2048 entries"},
		"an unknown Namespace is an error":     {containers: oneApp, client: new(kube.Client), fails: true},
		"unless the workload names its own":    {inject: "main", containers: oneApp, client: new(kube.Client), changed: true},
	} {
		t.Run(name, func(t *testing.T) {
			f, stores := newTracing(c.client)
			fillWithJaeger(t, stores)
			workload := jsondoc.Raw(`{"metadata":{"name":"web","annotations":{"sidecar.jaegertracing.io/inject":"` + c.inject + `"}},
				"spec":{"template":{"spec":{"containers":` + c.containers + `}}}}`)
			req := &admission.Request{Kind: kube.Deployments.GVK(), Namespace: "shop", Object: jsondoc.Edit(workload.Value())}
			err := injectTracing(t.Context(), f, req)
			warnings := strings.Join(req.Warnings, "\n")
			if (err != nil) != c.fails || req.Object.Changed() != c.changed || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
				t.Errorf("error %v, patch %s, warnings %q", err, req.Object.Patch(), warnings)
			}
		})
	}
}

func TestRestrictJaeger(t *testing.T) {
	for _, preview := range []bool{false, true} {
		f, stores := newTracing(nil)
		if preview {
			fillWithJaeger(t, stores)
		}
		req := &admission.Request{Object: jsondoc.Edit(jsondoc.Raw(mainJaeger).Value()), OldObject: jsondoc.Raw(mainJaeger).Value()}
		err := restrictJaeger(t.Context(), f, req)
		if err != nil || req.Object.Changed() == preview || (len(req.Warnings) == 0) != preview {
			t.Errorf("preview %v: error %v, patch %s, warnings %q", preview, err, req.Object.Patch(), req.Warnings)
		}
	}
}
