package kube

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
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

	// A rollout writes to every pod of a cluster, so an object takes only 24 bytes,
	// under a digest of its key.
	mu      sync.Mutex
	history map[uint64]writeHistory
	// refusals holds the last answer for each object whose history has refusals.
	refusals map[uint64]error
	sweptAt  time.Time
}

type writeHistory struct {
	next             time.Duration // since backoffEpoch
	goal             uint32
	writes, refusals uint8 // up to maxDoublings
}

// No delay grows any further after this many attempts.
const maxDoublings = 20

var backoffEpoch = time.Now()

// wait is negative once the next write is due.
func (h writeHistory) wait(now time.Time) time.Duration { return h.next - now.Sub(backoffEpoch) }

func (h writeHistory) expired(now time.Time) bool { return h.wait(now) < -backoffExpiry }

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

var backoffSeed = maphash.MakeSeed()

// Check says whether a write that is needed may be sent now. If it may not, the
// caller reports the reason, and queues its key again after the wait.
func (b *Backoff[K]) Check(key K, goal string, now time.Time) Hold {
	b.mu.Lock()
	defer b.mu.Unlock()
	id := maphash.Comparable(backoffSeed, key)
	h := b.historyOf(id, goal, now)
	hold := Hold{Wait: max(0, h.wait(now))}
	if h.refusals > 0 {
		hold.Reason = b.refusals[id]
	} else if h.writes >= writesWithoutDelay {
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
	b.sweep(now)
	id := maphash.Comparable(backoffSeed, key)
	h := b.historyOf(id, goal, now)
	var delay time.Duration
	if err != nil {
		h.refusals, b.refusals[id] = min(h.refusals+1, maxDoublings), shortRefusal(err)
		delay = doubled(firstWriteDelay, int(h.refusals)-1, maxRefusedDelay)
	} else {
		h.writes, h.refusals = min(h.writes+1, maxDoublings), 0
		delete(b.refusals, id)
		if h.writes >= writesWithoutDelay {
			delay = doubled(firstWriteDelay, int(h.writes)-writesWithoutDelay, cmp.Or(b.MaxUndoneDelay, maxUndoneDelay))
		}
	}
	h.next = now.Sub(backoffEpoch) + delay
	b.history[id] = h
	return delay
}

// Forget lets the next write to an object go at once.
func (b *Backoff[K]) Forget(key K) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forget(maphash.Comparable(backoffSeed, key))
}

func (b *Backoff[K]) forget(id uint64) {
	delete(b.history, id)
	delete(b.refusals, id)
}

func (b *Backoff[K]) historyOf(id uint64, goal string, now time.Time) writeHistory {
	hash := uint32(maphash.String(backoffSeed, goal))
	if h, ok := b.history[id]; ok && h.goal == hash && !h.expired(now) {
		return h
	}
	return writeHistory{goal: hash, next: now.Sub(backoffEpoch)}
}

func (b *Backoff[K]) sweep(now time.Time) {
	if b.history == nil {
		b.history, b.refusals = map[uint64]writeHistory{}, map[uint64]error{}
	}
	if now.Sub(b.sweptAt) < backoffExpiry {
		return
	}
	b.sweptAt = now
	for id, h := range b.history {
		if h.expired(now) {
			b.forget(id)
		}
	}
}

// doubled returns first, doubled the given number of times, but at most limit.
func doubled(first time.Duration, times int, limit time.Duration) time.Duration {
	return min(first<<min(times, maxDoublings), limit)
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
