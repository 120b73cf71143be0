package kube

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	// A stale cache gives wrong answers, so retries never back off far.
	firstRetry, lastRetry = 100 * time.Millisecond, time.Second
	// A watch that closes sooner, having sent nothing, has failed.
	shortestWatch = time.Second
	// A kind that we hold objects of must be unknown this many times running
	// before they count as deleted: an API server that is starting may say so once.
	notServedTries = 3
)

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
	query      Query
	client     *Client
	log        *slog.Logger
	maxSilence time.Duration

	sinks []sink // changed only while stopped
	stop  func() // returns once nothing more will be delivered

	// lostAt is when the reflector was last known to be current; nil while it is watching.
	lostAt atomic.Pointer[time.Time]
	lists  atomic.Int64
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
		version, lastFailure string
		notServed            int
		delay                = firstRetry
	)
	for ctx.Err() == nil {
		var err error
		var progressed bool
		if version == "" {
			version, err = r.list(ctx)
			progressed = err == nil
		} else if version, progressed, err = r.watch(ctx, version); needsList(err) {
			version = ""
		}

		if notServed++; !IsNotServed(err) {
			notServed = 0
		} else if version == "" {
			r.publishNotServed(notServed >= notServedTries)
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
	version, err := r.client.List(ctx, r.query, func(obj *jsondoc.Value) {
		for _, add := range adds {
			add(obj)
		}
	})
	if err != nil {
		return "", err
	}
	r.lists.Add(1)
	r.lostAt.Store(new(time.Now()))
	for _, publish := range publishes {
		publish(version)
	}
	return version, nil
}

// watch returns the version to go on from, and whether the watch was of any use.
func (r *reflector) watch(ctx context.Context, version string) (_ string, progressed bool, _ error) {
	began, lostAt := time.Now(), r.lostAt.Load()
	opened := false
	err := r.client.watch(ctx, watch{
		query: r.query, after: version, maxSilence: r.maxSilence,
		opened: func() { opened = true; r.lostAt.Store(nil) },
		event: func(kind string, obj *jsondoc.Value) {
			progressed, version = true, ResourceVersionOf(obj)
			for _, store := range r.sinks {
				if kind != "BOOKMARK" {
					store.apply(obj, kind == "DELETED")
				}
				store.advance(version)
			}
		},
	})
	if progressed = progressed || opened && time.Since(began) >= shortestWatch; progressed {
		lostAt = new(time.Now())
	}
	r.lostAt.Store(lostAt)
	return version, progressed, err
}

// publishNotServed lets stores of a kind with no CRD count as synced and empty,
// so that an optional kind holds nothing up.
func (r *reflector) publishNotServed(certain bool) {
	r.lostAt.Store(new(time.Now()))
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

// age returns how long ago the reflector was last known to be current. An open
// watch proves nothing while etcd is away, so then it is as old as the server's
// last answer to anything; the election asks for one every few seconds.
func (r *reflector) age() time.Duration {
	known := r.lostAt.Load()
	if answered := r.client.lastAnswer.Load(); known == nil || answered != nil && answered.Before(*known) {
		known = answered
	}
	if known == nil {
		return 0
	}
	return time.Since(*known)
}
