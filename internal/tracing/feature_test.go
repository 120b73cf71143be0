package tracing

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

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
	f.watch(t.Context(), func(t target) {
		if t.resource != jaegers && !slices.Contains(woken, t.key.Name) {
			woken = append(woken, t.key.Name)
		}
	})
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
		{"a tenant's instance", jaegerObject(t, "x", "annotations: {graft.dev/scope: Namespace},", "{}").with(t, "/metadata/namespace", "bank"), ""},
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

func BenchmarkInject(b *testing.B) {
	f := offline(b, namespaceObject(b, ""), jaegerObject(b, "main", "", richSpec))
	for _, inject := range []string{"", "true"} {
		o := web(b, inject, oneApp)
		b.Run("inject="+inject, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				doc := jsondoc.Edit(o.value())
				if _, err := f.Inject(b.Context(), kindDeployment, "shop", doc, nil); err != nil || doc.Changed() != (inject != "") {
					b.Fatal(err, doc.Patch())
				}
			}
		})
	}
}

func TestCachedEntriesAreSmall(t *testing.T) {
	huge := strings.Repeat("x", 100_000)
	f := New(feature.Env{Stores: kube.NewCache(nil, slog.New(slog.DiscardHandler)).NewStoreGroup(), Metrics: prometheus.NewRegistry()})
	for _, spec := range []string{
		`{"agent":{"image":"HUGE"}}`, `{"agent":{"image":" HUGE"}}`, `{"agent":{"HUGE":1}}`, `{"ui":"HUGE"}`, `{"agent":{"options":{"a":"HUGE"}}}`,
	} {
		in, _ := f.decodeInstance(kube.Key{}, jsondoc.Raw(`{"spec":`+strings.Replace(spec, "HUGE", huge, 1)+`}`).Value())
		if size := cap(in.spec) + len(in.problem) + len(in.ignoredText()); size > 2<<10 {
			t.Errorf("%s: the cache keeps %d bytes", spec, size)
		}
	}
	text := strconv.Quote(`{"instance":"` + huge + `","name":"` + huge + `"}`)
	s, _ := summaryDecoder(kindDeployment)(kube.Key{}, jsondoc.Raw(fmt.Sprintf(`{"metadata":{"annotations":{%q:%q,%q:%s,%q:%[4]s}}}`, injectKey, huge, recordKey, text, lostKey)).Value())
	if size := len(fmt.Sprint(*s)); size > 2<<10 || s.instance == "" || s.lost.Instance == "" {
		t.Errorf("the cache keeps %d bytes of a workload", size)
	}
}

func TestStatusIsWrittenOnlyWhenItDiffers(t *testing.T) {
	since := metav1.Unix(1_000_000, 0)
	for _, spec := range []string{"{}", "{agent: {volumes: 7}}"} {
		o := jaegerObject(t, "main", "generation: 2,", spec)
		written := o.with(t, "/status", string(jsondoc.Encode(readInstance(o.value()).statusSince(since))))
		edited := readInstance(written.with(t, "/metadata/generation", "3").value())
		if !readInstance(o.value()).status.needsWrite || readInstance(written.value()).status.needsWrite || !edited.status.needsWrite || !edited.status.since.Equal(&since) {
			t.Errorf("%s: wrong about %s", spec, written.value("status").Raw())
		}
		if readInstance(o.with(t, "/status", `{version: ""}`).value()).status.needsWrite {
			t.Errorf("%s: jaeger-operator's status would be overwritten", spec)
		}
	}
}

func TestReports(t *testing.T) {
	injected := clusterOf(jaeger(t, "shop/main", "{}")).create(t, web(t, "main", oneApp))
	f := offline(t, jaegerObject(t, "main", "", "{}"), jaegerObject(t, "broken", "", "7"), injected,
		injected.annotated(t, "false").with(t, "/metadata/name", "leaving"), web(t, "broken", oneApp).with(t, "/metadata/name", "waiting"))
	var got []string
	for _, report := range f.Reports() {
		for _, item := range report.Items() {
			got = append(got, fmt.Sprint(report.Key.Name, " ", report.Attention != "", " ", item.Name, " ", item.State))
		}
	}
	slices.Sort(got)
	if want := []string{"broken true waiting missing", "main false leaving outdated", "main false web updated"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
