package podstate

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
)

const recordedEast = "workloadUID: sts, podStates: {db-0: " + inEast + "}"

// A fakeServer stands in for the API server where a test must decide what the cache has seen.
type fakeServer struct {
	*controller
	t *testing.T

	mu       sync.Mutex
	objects  map[string]*jsondoc.Value // by kind and name: "pods/db-0"
	requests map[string]int            // by method and kind: "GET pods"
	// refuse returns the status and message of a refusal, or 0.
	refuse func(method, body string) (int, string)
	// undo makes the server accept writes and keep none.
	undo bool
}

// serving returns a controller whose cache and server both hold the objects.
func serving(t *testing.T, objects ...string) *fakeServer {
	s := &fakeServer{controller: newController(filled(t)), t: t, objects: map[string]*jsondoc.Value{}, requests: map[string]int{}}
	s.hasPods = true
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.env.Client = kube.NewClient(server.URL, func(func(*http.Transport)) *http.Client { return server.Client() })
	for _, text := range objects {
		s.put(text)
	}
	return s
}

// store changes the server alone.
func (s *fakeServer) store(text string) {
	obj := parse(s.t, text)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[strings.ToLower(obj.Get("kind").Str())+"s/"+kube.KeyOf(obj).Name] = obj
}

func (s *fakeServer) put(text string) {
	s.store(text)
	s.env.Stores.Put(parse(s.t, text))
}

