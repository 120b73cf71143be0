package kube

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	firstWriteDelay = time.Second
	maxRefusedDelay = 15 * time.Second
	maxUndoneDelay  = 5 * time.Minute
	// A person may revert a change once or twice. Only more than that is a conflict between writers.
	writesWithoutDelay = 3
	// A Backoff forgets an object that has needed no write for this long.
	backoffExpiry = 10 * time.Minute
)

// A Backoff keeps a controller from sending the same write to one object again
// and again. The controller calls Check before each write and Record after it.
//
// A write that the API server refuses is tried again after 1, 2, 4, 8 and then
// every 15 seconds. A write that succeeds but is needed again has been undone by
// another writer. It is sent three times at once, and then after 1, 2, 4 seconds
// and so on, up to 5 minutes.
//
// Both methods take a goal, which is any text that identifies what the write
// should achieve, such as a revision's hash or the patch without its
// resourceVersion. A new goal is never delayed, so a user's fix applies at once.
//
// The zero value is ready to use, and safe for concurrent use. It forgets idle
// objects by itself.
type Backoff[K comparable] struct {
	// MaxUndoneDelay replaces the 5 minutes, for an object that must not stay wrong that long.
	MaxUndoneDelay time.Duration

	mu      sync.Mutex
	history map[K]writeHistory
	sweptAt time.Time
}

type writeHistory struct {
	goal             uint64
	writes, refusals int
	refusal          error // the last answer, if it was a refusal
	next             time.Time
}

func (h writeHistory) expired(now time.Time) bool { return now.Sub(h.next) > backoffExpiry }

// A Hold says whether a write must wait, and why.
type Hold struct {
	// Wait is how long until the write may be sent. It is zero if it may be sent now.
	Wait time.Duration
	// Reason is the API server's last refusal, or ErrUndone. It stays set
	// when Wait reaches zero, so that a status built from it does not flap.
	Reason error
}

// ErrUndone is the reason for holding a write that another writer keeps undoing.
var ErrUndone = errors.New("another writer keeps undoing Graft's change")

var goalSeed = maphash.MakeSeed()

// Check says whether a write that is needed may be sent now. If it may not, the
// caller reports the reason, and queues its key again after the wait.
func (b *Backoff[K]) Check(key K, goal string, now time.Time) Hold {
	b.mu.Lock()
	defer b.mu.Unlock()
	h := b.historyOf(key, goal, now)
	hold := Hold{Wait: max(0, h.next.Sub(now)), Reason: h.refusal}
	if hold.Reason == nil && h.writes >= writesWithoutDelay {
		hold.Reason = ErrUndone
	}
	return hold
}

// Record notes the result of a write, and returns how long the same write must
// now wait. It ignores errors that are not refusals, such as a conflict or a
// lost answer: the queue retries those.
func (b *Backoff[K]) Record(key K, goal string, err error, now time.Time) time.Duration {
	if err != nil && !IsRefused(err) {
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	h := b.historyOf(key, goal, now)
	var delay time.Duration
	if err != nil {
		h.refusals, h.refusal = h.refusals+1, shortRefusal(err)
		delay = doubled(firstWriteDelay, h.refusals-1, maxRefusedDelay)
	} else {
		h.writes, h.refusals, h.refusal = h.writes+1, 0, nil
		if h.writes >= writesWithoutDelay {
			delay = doubled(firstWriteDelay, h.writes-writesWithoutDelay, cmp.Or(b.MaxUndoneDelay, maxUndoneDelay))
		}
	}
	h.next = now.Add(delay)
	b.sweep(now)
	b.history[key] = h
	return delay
}

// Forget lets the next write to an object go at once.
func (b *Backoff[K]) Forget(key K) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.history, key)
}

func (b *Backoff[K]) historyOf(key K, goal string, now time.Time) writeHistory {
	hash := maphash.String(goalSeed, goal)
	if h, ok := b.history[key]; ok && h.goal == hash && !h.expired(now) {
		return h
	}
	return writeHistory{goal: hash, next: now}
}

func (b *Backoff[K]) sweep(now time.Time) {
	if b.history == nil {
		b.history = map[K]writeHistory{}
	}
	if now.Sub(b.sweptAt) >= backoffExpiry {
		maps.DeleteFunc(b.history, func(_ K, h writeHistory) bool { return h.expired(now) })
		b.sweptAt = now
	}
}

// doubled returns first, doubled the given number of times, but at most limit.
func doubled(first time.Duration, times int, limit time.Duration) time.Duration {
	return min(first<<min(times, 20), limit)
}

// IsRefused reports whether the API server turned a write down, as a policy, a
// quota or validation does. Nothing was written, and sending it again at once
// would get the same answer.
func IsRefused(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return false
	}
	switch code := status.ErrStatus.Code; code {
	case http.StatusNotFound, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return false
	default:
		return code >= http.StatusBadRequest && code < http.StatusInternalServerError
	}
}

// shortRefusal drops most of a long refusal, which may quote the whole object.
func shortRefusal(err error) error {
	status, _ := errors.AsType[*apierrors.StatusError](err)
	short := newStatusError(int(status.ErrStatus.Code), fmt.Sprintf("%.1024s", err.Error()))
	short.ErrStatus.Reason = status.ErrStatus.Reason
	return short
}
