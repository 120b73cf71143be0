package handler

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft/graft/internal/admission"
	"github.com/graft/graft/internal/jsondoc"
)

// obey is a step that does what the pod's name says.
func obey(_ context.Context, req *admission.Request) error {
	switch req.Name {
	case "refuse":
		req.Object.Set(jsondoc.Path{"metadata", "labels", "seen"}, jsondoc.String("yes"))
		return admission.Deny(field.ErrorList{field.Invalid(field.NewPath("spec", "env"), "hunter2", "mend it")})
	case "fail":
		return errors.New("the cache is not synced")
	case "panic":
		panic("a step's fault")
	case "misfit":
		req.Object.Append(jsondoc.Path{"metadata"}, jsondoc.Int(1))
	case "warn":
		req.Warnf("two\nlines")
		req.Warnf("two\nlines")
	case "edit":
		req.Object.Set(jsondoc.Path{"metadata", "labels", "seen"}, jsondoc.String("yes"))
	}
	return nil
}

type fixture struct {
	*Server
	routes http.Handler
	log    bytes.Buffer
}

func testConfig(log io.Writer) Config {
	table := admission.NewTable([]admission.Row{{
		Kind: "Pod", Versions: []string{"v1"}, Operations: []admissionv1.Operation{admissionv1.Create, admissionv1.Delete},
		Steps: []admission.Step{obey},
	}})
	return Config{
		Mutators: table, Validators: table, Ready: func() error { return nil },
		Metrics: prometheus.NewRegistry(), Log: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
}

func newFixture() *fixture {
	f := new(fixture)
	f.Server = New(testConfig(&f.log))
	f.routes = f.admissionRoutes()
	return f
}

func newPost(path string, body io.Reader) *http.Request {
	req := httptest.NewRequest(http.MethodPost, path, body)
	req.RemoteAddr = "127.0.0.1:4000"
	req.Header.Set("Content-Type", "application/json")
	return req
}

func (f *fixture) serve(req *http.Request) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	f.routes.ServeHTTP(recorder, req)
	return recorder
}

func (f *fixture) post(path, body string) *httptest.ResponseRecorder {
	return f.serve(newPost(path, strings.NewReader(body)))
}

func (f *fixture) ops(path string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	f.opsRoutes().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, path, nil))
	return recorder
}

