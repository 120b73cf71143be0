package kube

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	// A stale cache gives wrong answers, so retries never back off far.
	firstRetry, lastRetry = 100 * time.Millisecond, time.Second
	// Watches are short, so that a hung one is noticed within 25 seconds. After a
	// failure the next is shorter still, to show soon that the cache is current again.
	minWatchTimeout, maxWatchTimeout = 15 * time.Second, 20 * time.Second
	trialWatchTimeout                = 2 * time.Second
	// A watch that closes sooner, having sent nothing, has failed.
	shortestWatch = time.Second
	// A kind that we hold objects of must be unknown this many times running
	// before they count as deleted: an API server that is starting may say so once.
	notServedTries = 3
)

var errBehind = errors.New("the watch is behind the server")

// A sink is a Store of any type, as its reflector and group see it.
type sink interface {
	query() Query
	// beginList returns the functions that take a list's items and then publish them all at once.
	beginList() (add func(obj *jsondoc.Value), publish func(version string))
	apply(obj *jsondoc.Value, deleted bool)
	advance(version string)
	state() *storeState
	reset()
	Len() int
}

// A reflector lists and watches one query, for any number of stores.
type reflector struct {
	query  Query
	client *Client
	log    *slog.Logger

	sinks []sink // changed only while stopped
	stop  func() // returns once nothing more will be delivered
	// version is where the watch goes on from. Clearing it while stopped makes the reflector list again.
	version string

	// currentAt is when the stores were last known to be current.
	currentAt atomic.Pointer[time.Time]
	// failing is set from a failed list or watch until they are current again.
	failing atomic.Bool
	// endWatch ends the latest watch, if it is still open.
	endWatch atomic.Pointer[context.CancelCauseFunc]
	lists    atomic.Int64
}

func (r *reflector) start() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	r.stop = func() { cancel(); <-done }
	go func() {
		defer close(done)
		r.follow(ctx)
	}()
}

func (r *reflector) follow(ctx context.Context) {
	var (
		lastFailure string
		notServed   int
		delay       = firstRetry
	)
	for ctx.Err() == nil {
		var err error
		var progressed bool
		if r.version == "" {
			r.version, err = r.list(ctx)
			progressed = err == nil
		} else {
			r.version, progressed, err = r.watch(ctx, r.version)
		}
		if needsList(err) {
			r.version = ""
		}
		if (err != nil || !progressed) && !IsNotServed(err) && ctx.Err() == nil {
			r.failing.Store(true)
		}

		if IsNotServed(err) {
			notServed++
			r.publishNotServed(notServed >= notServedTries)
		} else {
			notServed = 0
		}
		if progressed {
			delay, lastFailure = firstRetry, ""
		}
		if err != nil && ctx.Err() == nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			r.logFailure(ctx, err)
		}
		if !progressed || err != nil {
			sleep(ctx, max(retryAfter(err), wait.Jitter(delay, 0.5)))
			delay = min(2*delay, lastRetry)
		}
	}
}

func (r *reflector) list(ctx context.Context) (string, error) {
	adds, publishes := make([]func(*jsondoc.Value), len(r.sinks)), make([]func(string), len(r.sinks))
	for i, store := range r.sinks {
		adds[i], publishes[i] = store.beginList()
	}
	began := time.Now()
	version, err := r.client.List(ctx, r.query, func(obj *jsondoc.Value) {
		for _, add := range adds {
			add(obj)
		}
	})
	if err != nil {
		return "", err
	}
	r.lists.Add(1)
	r.wasCurrent(began)
	for _, publish := range publishes {
		publish(version)
	}
	return version, nil
}

// watch returns the version to go on from, and whether the watch was of any use.
func (r *reflector) watch(ctx context.Context, version string) (_ string, progressed bool, _ error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	r.endWatch.Store(&end)
	timeout := minWatchTimeout + rand.N(maxWatchTimeout-minWatchTimeout)
	if r.failing.Load() {
		timeout = trialWatchTimeout
	}
	began := time.Now()
	err := r.client.watch(ctx, watch{query: r.query, after: version, timeout: timeout, event: func(kind string, obj *jsondoc.Value) {
		progressed, version = true, ResourceVersionOf(obj)
		r.wasCurrent(time.Now())
		for _, store := range r.sinks {
			if kind != "BOOKMARK" {
				store.apply(obj, kind == "DELETED")
			}
			store.advance(version)
		}
	}})
	if err == nil && time.Since(began) >= shortestWatch {
		progressed = true
		r.wasCurrent(time.Now())
	}
	return version, progressed, err
}

func (r *reflector) wasCurrent(at time.Time) {
	r.currentAt.Store(&at)
	r.failing.Store(false)
}

// relist ends the open watch, and has the reflector list again. It leaves alone a
// list that is under way, so calling it often cannot keep one from finishing.
func (r *reflector) relist() {
	if end := r.endWatch.Load(); end != nil {
		(*end)(errBehind)
	}
}

// publishNotServed lets stores of a kind with no CRD count as synced and empty,
// so that an optional kind holds nothing up.
func (r *reflector) publishNotServed(certain bool) {
	r.wasCurrent(time.Now())
	for _, store := range r.sinks {
		if certain || store.Len() == 0 {
			_, publish := store.beginList()
			publish("")
		}
	}
}

func (r *reflector) logFailure(ctx context.Context, err error) {
	level := slog.LevelWarn
	if needsList(err) {
		level = slog.LevelDebug // routine: an old version, or an optional CRD
	}
	r.log.Log(ctx, level, "cannot follow a resource; retrying", "resource", r.query.Resource.String(), "err", err)
}

// age returns how long ago the stores were last known to be current. The API
// server goes on serving watches while etcd is away, so the age is at least that
// of its last answer to another request.
func (r *reflector) age() time.Duration {
	age := time.Since(*r.currentAt.Load())
	if answered := r.client.lastAnswer.Load(); answered != nil {
		return max(age, time.Since(*answered))
	}
	return age
}
