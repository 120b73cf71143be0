package handler

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
)

// An httpError is the answer to a request that is not an acceptable review.
type httpError struct {
	status  int
	message string
}

var (
	tooLarge = &httpError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the review is larger than %d MiB", maxReviewBytes>>20)}
	tooBusy  = &httpError{http.StatusTooManyRequests, "too many large reviews are in flight; try again"}
	notJSON  = &httpError{http.StatusUnsupportedMediaType, "the Content-Type must be application/json"}
)

func (r *httpError) send(w http.ResponseWriter) {
	if r.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1") // the API server then retries within its deadline
	}
	http.Error(w, r.message, r.status)
}

// A body is a request's content, in a buffer that may serve the next request too.
type body struct {
	bytes    []byte
	reserved int // of the memory that large bodies share
}

// read reads all of req's body. Whatever it returns, it may have reserved memory.
func (b *body) read(req *http.Request, limits *limiter) *httpError {
	mediaType, _, _ := strings.Cut(req.Header.Get("Content-Type"), ";")
	if !strings.EqualFold(strings.TrimSpace(mediaType), "application/json") {
		return notJSON
	}
	if req.ContentLength > maxReviewBytes {
		return tooLarge
	}
	// The buffer has one byte more than is allowed, so that a read shows whether the body ends in time.
	room := smallReviewBytes + 1
	for b.bytes = slices.Grow(b.bytes[:0], room); ; {
		n, err := req.Body.Read(b.bytes[len(b.bytes):room])
		b.bytes = b.bytes[:len(b.bytes)+n]
		switch {
		case len(b.bytes) > maxReviewBytes:
			return tooLarge
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return &httpError{http.StatusRequestTimeout, "the review did not arrive in time"}
		case err != nil:
			return &httpError{http.StatusBadRequest, "the review was cut short: " + err.Error()}
		case len(b.bytes) < room:
			continue
		}
		// Only a client that has really sent this much gets to reserve the rest.
		if room = int(req.ContentLength) + 1; room <= len(b.bytes) { // its length is not known
			room = min(4*len(b.bytes), maxReviewBytes+1)
		}
		if !limits.reserve(room - b.reserved) {
			return tooBusy
		}
		b.reserved, b.bytes = room, slices.Grow(b.bytes, room-len(b.bytes))
	}
}
