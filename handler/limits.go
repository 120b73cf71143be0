package handler

import (
	"bytes"
	"context"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
	"sync/atomic"

	"github.com/graft/graft/internal/kube"
)

const (
	// More than twice the largest review that a legal pod has been seen to make.
	maxReviewBytes = 32 << 20
	// Bodies up to this size, which most pods' are, never wait for larger ones.
	smallReviewBytes = 15 << 10
	// Larger bodies may take this much memory between them.
	maxLargeBytesInFlight = 40 << 20
	// Buffers up to this size are kept for the next request.
	maxPooledBytes = 128 << 10

	// A review that would take more memory than this once decoded needs the largeRequestSlot.
	largeRequestBytes = 1 << 20
	// While the process holds more than this, it frees memory before and after each large review.
	highMemoryBytes = 96 << 20
)

// A limiter keeps unusual reviews from taking the memory that usual ones need.
type limiter struct {
	reserved atomic.Int64
	// largeRequestSlot lets one large review be decoded at a time. A review of many
	// small values can take a hundred times its size.
	largeRequestSlot chan struct{}
}

func newLimiter() *limiter { return &limiter{largeRequestSlot: make(chan struct{}, 1)} }

// reserve reports whether a large body may have this much memory, until release.
func (l *limiter) reserve(size int) bool {
	if l.reserved.Add(int64(size)) > maxLargeBytesInFlight {
		l.reserved.Add(-int64(size))
		return false
	}
	if size > largeRequestBytes && memoryIsHigh() {
		debug.FreeOSMemory()
	}
	return true
}

// decodedSize estimates the memory that a review takes once it is decoded. It
// counts commas in place of values, so that it needs no parsing.
func decodedSize(body []byte) int {
	const bytesPerValue = 100
	return len(body) + bytesPerValue*bytes.Count(body, []byte{','})
}

// takeSlot reports whether it got the largeRequestSlot in time.
func (l *limiter) takeSlot(ctx context.Context) bool {
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	select {
	case l.largeRequestSlot <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// release frees a request's reserved memory, and the largeRequestSlot if it holds that.
func (l *limiter) release(reserved int, holdsSlot bool) {
	if !holdsSlot || !memoryIsHigh() {
		l.giveBack(reserved, holdsSlot)
		return
	}
	go func() {
		debug.FreeOSMemory()
		l.giveBack(reserved, holdsSlot)
	}()
}

func (l *limiter) giveBack(reserved int, holdsSlot bool) {
	l.reserved.Add(-int64(reserved))
	if holdsSlot {
		<-l.largeRequestSlot
	}
}

// memoryIsHigh counts freed pages too. The runtime keeps those for a while, and a
// large allocation that does not fit into them takes new pages as well.
func memoryIsHigh() bool {
	memory := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	runtimemetrics.Read(memory)
	return memory[0].Value.Uint64()-memory[1].Value.Uint64() > highMemoryBytes
}
