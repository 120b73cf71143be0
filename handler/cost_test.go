package handler

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/graft/graft/internal/feature"
	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/registry"
	"github.com/graft/graft/mutate"
)

// podCosts are the admissions that must stay cheap, each with the most
// allocations that it may make. Raise one only after a profile says why.
var podCosts = []struct {
	name, review string
	firstSet     int // only set 0 selects the pod
	sets         int
	inject       string // the Namespace's annotation that asks for a collector
	allocations  float64
}{
	{"typical/1 set", "typical", 0, 1, "", 26},
	{"typical/1 of 1000", "typical", 0, 1000, "", 26},
	{"typical/none of 1000", "typical", 1, 1000, "", 12},
	{"typical/a collector", "typical", 1, 0, "true", 48},
	{"large/a collector", "large", 1, 0, "true", 48},
	{"large/1 set", "large", 0, 1, "", 27},
}

func readFixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../e2e/testdata/reviews/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// admitter returns a function that takes a real review through the routes and
// every feature, with nothing but the network left out.
func admitter(t testing.TB, review string, firstSet, sets int, inject string) func() {
	t.Helper()
	log, metrics := slog.New(slog.DiscardHandler), prometheus.NewRegistry()
	features := registry.New(feature.Env{Namespace: "graft-system", Stores: kube.NewCache(nil, log).NewStoreGroup(), Log: log, Metrics: metrics})
	if err := features.Fill(func(kube.Query, func(*jsondoc.Value)) error { return nil }); err != nil {
		t.Fatal(err)
	}
	features.Put(jsondoc.Raw(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop","annotations":{"sidecar.opentelemetry.io/inject":"` + inject + `"}}}`).Value())
	features.Put(jsondoc.Raw(readFixture(t, "collector")).Value())
	original := string(readFixture(t, "sidecarset"))
	for n := firstSet; n < firstSet+sets; n++ {
		set := original
		if n > 0 {
			set = strings.NewReplacer("0000", fmt.Sprint(n), "checkout", fmt.Sprint("service-", n)).Replace(set)
		}
		features.Put(jsondoc.Raw(set).Value())
	}
	routes := New(Config{Mutators: mutate.Table(features), Metrics: metrics, Log: log}).admissionRoutes()

	body := readFixture(t, review)
	reader, answer := bytes.NewReader(body), &keptAnswer{header: http.Header{}}
	req := newPost("/mutate", reader)
	return func() {
		_, _ = reader.Seek(0, io.SeekStart)
		routes.ServeHTTP(answer, req)
		if head := answer.body[:min(len(answer.body), 200)]; !bytes.Contains(head, []byte(`"allowed":true`)) || bytes.Contains(head, []byte("JSONPatch")) != (firstSet == 0 || inject != "") {
			t.Fatalf("got %s", answer.body)
		}
	}
}

// keptAnswer is a ResponseWriter that allocates nothing of its own.
type keptAnswer struct {
	header http.Header
	body   []byte
}

func (a *keptAnswer) Header() http.Header { return a.header }
func (*keptAnswer) WriteHeader(int)       {}
func (a *keptAnswer) Write(body []byte) (int, error) {
	a.body = append(a.body[:0], body...)
	return len(body), nil
}

func TestPodAdmissionAllocatesLittle(t *testing.T) {
	for _, c := range podCosts {
		admit := admitter(t, c.review, c.firstSet, c.sets, c.inject)
		// The least of many, since the race detector makes pools drop things at random.
		least := testing.AllocsPerRun(1, admit)
		for range 50 {
			least = min(least, testing.AllocsPerRun(1, admit))
		}
		if least > c.allocations {
			t.Errorf("%s: %v allocations, want at most %v", c.name, least, c.allocations)
		}
	}
}

func BenchmarkPodAdmission(b *testing.B) {
	for _, c := range podCosts {
		b.Run(c.name, func(b *testing.B) {
			admit := admitter(b, c.review, c.firstSet, c.sets, c.inject)
			b.ReportAllocs()
			for b.Loop() {
				admit()
			}
		})
	}
}
