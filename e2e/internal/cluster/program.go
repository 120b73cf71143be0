package cluster

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
)

// Main runs a program that uses clusters as a test would, cleans up after it,
// even on Ctrl-C, and exits.
func Main(run func(t T)) {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	p := &program{ending: new(atomic.Bool)}
	await(func() { run(p) }, interrupted.Done())
	p.ending.Store(interrupted.Err() != nil)
	p.cleanUp()
	stop()
	switch {
	case p.Failed():
		os.Exit(1)
	case p.ending.Load():
		os.Exit(130)
	}
	os.Exit(0)
}

// Apart runs one part of a program as a subtest is run: it cleans up after the
// part, and a failure ends that part alone. It reports whether the part succeeded.
func Apart(t T, run func(t T)) bool {
	part := &program{ending: t.(*program).ending}
	t.Cleanup(part.cleanUp) // for Ctrl-C
	await(func() { run(part) }, nil)
	part.cleanUp()
	if part.ending.Load() {
		runtime.Goexit()
	}
	return !part.Failed()
}

// await runs a step, which may call Fatalf, until it ends or giveUp is closed.
func await(step func(), giveUp <-chan struct{}) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		step()
	}()
	select {
	case <-done:
	case <-giveUp:
	}
}

// program is the T of a command.
type program struct {
	failed   atomic.Bool
	ending   *atomic.Bool
	mu       sync.Mutex
	cleanups []func()
}

func (p *program) Helper()      {}
func (p *program) Failed() bool { return p.failed.Load() }

func (p *program) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// Fatalf is silent after Ctrl-C, when the cluster vanishes under the program.
func (p *program) Fatalf(format string, args ...any) {
	if !p.ending.Load() {
		p.Logf(format, args...)
		p.failed.Store(true)
	}
	runtime.Goexit()
}

func (p *program) Cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}

func (p *program) cleanUp() {
	for cleanup := p.pop(); cleanup != nil; cleanup = p.pop() {
		await(cleanup, nil)
	}
}

func (p *program) pop() (cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.cleanups) - 1; last >= 0 {
		cleanup, p.cleanups = p.cleanups[last], p.cleanups[:last]
	}
	return cleanup
}
