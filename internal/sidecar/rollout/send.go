package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/kube"
)

const (
	parallelWrites = 8
	// A plan is dropped at this age: the set may have been paused since, and other sets are waiting.
	planLifetime = time.Second

	firstWriteRetry, lastWriteRetry = 250 * time.Millisecond, 15 * time.Second
)

// writePods carries out a plan, or as much of it as it can while the plan is fresh.
func (c *controller) writePods(ctx context.Context, m *syncState, writes []podWrite) error {
	name, started := m.desired.Name, time.Now()
	if len(writes) == 0 {
		return nil
	}
	if wait := m.retryAt.Sub(started); wait > 0 {
		c.queue.AddAfter(name, wait)
		return nil
	}
	var failure error
	for group := range slices.Chunk(writes, parallelWrites) {
		if time.Since(started) > planLifetime {
			break // the writes made so far bring the next pass
		}
		if err := c.writeGroup(ctx, m, group); failure == nil {
			failure = err
		}
	}
	if failure == nil {
		m.writeFailure, m.retryDelay = "", 0
		return nil
	}
	if isRefusal(failure) {
		m.writeFailure = failure.Error()
	}
	// The queue's own backoff is not enough: any pod's change would cut it short.
	m.retryDelay = min(max(2*m.retryDelay, firstWriteRetry), lastWriteRetry)
	m.retryAt = time.Now().Add(m.retryDelay)
	return failure
}

// writeGroup makes writes side by side, and returns the first failure that no
// change to a pod will follow.
func (c *controller) writeGroup(ctx context.Context, m *syncState, writes []podWrite) (failure error) {
	versions, errs := make([]string, len(writes)), make([]error, len(writes))
	var sending sync.WaitGroup
	for i, w := range writes {
		// Encoding stays on this goroutine, where the queue contains a panic.
		ref, patch := kube.Pods.At(w.pod.key()), w.patch()
		if w.kind == conditionWrite {
			ref = ref.Subresource("status")
		}
		sending.Go(func() {
			stored, err := c.env.Client.Patch(ctx, ref, types.StrategicMergePatchType, patch)
			if versions[i] = kube.ResourceVersionOf(stored); err != nil {
				errs[i] = firstLine{err}
			}
		})
	}
	sending.Wait()
	for i, w := range writes {
		m.expectations.record(w, versions[i])
		result := resultOf(errs[i])
		c.metrics.writes.WithLabelValues(string(w.kind), result).Inc()
		c.announceWrite(m.desired, w, errs[i])
		if result == "error" && failure == nil {
			failure = fmt.Errorf("cannot write to pod %s: %w", w.pod, errs[i])
		}
	}
	return failure
}

func resultOf(err error) string {
	switch {
	case err == nil:
		return "success"
	case kube.IsStale(err):
		return "conflict"
	}
	return "error"
}

// firstLine shortens an error. After its first line, the refusal of a pod's update
// can hold a diff of the pod's spec, with the values of its variables.
type firstLine struct{ error }

func (e firstLine) Error() string {
	line, _, _ := strings.Cut(e.error.Error(), "\n")
	return line
}

func (e firstLine) Unwrap() error { return e.error }
