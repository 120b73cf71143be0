package kube

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"
)

var quiet = slog.New(slog.DiscardHandler)

// A script is an API server that a test plays by hand, request by request, to
// cause faults at exact moments. It needs no network, so it runs on the fake
// clock of testing/synctest.
type script struct {
	t     *testing.T
	calls chan *call
}

type call struct {
	*http.Request
	answer chan *http.Response
}

func newScript(t *testing.T) (*script, *Client) {
	s := &script{t: t, calls: make(chan *call)}
	return s, clientOf(s)
}

func clientOf(transport http.RoundTripper) *Client {
	return NewClient("https://server", func(func(*http.Transport)) *http.Client { return &http.Client{Transport: transport} })
}

func (s *script) RoundTrip(req *http.Request) (*http.Response, error) {
	c := &call{Request: req, answer: make(chan *http.Response, 1)}
	select {
	case s.calls <- c:
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
	select {
	case resp := <-c.answer:
		if resp == nil {
			return nil, io.ErrUnexpectedEOF
		}
		return resp, nil
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
}

// expect returns the next request, whose "METHOD URI" must contain every part.
func (s *script) expect(parts ...string) *call {
	s.t.Helper()
	select {
	case c := <-s.calls:
		for _, part := range parts {
			if line := c.Method + " " + c.URL.RequestURI(); !strings.Contains(line, part) {
				s.t.Fatalf("got %s, want %s", line, part)
			}
		}
		return c
	case <-time.After(time.Hour):
		s.t.Fatalf("no request for %v", parts)
		return nil
	}
}

func (s *script) expectList() *call { s.t.Helper(); return s.expect("limit=") }

func (s *script) expectWatch(after string) *call {
	s.t.Helper()
	return s.expect("watch=true", "allowWatchBookmarks=true", "resourceVersion="+after+"&")
}

func (c *call) reply(code int, body string, header ...string) {
	resp := response(code, body) //nolint:bodyclose // the client under test closes it
	for i := 0; i < len(header); i += 2 {
		resp.Header.Set(header[i], header[i+1])
	}
	c.answer <- resp
}

func response(code int, body string) *http.Response {
	return &http.Response{StatusCode: code, Status: http.StatusText(code), Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func (c *call) drop() { c.answer <- nil }

func (c *call) body() string {
	body, _ := io.ReadAll(c.Body)
	return string(body)
}

// stream answers with a body that the test goes on writing.
func (c *call) stream() *io.PipeWriter {
	reader, writer := io.Pipe()
	go func() {
		<-c.Context().Done()
		reader.CloseWithError(c.Context().Err())
	}()
	c.answer <- &http.Response{StatusCode: http.StatusOK, Body: reader}
	return writer
}

func send(watch io.Writer, kind, object string) {
	_, _ = fmt.Fprintf(watch, "{\"type\":%q,\"object\":%s}\n", kind, object)
}

func object(name, version, color string) string {
	return fmt.Sprintf(`{"metadata":{"namespace":"ns","name":%q,"resourceVersion":%q},"spec":{"color":%q}}`, name, version, color)
}

func page(version, next string, items ...string) string {
	return fmt.Sprintf(`{"kind":"List","metadata":{"resourceVersion":%q,"continue":%q},"items":[%s]}`, version, next, strings.Join(items, ","))
}

func status(code int, reason, details string) string {
	return fmt.Sprintf(`{"kind":"Status","code":%d,"reason":%q,"details":{%s}}`, code, reason, details)
}