// reviewWith returns a small pod review, with a merge patch applied to its request.
func reviewWith(change string) string {
	const plain = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u\"1",
		"kind":{"group":"","version":"v1","kind":"Pod"},"operation":"CREATE","namespace":"shop",
		"object":{"metadata":{},"spec":{"containers":[{"name":"app"}]}}}}`
	return string(jsondoc.MergePatch(jsondoc.Raw(plain).Value(), jsondoc.Raw(`{"request":`+change+`}`).Value()))
}

func responseIn(t *testing.T, recorder *httptest.ResponseRecorder) *admissionv1.AdmissionResponse {
	t.Helper()
	var answer admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &answer); err != nil || recorder.Code != http.StatusOK || answer.Response == nil ||
		answer.Kind != "AdmissionReview" || answer.APIVersion != reviewVersion {
		t.Fatalf("got %d %s", recorder.Code, recorder.Body)
	}
	return answer.Response
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		path, change, patch, denial string
		warnings                    []string
	}{
		"no edit":   {path: "/mutate", change: `{}`},
		"an edit":   {path: "/mutate?timeout=5s", change: `{"name":"edit"}`, patch: `[{"op":"add","path":"/metadata/labels","value":{"seen":"yes"}}]`},
		"a warning": {path: "/validate", change: `{"name":"warn"}`, warnings: []string{"two lines"}},
		"a denial":  {path: "/mutate", change: `{"name":"refuse"}`, denial: `spec.env: Invalid value: "hunter2": mend it`},

		"an edit that does not fit": {path: "/mutate", change: `{"name":"misfit"}`, denial: "metadata: must be a list, not an object"},
		"a validator never patches": {path: "/validate", change: `{"name":"edit"}`},
		"a subresource":             {path: "/mutate", change: `{"name":"refuse","subResource":"status"}`},
		"another operation":         {path: "/mutate", change: `{"name":"refuse","operation":"CONNECT","object":null}`},
		"a kind with no entry":      {path: "/mutate", change: `{"name":"refuse","kind":{"kind":"Other"},"object":{"spec":{"containers":7}}}`},
		"fields newer than ours":    {path: "/mutate", change: `{"new":1,"object":{"spec":{"new":[{}]}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			got := responseIn(t, newFixture().post(c.path, reviewWith(c.change)))
			denial := ""
			if got.Result != nil {
				denial = got.Result.Message
			}
			if got.UID != `u"1` || got.Allowed != (c.denial == "") || denial != c.denial || string(got.Patch) != c.patch ||
				(got.PatchType != nil) != (c.patch != "") || !slices.Equal(got.Warnings, c.warnings) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestOurFaultIsAnHTTPError(t *testing.T) {
	f := newFixture()
	for name, want := range map[string]string{"fail": "the cache is not synced", "panic": "a step's fault"} {
		got := f.post("/mutate", reviewWith(`{"name":"`+name+`"}`))
		if body := got.Body.String(); got.Code != http.StatusInternalServerError || !strings.Contains(body, want) || strings.Contains(body, "goroutine") {
			t.Errorf("%s: got %d %s", name, got.Code, body)
		}
	}
	responseIn(t, f.post("/mutate", reviewWith(`{}`)))
}

func TestMalformedReviews(t *testing.T) {
	good := reviewWith(`{}`)
	for want, body := range map[string]string{
		"ends where a value should follow":                       "",
		"ends where a comma":                                     good[:len(good)-1],
		"more follows the end":                                   good + "{}",
		"not valid UTF-8":                                        strings.Replace(good, "shop", "sh\xffp", 1),
		"the document: must be an object":                        "[]",
		`kind: must be "AdmissionReview"`:                        "null",
		`apiVersion: must be "admission.k8s.io/v1"`:              strings.Replace(good, "k8s.io/v1", "k8s.io/v1beta1", 1),
		"request: is required":                                   reviewWith(`null`),
		"request.uid: is required":                               reviewWith(`{"uid":null}`),
		"request.uid: must be a string":                          reviewWith(`{"uid":7}`),
		"request.kind: needs":                                    reviewWith(`{"kind":null}`),
		"request.operation: must be CREATE":                      reviewWith(`{"operation":"create"}`),
		"request.object: is required":                            reviewWith(`{"object":null}`),
		"request.object: must be an object":                      reviewWith(`{"object":"pod"}`),
		"request.oldObject: is required":                         reviewWith(`{"operation":"DELETE"}`),
		"request.namespace: is required":                         reviewWith(`{"namespace":null}`),
		"request.userInfo.groups[0]: must be a string":           reviewWith(`{"userInfo":{"groups":[1]}}`),
		"spec.containers[0].ports[0].containerPort: must be a n": reviewWith(`{"object":{"spec":{"containers":[{"ports":[{"containerPort":"80"}]}]}}}`),
		"request.object.spec.replicas: must be a number":         reviewWith(`{"kind":{"group":"apps","kind":"Deployment"},"object":{"spec":{"replicas":"2"}}}`),
		"request.object.metadata.labels: must be an object":      reviewWith(`{"kind":{"kind":"Other"},"object":{"metadata":{"labels":[]}}}`),
		"nested more than":                                       reviewWith(`{"new":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}`),
	} {
		if got := newFixture().post("/mutate", body); got.Code != http.StatusBadRequest || !strings.Contains(got.Body.String(), want) {
			t.Errorf("want 400 with %q, got %d %s", want, got.Code, got.Body)
		}
	}
}

func TestMethodPathAndContentType(t *testing.T) {
	for _, c := range []struct {
		method, path, contentType string
		want                      int
	}{
		{http.MethodPost, "/mutate", "Application/JSON; charset=utf-8", http.StatusOK},
		{http.MethodPost, "/mutate", "application/yaml", http.StatusUnsupportedMediaType},
		{http.MethodPost, "/validate", "", http.StatusUnsupportedMediaType},
		{http.MethodGet, "/mutate", "application/json", http.StatusMethodNotAllowed},
		{http.MethodPost, "/other", "application/json", http.StatusNotFound},
	} {
		req := newPost(c.path, strings.NewReader(reviewWith(`{}`)))
		req.Method = c.method
		req.Header.Set("Content-Type", c.contentType)
		if got := newFixture().serve(req); got.Code != c.want || got.Body.Len() == 0 {
			t.Errorf("%+v: got %d %s", c, got.Code, got.Body)
		}
	}
}

func TestBothPartsOfTheMetricsAreText(t *testing.T) {
	f := newFixture()
	f.config.WriteMetrics = func(out io.Writer) { _, _ = io.WriteString(out, "more 1\n") }
	f.post("/mutate", reviewWith(`{}`))
	req, got := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
	req.Header.Set("Accept", "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited")
	f.opsRoutes().ServeHTTP(got, req)
	if text := got.Body.String(); !strings.HasPrefix(text, "# HELP graft_") || !strings.HasSuffix(text, "\nmore 1\n") {
		t.Errorf("got %q", text)
	}
}

func TestMetricsAndLogsTakeLittleFromRequests(t *testing.T) {
	f := newFixture()
	for _, change := range []string{`{}`, `{"name":"edit"}`, `{"name":"refuse"}`, `{"name":"fail"}`, `{"kind":{"kind":"Invented"}}`, `null`} {
		f.post("/mutate", reviewWith(change))
	}
	scrape := f.ops("/metrics").Body.String()
	for _, want := range []string{
		`graft_admissions_total{kind="Pod",operation="CREATE",outcome="allowed",webhook="mutate"} 1`,
		`graft_admissions_total{kind="Pod",operation="CREATE",outcome="patched",webhook="mutate"} 1`,
		`graft_admissions_total{kind="Pod",operation="CREATE",outcome="denied",webhook="mutate"} 1`,
		`graft_admissions_total{kind="Pod",operation="CREATE",outcome="error",webhook="mutate"} 1`,
		`graft_admissions_total{kind="other",operation="other",outcome="allowed",webhook="mutate"} 1`,
		`graft_admissions_total{kind="other",operation="other",outcome="malformed",webhook="mutate"} 1`,
		`graft_admission_duration_seconds_count{kind="Pod",operation="CREATE",webhook="mutate"} 4`,
	} {
		if !strings.Contains(scrape, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if log := f.log.String(); strings.Contains(scrape, "Invented") || strings.Contains(log, "hunter2") || !strings.Contains(log, "outcome=denied") {
		t.Errorf("metrics:\n%s\nlog:\n%s", scrape, log)
	}
}

func FuzzReview(f *testing.F) {
	typical, err := os.ReadFile("../e2e/testdata/reviews/typical.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(typical))
	f.Add(reviewWith(`{"name":"edit"}`))
	server := newFixture()
	f.Fuzz(func(t *testing.T, body string) {
		server.log.Reset()
		switch got := server.post("/mutate", body); {
		case got.Code == http.StatusOK:
			responseIn(t, got)
		case got.Code != http.StatusBadRequest && !strings.Contains(body, "fail") && !strings.Contains(body, "panic"):
			t.Errorf("got %d %s", got.Code, got.Body)
		}
	})
}
