package kube

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

const (
	maxPendingEvents    = 4096
	maxRememberedEvents = 4096
	maxEventMessage     = 1024
	// An event that repeats sooner than this is not written again.
	minEventInterval = 30 * time.Second
)

// An ObjectRef is the object that an event is about. kubectl describe finds events by its UID.
type ObjectRef struct {
	Resource Resource
	Key      Key
	UID      types.UID
}

// A Recorder writes Events in the background. They are a courtesy, so it drops
// them rather than hold anything up. A nil Recorder drops all of them.
type Recorder struct {
	client  *Client
	log     *slog.Logger
	pending chan *event
	written map[event]writtenEvent // only Run touches it
}

type event struct {
	about                 ObjectRef
	kind, reason, message string
}

type writtenEvent struct {
	key   Key
	count int
	at    time.Time
}

// NewRecorder returns a recorder, which writes while Run runs.
func NewRecorder(client *Client, log *slog.Logger) *Recorder {
	return &Recorder{client: client, log: log, pending: make(chan *event, maxPendingEvents), written: map[event]writtenEvent{}}
}

// Normal records something that went as it should.
func (r *Recorder) Normal(about ObjectRef, reason, message string) {
	r.record(event{about, corev1.EventTypeNormal, reason, message})
}

// Warning records something that a person should mend.
func (r *Recorder) Warning(about ObjectRef, reason, message string) {
	r.record(event{about, corev1.EventTypeWarning, reason, message})
}

func (r *Recorder) record(e event) {
	if r == nil {
		return
	}
	if len(e.message) > maxEventMessage {
		e.message = strings.ToValidUTF8(e.message[:maxEventMessage-3], "") + "..."
	}
	select {
	case r.pending <- &e:
	default:
		r.log.Debug("dropped an event: too many are waiting", "reason", e.reason)
	}
}

// Run writes events until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case e := <-r.pending:
			err := r.write(ctx, *e)
			// A namespace that is going away takes no events, and nobody misses them.
			gone := apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
			if err != nil && !gone && ctx.Err() == nil {
				r.log.Warn("cannot record an event", "reason", e.reason, "about", e.about.Key.String(), "err", err)
			}
		}
	}
}

// write creates an Event, or raises the count of the one that said the same.
func (r *Recorder) write(ctx context.Context, e event) error {
	now := metav1.Now()
	if earlier, repeats := r.written[e]; repeats {
		if now.Sub(earlier.at) < minEventInterval {
			return nil
		}
		r.written[e] = writtenEvent{key: earlier.key, count: earlier.count + 1, at: now.Time}
		patch := fmt.Appendf(nil, `{"count":%d,"lastTimestamp":%s}`, earlier.count+1, jsondoc.Encode(now))
		if _, err := r.client.Patch(ctx, Events.At(earlier.key), types.MergePatchType, patch); !apierrors.IsNotFound(err) {
			return err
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
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}))
	if err != nil {
		return err
	}
	if len(r.written) >= maxRememberedEvents {
		clear(r.written)
	}
	r.written[e] = writtenEvent{key: key, count: 1, at: now.Time}
	return nil
}
