package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
)

// A watch is hung if it stays silent for this much longer than its timeout.
const watchGrace = 5 * time.Second

var errHung = errors.New("the watch is hung: the server neither sent anything nor ended it in time")

// A watch is one request for the changes after a resourceVersion.
type watch struct {
	query Query
	after string
	// timeout is when the server must end the watch. That end is the only sign of
	// life that a quiet watch has to give: bookmarks are optional, and a proxy that
	// has stopped forwarding a stream still answers pings.
	timeout time.Duration
	event   func(kind string, obj *jsondoc.Value)
}

// watch follows w until it ends. It returns nil if the server ended it.
func (c *Client) watch(ctx context.Context, w watch) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(w.timeout+watchGrace, func() { cancel(errHung) })
	defer silence.Stop()

	body, err := c.open(ctx, w.query.request(url.Values{
		"watch":               {"true"},
		"resourceVersion":     {w.after},
		"allowWatchBookmarks": {"true"},
		"timeoutSeconds":      {strconv.Itoa(int(w.timeout.Seconds()))},
	}, "PartialObjectMetadata"))
	if err == nil {
		objects := c.readObjects(ctx, body)
		defer func() { _ = objects.Close() }()
		err = decodeEvents(objects, func(kind string, obj *jsondoc.Value) {
			w.event(kind, obj)
			silence.Reset(w.timeout + watchGrace)
		})
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func decodeEvents(body *objectReader, each func(kind string, obj *jsondoc.Value)) error {
	var event struct {
		Type   string          `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	events, parser := json.NewDecoder(body), new(jsondoc.Parser)
	for {
		err := events.Decode(&event)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("read the watch: %w", err)
		case event.Type == "ERROR":
			failure := new(apierrors.StatusError)
			if err := json.Unmarshal(event.Object, &failure.ErrStatus); err != nil {
				return fmt.Errorf("read the error in the watch: %w", err)
			}
			return failure
		}
		each(event.Type, parseStored(parser, event.Object))

		body.nextObject()
		if body.holdsSlot {
			unread, _ := io.ReadAll(events.Buffered()) // it reads from memory
			events, parser, event.Object = json.NewDecoder(io.MultiReader(bytes.NewReader(unread), body)), new(jsondoc.Parser), nil
			body.releaseSlot()
		}
	}
}

// needsList reports whether a watch failed because it cannot go on from where it was.
func needsList(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.IsNotFound(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge) || errors.Is(err, errBehind)
}