func (s *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, name, _ := strings.Cut(strings.TrimSuffix(r.URL.Path, "/status"), "/shop/")
	body, _ := io.ReadAll(r.Body)
	s.requests[r.Method+" "+path.Dir(name)]++
	code, message := 0, ""
	if s.refuse != nil {
		code, message = s.refuse(r.Method, string(body))
	}
	if code == 0 && s.objects[name] == nil {
		code = http.StatusNotFound
	}
	switch {
	case code != 0:
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"kind":"Status","code":%d,"message":%q,"details":{"name":"db"}}`, code, message)
		return
	case r.Method == http.MethodDelete:
		delete(s.objects, name)
		fmt.Fprint(w, "{}")
		return
	case r.Method == http.MethodPatch && !s.undo:
		s.objects[name] = jsondoc.MergePatch(s.objects[name], jsondoc.Raw(body).Value()).Value()
		s.env.Stores.Put(s.objects[name].Clone())
	}
	_, _ = w.Write(s.objects[name].Raw())
}

// synced syncs StatefulSet db, and returns the PersistentPodState db as the server then has it.
func (s *fakeServer) synced() *jsondoc.Value {
	s.t.Helper()
	if err := s.sync(s.t.Context(), target{appsStatefulSet.GroupKind(), "shop", "db"}); err != nil {
		s.t.Fatal(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if obj := s.objects["persistentpodstates/db"]; obj != nil {
		return obj.Clone()
	}
	return nil
}

func (s *fakeServer) count(request string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[request]
}

func reasonOf(obj *jsondoc.Value) string { return kube.ConditionOf(obj, "Ready").Get("reason").Str() }

func TestOnlyADeletionWithItsPodsEndsTheRecords(t *testing.T) {
	const deleting = "deletionTimestamp: x"
	set := func(metadata string) *workload {
		return decodeWorkload("apps/v1", "StatefulSet", parse(t, setYAML(metadata, "")))
	}
	type change = kube.Change[*workload]
	becomes := func(from, to string) change { return change{Old: set(from), New: set(to), Existed: true, Exists: true} }
	goes := func(from string) change { return change{Old: set(from), Existed: true} }
	const orphaning = deleting + ", finalizers: [orphan, example.com/other]"
	for name, tc := range map[string]struct {
		recorded string
		events   []change
		ends     bool
	}{
		"it has not arrived yet":    {"sts", nil, false},
		"in the background":         {"sts", []change{goes("")}, true},
		"in the foreground":         {"sts", []change{becomes("", deleting+", finalizers: [foregroundDeletion]")}, true},
		"orphaning":                 {"sts", []change{becomes("", orphaning), becomes(orphaning, deleting), goes(deleting)}, false},
		"between two lists":         {"sts", []change{{Old: set(""), Existed: true, Listed: true}}, false},
		"not the one that it knows": {"other", []change{goes("")}, false},
	} {
		for when, successor := range map[string][]string{
			"while it is absent": nil,
			"beside a new one":   {strings.Replace(setYAML("", "replicas: 1"), "uid: sts", "uid: new", 1)},
		} {
			t.Run(name+", "+when, func(t *testing.T) {
				s := serving(t, append(successor, stateYAML("db", "", needsZone, strings.Replace(recordedEast, "sts", tc.recorded, 1)))...)
				for _, event := range tc.events {
					s.workloadChanged(event)
				}
				if by, err := s.MissingPlacement(t.Context(), "shop", parse(t, podYAML("db-0", "", "", ""))); err != nil || (by == "") != tc.ends {
					t.Errorf("before the sync, a new pod is steered by %q (%v)", by, err)
				}
				obj := s.synced()
				if obj.Get("status", "podStates").Present() == tc.ends || obj.Get("metadata", "annotations", backupAnnotation).Present() == tc.ends {
					t.Errorf("got %s", obj.Raw())
				}
				s.put(stateYAML("db", "", needsZone, recordedEast))
				if obj := s.synced(); tc.ends && !obj.Get("status", "podStates").Present() {
					t.Errorf("records that a person put back ended again: %s", obj.Raw())
				}
			})
		}
	}
}

func TestTheServerConfirmsWhatWouldLoseARecord(t *testing.T) {
	generating := setYAML(generatesZone, "replicas: 1")
	for name, tc := range map[string]struct {
		metadata, cached, live string
		kept                   bool
	}{
		"cached before it grew":         {"", setYAML("", "replicas: 0"), setYAML("", "replicas: 1"), true},
		"cached before it was replaced": {"", setYAML("", "replicas: 0"), strings.Replace(setYAML("", "replicas: 0"), "sts", "new", 1), true},
		"really scaled down":            {"", setYAML("", "replicas: 0"), setYAML("", "replicas: 0"), false},
		"cached before the switch":      {ownedByDB, setYAML("", "replicas: 1"), generating, true},
		"really switched off":           {ownedByDB, setYAML("", "replicas: 1"), setYAML("", "replicas: 1"), false},
	} {
		s := serving(t, tc.cached, stateYAML("db", tc.metadata, needsZone, recordedEast))
		s.store(tc.live)
		if obj := s.synced(); obj.Get("status", "podStates").Present() != tc.kept {
			t.Errorf("%s: got %s", name, obj.Raw())
		}
	}
	for live, adopts := range map[string]bool{generating: true, setYAML(generatesZone+", deletionTimestamp: x", ""): false} {
		s := serving(t, generating, stateYAML("db", markedGenerated, needsZone, recordedEast))
		s.store(live)
		if obj := s.synced(); obj.Get("metadata", "ownerReferences").Present() != adopts {
			t.Errorf("beside %s: got %s", live, obj.Raw())
		}
	}
}

func TestRecordsSurviveABackupWithoutStatus(t *testing.T) {
	backup := serving(t, stateYAML("db", "", needsZone, recordedEast)).synced().Get("metadata", "annotations").Raw()
	restored := func(status string) string {
		return strings.Replace(stateYAML("db", "annotations: "+string(backup), needsZone, status), "uid: state", "uid: new", 1)
	}
	s := serving(t, restored(""))
	if by, err := s.MissingPlacement(t.Context(), "shop", parse(t, podYAML("db-0", "", "", ""))); by != "db" {
		t.Errorf("before the sync, a new pod is not steered (%v)", err)
	}
	wantJSON(t, s.synced().Get("status", "podStates").Raw(), "{db-0: "+inEast+"}")

	// A person frees the pod, and the copy does not bring its record back.
	s.put(string(jsondoc.MergePatch(s.synced(), parse(t, "{status: {podStates: null}}"))))
	if obj := s.synced(); obj.Get("status", "podStates").Present() || obj.Get("metadata", "annotations", backupAnnotation).Present() {
		t.Errorf("got %s", obj.Raw())
	}

	// A restore updates an object that Graft has generated meanwhile.
	s = serving(t, restored("conditions: [{type: Ready}], podStates: {db-1: {nodeName: b}}"))
	wantJSON(t, s.synced().Get("status", "podStates").Raw(), "{db-0: "+inEast+", db-1: {nodeName: b}}")
}

// Later releases must read this.
func TestStoredBackupIsPinned(t *testing.T) {
	records, _, err := decodeBackup("uid:H4sIAAAAAAACA6tWSknSNVCyqlbKy09J9UvMTVWyUkpU0gFzQ/IL8nPy0yt9EpNSc4pBiqry80AKUhOLS5Rqa2sBP0kaJD4AAAA=")
	if err != nil {
		t.Fatal(err)
	}
	wantJSON(t, jsondoc.Encode(records), "{db-0: "+inEast+"}")
}

func TestAnnotationsAreReadOnChangeAndWithinTheLimit(t *testing.T) {
	annotated := func(name, value string) string {
		return podYAML(name, fmt.Sprintf("annotations: {ip: %q, other: z}", value), "nodeName: a", readyStatus)
	}
	s := serving(t, nodeA, setYAML("", "replicas: 9"), annotated("db-0", "x"),
		stateYAML("db", "", needsZone+", persistentPodAnnotations: [{key: ip}, {key: unset}]", ""))
	expect := func(reason string, reads int) *jsondoc.Value {
		t.Helper()
		s.synced()
		obj := s.synced()
		if reasonOf(obj) != reason || s.count("GET pods") != reads {
			t.Fatalf("got %s after %d reads, want %s after %d", reasonOf(obj), s.count("GET pods"), reason, reads)
		}
		return obj.Get("status", "podStates")
	}
	wantJSON(t, expect(reasonRecording, 1).Get("db-0", "annotations").Raw(), "{ip: x}")
	for i := range 5 {
		s.put(annotated(fmt.Sprint("db-", i), strings.Repeat("x", 240<<10)))
	}
	records := expect(reasonTooLarge, 6)
	wantJSON(t, records.Get("db-4").Raw(), inEast)
	s.put(annotated("db-0", "z"))
	if records = expect(reasonRecording, 8); !records.Get("db-4", "annotations").Present() {
		t.Error("db-4 has room now, but no annotations")
	}

	var random strings.Builder
	for random.Len() < 250<<10 {
		random.WriteString(rand.Text())
	}
	s.put(annotated("db-1", random.String()))
	expect(reasonTooLarge, 9)
	copied, _, err := decodeBackup(s.synced().Get("metadata", "annotations", backupAnnotation).Str())
	if err != nil || copied["db-1"].Labels["zone"] != "east" {
		t.Errorf("a copy without annotations must keep the placement: got %v, %v", copied, err)
	}
}

func TestNothingIsRecordedUntilPodsAreListed(t *testing.T) {
	// Without its pod, db-0 would look scaled away.
	s := serving(t, setYAML("", "replicas: 0"), stateYAML("db", "", needsZone, recordedEast))
	s.hasPods = false
	if obj := s.synced(); !obj.Get("status", "podStates").Present() {
		t.Errorf("got %s", obj.Raw())
	}
}

func TestPodsAreNotReadInALoopWhileTheStatusIsRefused(t *testing.T) {
	const pods = maxPodReadsPerSync + 1
	s := serving(t, nodeA, setYAML("", fmt.Sprint("replicas: ", pods)), stateYAML("db", "", needsZone+", persistentPodAnnotations: [{key: ip}]", ""))
	for i := range pods {
		s.put(podYAML(fmt.Sprint("db-", i), "annotations: {ip: x}", "nodeName: a", readyStatus))
	}
	s.refuse = func(method, _ string) (int, string) {
		return map[string]int{http.MethodPatch: http.StatusForbidden}[method], "a policy forbids it"
	}
	s.synced()
	// The queue is first in, first out, so the marker comes first unless the sync has queued db at once.
	marker := target{namespace: "shop", name: "marker"}
	s.queue.Add(marker)
	ctx, stop := context.WithCancel(t.Context())
	s.queue.Run(ctx, 2, func(_ context.Context, next target) error {
		if next != marker {
			t.Errorf("%s is synced again at once, which reads %d pods each time", next, maxPodReadsPerSync)
		}
		stop()
		return nil
	})
}

func TestAStatusThatCannotBeWrittenIsReportedAndNotRepeated(t *testing.T) {
	cluster := []string{nodeA, setYAML("", "replicas: 1"), podYAML("db-0", "", "nodeName: a", readyStatus), stateYAML("db", "", needsZone, "")}
	for message, tc := range map[string]struct {
		code   int
		reason string
	}{
		"etcdserver: request is too large": {http.StatusInternalServerError, reasonTooLarge},
		"a policy forbids it":              {http.StatusForbidden, reasonWriteFailed},
	} {
		s := serving(t, cluster...)
		s.refuse = func(_, body string) (int, string) {
			if strings.Contains(body, "podStates") {
				return tc.code, message
			}
			return 0, ""
		}
		for range 20 {
			s.synced()
		}
		if got, writes := reasonOf(s.synced()), s.count("PATCH persistentpodstates"); got != tc.reason || writes > 6 {
			t.Errorf("%s: got %s after %d writes", message, got, writes)
		}
	}
	s := serving(t, cluster...)
	s.undo = true
	for range 50 {
		s.synced()
	}
	if writes := s.count("PATCH persistentpodstates"); writes > 14 {
		t.Errorf("%d writes against another writer", writes)
	}
}
