package otel

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const plainConfig = `{receivers: {otlp: {protocols: {grpc: {}}}}, exporters: {debug: {}}, service: {pipelines: {traces: {receivers: [otlp], exporters: [debug]}}}}`

func parse(t testing.TB, text string) *jsondoc.Value {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return jsondoc.Raw(encoded).Value()
}

// instanceYAML returns a sidecar instance. Its config is plainConfig unless spec has one.
func instanceYAML(key, annotations, spec string) string {
	if !strings.Contains(spec, "config:") {
		spec = "config: " + plainConfig + ", " + spec
	}
	namespace, name, _ := strings.Cut(key, "/")
	return fmt.Sprintf(`{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector,
metadata: {namespace: %s, name: %q, annotations: {%s}}, spec: {mode: sidecar, %s}}`, namespace, name, annotations, spec)
}

// withReceivers returns the field config of a spec, with every one of the receivers in use.
func withReceivers(t testing.TB, defined string) string {
	t.Helper()
	var keys []string
	for key := range parse(t, "{"+defined+"}").Members() {
		keys = append(keys, key)
	}
	return fmt.Sprintf(`config: {receivers: {%s}, exporters: {debug: {}}, service: {pipelines: {traces: {receivers: %s, exporters: [debug]}}}}`,
		defined, jsondoc.Encode(keys))
}

func namespaceYAML(name, inject string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {%s: %q}}}`, name, injectAnnotation, inject)
}

// podYAML returns a pod in the namespace shop. It has the container app unless spec has containers.
func podYAML(inject, metadata, spec string) string {
	if !strings.Contains(spec, "containers:") {
		spec = "containers: [{name: app, image: app}], " + spec
	}
	if !strings.Contains(metadata, "name: pod-") {
		metadata = "name: pod-0, " + metadata
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: shop, annotations: {%s: %q}, %s}, spec: {%s}}`, injectAnnotation, inject, metadata, spec)
}

type fixture struct {
	*Feature
	t        testing.TB
	settings map[string]string
}

func newFixture(t testing.TB, objects ...string) *fixture {
	t.Helper()
	log, settings := slog.New(slog.DiscardHandler), map[string]string{}
	env := feature.Env{
		Namespace: "graft-system", Stores: kube.NewCache(nil, log).NewStoreGroup(), Log: log, Metrics: prometheus.NewRegistry(),
		Settings: func() map[string]string { return settings },
	}
	f := &fixture{New(env), t, settings}
	if err := env.Stores.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		f.put(object)
	}
	return f
}

func (f *fixture) put(object string) { f.env.Stores.Put(parse(f.t, object)) }

// admit returns a pod after injection, and its warnings in one text.
func (f *fixture) admit(pod string) (*jsondoc.Doc, string) {
	f.t.Helper()
	doc := jsondoc.Edit(parse(f.t, pod))
	warnings, err := f.Inject(f.t.Context(), kube.KeyOf(doc.Root()).Namespace, doc, true)
	if err != nil || doc.Err() != nil {
		f.t.Fatal(err, doc.Err())
	}
	if _, err := jsondoc.Parse(doc.Raw()); err != nil {
		f.t.Fatal(err)
	}
	return doc, strings.Join(warnings, "\n")
}

// containerFor returns the collector that a plain pod gets from an instance with this spec.
func containerFor(t testing.TB, spec string) corev1.Container {
	t.Helper()
	doc, warnings := newFixture(t, instanceYAML("shop/main", "", spec)).admit(podYAML("true", "", ""))
	var pod corev1.Pod
	if err := doc.Root().Decode(&pod); err != nil || len(pod.Spec.InitContainers) == 0 {
		t.Fatalf("no collector for %s: %v %s", spec, err, warnings)
	}
	return pod.Spec.InitContainers[len(pod.Spec.InitContainers)-1]
}

func variable(c corev1.Container, name string) string {
	for _, v := range c.Env {
		if v.Name == name {
			return v.Value
		}
	}
	return ""
}

// expectText fails unless got holds want or, if want is empty, is empty.
func expectText(t testing.TB, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: got %.600q, want %q", what, got, want)
	}
}
