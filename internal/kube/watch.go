package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft/graft/internal/jsondoc"
)

var errSilent = errors.New("the watch was silent for too long")

// A watch is one request for the changes after a resourceVersion.
type watch struct {
	query Query
	after string
	// maxSilence ends a watch that has sent nothing, not even a bookmark. Pings
	// cannot tell a quiet reflector from one that a proxy has stopped serving, and
	// watching again from the same version costs little.
	maxSilence time.Duration
	opened     func()
	event      func(kind string, obj *jsondoc.Value)
}

// watch follows w until it ends. An end that only calls for watching again is no error.
func (c *Client) watch(ctx context.Context, w watch) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(w.maxSilence, func() { cancel(errSilent) })
	defer silence.Stop()

	body, err := c.open(ctx, w.query.request(url.Values{
		"watch":               {"true"},
		"resourceVersion":     {w.after},
		"allowWatchBookmarks": {"true"},
		"timeoutSeconds":      {strconv.Itoa(300 + rand.IntN(300))},
	}, "PartialObjectMetadata"))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	w.opened()

	var event struct {
		Type   string          `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	parser := new(jsondoc.Parser)
	for events := json.NewDecoder(body); ; silence.Reset(w.maxSilence) {
		switch err := events.Decode(&event); {
		case errors.Is(err, io.EOF), errors.Is(context.Cause(ctx), errSilent):
			return nil
		case err != nil:
			return fmt.Errorf("read the watch of %s: %w", w.query.Resource, err)
		case event.Type == "ERROR":
			failure := new(apierrors.StatusError)
			if err := json.Unmarshal(event.Object, &failure.ErrStatus); err != nil {
				return fmt.Errorf("read the error in the watch of %s: %w", w.query.Resource, err)
			}
			return failure
		}
		w.event(event.Type, parseStored(parser, event.Object))
	}
}

// needsList reports whether a watch failed because it cannot go on from where it was.
func needsList(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.IsNotFound(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}
