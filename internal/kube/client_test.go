package kube

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft/graft/internal/jsondoc"
)

// play makes one request, and answers it from the test's goroutine.
func play(t *testing.T, request func(*Client) error, answer func(*script)) (err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s, client := newScript(t)
		done := make(chan error)
		go func() { done <- request(client) }()
		answer(s)
		err = <-done
	})
	return err
}

func TestNamesStayInTheirPlaceInThePath(t *testing.T) {
	if got := Deployments.At(Key{"ns", "a/b?c"}).Subresource("status").path(); got != "/apis/apps/v1/namespaces/ns/deployments/a%2Fb%3Fc/status" {
		t.Errorf("got %s", got)
	}
}

func TestThrottledWriteIsSentAgainWhenAsked(t *testing.T) {
	err := play(t, func(c *Client) error {
		_, err := c.Create(context.Background(), Pods.In("ns"), jsondoc.Raw(`{"a":1}`))
		return err
	}, func(s *script) {
		s.expect("POST").reply(429, status(429, "TooManyRequests", ""), "Retry-After", "4")
		throttled := time.Now()
		again := s.expect("POST")
		if body := again.body(); time.Since(throttled) != 4*time.Second || body != `{"a":1}` {
			t.Errorf("sent %s after %v", body, time.Since(throttled))
		}
		again.reply(201, "{}")
	})
	if err != nil {
		t.Error(err)
	}
}

func TestRefusedEvictionIsNotSentAgain(t *testing.T) {
	err := play(t, func(c *Client) error { return c.Evict(context.Background(), Key{"ns", "web"}, "uid-1") }, func(s *script) {
		eviction := s.expect("POST /api/v1/namespaces/ns/pods/web/eviction")
		if body := eviction.body(); !strings.Contains(body, `"preconditions":{"uid":"uid-1"}`) {
			t.Errorf("sent %s", body)
		}
		eviction.reply(429, status(429, "TooManyRequests", ""), "Retry-After", "10")
	})
	if !apierrors.IsTooManyRequests(err) {
		t.Errorf("got %v", err)
	}
}

func TestUnansweredRequestEnds(t *testing.T) {
	err := play(t, func(c *Client) error {
		_, err := c.Get(context.Background(), Pods.At(Key{"ns", "a"}))
		return err
	}, func(s *script) { s.expect("GET") })
	if err == nil || !strings.Contains(err.Error(), "deadline exceeded") {
		t.Errorf("got %v", err)
	}
}

func TestMissingObjectIsNotAMissingKind(t *testing.T) {
	for body, notServed := range map[string]bool{
		"404 page not found":                    true,
		status(404, "NotFound", ""):             true,
		status(404, "NotFound", `"name":"web"`): false,
	} {
		if err := refusalIn(&http.Response{StatusCode: http.StatusNotFound, Body: io.NopCloser(strings.NewReader(body))}); !apierrors.IsNotFound(err) || IsNotServed(err) != notServed {
			t.Errorf("%s: IsNotServed is %t", body, IsNotServed(err))
		}
	}
}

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

		events.Warning(node, "Stalled", strings.Repeat("é", 2000)) // too soon to write
		time.Sleep(time.Minute)
		events.Warning(node, "Stalled", strings.Repeat("é", 2000))
		patch := s.expect("PATCH", event.Get("metadata", "name").Str())
		if body := patch.body(); !strings.Contains(body, `"count":2`) {
			t.Errorf("patched with %s", body)
		}
		patch.reply(404, status(404, "NotFound", `"name":"expired"`))
		s.expect("POST").reply(201, "{}")
	})
}
