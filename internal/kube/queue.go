package kube

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// The delays before a key that failed is tried again.
const firstRequeue, lastRequeue = 20 * time.Millisecond, 15 * time.Second

// A Queue hands keys to workers. A key waits in it at most once, is never with
// two workers, and comes round again if it is added while being worked on.
type Queue[K comparable] struct {
	log *slog.Logger

	mu       sync.Mutex
	wake     *sync.Cond
	order    []K
	wanted   map[K]bool // in order, or to be put there when its worker is done
	busy     map[K]bool
	failures map[K]int
	timers   map[K]timer
}

type timer struct {
	*time.Timer
	due time.Time
}

// NewQueue returns an empty queue, for one call of Run.
func NewQueue[K comparable](log *slog.Logger) *Queue[K] {
	q := &Queue[K]{log: log, wanted: map[K]bool{}, busy: map[K]bool{}, failures: map[K]int{}, timers: map[K]timer{}}
	q.wake = sync.NewCond(&q.mu)
	return q
}

// Add asks for key to be worked on.
func (q *Queue[K]) Add(key K) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.add(key)
}

func (q *Queue[K]) add(key K) {
	if q.wanted[key] {
		return
	}
	q.wanted[key] = true
	if !q.busy[key] {
		q.order = append(q.order, key)
		q.wake.Signal()
	}
}

// AddAfter adds key once delay has passed. Of several such requests that are
// pending for one key, the earliest holds.
func (q *Queue[K]) AddAfter(key K, delay time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	due := time.Now().Add(delay)
	if pending, ok := q.timers[key]; ok {
		if !due.Before(pending.due) {
			return
		}
		pending.Stop()
	}
	q.timers[key] = timer{due: due, Timer: time.AfterFunc(delay, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.timers[key].due.Equal(due) {
			delete(q.timers, key)
		}
		q.add(key)
	})}
}

// Run calls reconcile for each key until ctx ends, and returns once every call
// has. A key whose call fails or panics is tried again, ever more slowly.
func (q *Queue[K]) Run(ctx context.Context, workers int, reconcile func(context.Context, K) error) {
	context.AfterFunc(ctx, q.shutDown)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for key, ok := q.take(ctx); ok; key, ok = q.take(ctx) {
				err := Recover(func() error { return reconcile(ctx, key) })
				if failures := q.release(key, err != nil); failures > 0 && ctx.Err() == nil {
					q.retry(ctx, key, failures, err)
				}
			}
		})
	}
	running.Wait()
}

func (q *Queue[K]) take(ctx context.Context) (key K, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.order) == 0 && ctx.Err() == nil {
		q.wake.Wait()
	}
	if ctx.Err() != nil {
		return key, false
	}
	key, q.order = q.order[0], q.order[1:]
	delete(q.wanted, key)
	q.busy[key] = true
	return key, true
}

// release ends the work on key, and returns how often it has failed in a row.
func (q *Queue[K]) release(key K, failed bool) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.busy, key)
	if q.wanted[key] {
		q.order = append(q.order, key)
		q.wake.Signal()
	}
	if q.failures[key]++; !failed {
		delete(q.failures, key)
	}
	return q.failures[key]
}

func (q *Queue[K]) retry(ctx context.Context, key K, failures int, err error) {
	level := slog.LevelWarn
	if apierrors.IsConflict(err) {
		level = slog.LevelDebug // someone else wrote first, which is routine
	}
	q.log.Log(ctx, level, "will try again", "key", fmt.Sprint(key), "err", err)
	backoff := min(firstRequeue<<min(failures-1, 16), lastRequeue)
	q.AddAfter(key, max(retryAfter(err), wait.Jitter(backoff, 0.2)))
}

func (q *Queue[K]) shutDown() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, pending := range q.timers {
		pending.Stop()
	}
	q.wake.Broadcast()
}

// Recover turns a panic into an error. The process also admits pods, so a fault
// in a loop must not end it.
func Recover(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		}
	}()
	return work()
}
