package handler

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestReadinessLatches(t *testing.T) {
	f := newFixture()
	for _, step := range []struct {
		problem error
		want    int
	}{{errors.New("no certificate"), http.StatusServiceUnavailable}, {nil, http.StatusOK}, {errors.New("a new feature is syncing"), http.StatusOK}} {
		f.config.Ready = func() error { return step.problem }
		if ready, healthy := f.ops("/readyz"), f.ops("/healthz"); ready.Code != step.want || healthy.Code != http.StatusOK {
			t.Errorf("with %v: /readyz is %d and /healthz %d", step.problem, ready.Code, healthy.Code)
		}
	}
}

func TestShutdownServesOnAndFinishesRequests(t *testing.T) {
	borrowed := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer borrowed.Close()
	config := testConfig(io.Discard)
	config.Certificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &borrowed.TLS.Certificates[0], nil }
	server := New(config)
	admissions, ops := listen(t), listen(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- server.Serve(ctx, admissions, ops) }()

	// With "Expect", the client takes the first byte only once the handler is reading.
	reader, writer := io.Pipe()
	req, err := http.NewRequest(http.MethodPost, "https://"+admissions.Addr().String()+"/mutate", reader)
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Expect": {"100-continue"}}
	client := borrowed.Client()
	client.Transport.(*http.Transport).ExpectContinueTimeout = time.Minute
	req.ContentLength = int64(len(reviewWith(`{}`)))
	go func() {
		body := reviewWith(`{}`)
		_, _ = io.WriteString(writer, body[:1])
		stop()
		for server.ready() == nil {
			time.Sleep(time.Millisecond)
		}
		_, _ = io.Copy(writer, strings.NewReader(body[1:]))
		_ = writer.Close()
	}()
	resp, err := client.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	if _ = resp.Body.Close(); resp.StatusCode != http.StatusOK {
		t.Errorf("the request under way got %s", resp.Status)
	}
	if err := <-served; err != nil {
		t.Error(err)
	}
}

func TestDrainingAsksForNewConnections(t *testing.T) {
	f := newFixture()
	f.draining.Store(true)
	got := f.post("/mutate", reviewWith(`{}`))
	if !responseIn(t, got).Allowed || got.Header().Get("Connection") != "close" || f.ops("/readyz").Code != http.StatusServiceUnavailable {
		t.Errorf("got %v, and /readyz says %s", got.Header(), f.ops("/readyz").Body)
	}
}

// A pipeListener accepts one connection, which has no buffer and runs on synctest's clock.
type pipeListener struct {
	net.Listener
	conns chan net.Conn
	close func()
}

func newPipeListener() (listener *pipeListener, client net.Conn) {
	conns := make(chan net.Conn, 1)
	client, server := net.Pipe()
	conns <- server
	return &pipeListener{conns: conns, close: sync.OnceFunc(func() { close(conns) })}, client
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *pipeListener) Close() error {
	l.close()
	return nil
}

func TestAClientThatStopsReadingIsDisconnected(t *testing.T) {
	borrowed := httptest.NewTLSServer(nil) // for its certificate
	borrowed.Close()
	synctest.Test(t, func(t *testing.T) {
		config := testConfig(io.Discard)
		config.Certificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &borrowed.TLS.Certificates[0], nil }
		admissions, admissionsClient := newPipeListener()
		ops, opsClient := newPipeListener()
		go func() { _ = New(config).Serve(t.Context(), admissions, ops) }()

		secure := tls.Client(admissionsClient, &tls.Config{InsecureSkipVerify: true, MaxVersion: tls.VersionTLS12})
		for name, client := range map[string]net.Conn{"admissions": secure, "ops": opsClient} {
			go func() {
				if _, err := io.WriteString(client, "GET /healthz HTTP/1.1\r\nHost: graft\r\n\r\n"); err != nil {
					t.Errorf("%s: %v", name, err)
				}
				time.Sleep(time.Minute)
				if n, _ := client.Read(make([]byte, 1)); n > 0 {
					t.Errorf("%s: the server was still trying to answer after a minute", name)
				}
			}()
		}
		time.Sleep(time.Hour)
	})
}

func TestAnUnhealthyReplicaAsksForNewConnections(t *testing.T) {
	for healthy, want := range map[bool]string{true: "", false: "close"} {
		f := newFixture()
		f.config.Healthy = func() bool { return healthy }
		got := f.post("/mutate", reviewWith(`{}`))
		if !responseIn(t, got).Allowed || got.Header().Get("Connection") != want || f.ops("/readyz").Code != http.StatusOK {
			t.Errorf("healthy is %t: got %v, and /readyz says %s", healthy, got.Header(), f.ops("/readyz").Body)
		}
	}
}

func TestAReplicaThatTurnsUnhealthySoonAsksForNewConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, healthy := newFixture(), true
		f.config.Healthy = func() bool { return healthy }
		f.post("/mutate", reviewWith(`{}`))
		healthy = false
		time.Sleep(time.Second)
		if got := f.post("/mutate", reviewWith(`{}`)).Header(); got.Get("Connection") != "close" {
			t.Errorf("got %v", got)
		}
	})
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}
