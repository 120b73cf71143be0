package kube

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// The shortest and longest delay before a key that failed is tried again.
const firstRequeue, lastRequeue = 20 * time.Millisecond, 15 * time.Second

// A Queue hands keys to workers. A key waits in it at most once, is never with
// two workers, and is handed out again if it is added while a worker has it.
type Queue[K comparable] struct {
	log         *slog.Logger
	namespaceOf func(K) string

	mu   sync.Mutex
	wake *sync.Cond
	// waiting holds each namespace's keys in order, and turns the namespaces that have any.
	waiting map[string][]K
	turns   []string
	// working counts the workers that each namespace has.
	working  map[string]int
	wanted   map[K]bool // waiting, or to be added when its worker is done
	busy     map[K]bool
	failures map[K]failure
	timers   map[K]timer
}

type failure struct {
	count int
	// notBefore is the earliest time at which an event may add the key.
	notBefore time.Time
}

type timer struct {
	*time.Timer
	due time.Time
}

// NewQueue returns an empty queue for cluster-scoped keys, for one call of Run.
func NewQueue[K comparable](log *slog.Logger) *Queue[K] {
	return NewFairQueue(log, func(K) string { return "" })
}

// NewFairQueue returns a queue that shares its workers between namespaces.
// Namespaces take turns, and none gets the last worker: with four workers and
// 1,000 slow keys in one namespace, a key of another namespace starts at once.
func NewFairQueue[K comparable](log *slog.Logger, namespaceOf func(K) string) *Queue[K] {
	q := &Queue[K]{
		log: log, namespaceOf: namespaceOf,
		waiting: map[string][]K{}, working: map[string]int{},
		wanted: map[K]bool{}, busy: map[K]bool{}, failures: map[K]failure{}, timers: map[K]timer{},
	}
	q.wake = sync.NewCond(&q.mu)
	return q
}

// Add asks for key to be synced. A key whose last sync failed still waits for
// its retry, so that a stream of events cannot turn a failure into a hot loop.
func (q *Queue[K]) Add(key K) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.add(key)
}

// AddNow is Add for a change that may fix a failure, such as a new generation of
// the object. It cancels the key's back-off.
func (q *Queue[K]) AddNow(key K) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.failures, key)
	q.add(key)
}

// AddAfter adds key once delay has passed. Of several such requests that are
// pending for one key, the earliest holds.
func (q *Queue[K]) AddAfter(key K, delay time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.addAt(key, time.Now().Add(delay))
}

func (q *Queue[K]) add(key K) {
	switch notBefore := q.failures[key].notBefore; {
	case q.wanted[key]:
	case q.busy[key]:
		q.wanted[key] = true
	case time.Now().Before(notBefore):
		q.addAt(key, notBefore)
	default:
		q.wanted[key] = true
		namespace := q.namespaceOf(key)
		if len(q.waiting[namespace]) == 0 {
			q.turns = append(q.turns, namespace)
		}
		q.waiting[namespace] = append(q.waiting[namespace], key)
		q.wake.Signal()
	}
}

func (q *Queue[K]) addAt(key K, due time.Time) {
	if pending, ok := q.timers[key]; ok {
		if !due.Before(pending.due) {
			return
		}
		pending.Stop()
	}
	q.timers[key] = timer{due: due, Timer: time.AfterFunc(time.Until(due), func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.timers[key].due.Equal(due) {
			delete(q.timers, key)
		}
		q.add(key)
	})}
}

// Run calls syncKey for each key until ctx ends, and returns once every call
// has. A key whose call fails or panics is tried again, with a growing delay.
func (q *Queue[K]) Run(ctx context.Context, workers int, syncKey func(context.Context, K) error) {
	context.AfterFunc(ctx, q.shutDown)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for key, ok := q.take(ctx, workers); ok; key, ok = q.take(ctx, workers) {
				err := Recover(func() error { return syncKey(ctx, key) })
				if ctx.Err() != nil {
					return
				}
				q.done(key, err)
				q.logFailure(ctx, key, err)
			}
		})
	}
	running.Wait()
}

// take waits for the next key. It returns false once ctx has ended.
func (q *Queue[K]) take(ctx context.Context, workers int) (key K, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	turn := q.nextTurn(workers)
	for turn < 0 && ctx.Err() == nil {
		q.wake.Wait()
		turn = q.nextTurn(workers)
	}
	if ctx.Err() != nil {
		return key, false
	}
	namespace := q.turns[turn]
	q.turns = slices.Delete(q.turns, turn, turn+1)
	keys := q.waiting[namespace]
	if len(keys) > 1 {
		q.waiting[namespace], q.turns = keys[1:], append(q.turns, namespace)
	} else {
		delete(q.waiting, namespace)
	}
	key = keys[0]
	delete(q.wanted, key)
	q.busy[key] = true
	q.working[namespace]++
	return key, true
}

// nextTurn returns the position in turns of the first namespace that has the
// fewest workers, or -1 if none may have another.
func (q *Queue[K]) nextTurn(workers int) int {
	best := -1
	for i, namespace := range q.turns {
		working := q.working[namespace]
		if working == 0 {
			return i
		}
		mayGrow := namespace == "" || working < workers-1
		if mayGrow && (best < 0 || working < q.working[q.turns[best]]) {
			best = i
		}
	}
	return best
}

// done ends the work on key, and schedules its retry if it failed.
func (q *Queue[K]) done(key K, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	namespace := q.namespaceOf(key)
	q.working[namespace]--
	if q.working[namespace] == 0 {
		delete(q.working, namespace)
	}
	again := q.wanted[key]
	delete(q.busy, key)
	delete(q.wanted, key)

	if err == nil {
		delete(q.failures, key)
	} else {
		failed := failure{count: q.failures[key].count + 1}
		delay := wait.Jitter(doubled(firstRequeue, failed.count-1, lastRequeue), 0.2)
		due := time.Now().Add(max(delay, retryAfter(err)))
		// A conflict only means that the cache is behind, and the next event is the cure.
		if !apierrors.IsConflict(err) {
			failed.notBefore = due
		}
		q.failures[key] = failed
		q.addAt(key, due)
	}
	if again {
		q.add(key)
	}
}

func (q *Queue[K]) logFailure(ctx context.Context, key K, err error) {
	if err == nil {
		return
	}
	level := slog.LevelWarn
	if apierrors.IsConflict(err) {
		level = slog.LevelDebug // someone else wrote first, which is routine
	}
	q.log.Log(ctx, level, "will try again", "key", fmt.Sprint(key), "err", err)
}

func (q *Queue[K]) shutDown() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, pending := range q.timers {
		pending.Stop()
	}
	q.wake.Broadcast()
}

// Recover turns a panic into an error. The process also admits pods, so a bug
// in a controller must not end it.
func Recover(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
