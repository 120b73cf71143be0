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

	// A review that weighs more than this is heavy, and waits for the lane.
	heavyWeight = 1 << 20
	// While the process holds more than this, garbage is cleared around each heavy review.
	crowdedBytes = 96 << 20
)

// A limiter keeps unusual reviews from taking the memory that usual ones need.
type limiter struct {
	reserved atomic.Int64
	// lane admits one heavy review at a time. Opened and decoded, a review of many
	// small values takes a hundred times its size.
	lane chan struct{}
}

func newLimiter() *limiter { return &limiter{lane: make(chan struct{}, 1)} }

// reserve reports whether a large body may have this much memory, until giveBack.
func (l *limiter) reserve(size int) bool {
	if l.reserved.Add(int64(size)) > maxLargeBytesInFlight {
		l.reserved.Add(-int64(size))
		return false
	}
	if size > heavyWeight && crowded() {
		debug.FreeOSMemory()
	}
	return true
}

// weightOf estimates the memory that a review takes once it is opened. It counts
// commas for values, which it can do before parsing.
func weightOf(body []byte) int {
	const bytesPerValue = 100
	return len(body) + bytesPerValue*bytes.Count(body, []byte{','})
}

// enterLane reports whether the lane came free soon enough.
func (l *limiter) enterLane(ctx context.Context) bool {
	ctx, cancel := kube.WithCacheTimeout(ctx)
	defer cancel()
	select {
	case l.lane <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// giveBack frees a request's reserved memory, and the lane if it holds that.
func (l *limiter) giveBack(reserved int, inLane bool) {
	give := func() {
		l.reserved.Add(-int64(reserved))
		if inLane {
			<-l.lane
		}
	}
	if !inLane || !crowded() {
		give()
		return
	}
	go func() {
		debug.FreeOSMemory()
		give()
	}()
}

// crowded matters because the runtime keeps freed pages for a while, and a large
// allocation that does not fit them takes fresh ones on top.
func crowded() bool {
	memory := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	runtimemetrics.Read(memory)
	return memory[0].Value.Uint64()-memory[1].Value.Uint64() > crowdedBytes
}
