package main

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/graft/graft/e2e/internal/proc"
)

const connections = 4

// A server is Graft or the floor.
type server struct {
	*proc.Process
	url string
}

func (b *bench) graftServer() server {
	return server{b.graft.Process, "https://" + b.graft.Address + "/mutate"}
}

// startFloor starts a floor that answers review with the patch that Graft gives it.
func (b *bench) startFloor(review []byte) (floor server) {
	patch, err := newCaller(b.graftServer().url, review).call()
	b.must(err)
	address := b.FreeAddress()
	cert, key := b.KeyPair()
	cmd := exec.Command(b.floorBinary, "-listen", address, "-cert", cert, "-key", key, "-patch", string(patch))
	floor.Process, err = proc.Start(cmd, filepath.Join(b.dir, "floor.log"))
	b.must(err)
	b.t.Cleanup(floor.Kill)
	floor.url = "https://" + address + "/mutate"
	b.Eventually(func() error { _, err := newCaller(floor.url, review).call(); return err })
	return floor
}

// cpuPerAdmission replays review count times at each server, over keep-alive
// connections, and returns each one's user and system time per request in
// microseconds. They take short turns in random order, since a shared machine's speed drifts.
func (b *bench) cpuPerAdmission(review []byte, count int, wantPatch bool, servers ...server) []float64 {
	const perTurn = 100
	turns := max(1, count/perTurn)
	callers := make([][connections]*caller, len(servers))
	load := func(side, count int) {
		b.must(share(connections, count, func(worker, _ int) error {
			patch, err := callers[side][worker].call()
			if err == nil && wantPatch != (len(patch) > 0) {
				err = fmt.Errorf("%s answered with the patch %q", servers[side].url, patch)
			}
			return err
		}))
	}
	used := func(side int) float64 {
		cpu, err := servers[side].CPU()
		b.must(err)
		return float64(cpu.Microseconds()) / float64(turns*perTurn)
	}
	costs := make([]float64, len(servers))
	for side, s := range servers {
		for worker := range connections {
			callers[side][worker] = newCaller(s.url, review)
			defer callers[side][worker].client.CloseIdleConnections()
		}
		load(side, perTurn) // to warm up
		costs[side] = -used(side)
	}
	for range turns {
		for _, side := range rand.Perm(len(servers)) {
			load(side, perTurn)
		}
	}
	for side := range servers {
		costs[side] += used(side)
	}
	return costs
}

// A caller is one connection, with its own copy of a review.
type caller struct {
	client    *http.Client
	url       string
	body, uid []byte // uid lies inside body
}

func newCaller(url string, review []byte) *caller {
	body := bytes.Clone(review)
	_, uid, _ := bytes.Cut(body, []byte(`"uid":"`))
	uid, _, _ = bytes.Cut(uid, []byte(`"`))
	// The servers are our own children, on loopback.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	return &caller{client: &http.Client{Transport: transport, Timeout: 30 * time.Second}, url: url, body: body, uid: uid}
}

var serial atomic.Int64

// call sends the review under a new uid, and returns the patch that admits it.
func (c *caller) call() ([]byte, error) {
	copy(c.uid[len(c.uid)-12:], fmt.Sprintf("%012x", serial.Add(1)))
	resp, err := c.client.Post(c.url, "application/json", bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	var answer admissionv1.AdmissionReview
	if json.Unmarshal(body, &answer) != nil || answer.Response == nil || !answer.Response.Allowed || string(answer.Response.UID) != string(c.uid) {
		return nil, fmt.Errorf("%s answered %s: %.300s", c.url, resp.Status, body)
	}
	return answer.Response.Patch, nil
}
