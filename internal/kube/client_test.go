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
