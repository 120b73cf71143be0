package kube

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/graft/graft/internal/jsondoc"
)

func TestRecorderCountsRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, client := newScript(t)
		events := NewRecorder(client, quiet)
		go events.Run(t.Context())
		node := ObjectRef{Resource: Nodes, Key: Key{Name: "edge"}, UID: "uid"}

		events.Warning(node, "Stalled", strings.Repeat("é", 2000))
		create := s.expect("POST /api/v1/namespaces/default/events")
		event, err := jsondoc.Parse([]byte(create.body()))
		if err != nil || len(event.Get("message").Str()) > maxEventMessage || !event.Get("involvedObject", "uid").Is("uid") {
			t.Errorf("created %s (%v)", event.Raw(), err)
		}
		create.reply(201, "{}")
		synctest.Wait()

		events.Warning(node, "Stalled", strings.Repeat("é", 2000)) // too soon to write
		time.Sleep(time.Minute)
		events.Warning(node, "Stalled", strings.Repeat("é", 2000))
		patch := s.expect("PATCH", event.Get("metadata", "name").Str())
		if body := patch.body(); !strings.Contains(body, `"count":3`) {
			t.Errorf("patched with %s", body)
		}
		patch.reply(404, status(404, "NotFound", `"name":"expired"`))
		s.expect("POST").reply(201, "{}")
	})
}

// An eventCounter is an API server that accepts every write, and counts them by namespace.
type eventCounter struct {
	mu     sync.Mutex
	writes map[string]int
}

func (c *eventCounter) RoundTrip(req *http.Request) (*http.Response, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes[strings.Split(req.URL.Path, "/")[4]]++
	return response(http.StatusCreated, "{}"), nil
}

func (c *eventCounter) in(namespace string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.writes[namespace]
}

func TestAFloodOfEventsIsLimitedAndDelaysNoOtherNamespace(t *testing.T) {
	// Each flood is 1,000 events a second, for a minute.
	for name, c := range map[string]struct {
		object, message func(i int) int
		least, most     int
	}{
		"the same event": {func(int) int { return 0 }, func(int) int { return 0 }, 2, 3},
		"one object":     {func(int) int { return 0 }, func(i int) int { return i }, 25, 32},
		"many objects":   {func(i int) int { return i }, func(int) int { return 0 }, 700, 810},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := &eventCounter{writes: map[string]int{}}
			events := NewRecorder(clientOf(server), quiet)
			go events.Run(t.Context())
			for i := range 60_000 {
				events.Warning(ObjectRef{Resource: Pods, Key: Key{"noisy", fmt.Sprint(c.object(i))}}, "Failed", fmt.Sprint(c.message(i)))
				if i%100 == 0 {
					time.Sleep(100 * time.Millisecond)
				}
			}
			events.Warning(ObjectRef{Resource: Pods, Key: Key{"quiet", "web"}}, "Failed", "")
			time.Sleep(time.Second / 2)
			if got := server.in("noisy"); got < c.least || got > c.most || server.in("quiet") != 1 {
				t.Errorf("%s: %d writes, want %d to %d; and %d in the other namespace", name, got, c.least, c.most, server.in("quiet"))
			}
		})
	}
}
