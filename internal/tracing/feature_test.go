package tracing

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

// offline returns the feature as graft render has it: filled stores and no client.
func offline(t testing.TB, objects ...object) *Feature {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	f := New(feature.Env{Stores: kube.NewCache(nil, log).NewStoreGroup(), Log: log, Metrics: prometheus.NewRegistry()})
	if err := f.env.Stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for _, o := range objects {
		f.env.Stores.Put(o.value())
	}
	return f
}

func jaegerObject(t tester, name, metadata, spec string) object {
	return fromYAML(t, `{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {`+metadata+` namespace: shop, name: `+name+`}, spec: `+spec+`}`)
}

func namespaceObject(t tester, inject string) object {
	return fromYAML(t, `{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {`+injectKey+`: "`+inject+`"}}}`)
}

func (o object) with(t tester, path, value string) object {
	t.Helper()
	return o.patched(t, `[{op: add, path: `+path+`, value: `+value+`}]`)
}

func createRequest(o object) *admission.Request {
	return &admission.Request{Kind: kube.Deployments.GVK(), Operation: admissionv1.Create, Namespace: "shop", Object: jsondoc.Edit(o.value())}
}

func TestMutateWithNoCluster(t *testing.T) {
	f := offline(t, jaegerObject(t, "main", "", "null"))
	for _, tc := range []struct {
		o       object
		changed bool
		warning string
	}{
		{web(t, "true", oneApp), true, ""},
		{web(t, "", oneApp), false, ""},
		{web(t, "typo", oneApp), false, `"typo"`},
		{web(t, "true", `{containers: 7}`), false, "cannot be read"},
	} {
		req := createRequest(tc.o)
		err := f.Mutate(t.Context(), req)
		warnings := strings.Join(req.Warnings, "\n")
		if err != nil || req.Object.Changed() != tc.changed || !strings.Contains(warnings, tc.warning) || (warnings == "") != (tc.warning == "") {
			t.Errorf("%s: error %v, patch %s, warnings %q", tc.o, err, req.Object.Patch(), warnings)
		}
	}
}

func TestUnknownNamespaceIsOurFault(t *testing.T) {
	f := offline(t, jaegerObject(t, "main", "", "null"))
	f.env.Client = new(kube.Client)
	if err := f.Mutate(t.Context(), createRequest(web(t, "", oneApp))); err == nil {
		t.Error("a Namespace that is not in the cache was taken to have no annotation")
	}
	if err := f.Mutate(t.Context(), createRequest(web(t, "main", oneApp))); err != nil {
		t.Errorf("a workload that names its instance needs no Namespace: %v", err)
	}
}

func TestConfigMapsKeepOnlyUsefulKeys(t *testing.T) {
	kept, _ := decodeConfigMap(kube.Key{}, fromYAML(t, `{data: {JAEGER_PROPAGATION: a, NAME: b, file: c, MY_JAEGER_PROPAGATION: d}, binaryData: {SERVICE_NAME: ""}}`).value())
	if want := []string{"JAEGER_PROPAGATION", "NAME"}; !slices.Equal(kept.keys, want) {
		t.Errorf("got %q, want %q", kept.keys, want)
	}
}

func TestWhatWakesTheController(t *testing.T) {
	named := func(o object, name string) object { return o.with(t, "/metadata/name", name) }
	injected := clusterOf(jaeger(t, "shop/main", "{}")).create(t, named(web(t, "main", oneApp), "injected"))
	f := offline(t, namespaceObject(t, ""), jaegerObject(t, "main", "", "{}"), injected,
		named(web(t, "late", oneApp), "waiting"), named(web(t, "", oneApp), "plain"), named(web(t, "false", oneApp), "refusing"),
		named(web(t, "true", oneApp), "backend").with(t, "/metadata/labels", "{app: jaeger}"),
		named(web(t, "", oneApp), "stateful").with(t, "/kind", "StatefulSet"))
	var woken []string
	f.watch(t.Context(), func(t target) { woken = append(woken, t.key.Name) })
	for _, step := range []struct {
		name string
		o    object
		want string
	}{
		{"start-up", nil, "injected waiting"},
		{"a workload's status", injected.with(t, "/status", "{replicas: 1}"), ""},
		{"a workload's spec", injected.with(t, "/metadata/generation", "2"), "injected"},
		{"an instance's status", jaegerObject(t, "main", "", "{}").with(t, "/status", "{phase: Running}"), ""},
		{"an instance's spec", jaegerObject(t, "main", "generation: 2,", "{}"), "injected waiting"},
		{"another instance", jaegerObject(t, "late", "", "{}"), "waiting"},
		{"a Namespace's label", namespaceObject(t, "").with(t, "/metadata/labels", "{a: b}"), ""},
		{"a Namespace's annotation", namespaceObject(t, "true"), "plain"},
	} {
		if step.o != nil {
			f.env.Stores.Put(step.o.value())
		}
		if slices.Sort(woken); strings.Join(woken, " ") != step.want {
			t.Errorf("%s woke %q, want %q", step.name, woken, step.want)
		}
		woken = nil
	}
	f.env.Stores.Put(jaegerObject(t, "broken", "", "7").value())
	for i, want := range []float64{1, 2, 1} {
		if got := testutil.ToFloat64(f.gauges()[i]); got != want {
			t.Errorf("gauge %d = %v, want %v", i, got, want)
		}
	}
}

func BenchmarkMutate(b *testing.B) {
	f := offline(b, namespaceObject(b, ""), jaegerObject(b, "main", "", richSpec))
	for _, inject := range []string{"", "true"} {
		o := web(b, inject, oneApp)
		b.Run("inject="+inject, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				req := createRequest(o)
				if err := f.Mutate(b.Context(), req); err != nil || req.Object.Changed() != (inject != "") {
					b.Fatal(err, req.Object.Patch())
				}
			}
		})
	}
}
