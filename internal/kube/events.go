package kube

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	maxEventMessage = 1024
	// An Event that repeats sooner than this is only counted, until its next write.
	minEventInterval = 30 * time.Second

	maxPendingEvents      = 4096
	maxPendingInNamespace = 1024
	maxRememberedEvents   = 2 * maxPendingEvents
)

var (
	// Events beyond this rate, about one object and for one reason, are dropped.
	objectEventRate = rate{burst: 25, interval: 10 * time.Second}
	// Events beyond this rate wait. Namespaces then take turns.
	totalEventRate = rate{burst: 200, interval: 100 * time.Millisecond}
)

// An ObjectRef is the object that an Event is about. kubectl describe finds Events by its UID.
type ObjectRef struct {
	Resource Resource
	Key      Key
	UID      types.UID
}

// A Recorder writes Events in the background. It folds repeats into one Event
// with a count, and limits its rate, so an admission may call it for every pod.
// It drops Events rather than make its caller wait. A nil Recorder drops all of them.
type Recorder struct {
	client *Client
	log    *slog.Logger
	queue  *Queue[event]
	total  bucket // only Run touches it

	mu        sync.Mutex
	series    map[event]*series
	buckets   map[eventSource]bucket
	pending   int
	pendingIn map[string]int // by namespace
}

type event struct {
	eventSource
	kind, message string
}

type eventSource struct {
	about  ObjectRef
	reason string
}

// A series is every occurrence of one event. It is stored as one Event.
type series struct {
	stored    Key // zero until the Event has been created
	count     int32
	pending   bool
	writtenAt time.Time
}

// NewRecorder returns a recorder, which writes while Run runs.
func NewRecorder(client *Client, log *slog.Logger) *Recorder {
	return &Recorder{
		client: client, log: log,
		queue:  NewFairQueue(log, func(e event) string { return e.about.Key.Namespace }),
		series: map[event]*series{}, buckets: map[eventSource]bucket{}, pendingIn: map[string]int{},
	}
}

// Normal records something that went as it should.
func (r *Recorder) Normal(about ObjectRef, reason, message string) {
	r.record(event{eventSource{about, reason}, corev1.EventTypeNormal, message})
}

// Warning records something that a person should fix.
func (r *Recorder) Warning(about ObjectRef, reason, message string) {
	r.record(event{eventSource{about, reason}, corev1.EventTypeWarning, message})
}

func (r *Recorder) record(e event) {
	if r == nil {
		return
	}
	if len(e.message) > maxEventMessage {
		e.message = strings.ToValidUTF8(e.message[:maxEventMessage-3], "") + "..."
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now, namespace := time.Now(), e.about.Key.Namespace
	s := cmp.Or(r.series[e], new(series))
	s.count++
	if s.pending || now.Sub(s.writtenAt) < minEventInterval {
		return
	}
	tokens, wait := objectEventRate.take(r.buckets[e.eventSource], now)
	if wait > 0 || r.pending >= maxPendingEvents || r.pendingIn[namespace] >= maxPendingInNamespace {
		r.log.Debug("dropped an event: there are too many", "reason", e.reason, "about", e.about.Key.String())
		return
	}
	if len(r.series) >= maxRememberedEvents {
		maps.DeleteFunc(r.series, func(_ event, old *series) bool { return !old.pending })
		clear(r.buckets)
	}
	s.pending = true
	r.series[e], r.buckets[e.eventSource] = s, tokens
	r.pending++
	r.pendingIn[namespace]++
	r.queue.Add(e)
}

// Run writes Events until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	r.queue.Run(ctx, 1, func(ctx context.Context, e event) error {
		var wait time.Duration
		r.total, wait = totalEventRate.take(r.total, time.Now())
		sleep(ctx, wait)

		stored, err := r.write(ctx, e, r.seriesOf(e))
		r.finish(e, stored)
		// A namespace that is being deleted takes no Events, and nobody misses them.
		gone := apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
		if err != nil && !gone && ctx.Err() == nil {
			r.log.Warn("cannot record an event", "reason", e.reason, "about", e.about.Key.String(), "err", err)
		}
		return nil // an Event is not worth a retry
	})
}

func (r *Recorder) seriesOf(e event) series {
	r.mu.Lock()
	defer r.mu.Unlock()
	return *r.series[e]
}

func (r *Recorder) finish(e event, stored Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, namespace := r.series[e], e.about.Key.Namespace
	s.stored, s.pending, s.writtenAt = stored, false, time.Now()
	r.pending--
	r.pendingIn[namespace]--
	if r.pendingIn[namespace] == 0 {
		delete(r.pendingIn, namespace)
	}
}

// write raises the count of the series' Event, or creates the Event if there is
// none or it has expired. It returns the Event's key.
func (r *Recorder) write(ctx context.Context, e event, s series) (Key, error) {
	now := metav1.Now()
	if s.stored != (Key{}) {
		patch := fmt.Appendf(nil, `{"count":%d,"lastTimestamp":%s}`, s.count, jsondoc.Encode(now))
		_, err := r.client.Patch(ctx, Events.At(s.stored), types.MergePatchType, patch)
		if !apierrors.IsNotFound(err) {
			return s.stored, err
		}
	}
	about := e.about
	key := Key{
		Namespace: cmp.Or(about.Key.Namespace, metav1.NamespaceDefault),
		Name:      fmt.Sprintf("%s.%x", strings.TrimRight(fmt.Sprintf("%.200s", about.Key.Name), ".-"), now.UnixNano()),
	}
	_, err := r.client.Create(ctx, Events.In(key.Namespace), jsondoc.Encode(corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: key.Name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: about.Resource.APIVersion(), Kind: about.Resource.Kind,
			Namespace: about.Key.Namespace, Name: about.Key.Name, UID: about.UID,
		},
		Type: e.kind, Reason: e.reason, Message: e.message,
		Source: corev1.EventSource{Component: "graft"}, ReportingController: "graft",
		FirstTimestamp: now, LastTimestamp: now, Count: s.count,
	}))
	return key, err
}

// A rate is that of a token bucket, which holds burst tokens and gains one in each interval.
type rate struct {
	burst    int
	interval time.Duration
}

// A bucket is full from this time on, unless more tokens are taken.
type bucket struct{ fullAt time.Time }

// take returns the bucket less one token, and how long it is until that token is there.
func (r rate) take(b bucket, now time.Time) (bucket, time.Duration) {
	missing := max(0, b.fullAt.Sub(now)) + r.interval
	return bucket{now.Add(missing)}, max(0, missing-time.Duration(r.burst)*r.interval)
}
